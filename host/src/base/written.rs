//! A fully written file that has not yet been moved to its destination.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::pending::PendingFile;
use crate::base::error::{Error, Result};

/// The most written files to keep open at once. A process's limit may be as low as 256.
pub const OPEN_FILES: usize = 128;

/// A complete temporary file and its destination path, which is added to any error.
pub struct WrittenFile(PendingFile, PathBuf);

impl WrittenFile {
    pub fn new(
        path: &Path,
        contents: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
    ) -> Result<Self> {
        let write = || {
            let pending = PendingFile::create(path)?;
            let mut writer = BufWriter::new(&pending.file);
            contents(&mut writer)?;
            writer.flush()?;
            drop(writer);
            Ok(Self(pending, path.into()))
        };
        write().map_err(|error: Error| error.in_file(path))
    }

    pub fn commit(self) -> Result<()> {
        self.0.commit().map_err(|error| Error::Io(error).in_file(&self.1))
    }
}
