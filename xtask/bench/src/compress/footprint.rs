//! Measures what an encoder costs besides time: its peak memory, and the time that a driver takes
//! to compile its kernels.

use std::path::PathBuf;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Result, anyhow};
use oxel::{DEFAULT_RDO, Fit, Format, Image, MipOptions, Normal};
use oxel_cuda::cust::memory::mem_get_info;
use oxel_cuda::cust::module::Module;
use oxel_report::{Results, Table};
use rayon::prelude::*;

use super::GPU_SIDE;
use super::textures::{Texture, mosaic};
use crate::gpu::GpuBench;
use crate::process::Process;

/// The name and the text of each PTX module of every [`Subject`].
const MODULES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/modules.rs"));

/// What is measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    /// ASTC, ETC2 and EAC, with BC7 to compare them with.
    Mobile,
    Uastc,
    /// Rate-distortion optimisation, with the same bakes without it.
    Rdo,
    /// Only its modules. Its memory is measured at several sizes, with its times.
    Etc1s,
}

#[derive(Clone, Copy)]
struct Bake {
    format: Format,
    is_normal: bool,
    rdo: f32,
}

impl Subject {
    fn of_module(name: &str) -> Self {
        let named = [("etc1s", Self::Etc1s), ("rdo", Self::Rdo), ("uastc", Self::Uastc)];
        named.into_iter().find(|row| name.contains(row.0)).map_or(Self::Mobile, |row| row.1)
    }

    fn bakes(self) -> Vec<Bake> {
        use Format::*;
        let plain = |format| Bake { format, is_normal: false, rdo: 0.0 };
        let normals = |format| Bake { is_normal: true, ..plain(format) };
        let both = |format| [plain(format), Bake { rdo: DEFAULT_RDO, ..plain(format) }];
        match self {
            Self::Mobile => {
                let formats = [Bc7, Astc4x4, Astc6x6, Astc12x12, Etc2Rgb, Etc2Rgba, EacR, EacRg];
                [&formats.map(plain)[..], &[Bc7, Astc6x6, EacRg].map(normals)].concat()
            }
            Self::Uastc => vec![plain(Uastc), normals(Uastc)],
            Self::Rdo => [Bc1, Bc4, Bc7, Uastc].map(both).concat(),
            Self::Etc1s => Vec::new(),
        }
    }

    /// Records the memory of `bake`, where `side` is `host` or `GPU`.
    fn record(self, bake: Bake, side: &str, megabytes: f64, results: &mut Results) {
        let Bake { format, is_normal, rdo } = bake;
        if self == Self::Rdo {
            let column = format!("{side}, {}", if rdo > 0.0 { "with" } else { "without" });
            results.add(Table::RdoMegabytes, &format.to_string(), &column, megabytes);
        } else {
            let case = format!("{}, {format}", if is_normal { "Normals" } else { "Plain" });
            results.add(Table::CompressMegabytes, &case, side, megabytes);
        }
    }
}

fn image(paths: &[PathBuf]) -> Result<Image<'static>> {
    mosaic(&Texture::open_all(paths)?, GPU_SIDE)
}

/// Measures the peak memory of `oxel mip` on the CPU, for a mosaic of the images at `paths`.
pub fn on_cpu(subject: Subject, paths: &[PathBuf], results: &mut Results) -> Result<()> {
    if paths.is_empty() {
        results.skip("the encoders' memory", &anyhow!("no --textures"));
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("mosaic.png");
    image(paths)?.save(&input)?;
    let measure = |(index, Bake { format, is_normal, rdo })| {
        let [format, rdo] = [format!("--format={format}"), format!("--rdo={rdo}")];
        let mut flags = vec![&*format, &rdo, "--fit=keep", "--quality=fast", "--device=cpu", "-q"];
        flags.extend(bool::then_some(is_normal, "--normal"));
        // RDO turns Zstandard on, so the bake without it gets Zstandard too.
        flags.extend((subject == Subject::Rdo).then_some("--zstd"));
        Process::mip(&input, &folder.path().join(format!("{index}.ktx2")), &flags)?.run()
    };
    let costs = subject.bakes().into_par_iter().enumerate().map(measure);
    for (bake, cost) in subject.bakes().into_iter().zip(costs.collect::<Result<Vec<_>>>()?) {
        subject.record(bake, "host", cost.megabytes, results);
    }
    Ok(())
}

/// Measures the GPU memory of the same bakes, and each module's time to load.
pub fn on_gpu(
    subject: Subject,
    bench: &GpuBench,
    paths: &[PathBuf],
    results: &mut Results,
) -> Result<()> {
    if !paths.is_empty() {
        let image = image(paths)?;
        for bake in subject.bakes() {
            let options = MipOptions::new().format(bake.format).fit(Fit::Keep).rdo(bake.rdo);
            let options = if bake.is_normal { options.normal(Normal::Xyz) } else { options };
            subject.record(bake, "GPU", gpu_megabytes(bench, &image, &options)?, results);
        }
    }
    for (name, ptx) in MODULES.iter().filter(|module| Subject::of_module(module.0) == subject) {
        results.add(
            Table::ModuleMilliseconds,
            &format!("`{name}`"),
            "oxel",
            load_milliseconds(ptx)?,
        );
    }
    Ok(())
}

/// Returns the GPU memory that a bake takes, with its source and its chain.
pub fn gpu_megabytes(bench: &GpuBench, image: &Image, options: &MipOptions) -> Result<f64> {
    let (free_before, _) = mem_get_info()?;
    let plan = bench.gpu.plan_mip(image.info(), options)?;
    let (source, chain) = (bench.gpu.upload(image)?, plan.alloc_chain()?);
    plan.run(&source, &chain)?;
    bench.gpu.synchronize()?;
    Ok(free_before.saturating_sub(mem_get_info()?.0) as f64 / 1e6)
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
