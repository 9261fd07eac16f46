//! Saving a chain.

use std::io::Write;
use std::path::Path;

use super::{astc, dds, folder, ktx2};
use crate::base::Result;
use crate::base::written::WrittenFile;
use crate::io::container::{Container, SaveOptions};
use crate::types::Chain;

impl Chain {
    /// Saves the chain in the [`Container`] that `path` selects.
    ///
    /// A file appears only when it is complete, so a failure leaves any existing file intact.
    ///
    /// ```
    /// use oxel::{Chain, Device, Format, Image, ImageInfo, MipOptions};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("grey.dds");
    /// let grey = Image::new(ImageInfo::new(4, 4, Format::R8)?, vec![128; 16])?;
    /// Device::cpu().mip(&grey, &MipOptions::new())?.save(&path)?;
    /// assert_eq!(Chain::open(&path)?.levels().len(), 3);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, SaveOptions::new())
    }

    /// Saves the chain like [`Self::save`], with options.
    pub fn save_with(&self, path: impl AsRef<Path>, options: SaveOptions) -> Result<()> {
        let path = path.as_ref();
        match Container::of(path)? {
            Container::Ktx2 => {
                WrittenFile::new(path, |file| self.write_ktx2(file, options))?.commit()
            }
            Container::Dds => {
                WrittenFile::new(path, |file| self.write_dds(file, options))?.commit()
            }
            Container::Astc => WrittenFile::new(path, |file| self.write_astc(file))?.commit(),
            Container::Folder => folder::save(self, path),
        }
    }

    /// Writes the chain as KTX2.
    pub fn write_ktx2(&self, mut writer: impl Write, options: SaveOptions) -> Result<()> {
        ktx2::write(self, options.zstd_for(self.info.format), &mut writer)
    }

    /// Writes the chain as DDS.
    pub fn write_dds(&self, mut writer: impl Write, options: SaveOptions) -> Result<()> {
        dds::write(self, options.dds_header, &mut writer)
    }

    /// Writes the chain as a `.astc` file. It must have an ASTC format, one level and one layer.
    pub fn write_astc(&self, mut writer: impl Write) -> Result<()> {
        astc::write(self, &mut writer)
    }
}
