//! What the released version promised: its outputs, its stored files, its flags and its API.

mod api;
mod flags;
mod outputs;
mod stored;
