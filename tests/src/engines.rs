//! Drawing oxel's files in an engine.

mod peers;
