//! Rates ASTC encoders on sets of images. It needs no GPU.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use oxel::{Format, Normal};
use oxel_reference::astcenc::{Astcenc, Content, PRESETS};
use oxel_reference::reference::compress::{angular_error, psnr, visible_psnr};
use oxel_report::{ASTCENC, Results, Table};
use rayon::prelude::*;

use super::{compress, formats, options};
use crate::compress::quality::QUALITIES;
use crate::compress::textures::Texture;

const CROP_SIDE: u32 = 512;

/// The images whose mean makes one row of a table, for each block size.
pub struct ImageSet {
    name: String,
    pub content: Content,
    pub textures: Vec<Texture>,
}

impl ImageSet {
    pub fn crops(name: &str, paths: &[PathBuf], content: Content) -> Result<Self> {
        Ok(Self { name: name.into(), content, textures: Texture::crops(paths, CROP_SIDE)? })
    }

    pub fn cut_out(path: &Path) -> Result<Self> {
        let texture = Texture::open(path)?;
        let name = format!("{}, visible error", texture.name);
        Ok(Self { name, content: Content::Translucent, textures: vec![texture] })
    }

    /// Returns the PSNR of `blocks`, or their angular error if the set is normal maps.
    pub fn rate(
        &self,
        astcenc: Astcenc,
        format: Format,
        texture: &Texture,
        blocks: &[u8],
    ) -> Result<f64> {
        let decoder = astcenc.decoder(format, false);
        let errors = decoder.count_errors(blocks);
        ensure!(errors == 0, "{} as {format} has {errors} error blocks", texture.name);
        let decoded = decoder.decode(blocks, texture.width, texture.height);
        Ok(match self.content {
            Content::Data => psnr(&decoded, &texture.texels, 3),
            Content::Translucent => visible_psnr(&decoded, &texture.texels),
            Content::Normals => {
                let swizzled = Vec::from_iter(decoded.iter().map(|&[x, .., y]| [x, y, 0, 0]));
                angular_error(&swizzled, &texture.texels)
            }
        })
    }

    /// Logs each texture's figure, and records their mean.
    pub fn record(&self, size: &str, column: &str, figures: &[f64], results: &mut Results) {
        for (texture, figure) in self.textures.iter().zip(figures) {
            eprintln!("  {size}, {}, {column}: {figure:.3}", texture.name);
        }
        let is_normals = self.content == Content::Normals;
        let table = if is_normals { Table::AstcDegrees } else { Table::AstcDecibels };
        let mean = figures.iter().sum::<f64>() / figures.len() as f64;
        results.add(table, &format!("{size}, {}", self.name), column, mean);
    }
}

/// Returns a texture's blocks, given their format and the texture's content.
type Encoder = Box<dyn Fn(Format, Content, &Texture) -> Result<Vec<u8>> + Sync>;

/// Returns oxel's qualities and then astcenc's presets, each with the name of its column.
fn encoders(astcenc: Astcenc) -> Vec<(String, Encoder)> {
    let mut encoders = Vec::<(String, Encoder)>::new();
    for (name, quality) in QUALITIES {
        let encode = move |format, content, texture: &Texture| {
            let options = match content {
                Content::Data => options(format, quality).data(),
                Content::Translucent => options(format, quality),
                Content::Normals => options(format, quality).normal(Normal::Xyz),
            };
            compress(&texture.texels, texture.width, &options)
        };
        encoders.push((name.into(), Box::new(encode)));
    }
    for (name, effort) in PRESETS {
        let encode = move |format, content, texture: &Texture| {
            Ok(astcenc.encoder(format, effort, content).encode(&texture.texels, texture.width))
        };
        encoders.push((format!("{ASTCENC} {name}"), Box::new(encode)));
    }
    encoders
}

/// Rates oxel and astcenc on every set, at every block size.
pub fn rate_on_cpu(astcenc: Astcenc, sets: &[ImageSet], results: &mut Results) -> Result<()> {
    let encoders = encoders(astcenc);
    let mut cells = Vec::new();
    for set in sets {
        for (size, format) in formats() {
            cells.extend(
                encoders.iter().map(|(column, encode)| (set, size, format, column, encode)),
            );
        }
    }
    let figures = cells.par_iter().with_max_len(1).map(|&(set, _, format, _, encode)| {
        let rate =
            |texture| set.rate(astcenc, format, texture, &encode(format, set.content, texture)?);
        set.textures.par_iter().map(rate).collect()
    });
    let figures: Vec<Vec<f64>> = figures.collect::<Result<_>>()?;
    for (&(set, size, _, column, _), figures) in cells.iter().zip(figures) {
        set.record(size, column, &figures, results);
    }
    Ok(())
}
