//! The benchmark. It checks that each result is correct, then times oxel, its peers and the copy
//! floor in one run.
//!
//! A *peer* is another program that does a comparable job. The *copy floor* is the time of a plain
//! GPU copy that moves as many bytes as the job. `docs/performance.md` describes the method.

mod bake;
mod batch;
mod compress;
mod cpu;
mod emulator;
mod env;
mod files;
mod folders;
mod fractal;
mod gpu;
mod kit;
mod kuwahara;
mod mip;
mod peers;
mod process;
mod project;
mod resample;
mod tessellate;
mod timing;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{Parser, ValueEnum};
use oxel::Image;
use oxel_report::Results;

use crate::compress::footprint::{self, Subject};
use crate::folders::Textures;
use crate::gpu::GpuBench;

/// Checks and times oxel, comparable programs, and a plain GPU copy of the same bytes
#[derive(Parser)]
struct Args {
    /// Where to write the results, as JSON
    #[arg(short, long, default_value = "benchmark.json")]
    output: PathBuf,
    /// Run only these parts
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "files,batch,project,cpu,mip,bake,compress,bc6h,astc,etc,uastc,rdo,etc1s,gltf,env,resample,kuwahara,fractal,tessellate,kit,emulator"
    )]
    only: Vec<Part>,
    /// Path to KTX-Software's `ktx` program
    #[arg(long, default_value = "ktx")]
    ktx: PathBuf,
    /// CuRast's `textureTools.cu`, which is compiled with nvcc and timed
    #[arg(long)]
    curast: Option<PathBuf>,
    /// The HIP pyramid's `pyramid.hip`, which is compiled with nvcc and timed
    #[arg(long)]
    hip_pyramid: Option<PathBuf>,
    /// Cinelerra's `mandelcuda.cu`, which is compiled with nvcc and timed
    #[arg(long)]
    cinelerra: Option<PathBuf>,
    /// cuda-samples' `BezierLineCDP.cu`, which is compiled with nvcc and timed
    #[arg(long)]
    cuda_samples: Option<PathBuf>,
    /// The shared library of NVIDIA Texture Tools 3.2, whose CUDA encoders are timed
    #[arg(long)]
    nvtt: Option<PathBuf>,
    /// SVG drawings on which to compare oxel's and kurbo's segment counts
    #[arg(long, num_args = 1..)]
    svg: Vec<PathBuf>,
    /// 8-bit textures and photographs for the compression benchmark and for the folders
    #[arg(long, num_args = 1..)]
    textures: Vec<PathBuf>,
    /// More 8-bit textures, such as the maps of materials, for the folders only
    #[arg(long, num_args = 1..)]
    materials: Vec<PathBuf>,
    /// HDR images for the BC6H benchmark
    #[arg(long, num_args = 1..)]
    hdr: Vec<PathBuf>,
    #[command(flatten)]
    images: compress::RatedImages,
    #[command(flatten)]
    astc: compress::astc::AstcArgs,
    #[command(flatten)]
    etc: compress::etc::EtcArgs,
    #[command(flatten)]
    rdo: compress::rdo::RdoArgs,
    #[command(flatten)]
    model: compress::model::ModelArgs,
    #[command(flatten)]
    project: project::ProjectArgs,
    /// An alpha-tested foliage texture for the coverage and bleeding benchmarks
    #[arg(long)]
    foliage: Option<PathBuf>,
    /// HDR panoramas for `oxel env`. Each is rated, and the first is also timed.
    #[arg(long, num_args = 1..)]
    panoramas: Vec<PathBuf>,
    /// A photograph for the Kuwahara filter
    #[arg(long)]
    photo: Option<PathBuf>,
    /// Instead of measuring, regenerate this Markdown page's tables and charts from the results in
    /// the `benchmarks` folder beside it
    #[arg(long, value_name = "PAGE", exclusive = true)]
    tables: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Files,
    Batch,
    Project,
    Cpu,
    Mip,
    Bake,
    Compress,
    Bc6h,
    Astc,
    /// Only the quality of ASTC, which `astc` includes
    AstcQuality,
    Etc,
    Uastc,
    Rdo,
    /// Only what `rdo` measures without a GPU or a large image
    RdoQuality,
    Etc1s,
    /// Only what `etc1s` measures without a GPU or a large image
    Etc1sQuality,
    /// Only the memory and the module loads that `astc`, `uastc`, `rdo` and `etc1s` measure
    Footprints,
    Gltf,
    Env,
    Resample,
    Kuwahara,
    Fractal,
    Tessellate,
    Kit,
    Emulator,
}

