//! Images, chains and the descriptions of their pixels, in host memory.

pub mod chain;
pub mod color;
mod convert;
pub mod env_layout;
pub mod file_format;
pub mod filter;
pub mod format;
pub mod frame_pool;
pub mod image;
pub mod image_info;
pub mod layers;
pub mod layout;
pub mod pixel_options;
pub mod polylines;
pub mod prefilter;
pub mod profile;
mod stack;
pub mod swizzle;
pub mod tags;

pub use chain::{Chain, Level};
pub use color::{Alpha, Color};
pub(crate) use env_layout::EnvLayout;
pub use file_format::FileFormat;
pub use filter::{Filter, Wrap};
pub use format::{BlockFormat, Encoding, Format};
pub use image::Image;
pub use image_info::{Channels, DEFAULT_MAX_PIXELS, ImageInfo};
pub use layers::{FACES, Layers};
pub use layout::{ChainInfo, LevelInfo};
pub use pixel_options::PixelOptions;
pub(crate) use pixel_options::pixel_setters;
pub use polylines::Polylines;
pub use prefilter::Prefilter;
pub use swizzle::Swizzle;
pub use tags::Tags;
