//! Times the three example kernels against the same algorithms in CUDA C.

use anyhow::{Result, ensure};
use bytemuck::Pod;
use oxel::gpu::Gpu;
use oxel_cuda::cust::launch;
use oxel_cuda::cust::module::Module;
use oxel_examples::{PTX, reduction, stencil, vector_add};
use oxel_reference::reference;
use oxel_report::{Missing, Results, Table};
use oxel_std::glam::UVec2;
use oxel_std::launch::Buffer;

use crate::gpu::GpuBench;
use crate::peers::nvcc;
use crate::timing::median;

/// Each input has this many elements of four bytes.
const COUNT: u32 = SIDE * SIDE;
const SIDE: u32 = 4096;
const THREADS: u32 = 256;
/// How many times each language is timed. The two alternate.
const TURNS: usize = 3;

pub fn run(bench: &GpuBench, results: &mut Results) -> Result<()> {
    let module = match nvcc::compile_text(bench, include_str!("kit.cu")) {
        Err(error) if error.is::<Missing>() => {
            results.skip("the example kernels", &error);
            return Ok(());
        }
        module => module?,
    };
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<_> = (0..COUNT).map(|_| random.u32(..)).collect();
    let mut comparison = Comparison { bench, module, results };
    comparison.add(&words)?;
    comparison.sobel(bytemuck::cast_slice(&words))?;
    comparison.sum(&words)
}

struct Comparison<'a> {
    bench: &'a GpuBench,
    module: Module,
    results: &'a mut Results,
}

/// A kernel's input buffer and output buffer.
type Pair<I, O> = (Buffer<I, Gpu>, Buffer<O, Gpu>);
type Launch<'a, I, O> = &'a dyn Fn(&Pair<I, O>) -> Result<()>;

impl Comparison<'_> {
    fn add(&mut self, words: &[u32]) -> Result<()> {
        let rust = vector_add::add::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("add")?;
        let operands: Vec<_> =
            words.iter().chain(words.iter().rev()).map(|&word| word as f32).collect();
        let expected: Vec<_> =
            operands.iter().zip(&operands[words.len()..]).map(|(a, b)| a + b).collect();
        let stream = &self.bench.stream;
        let blocks = COUNT / THREADS;
        let args = |(operands, sum): &Pair<f32, f32>| {
            (operands.global(), operands.global().offset(COUNT), sum.global(), COUNT)
        };
        let launches: [Launch<_, _>; 2] = [
            // SAFETY: The input holds both operands, `COUNT` floats each, and the output holds
            // `COUNT` floats.
            &|pair| Ok(unsafe { rust.launch(blocks, args(pair)) }?),
            &|pair| {
                let (a, b, sum, count) = args(pair);
                // SAFETY: The arguments match `add` in `kit.cu`, and each of the three addresses
                // points to `COUNT` floats.
                Ok(unsafe {
                    launch!(c<<<blocks, THREADS, 0, stream>>>(
                        a.address(), b.address(), sum.address(), count
                    ))
                }?)
            },
        ];
        compare(
            self.bench,
            self.results,
            "Vector add, 2²⁴ floats",
            &operands,
            (&expected, expected.len()),
            launches,
        )
    }

    fn sobel(&mut self, pixels: &[[u8; 4]]) -> Result<()> {
        let rust = stencil::sobel::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("sobel")?;
        let stream = &self.bench.stream;
        let size = UVec2::splat(SIDE);
        let launches: [Launch<_, _>; 2] = [
            &|(pixels, edges)| {
                // SAFETY: `pixels` and `edges` each have `SIDE` × `SIDE` elements.
                Ok(unsafe { rust.launch_over(size, (pixels.global(), edges.global(), size)) }?)
            },
            &|(pixels, edges)| {
                let pixels = pixels.global().address();
                let edges = edges.global().address();
                let blocks = (SIDE / 32, SIDE / 8);
                // SAFETY: The arguments and the 32×8 block match `sobel` in `kit.cu`, and both
                // buffers have `SIDE` × `SIDE` elements.
                Ok(unsafe { launch!(c<<<blocks, (32, 8), 0, stream>>>(pixels, edges, [SIDE; 2])) }?)
            },
        ];
        let expected = reference::sobel(pixels, SIDE as usize);
        compare(
            self.bench,
            self.results,
            "Sobel stencil, 4096² RGBA8",
            pixels,
            (&expected, expected.len()),
            launches,
        )
    }

    fn sum(&mut self, words: &[u32]) -> Result<()> {
        let rust = reduction::sum::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("sum")?;
        let bench = self.bench;
        let blocks = rust.resident_blocks();
        let c_blocks =
            c.max_active_blocks_per_multiprocessor(THREADS.into(), 0)? * bench.info.multiprocessors;
        let launches: [Launch<_, _>; 2] = [
            &|(values, sums)| {
                // SAFETY: `values` has `COUNT` elements and, like every buffer, is aligned to 16
                // bytes. `sums` has an element for each block.
                Ok(unsafe { rust.launch(blocks, (values.global(), COUNT, sums.global())) }?)
            },
            &|(values, sums)| {
                let mut values = values.global();
                let mut count = COUNT;
                let mut sums = sums.global();
                let mut args =
                    [(&raw mut values).cast(), (&raw mut count).cast(), (&raw mut sums).cast()];
                // SAFETY: `args` points to the arguments of `sum` in `kit.cu`. `values` has `COUNT`
                // elements, and `sums` has at least `c_blocks`.
                unsafe { nvcc::launch_cooperative(bench, &c, c_blocks, THREADS, &mut args) }
            },
        ];
        let expected = [words.iter().copied().map(u64::from).sum()];
        compare(
            bench,
            self.results,
            "Reduction, 2²⁴ `u32` values",
            words,
            (&expected, blocks.max(c_blocks) as usize),
            launches,
        )
    }
}

/// Checks and times the Rust launch and the CUDA C launch. Each gets an output buffer of `length`
/// elements, which must start with `expected` afterwards.
fn compare<I: Pod, O: Pod + PartialEq>(
    bench: &GpuBench,
    results: &mut Results,
    case: &str,
    input: &[I],
    (expected, length): (&[O], usize),
    launches: [Launch<I, O>; 2],
) -> Result<()> {
    let languages = ["Rust", "CUDA C"];
    let blank = vec![O::zeroed(); length];
    let pair =
        || Ok((Buffer::from_slice(&bench.gpu, input)?, Buffer::from_slice(&bench.gpu, &blank)?));
    for (language, launch) in languages.iter().zip(launches) {
        let pair: Pair<I, O> = pair()?;
        launch(&pair)?;
        ensure!(pair.1.to_vec()?.starts_with(expected), "{case}: {language} gives a wrong result");
    }
    let mut times = [Vec::new(), Vec::new()];
    for turn in 0..2 * TURNS {
        let bytes = size_of_val(input) + size_of_val(&blank[..]);
        times[turn % 2].push(bench.time(bytes, pair, launches[turn % 2])?);
    }
    for (language, times) in languages.iter().zip(times) {
        results.add(Table::KitMicroseconds, case, language, median(times));
    }
    Ok(())
}
