//! Finds the peers' fastest settings that equal oxel's quality, on a crop of each map.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use image::DynamicImage;
use oxel::{Chain, Format};
use oxel_reference::reference::compress::{psnr, visible_psnr};
use oxel_report::{Results, Table};
use rayon::prelude::*;
use serde_json::Value;
use tempfile::TempDir;

use super::peer::{Peer, Tools};
use crate::process::Process;

/// It is whole blocks of every size that a target uses, so oxel keeps it.
pub const SAMPLE_SIDE: u32 = 384;
/// A peer still counts as equal if its PSNR is this much lower, and its files this much larger.
const EQUAL_DECIBELS: f64 = 0.1;
const EQUAL_SIZE: f64 = 1.1;
/// A flat crop is reproduced exactly, and would make the mean infinite.
const MAX_DECIBELS: f64 = 70.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Color,
    Cutout,
    Normal,
    Mask,
    Height,
}

impl Role {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "color" => Self::Color,
            "cutout" => Self::Cutout,
            "normal" => Self::Normal,
            "mask" => Self::Mask,
            "height" => Self::Height,
            _ => bail!("the project has no peer for the role `{name}`"),
        })
    }

    /// Returns the PSNR of what a shader uses.
    fn decibels(self, found: &[[u8; 4]], wanted: &[[u8; 4]]) -> f64 {
        let decibels = match self {
            Self::Color | Self::Mask => psnr(found, wanted, 3),
            Self::Cutout => visible_psnr(found, wanted),
            Self::Normal => psnr(found, wanted, 2),
            Self::Height => psnr(found, wanted, 1),
        };
        decibels.min(MAX_DECIBELS)
    }
}

/// Decodes level 0 to RGBA8. Channels that the format lacks are 0.
pub fn level_0(chain: &Chain) -> Result<Vec<[u8; 4]>> {
    let image = chain.image(0, 0)?;
    let format = image.info().format();
    let sample_bytes = if matches!(format, Format::R16 | Format::Rg16) { 2 } else { 1 };
    let narrowed = |sample: &[u8]| match *sample {
        [low, high] => ((u32::from(u16::from_le_bytes([low, high])) + 128) / 257) as u8,
        _ => sample[0],
    };
    let texel = |bytes: &[u8]| {
        let mut samples = bytes.chunks(sample_bytes).map(narrowed);
        std::array::from_fn(|_| samples.next().unwrap_or(0))
    };
    Ok(image.packed().chunks(format.bytes_per_pixel()).map(texel).collect())
}

/// What oxel stores a map as, and the peer that equals it.
#[derive(Clone)]
pub struct Choice {
    pub format: Format,
    pub peer: Peer,
}

struct Crop {
    path: PathBuf,
    texels: Vec<[u8; 4]>,
}

/// The central square of each map.
pub struct Sample {
    folder: TempDir,
    crops: Vec<Crop>,
}

/// The mean PSNR of some crops, and the total size of their files.
#[derive(Clone, Copy)]
struct Rating {
    decibels: f64,
    bytes: f64,
}

