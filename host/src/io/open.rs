//! Opening images and chains from any file format.

use std::io::{BufRead, Read, Seek};
use std::path::Path;

use super::image_file::{ImageFile, OnHeader};
use super::input::{Input, catch_decoder_panic, with_file};
use super::{astc, dds, ktx2};
use crate::base::{Error, Result, require};
use crate::types::{Chain, DEFAULT_MAX_PIXELS, Image};

impl Image<'static> {
    /// Reads a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file, or level 0 of a KTX2, DDS or
    /// `.astc` file, and turns it upright.
    ///
    /// The format is detected from the contents. Only TGA, which has no signature, needs its
    /// extension. The path may name a pipe.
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

    /// Works like [`Image::open`], but rejects an image of more than `max_pixels` before allocating
    /// memory for it.
    pub fn open_with_limit(path: impl AsRef<Path>, max_pixels: u64) -> Result<Self> {
        with_file(path.as_ref(), |input| input.read(max_pixels, &|_, _| ())?.into_image())
    }

    /// Works like [`Image::open_with_limit`], but takes a reader. It cannot detect TGA.
    pub fn read(mut reader: impl BufRead + Seek, max_pixels: u64) -> Result<Self> {
        catch_decoder_panic(|| {
            Input { reader: &mut reader, may_be_tga: false }
                .read(max_pixels, &|_, _| ())?
                .into_image()
        })
    }
}

impl Chain {
    /// Reads a KTX2, DDS or `.astc` file. Any other file that [`Image::open`](crate::Image::open)
    /// supports becomes a chain of one level.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_limit(path, DEFAULT_MAX_PIXELS)
    }

    /// Works like [`Self::open`], but rejects a file whose level 0 has more than `max_pixels`,
    /// counting all layers, before allocating memory for it.
    pub fn open_with_limit(path: impl AsRef<Path>, max_pixels: u64) -> Result<Self> {
        Self::open_announcing(path.as_ref(), max_pixels, &|_, _| ())
    }

    pub(crate) fn open_announcing(
        path: &Path,
        max_pixels: u64,
        on_header: OnHeader,
    ) -> Result<Self> {
        with_file(path, |input| input.read(max_pixels, on_header))
    }

    /// Reads KTX2, DDS or `.astc`: a 2D texture, an array or a cube, of up to `max_pixels`.
    ///
    /// Texels that are already in a [`Format`](crate::Format) are kept unchanged. Other normalised
    /// or float formats, as well as BC2, signed BC4 and BC5, and signed EAC, are decoded to the
    /// nearest `Format`. Signed values are remapped to the range 0 to 1. Any `KTXswizzle` is
    /// applied, unless the chain can [describe it](crate::ChainInfo::swizzle).
    ///
    /// ```
    /// use oxel::{Chain, DEFAULT_MAX_PIXELS, Format, Image, ImageInfo, SaveOptions};
    ///
    /// let chain = Chain::from(&Image::new(ImageInfo::new(2, 1, Format::R8)?, vec![7, 9])?);
    /// let mut file = Vec::new();
    /// chain.write_ktx2(&mut file, SaveOptions::new().zstd(3))?;
    /// assert_eq!(Chain::read(&file[..], DEFAULT_MAX_PIXELS)?, chain);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn read(mut reader: impl Read, max_pixels: u64) -> Result<Self> {
        catch_decoder_panic(|| open_container(&mut reader, max_pixels))
    }

    fn into_image(self) -> Result<Image<'static>> {
        let layers = self.info.layers;
        require!(layers.count() == 1, "it is {layers}, not a single image");
        self.stacked()
    }
}

impl Input<'_> {
    fn read(mut self, max_pixels: u64, on_header: OnHeader) -> Result<Chain> {
        if is_container(&self.signature()?) {
            return open_container(self.reader, max_pixels);
        }
        ImageFile::open(self, max_pixels)?.decode(max_pixels, on_header).map(Chain::opened_as)
    }
}

fn open_container(reader: &mut dyn Read, max_pixels: u64) -> Result<Chain> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    match is_container(&bytes) {
        true if bytes.starts_with(dds::MAGIC) => dds::read(&bytes, max_pixels),
        true if bytes.starts_with(astc::MAGIC) => astc::read(&bytes, max_pixels),
        true => ktx2::read(&bytes, max_pixels),
        false => Err(Error::Decode("it is neither KTX2 nor DDS nor ASTC".into())),
    }
}

pub fn is_container(start: &[u8]) -> bool {
    [dds::MAGIC, astc::MAGIC, &::ktx2::MAGIC].iter().any(|magic| start.starts_with(magic))
}
