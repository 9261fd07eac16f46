//! Output that appears only when it is complete.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use crate::{Error, Result};

/// A finished file beside its place. Dropping it removes it.
pub struct Pending {
    file: NamedTempFile,
    path: PathBuf,
}

impl Pending {
    pub fn write(
        path: &Path,
        contents: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
    ) -> Result<Self> {
        let write = || {
            // Made here, it has the permissions of any new file, and errors that name no other path.
            let folder = path.parent().unwrap_or(path);
            let file =
                Builder::new().prefix(".oxel-").make_in(folder, |path| File::create_new(path))?;
            let mut writer = BufWriter::new(file.as_file());
            contents(&mut writer)?;
            writer.flush()?;
            drop(writer);
            Ok(Self { file, path: path.into() })
        };
        write().map_err(|error: Error| error.in_file(path))
    }

    /// Renames it into place.
    pub fn commit(self) -> Result<()> {
        self.file
            .persist(&self.path)
            .map(drop)
            .map_err(|failure| Error::Io(failure.error).in_file(&self.path))
    }
}
