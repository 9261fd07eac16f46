//! Images from files: finding the format, and the errors that all readers share.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::image_file::ImageFile;
use super::{is_container, open_container};
use crate::error::require;
use crate::{Chain, Error, Image, Result};

/// The most pixels that [`Image::open`] takes: 32768².
pub const DEFAULT_MAX_PIXELS: u64 = 1 << 30;

impl Image<'static> {
    /// Reads a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file, or level 0 of a KTX2 or DDS file,
    /// and turns it upright.
    ///
    /// Its contents tell its format. Only TGA, which has no signature, needs its extension. The
    /// path may be a pipe's.
    ///
    /// ```
    /// use oxel::{Format, Image, ImageInfo};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("red.png");
    /// let red = Image::new(ImageInfo::new(1, 1, Format::Rgba8)?, vec![255, 0, 0, 128])?;
    /// red.save(&path)?;
    /// assert_eq!(Image::open(&path)?, red);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_limit(path, DEFAULT_MAX_PIXELS)
    }

    /// As [`Image::open`], refusing more than `max_pixels` before it allocates for them.
    pub fn open_with_limit(path: impl AsRef<Path>, max_pixels: u64) -> Result<Self> {
        with_file(path.as_ref(), |input| input.read(max_pixels)?.into_image())
    }

    /// As [`Image::open_with_limit`], from a reader, which cannot hold TGA.
    pub fn read(mut reader: impl BufRead + Seek, max_pixels: u64) -> Result<Self> {
        guarded(|| Input { reader: &mut reader, may_be_tga: false }.read(max_pixels)?.into_image())
    }
}

impl Chain {
    fn into_image(self) -> Result<Image<'static>> {
        let layers = self.info.layers;
        require!(layers.count() == 1, "it is {layers}, and not one picture");
        self.stacked()
    }
}

pub trait Source: BufRead + Seek {}

impl<T: BufRead + Seek> Source for T {}

/// A file of any format, at its start.
pub struct Input<'a> {
    pub reader: &'a mut dyn Source,
    pub may_be_tga: bool,
}

impl Input<'_> {
    /// Returns the first bytes, which hold any format's signature, and leaves them unread.
    pub fn signature(&mut self) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.reader.take(32).read_to_end(&mut start)?;
        self.reader.seek_relative(-(start.len() as i64))?;
        if start.is_empty() { Err(Error::Decode("the file is empty".into())) } else { Ok(start) }
    }

    pub fn read(mut self, max_pixels: u64) -> Result<Chain> {
        if is_container(&self.signature()?) {
            return open_container(self.reader, max_pixels);
        }
        let image = ImageFile::open(self, max_pixels)?.decode(max_pixels)?;
        Ok(Chain { opened_as: Some(image.clone()), ..Chain::from(&image) })
    }
}

/// Opens `path` for `read`, whose errors then name it.
pub fn with_file<T>(path: &Path, read: impl FnOnce(Input) -> Result<T>) -> Result<T> {
    let may_be_tga =
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tga"));
    let open = || {
        let mut file = File::open(path)?;
        if file.metadata()?.is_file() {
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
    guarded(open).map_err(|error| error.in_file(path))
}

/// Turns a panic in another crate's decoder into an error, as one file must not end a program.
pub fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
        Err(Error::Decode("the file is damaged, and its decoder gave up".into()))
    })
}

/// The error for a valid file with a feature that oxel lacks.
pub fn unsupported(format: &str, feature: impl std::fmt::Display) -> Error {
    Error::Decode(format!("oxel does not read {format} with {feature}"))
}

pub fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::Decode(format!("the {format} file is damaged: {cause}"))
}

/// Decoders report a file that ends early, and some damage, as errors of input.
pub fn read_error(format: &str, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::Decode("the file is cut short".into()),
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => damaged(format, error),
        _ => Error::Io(error),
    }
}
