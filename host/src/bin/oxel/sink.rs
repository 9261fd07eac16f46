//! Where a stream of bytes goes: down a pipe, or to a file that appears only when it is complete.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

/// Whether it stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub enum Sink {
    /// Stdout, a named pipe or a device.
    Stream(Box<dyn Write>),
    /// A file, and the place that it takes when it is complete.
    Pending(NamedTempFile, PathBuf),
}

impl Sink {
    pub fn open(path: &Path) -> io::Result<Self> {
        if is_dash(path) {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        if path.exists() && !path.is_file() {
            return Ok(Self::Stream(Box::new(File::create(path)?)));
        }
        // A link such as `/dev/stdout` must stay, so the file that it names is the one replaced.
        let place = if path.exists() { path.canonicalize()? } else { path.into() };
        let folder = place.parent().unwrap_or(&place);
        let file =
            Builder::new().prefix(".oxel-").make_in(folder, |path| File::create_new(path))?;
        // A batch removes the temporary files that nobody has locked.
        let _ = file.as_file().try_lock();
        Ok(Self::Pending(file, place))
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Stream(_) => Ok(()),
            Self::Pending(file, place) => {
                file.persist(place).map(drop).map_err(|failure| failure.error)
            }
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Stream(stream) => stream.write(bytes),
            Self::Pending(file, _) => file.as_file().write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.flush(),
            Self::Pending(..) => Ok(()),
        }
    }
}