fn time_folders(args: &Args, results: &mut Results) -> Result<()> {
    if args.textures.is_empty() {
        results.skip("folders", &anyhow!("no --textures"));
        return Ok(());
    }
    let textures = Textures::new(args.textures.iter().chain(&args.materials))?;
    if args.only.contains(&Part::Batch) {
        batch::run(&textures, &args.ktx, results)?;
    }
    if args.only.contains(&Part::Compress) {
        compress::batch::run(&textures, results)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(page) = &args.tables {
        return oxel_report::update_page(page);
    }
    let mut results = Results::new(rayon::current_num_threads());
    // The parts that time child processes go first, while this process has no CUDA context and
    // little memory for the children to inherit.
    if args.only.contains(&Part::Files) {
        files::run(&args.ktx, &mut results)?;
        resample::blur_files(&mut results)?;
    }
    if args.only.contains(&Part::Batch) || args.only.contains(&Part::Compress) {
        time_folders(&args, &mut results)?;
    }
    if args.only.contains(&Part::Project) {
        project::run(&args.project, args.astc.astcenc.as_deref(), &args.ktx, &mut results)?;
    }
    let times_astc = args.only.contains(&Part::Astc);
    let footprints =
        [(Part::Astc, Subject::Mobile), (Part::Uastc, Subject::Uastc), (Part::Rdo, Subject::Rdo)];
    let has_footprint = |part| args.only.contains(&part) || args.only.contains(&Part::Footprints);
    let footprints = footprints.into_iter().filter(|&(part, _)| has_footprint(part));
    for (_, subject) in footprints.clone() {
        footprint::on_cpu(subject, &args.textures, &mut results)?;
    }
    if args.only.contains(&Part::Etc1s) {
        compress::etc1s::time_files(&args.ktx, &args.images, &mut results)?;
    }
    if args.only.contains(&Part::Gltf) {
        compress::model::run(&args.model, &args.ktx, &mut results)?;
    }
    if args.only.contains(&Part::Env) {
        env::on_cpu(&args.panoramas, &mut results)?;
    }
    let mut rated = None;
    if args.only.contains(&Part::Compress) {
        rated = compress::on_cpu(&args.textures, &mut results)?;
    }
    let mut hdr = None;
    if args.only.contains(&Part::Bc6h) {
        hdr = compress::bc6h::on_cpu(&args.hdr, &mut results)?;
    }
    let mut astc = None;
    if times_astc || args.only.contains(&Part::AstcQuality) {
        astc = compress::astc::rate_quality(&args.astc, &args.images, &mut results)?
            .filter(|_| times_astc);
    }
    if let Some(astc) = &astc {
        compress::astc::on_cpu(astc, &mut results)?;
    }
    let mut etc = None;
    if args.only.contains(&Part::Etc) {
        etc = compress::etc::on_cpu(&args.etc, &args.images, &mut results)?;
    }
    if args.only.contains(&Part::Uastc) {
        compress::uastc::on_cpu(&args.ktx, &args.images, &mut results)?;
    }
    if args.only.contains(&Part::Rdo) || args.only.contains(&Part::RdoQuality) {
        compress::rdo::on_cpu(&args.rdo, &args.ktx, &args.images, &mut results)?;
    }
    if args.only.contains(&Part::Etc1s) || args.only.contains(&Part::Etc1sQuality) {
        compress::etc1s::on_cpu(&args.ktx, &args.images, &mut results)?;
    }
    if args.only.contains(&Part::Cpu) {
        cpu::run(&mut results)?;
        resample::on_cpu(&mut results)?;
    }
    let mut photo = None;
    if args.only.contains(&Part::Kuwahara) {
        match &args.photo {
            Some(path) => kuwahara::on_cpu(photo.insert(Image::open(path)?), &mut results)?,
            None => results.skip("the Kuwahara filter", &anyhow!("no --photo")),
        }
    }
    if args.only.contains(&Part::Fractal) {
        fractal::on_cpu(&mut results)?;
    }
    if args.only.contains(&Part::Tessellate) {
        tessellate::on_cpu(&args.svg, &mut results)?;
    }
    if args.only.contains(&Part::Emulator) {
        emulator::run(&mut results)?;
    }
    match GpuBench::open() {
        Ok(bench) => {
            results.gpu = Some(bench.title.clone());
            // This goes first, because the driver keeps the memory of a kernel's stack frames.
            for (_, subject) in footprints {
                footprint::on_gpu(subject, &bench, &args.textures, &mut results)?;
            }
            if args.only.contains(&Part::Etc1s) {
                compress::etc1s::on_gpu(&bench, &args.images, &mut results)?;
            }
            if has_footprint(Part::Etc1s) {
                footprint::on_gpu(Subject::Etc1s, &bench, &[], &mut results)?;
            }
            if args.only.contains(&Part::Mip) {
                mip::run(&bench, args.curast.as_deref(), &mut results)?;
            }
            if args.only.contains(&Part::Bake) {
                bake::run(&bench, args.foliage.as_deref(), &mut results)?;
            }
            if let Some(rated) = &rated {
                compress::on_gpu(&bench, rated, args.nvtt.as_deref(), &mut results)?;
            }
            if let Some(hdr) = &hdr {
                compress::bc6h::on_gpu(&bench, hdr, args.nvtt.as_deref(), &mut results)?;
            }
            if let Some(astc) = &astc {
                let nvtt = args.nvtt.as_deref();
                compress::astc::on_gpu(&bench, astc, &args.textures, nvtt, &mut results)?;
            }
            if let Some(etc) = &etc {
                compress::etc::on_gpu(&bench, etc, &mut results)?;
            }
            if args.only.contains(&Part::Uastc) {
                compress::uastc::on_gpu(&bench, &args.textures, &mut results)?;
            }
            if args.only.contains(&Part::Rdo) {
                compress::rdo::on_gpu(&bench, &args.textures, &mut results)?;
            }
            if let Some(panorama) =
                args.panoramas.first().filter(|_| args.only.contains(&Part::Env))
            {
                env::on_gpu(&bench, panorama, &mut results)?;
            }
            if args.only.contains(&Part::Resample) {
                resample::on_gpu(&bench, args.hip_pyramid.as_deref(), &mut results)?;
            }
            if let Some(photo) = &photo {
                kuwahara::on_gpu(&bench, photo, &mut results)?;
            }
            if args.only.contains(&Part::Fractal) {
                fractal::on_gpu(&bench, args.cinelerra.as_deref(), &mut results)?;
            }
            if args.only.contains(&Part::Tessellate) {
                tessellate::on_gpu(&bench, args.cuda_samples.as_deref(), &mut results)?;
            }
            if args.only.contains(&Part::Kit) {
                kit::run(&bench, &mut results)?;
            }
        }
        Err(reason) => results.skip("the GPU", &reason),
    }
    let json = serde_json::to_string_pretty(&results)? + "\n";
    std::fs::write(&args.output, json)
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    println!("\n{}", oxel_report::markdown(&results));
    Ok(())
}
