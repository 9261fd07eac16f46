//! Runs a task that stores a texture in another container or format.

use std::io::Read;

use oxel_shared::mip::Pyramid;

use super::action::{ConvertAction, ignored_zstd, zstd_level};
use super::report::{Contents, Log, TaskContext, TaskReport, no_chain};
use crate::base::written::WrittenFile;
use crate::base::{Error, Result, open};
use crate::io::container::{Container, DEFAULT_ZSTD, SaveOptions};
use crate::io::info::FileInfo;
use crate::io::texture_file::{Repacking, TextureFile};
use crate::ops::compress::{default_rdo, has_transparency};
use crate::types::{ChainInfo, Swizzle};

pub fn run(context: &TaskContext, action: &ConvertAction) -> Result<TaskReport> {
    let TaskContext { inputs, output, max_pixels, device, .. } = *context;
    let input = &inputs[0];
    let in_input = |error: Error| error.in_file(input);
    let mut log = Log::start();
    let read = || {
        let mut bytes = Vec::new();
        open::input(input)?.read_to_end(&mut bytes)?;
        let mut file = TextureFile::new(bytes, max_pixels)?;
        file.retag(action.color, action.alpha).map(|()| file)
    };
    let mut file = read().map_err(in_input)?;
    log.warn_about(input, file.warnings());
    log.ended("read");

    let mut repacking = action.repacking;
    let mut made_on = "cpu".to_owned();
    if let Some(options) = &action.encoding {
        let format = options.format;
        let has_own_rdo = options.rdo != default_rdo(format);
        if file.format().is_some_and(|stored| format.covers(stored)) {
            if has_own_rdo {
                log.warn(format!("{} is already {format}, so `rdo` is ignored", input.display()));
            }
        } else {
            let chain = file.decode().map_err(in_input)?;
            log.warn_about(input, &chain.warnings()[file.warnings().len()..]);
            device.open()?;
            let converted = device.convert_inspecting(&chain, options, |base, format| {
                if !format.has_alpha() && has_transparency(base, Swizzle::default().0) {
                    log.warn(format!("{format} cannot hold the alpha of {}", input.display()));
                }
            });
            let converted = converted.map_err(in_input)?;
            let format = converted.info.format;
            let [width, height] = converted.info.pyramid.base.to_array();
            let [block_width, block_height] = format.block_size();
            if !width.is_multiple_of(block_width) || !height.is_multiple_of(block_height) {
                let problem = Error::PartialBlocks { width, height, format };
                log.warn(format!("{}: {problem}: `mip` can resize it", output.display()));
            }
            made_on = converted.made_on().unwrap_or(&made_on).into();
            if repacking.container == Container::Ktx2 {
                let zstd = repacking.zstd.or(file.is_deflated().then_some(DEFAULT_ZSTD));
                let save = SaveOptions { zstd, ..SaveOptions::new() };
                repacking = Repacking {
                    zstd: Some(zstd_level(Some(format), has_own_rdo, save)),
                    ..repacking
                };
            }
            file = file.with_texels_of(&converted).map_err(in_input)?;
            log.ended("convert");
        }
    }
    if let Some(warning) =
        file.format().and_then(ignored_zstd).filter(|_| action.repacking.zstd > Some(0))
    {
        log.warn(warning);
    }
    WrittenFile::new(output, |writer| file.write(repacking, writer))?.commit()?;
    log.wrote(output);
    let written = FileInfo::open(output)?;
    let report = log.into_report(chain_info(&written), Some(&made_on));
    Ok(TaskReport { contents: Contents::Converted(written), ..report })
}

/// Describes the chain that reading `file` would give.
fn chain_info(file: &FileInfo) -> ChainInfo {
    let FileInfo { layers, color, alpha, is_bottom_up, prefilter, .. } = *file;
    let none = no_chain();
    let pyramid = Pyramid {
        base: [file.levels[0].width, file.levels[0].height].into(),
        levels: file.levels.len() as u32,
        layers: layers.count(),
        ..none.pyramid
    };
    let Some(format) = file.format.filter(|_| file.levels[0].depth.is_none()) else { return none };
    let has_green_in_alpha = file.swizzle == Swizzle::GREEN_IN_ALPHA && format.is_compressed();
    ChainInfo {
        pyramid,
        layers,
        format,
        color,
        alpha,
        is_bottom_up,
        prefilter,
        has_green_in_alpha,
        file: None,
    }
}
