//! An open file of unknown format, and the errors that all readers share.

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::base::{Error, Result, open};

pub trait SeekableRead: BufRead + Seek {}

impl<T: BufRead + Seek> SeekableRead for T {}

/// A file of any format, positioned at its start.
pub struct Input<'a> {
    pub reader: &'a mut dyn SeekableRead,
    pub may_be_tga: bool,
}

impl Input<'_> {
    /// Returns enough leading bytes for any format's signature, without consuming them.
    pub fn signature(&mut self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.reader.take(32).read_to_end(&mut start)?;
        self.reader.seek_relative(-(start.len() as i64))?;
        if start.is_empty() { Err(Error::Decode("the file is empty".into())) } else { Ok(start) }
    }
}

/// Opens `path` and passes it to `read`. Adds the path to any error.
pub fn with_file<T>(path: &Path, read: impl FnOnce(Input) -> Result<T>) -> Result<T> {
    let may_be_tga =
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tga"));
    let open_and_read = || {
        let mut file = open::input(path)?;
        if open::is_regular(&file)? {
            return read(Input {
                reader: &mut BufReader::with_capacity(1 << 18, file),
                may_be_tga,
            });
        }
        // A pipe cannot seek.
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        read(Input { reader: &mut Cursor::new(bytes), may_be_tga })
    };
    catch_decoder_panic(open_and_read).map_err(|error| error.in_file(path))
}

/// Turns a panic in another crate's decoder into an error, so that one bad file cannot end the
/// program.
pub fn catch_decoder_panic<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
        Err(Error::Decode("the file is damaged, and its decoder gave up".into()))
    })
}

/// Returns the error for a valid file that uses an unsupported feature.
pub fn unsupported(format: &str, feature: impl std::fmt::Display) -> Error {
    Error::Decode(format!("oxel does not read {format} with {feature}"))
}

pub fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::Decode(format!("the {format} file is damaged: {cause}"))
}

/// Converts a decoder's I/O error. Decoders also use these for truncated files and for some
/// corruption.
pub fn read_error(format: &str, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::Decode("the file is cut short".into()),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => damaged(format, error),
        _ => Error::Io(error),
    }
}
