//! The benchmark. It checks each result, and then times oxel, the copy floor and the peers in one
//! run. `docs/performance.md` has the method.

mod bake;
mod batch;
mod card;
mod compress;
mod cpu;
mod files;
mod fractal;
mod kit;
mod kuwahara;
mod mip;
mod peers;
mod process;
mod resample;
mod tessellate;
mod timing;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{Parser, ValueEnum};
use oxel::Image;
use oxel_report::Results;

use crate::card::Card;

/// Checks and times oxel, the copy floor and its peers
#[derive(Parser)]
struct Args {
    /// Where to write the results, as JSON
    #[arg(short, long, default_value = "benchmark.json")]
    output: PathBuf,
    /// Run only these parts
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "files,batch,cpu,mip,bake,compress,resample,kuwahara,fractal,tessellate,kit"
    )]
    only: Vec<Part>,
    /// The `ktx` program of KTX-Software
    #[arg(long, default_value = "ktx")]
    ktx: PathBuf,
    /// CuRast's `textureTools.cu`, to compile with nvcc and time
    #[arg(long)]
    curast: Option<PathBuf>,
    /// The HIP pyramid's `pyramid.hip`, likewise
    #[arg(long)]
    hip_pyramid: Option<PathBuf>,
    /// Cinelerra's `mandelcuda.cu`, likewise
    #[arg(long)]
    cinelerra: Option<PathBuf>,
    /// cuda-samples' `BezierLineCDP.cu`, likewise
    #[arg(long)]
    cuda_samples: Option<PathBuf>,
    /// Drawings whose segments are counted
    #[arg(long, num_args = 1..)]
    svg: Vec<PathBuf>,
    /// Textures and photographs of 8 bits, to compress
    #[arg(long, num_args = 1..)]
    textures: Vec<PathBuf>,
    /// Foliage with a cut-out alpha, for coverage
    #[arg(long)]
    foliage: Option<PathBuf>,
    /// A photograph for the Kuwahara filter
    #[arg(long)]
    photo: Option<PathBuf>,
    /// Time nothing, and write this page's tables and plots from the results in `benchmarks/` beside
    /// it
    #[arg(long, value_name = "PAGE", exclusive = true)]
    tables: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Files,
    Batch,
    Cpu,
    Mip,
    Bake,
    Compress,
    Resample,
    Kuwahara,
    Fractal,
    Tessellate,
    Kit,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(page) = &args.tables {
        return oxel_report::update_page(page);
    }
    let mut results = Results::new(rayon::current_num_threads());
    // First, while this process holds neither a context nor much memory for its children to
    // inherit.
    if args.only.contains(&Part::Files) {
        files::run(&args.ktx, &mut results)?;
    }
    if args.only.contains(&Part::Batch) {
        batch::run(&args.ktx, &mut results)?;
    }
    let mut mosaic = None;
    if args.only.contains(&Part::Compress) {
        compress::batch::run(&mut results)?;
        mosaic = compress::on_cpu(&args.textures, &mut results)?;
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
    match Card::open() {
        Ok(card) => {
            results.card = Some(card.title.clone());
            if args.only.contains(&Part::Mip) {
                mip::run(&card, args.curast.as_deref(), &mut results)?;
            }
            if args.only.contains(&Part::Bake) {
                bake::run(&card, args.foliage.as_deref(), &mut results)?;
            }
            if let Some(mosaic) = &mosaic {
                compress::on_gpu(&card, mosaic, &mut results)?;
            }
            if args.only.contains(&Part::Resample) {
                resample::on_gpu(&card, args.hip_pyramid.as_deref(), &mut results)?;
            }
            if let Some(photo) = &photo {
                kuwahara::on_gpu(&card, photo, &mut results)?;
            }
            if args.only.contains(&Part::Fractal) {
                fractal::on_gpu(&card, args.cinelerra.as_deref(), &mut results)?;
            }
            if args.only.contains(&Part::Tessellate) {
                tessellate::on_gpu(&card, args.cuda_samples.as_deref(), &mut results)?;
            }
            if args.only.contains(&Part::Kit) {
                kit::run(&card, &mut results)?;
            }
        }
        Err(reason) => results.skip("the GPU", &reason),
    }
    let json = serde_json::to_string_pretty(&results)? + "\n";
    std::fs::write(&args.output, json).with_context(|| args.output.display().to_string())?;
    println!("\n{}", oxel_report::markdown(&results));
    Ok(())
}
