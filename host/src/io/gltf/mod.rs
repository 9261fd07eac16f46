//! glTF 2.0 models, as `.gltf` or `.glb`. Only what concerns textures is interpreted, and the rest
//! is carried through as it was written.

mod glb;
mod json;
mod layout;
mod model;
mod replace;
mod save;
mod slots;
mod uri;

pub use model::{Document, Model};
pub use save::is_model_name;
pub use slots::{Content, SLOTS, TextureUse, Transparency};
