//! Compatibility with the released version: its outputs, stored files, flags, reports and API.

mod api;
mod flags;
mod moved;
mod outputs;
mod reports;
pub mod stored;
