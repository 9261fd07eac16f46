//! Reads a task's inputs, which are files or images that are already in memory.

use std::path::{Path, PathBuf};

use crate::base::{Result, require_pixel_limit};
use crate::io::OnHeader;
use crate::types::{Chain, Image};

/// Holds the images that are in memory, under names that stand in for paths.
#[derive(Clone, Copy, Default)]
pub struct Reader<'a>(pub &'a [(PathBuf, Image<'a>)]);

impl<'a> Reader<'a> {
    pub fn image(self, path: &Path, max_pixels: u64) -> Result<Image<'a>> {
        self.in_memory(path, max_pixels).unwrap_or_else(|| Image::open_with_limit(path, max_pixels))
    }

    pub fn chain(self, path: &Path, max_pixels: u64, on_header: OnHeader) -> Result<Chain> {
        match self.in_memory(path, max_pixels) {
            Some(image) => Ok(Chain::opened_as(image?.into_owned())),
            None => Chain::open_announcing(path, max_pixels, on_header),
        }
    }

    fn in_memory(self, path: &Path, max_pixels: u64) -> Option<Result<Image<'a>>> {
        let (_, image) = self.0.iter().find(|(name, _)| name == path)?;
        let info = image.info();
        Some(require_pixel_limit(info.width, info.height, max_pixels).map(|()| image.clone()))
    }
}
