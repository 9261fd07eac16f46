//! Applying an image's colour profile, and undoing TIFF's associated alpha.
//!
//! An image keeps its stored values, because an operation's options may later declare them to be
//! data. Each operation converts them first, unless its options override the colour or alpha.

use std::borrow::Cow;
use std::iter;
use std::sync::Arc;

use oxel_shared::float::saturate;
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::profile::Profile;
use crate::base::buffer::zeroed;
use crate::base::{Result, simd};
use crate::types::color::Alpha;
use crate::types::image::Image;
use crate::types::image_info::ImageInfo;
use crate::types::pixel_options::PixelOptions;

impl<'a> Image<'a> {
    /// Returns the image with its file's colour profile applied, so that its colour is sRGB, or
    /// linear with sRGB's primaries. A TIFF's associated alpha becomes straight alpha, unless the
    /// image is linear.
    ///
    /// [`Self::save`] does this first. So does every operation of a [`Device`](crate::Device),
    /// unless its options set the input's colour or alpha. Call it yourself before you use
    /// [`Self::packed`] or upload the image to a GPU.
    pub fn converted(&self) -> Result<Self> {
        Ok(self.converted_for(&mut PixelOptions::default())?.into_owned())
    }

    /// Returns the warnings from reading the image's file, such as which channels were left out.
    pub fn warnings(&self) -> &[String] {
        &self.tags.warnings
    }

    /// Works like [`Self::converted`], but skips any conversion that `options` override. Updates
    /// `options` to match the converted image.
    pub(crate) fn converted_for(&self, options: &mut PixelOptions) -> Result<Cow<'_, Self>> {
        let applies_profiles = options.color.is_none() && self.tags.profile().is_some();
        let unpremultiplies = self.tags.is_associated
            && !matches!(options.alpha, Some(Alpha::Weighted | Alpha::Independent));
        if !applies_profiles && !unpremultiplies {
            return Ok(Cow::Borrowed(self));
        }
        let mut info = self.info();
        if unpremultiplies {
            info.alpha = Alpha::Weighted;
            options.alpha = options.alpha.map(|_| Alpha::Premultiply);
        }
        let max_value = match info.format.storage().sample {
            Sample::U8 => Some(u8::MAX.into()),
            Sample::U16 => Some(u16::MAX),
            Sample::F16 | Sample::F32 => None,
        };
        let mut profiles = Vec::new();
        let transfer = info.color.transfer();
        let same = |a: &Option<Arc<Profile>>, b: &Option<_>| {
            a.as_ref().map(Arc::as_ptr) == b.as_ref().map(Arc::as_ptr)
        };
        for run in self.tags.profiles.chunk_by(same).filter(|_| applies_profiles) {
            let to_linear =
                run[0].as_ref().map(|profile| profile.to_linear(max_value)).transpose()?;
            profiles.extend(iter::repeat_n(to_linear.map(Arc::new), run.len()));
        }
        let convert = |y: u32, texels: &mut [Texel]| {
            for texel in texels.iter_mut().filter(|texel| unpremultiplies && texel.alpha > 0.0) {
                let alpha = texel.alpha;
                *texel = texel.map_rgb(|color| color / alpha);
                if max_value.is_some() {
                    *texel = texel.map_rgb(saturate);
                }
            }
            if let Some(Some(to_linear)) =
                profiles.get(y as usize * profiles.len() / info.height as usize)
            {
                texels.iter_mut().for_each(|texel| *texel = to_linear(*texel));
                simd::encode(transfer, texels);
            }
        };
        Ok(Cow::Owned(self.map_rows(info, convert)?))
    }

    /// Returns whether `test` accepts the stored values of any texel.
    pub(crate) fn any_texel(&self, test: impl Fn(Texel) -> bool + Sync) -> bool {
        let ImageInfo { width, height, format, .. } = self.info();
        let test_row = |texels: &mut Vec<Texel>, y| {
            simd::unpack(format.storage(), self.row(y), texels);
            texels.iter().any(|&texel| test(texel))
        };
        let scratch = || vec![Texel::ZERO; width as usize];
        (0..height).into_par_iter().map_init(scratch, test_row).any(|is_found| is_found)
    }

    /// Returns an image described by `info`, made by applying `change` to each row of this one.
    /// `change` receives the row's index and its stored values.
    pub(crate) fn map_rows(
        &self,
        info: ImageInfo,
        change: impl Fn(u32, &mut [Texel]) + Sync,
    ) -> Result<Image<'static>> {
        let mut pixels = zeroed(info.bytes())?;
        let rows = pixels.par_chunks_mut(info.row_bytes()).enumerate();
        let scratch = || vec![Texel::ZERO; info.width as usize];
        rows.for_each_init(scratch, |texels, (y, row)| {
            simd::unpack(self.info().format.storage(), self.row(y as u32), texels);
            change(y as u32, texels);
            simd::pack(info.format.storage(), texels, row);
        });
        Image::new(info, pixels)
    }
}
