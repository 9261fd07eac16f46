//! Saving an image. This counts as an operation because it uses the resampler to convert pixels
//! that the file format cannot store.

use std::path::Path;

use image::ImageFormat;
use oxel_shared::texel::Texel;

use crate::base::written::WrittenFile;
use crate::base::{Progress, Result};
use crate::io::encode::write;
use crate::ops::resample::{self, ResampleOptions};
use crate::types::{Alpha, Chain, Color, FileFormat, Image, ImageInfo};

impl Image<'_> {
    /// Saves the image in the [`FileFormat`] that `path` implies.
    ///
    /// Pixels that the file format cannot store are converted on the CPU, in the same way as with
    /// [`ResampleOptions::for_file`]. The file appears only once it is complete, so a failure
    /// leaves any existing file intact.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_and_describe(path.as_ref()).map(drop)
    }

    /// Saves the image like [`Self::save`], and returns its [`ImageInfo`] after any conversion that
    /// the file format needed.
    pub(crate) fn save_and_describe(&self, path: &Path) -> Result<ImageInfo> {
        let file = FileFormat::of(path)?;
        let convert = || {
            let info = self.info();
            let is_storable =
                file.nearest_storable(info, None, false) == info && !self.tags.need_converting();
            if self.made_for == Some(file) || is_storable {
                return file.require_storable(&info).map(|()| None);
            }
            let mut options = ResampleOptions::blur(0.0).max_pixels(u64::MAX).for_file(file);
            let image = self.converted_for(&mut options.pixels)?;
            let recipe = resample::Recipe::new(image.info(), &options)?;
            resample::cpu::make(&image, &recipe, &Progress::default()).map(Some)
        };
        let converted = convert().map_err(|error| error.in_file(path))?;
        let image = converted.as_ref().unwrap_or(self);
        let associated =
            (file == FileFormat::Tiff).then(|| associated(image)).transpose()?.flatten();
        let image = associated.as_ref().unwrap_or(image);
        let info = image.info();
        if matches!(file, FileFormat::Ktx2 | FileFormat::Dds) {
            Chain::from(image).save(path)?;
        } else {
            let format = ImageFormat::from_path(path).expect("`image` knows these extensions");
            WrittenFile::new(path, |writer| write(&info, &image.packed(), format, writer))?
                .commit()?;
        }
        Ok(info)
    }
}

/// Returns the image with TIFF's associated alpha, or `None` if it needs no change. TIFF multiplies
/// colour by alpha after the transfer function, whereas oxel does so before it.
fn associated(image: &Image) -> Result<Option<Image<'static>>> {
    let info = image.info();
    let transfer = image.info().color.transfer();
    let associate = |_, texels: &mut [Texel]| {
        for texel in texels.iter_mut().filter(|texel| texel.alpha > 0.0) {
            let alpha = texel.alpha;
            let straight = transfer.decode(*texel).map_rgb(|linear| linear / alpha);
            *texel = transfer.encode(straight).map_rgb(|value| value * alpha);
        }
    };
    let differs =
        info.has_alpha() && info.alpha == Alpha::Premultiplied && info.color != Color::Linear;
    differs.then(|| image.map_rows(info, associate)).transpose()
}
