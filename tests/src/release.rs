//! Compatibility with the released version: its outputs, stored files, flags and API.

mod api;
mod flags;
mod moved;
mod outputs;
mod stored;
