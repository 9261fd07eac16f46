//! The three example kernels, against the same algorithms in CUDA C.

use anyhow::{Result, ensure};
use bytemuck::Pod;
use oxel::gpu::Gpu;
use oxel_cuda::cust::launch;
use oxel_cuda::cust::module::Module;
use oxel_examples::{PTX, reduction, stencil, vector_add};
use oxel_report::{Missing, Results, Table};
use oxel_std::glam::UVec2;
use oxel_std::launch::Buffer;
use oxel_tests::reference;

use crate::card::Card;
use crate::peers::nvcc;
use crate::timing::median;

/// Each input has this many elements of four bytes.
const COUNT: u32 = SIDE * SIDE;
const SIDE: u32 = 4096;
const THREADS: u32 = 256;
/// How often the two languages take turns.
const TURNS: usize = 3;

pub fn run(card: &Card, results: &mut Results) -> Result<()> {
    let module = match nvcc::compile_text(card, include_str!("kit.cu")) {
        Err(error) if error.is::<Missing>() => {
            results.skip("the example kernels", &error);
            return Ok(());
        }
        module => module?,
    };
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<_> = (0..COUNT).map(|_| random.u32(..)).collect();
    let mut race = Race { card, module, results };
    race.add(&words)?;
    race.sobel(bytemuck::cast_slice(&words))?;
    race.sum(&words)
}

struct Race<'a> {
    card: &'a Card,
    module: Module,
    results: &'a mut Results,
}

/// An input and an output.
type Pair<I, O> = (Buffer<I, Gpu>, Buffer<O, Gpu>);
type Launch<'a, I, O> = &'a dyn Fn(&Pair<I, O>) -> Result<()>;

impl Race<'_> {
    fn add(&mut self, words: &[u32]) -> Result<()> {
        let (rust, c) =
            (vector_add::add::load(&self.card.gpu, PTX)?, self.module.get_function("add")?);
        let both: Vec<_> =
            words.iter().chain(words.iter().rev()).map(|&word| word as f32).collect();
        let expected: Vec<_> = both.iter().zip(&both[words.len()..]).map(|(a, b)| a + b).collect();
        let (stream, blocks) = (&self.card.stream, COUNT / THREADS);
        let args = |(both, sum): &Pair<f32, f32>| {
            (both.global(), both.global().offset(COUNT), sum.global(), COUNT)
        };
        let launches: [Launch<_, _>; 2] = [
            // SAFETY: The input has twice `COUNT` elements, and the output `COUNT`.
            &|pair| Ok(unsafe { rust.launch(blocks, args(pair)) }?),
            &|pair| {
                let (a, b, sum, count) = args(pair);
                // SAFETY: As above.
                Ok(unsafe {
                    launch!(c<<<blocks, THREADS, 0, stream>>>(a.address(), b.address(), sum.address(), count))
                }?)
            },
        ];
        compare(
            self.card,
            self.results,
            "Vector add, 2²⁴ floats",
            &both,
            (&expected, expected.len()),
            launches,
        )
    }

    fn sobel(&mut self, pixels: &[[u8; 4]]) -> Result<()> {
        let (rust, c) =
            (stencil::sobel::load(&self.card.gpu, PTX)?, self.module.get_function("sobel")?);
        let (stream, size) = (&self.card.stream, UVec2::splat(SIDE));
        let launches: [Launch<_, _>; 2] = [
            &|(pixels, edges)| {
                // SAFETY: Both have `size` elements.
                Ok(unsafe { rust.launch_over(size, (pixels.global(), edges.global(), size)) }?)
            },
            &|(pixels, edges)| {
                let (pixels, edges, blocks) =
                    (pixels.global().address(), edges.global().address(), (SIDE / 32, SIDE / 8));
                // SAFETY: As above.
                Ok(unsafe { launch!(c<<<blocks, (32, 8), 0, stream>>>(pixels, edges, [SIDE; 2])) }?)
            },
        ];
        let expected = reference::sobel(pixels, SIDE as usize);
        compare(
            self.card,
            self.results,
            "Sobel stencil, 4096² RGBA8",
            pixels,
            (&expected, expected.len()),
            launches,
        )
    }

    fn sum(&mut self, words: &[u32]) -> Result<()> {
        let (rust, c) =
            (reduction::sum::load(&self.card.gpu, PTX)?, self.module.get_function("sum")?);
        let (card, blocks) = (self.card, rust.resident_blocks());
        let c_blocks =
            c.max_active_blocks_per_multiprocessor(THREADS.into(), 0)? * card.info.multiprocessors;
        let launches: [Launch<_, _>; 2] = [
            &|(values, sums)| {
                // SAFETY: There are `COUNT` values, and a sum for each block.
                Ok(unsafe { rust.launch(blocks, (values.global(), COUNT, sums.global())) }?)
            },
            &|(values, sums)| {
                let (mut values, mut count, mut sums) = (values.global(), COUNT, sums.global());
                let mut args =
                    [(&raw mut values).cast(), (&raw mut count).cast(), (&raw mut sums).cast()];
                // SAFETY: As above.
                unsafe { nvcc::launch_cooperative(card, &c, c_blocks, THREADS, &mut args) }
            },
        ];
        let expected = [words.iter().copied().map(u64::from).sum()];
        compare(
            card,
            self.results,
            "Reduction, 2²⁴ words",
            words,
            (&expected, blocks.max(c_blocks) as usize),
            launches,
        )
    }
}

/// Checks that each launch's output of `length` elements starts as `expected`, and then times them.
fn compare<I: Pod, O: Pod + PartialEq>(
    card: &Card,
    results: &mut Results,
    case: &str,
    input: &[I],
    (expected, length): (&[O], usize),
    launches: [Launch<I, O>; 2],
) -> Result<()> {
    let languages = ["Rust", "CUDA C"];
    let blank = vec![O::zeroed(); length];
    let pair =
        || Ok((Buffer::from_slice(&card.gpu, input)?, Buffer::from_slice(&card.gpu, &blank)?));
    for (language, launch) in languages.iter().zip(launches) {
        let pair: Pair<I, O> = pair()?;
        launch(&pair)?;
        ensure!(pair.1.to_vec()?.starts_with(expected), "{case}: {language} gives a wrong result");
    }
    let mut times = [Vec::new(), Vec::new()];
    for turn in 0..2 * TURNS {
        let bytes = size_of_val(input) + size_of_val(&blank[..]);
        times[turn % 2].push(card.time(bytes, pair, launches[turn % 2])?);
    }
    for (language, times) in languages.iter().zip(times) {
        results.add(Table::KitMicroseconds, case, language, median(times));
    }
    Ok(())
}
