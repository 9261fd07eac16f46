//! Measures what the ASTC and ETC2 encoders cost besides time: peak memory beside BC7's, and the
//! time that a driver takes to compile their kernels.

use std::path::PathBuf;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, anyhow};
use oxel::{Fit, Format, Image, MipOptions, Normal};
use oxel_cuda::cust::memory::mem_get_info;
use oxel_cuda::cust::module::Module;
use oxel_report::{Results, Table};
use rayon::prelude::*;

use super::GPU_SIDE;
use super::textures::{Texture, mosaic};
use crate::gpu::GpuBench;
use crate::process::Process;

macro_rules! modules {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../host/ptx/", $name, ".ptx")))),*]
    };
}

/// The name and the text of each PTX module of the two encoders.
const MODULES: &[(&str, &str)] = &modules!(
    "astc_divide",
    "astc_divide_alpha",
    "astc_fit",
    "astc_fit_alpha",
    "astc_survey",
    "astc_survey_alpha",
    "compress_eac",
    "compress_etc"
);

/// Each bake's format, and whether it is of a normal map.
const BAKES: [(Format, bool); 11] = [
    (Format::Bc7, false),
    (Format::Astc4x4, false),
    (Format::Astc6x6, false),
    (Format::Astc12x12, false),
    (Format::Etc2Rgb, false),
    (Format::Etc2Rgba, false),
    (Format::EacR, false),
    (Format::EacRg, false),
    (Format::Bc7, true),
    (Format::Astc6x6, true),
    (Format::EacRg, true),
];

fn case((format, is_normal): (Format, bool)) -> String {
    format!("{}, {format}", if is_normal { "Normals" } else { "Plain" })
}

fn image(paths: &[PathBuf]) -> Result<Image<'static>> {
    let textures = paths.par_iter().map(|path| Texture::open(path));
    mosaic(&textures.collect::<Result<Vec<_>>>()?, GPU_SIDE)
}

/// Measures the peak memory of `oxel mip` on the CPU, for a mosaic of the images at `paths`.
pub fn on_cpu(paths: &[PathBuf], results: &mut Results) -> Result<()> {
    if paths.is_empty() {
        results.skip("the encoders' memory", &anyhow!("no --textures"));
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("mosaic.png");
    image(paths)?.save(&input)?;
    let measure = |bake @ (format, is_normal)| {
        let format = format!("--format={format}");
        let mut flags = vec![&*format, "--fit=keep", "--quality=fast", "--device=cpu", "-q"];
        flags.extend(bool::then_some(is_normal, "--normal"));
        Process::mip(&input, &folder.path().join(case(bake) + ".ktx2"), &flags)?.run()
    };
    let costs = BAKES.into_par_iter().map(measure).collect::<Result<Vec<_>>>()?;
    for (bake, cost) in BAKES.into_iter().zip(costs) {
        results.add(Table::CompressMegabytes, &case(bake), "host", cost.megabytes);
    }
    Ok(())
}

/// Measures the GPU memory of the same bakes, and each module's time to load.
pub fn on_gpu(bench: &GpuBench, paths: &[PathBuf], results: &mut Results) -> Result<()> {
    if !paths.is_empty() {
        measure_gpu_memory(bench, &image(paths)?, results)?;
    }
    for (name, ptx) in MODULES {
        results.add(
            Table::ModuleMilliseconds,
            &format!("`{name}`"),
            "oxel",
            load_milliseconds(ptx)?,
        );
    }
    Ok(())
}

fn measure_gpu_memory(bench: &GpuBench, image: &Image, results: &mut Results) -> Result<()> {
    for bake @ (format, is_normal) in BAKES {
        let options = MipOptions::new().format(format).fit(Fit::Keep);
        let options = if is_normal { options.normal(Normal::Xyz) } else { options };
        let (free_before, _) = mem_get_info()?;
        let plan = bench.gpu.plan_mip(image.info(), &options)?;
        let (source, chain) = (bench.gpu.upload(image)?, plan.alloc_chain()?);
        plan.run(&source, &chain)?;
        bench.gpu.synchronize()?;
        let bytes = free_before.saturating_sub(mem_get_info()?.0);
        results.add(Table::CompressMegabytes, &case(bake), "GPU", bytes as f64 / 1e6);
    }
    Ok(())
}

/// Times the loading of `ptx` and of each kernel in it. A variable with a new name keeps the driver
/// from finding the module in its cache.
fn load_milliseconds(ptx: &str) -> Result<f64> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
    let text = format!("{ptx}\n.visible .global .b8 loaded_at_{now};\n");
    let start = Instant::now();
    let module = Module::from_ptx(&text, &[])?;
    for (name, _) in ptx.split(".entry ").skip(1).filter_map(|rest| rest.split_once('(')) {
        module.get_function(name)?;
    }
    Ok(1e3 * start.elapsed().as_secs_f64())
}