impl Sample {
    /// Takes each map with the name for its file.
    pub fn new<'a>(maps: impl Iterator<Item = (String, &'a DynamicImage)>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let crop = |(name, map): (String, &DynamicImage)| {
            let side = SAMPLE_SIDE;
            ensure!(map.width().min(map.height()) >= side, "{name} is smaller than {side}²");
            let crop =
                map.crop_imm((map.width() - side) / 2, (map.height() - side) / 2, side, side);
            let path = folder.path().join(name);
            crop.save(&path)?;
            Ok(Crop { path, texels: crop.to_rgba8().as_chunks().0.to_vec() })
        };
        let crops = maps.map(crop).collect::<Result<_>>()?;
        Ok(Self { folder, crops })
    }

    /// Returns the choice for each map, and records how each kind of texture compares.
    pub fn equal_peers(
        &self,
        target: &str,
        tools: Tools,
        results: &mut Results,
    ) -> Result<Vec<Choice>> {
        let baked = tempfile::tempdir()?;
        let ours = |crop: &Crop| {
            baked.path().join(crop.path.file_name().unwrap_or_default()).with_extension("ktx2")
        };
        let roles = self.bake(target, baked.path())?;
        let formats = self.crops.iter().map(|crop| Ok(Chain::open(ours(crop))?.info().format()));
        let kinds = Vec::from_iter(roles.into_iter().zip(formats.collect::<Result<Vec<_>>>()?));

        let mut choices: Vec<Choice> = Vec::new();
        for (index, kind @ (name, format)) in kinds.iter().enumerate() {
            if let Some(earlier) = kinds[..index].iter().position(|other| other == kind) {
                choices.push(choices[earlier].clone());
                continue;
            }
            let role = Role::named(name)?;
            let crops = self.crops.iter().zip(&kinds).filter(|(_, other)| *other == kind);
            let crops = Vec::from_iter(crops.map(|(crop, _)| crop));
            let oxel = rate(role, &crops, |crop| {
                Ok((level_0(&Chain::open(ours(crop))?)?, fs::metadata(ours(crop))?.len()))
            })?;
            let (peer, rating) = fastest_equal(role, *format, &crops, oxel, tools)?;
            let case = format!("{target}, {name} in `{format}`, against {peer}");
            for (subject, value) in [
                ("oxel, dB", oxel.decibels),
                ("peer, dB", rating.decibels),
                ("the peer's size ÷ oxel's", rating.bytes / oxel.bytes),
            ] {
                results.add(Table::ProjectQuality, &case, subject, value);
            }
            choices.push(Choice { format: *format, peer });
        }
        Ok(choices)
    }

    /// Bakes the crops with oxel, and returns the role that it found for each.
    fn bake(&self, target: &str, output: &Path) -> Result<Vec<String>> {
        let flags = ["--json", "--device=cpu", "--target", target];
        let mut oxel = Process::mip(self.folder.path(), output, &flags)?.command;
        let done = oxel.stderr(Stdio::inherit()).output()?;
        ensure!(done.status.success(), "oxel could not bake the crops");
        let lines = serde_json::Deserializer::from_slice(&done.stdout).into_iter();
        let lines = lines.collect::<Result<Vec<Value>, _>>()?;
        let role = |crop: &Crop| {
            let line = lines.iter().find(|line| line["input"].as_str() == crop.path.to_str());
            Some(line?["role"].as_str()?.to_owned())
        };
        self.crops.iter().map(role).collect::<Option<_>>().context("oxel named no role for a crop")
    }
}

/// Rates the decoded texels and the file size that `bake` returns for each crop.
fn rate(
    role: Role,
    crops: &[&Crop],
    bake: impl Fn(&Crop) -> Result<(Vec<[u8; 4]>, u64)> + Sync,
) -> Result<Rating> {
    let one = |crop: &&Crop| {
        bake(crop).map(|(texels, bytes)| (role.decibels(&texels, &crop.texels), bytes as f64))
    };
    let (decibels, bytes): (Vec<_>, Vec<_>) = crops.par_iter().map(one).collect::<Result<_>>()?;
    Ok(Rating {
        decibels: decibels.iter().sum::<f64>() / crops.len() as f64,
        bytes: bytes.iter().sum(),
    })
}

/// Returns the fastest peer that equals `oxel` or, if none does, the peer's own best. Settings whose
/// files are too large are left out, unless all of them are.
fn fastest_equal(
    role: Role,
    format: Format,
    crops: &[&Crop],
    oxel: Rating,
    tools: Tools,
) -> Result<(Peer, Rating)> {
    let rated = |peer: Peer| {
        let rating = rate(role, crops, |crop| {
            let folder = tempfile::tempdir()?;
            let file = folder.path().join("crop.ktx2");
            peer.bake(tools, &crop.path, SAMPLE_SIDE, &file)?;
            Ok((peer.decode(tools, &file)?, fs::metadata(file)?.len()))
        })?;
        Ok((peer, rating))
    };
    let peers = Peer::candidates(role, format)?.into_par_iter().map(rated);
    let mut peers = peers.collect::<Result<Vec<_>>>()?;
    let is_small = |(_, rating): &(Peer, Rating)| rating.bytes <= EQUAL_SIZE * oxel.bytes;
    if peers.iter().any(is_small) {
        peers.retain(is_small);
    }
    let best = peers.iter().map(|(_, rating)| rating.decibels).fold(0.0, f64::max);
    let goal = best.min(oxel.decibels) - EQUAL_DECIBELS;
    peers.into_iter().find(|(_, rating)| rating.decibels >= goal).context("there is no peer")
}
