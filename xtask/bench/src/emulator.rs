//! Times the example kernels on the emulator, with and without race detection.

use anyhow::Result;
use oxel_emulator::Emulator;
use oxel_examples::{histogram, reduction, softmax, stencil, tensor_gemm, tiled_gemm, vector_add};
use oxel_report::{Results, Table};
use oxel_std::glam::UVec2;
use oxel_std::{f16, launch};

use crate::timing::host_seconds;

const SIDE: u32 = 512;
const ROUNDS: usize = 3;

pub fn run(results: &mut Results) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let words = Vec::from_iter((0..SIDE * SIDE).map(|_| random.u32(..)));
    let floats = Vec::from_iter(words.iter().map(|&word| word as f32 / u32::MAX as f32));
    let halves = Vec::from_iter(floats[..256 * 256].iter().copied().map(f16::from_f32));
    let (pixels, bytes) = (bytemuck::cast_slice(&words), bytemuck::cast_slice(&words));
    let matrix = &floats[..128 * 128];
    type Run<'a> = &'a dyn Fn(&Emulator) -> launch::Result<()>;
    let cases: [(_, Run); 7] = [
        ("Vector add, 2¹⁸ floats", &|gpu| vector_add::run(gpu, &floats, &floats).map(drop)),
        ("Sobel stencil, 512²", &|gpu| stencil::run(gpu, pixels, UVec2::splat(SIDE)).map(drop)),
        ("Reduction, 2¹⁸ values", &|gpu| reduction::run(gpu, &words).map(drop)),
        ("Histogram, 2²⁰ bytes", &|gpu| histogram::run(gpu, bytes).map(drop)),
        ("Softmax, 64 rows of 4096", &|gpu| softmax::run(gpu, &floats, 4096).map(drop)),
        ("Tiled SGEMM, 128³", &|gpu| tiled_gemm::run(gpu, matrix, matrix, [128; 3]).map(drop)),
        ("Tensor-core GEMM, 256³", &|gpu| {
            tensor_gemm::run(gpu, "", [&halves; 2], [256; 3]).map(drop)
        }),
    ];
    let gpus = [("on", Emulator::new(0)), ("off", Emulator::new(0).without_race_detection())];
    for (case, run) in cases {
        for (subject, gpu) in &gpus {
            let seconds = host_seconds(ROUNDS, || Ok(run(gpu)?))?;
            results.add(Table::EmulatorMilliseconds, case, subject, seconds * 1e3);
        }
    }
    Ok(())
}
