//! Times the example kernels against the same algorithms in CUDA C.

mod matrices;

use std::cell::RefCell;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use oxel::gpu::Gpu;
use oxel_cuda::cust::launch;
use oxel_cuda::cust::module::Module;
use oxel_examples::{PTX, histogram, reduction, stencil, vector_add};
use oxel_reference::reference;
use oxel_report::{Missing, Results, Table};
use oxel_std::Global;
use oxel_std::glam::UVec2;
use oxel_std::launch::Buffer;

use crate::gpu::GpuBench;
use crate::peers::nvcc;
use crate::timing::median;

/// Each input has this many elements of four bytes.
const COUNT: u32 = SIDE * SIDE;
const SIDE: u32 = 4096;
const THREADS: u32 = 256;
/// How many times each launch is timed. They take turns.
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
    let comparison = Comparison { bench, module, results: RefCell::new(results) };
    comparison.add(&words)?;
    comparison.sobel(bytemuck::cast_slice(&words))?;
    comparison.sum(&words)?;
    comparison.histogram(bytemuck::cast_slice(&words))?;
    comparison.softmax(&words)?;
    comparison.tiled_gemm(&words)?;
    comparison.tensor_gemm(&words)
}

struct Comparison<'a> {
    bench: &'a GpuBench,
    module: Module,
    results: RefCell<&'a mut Results>,
}

/// A kernel's input and output.
struct Buffers<I, O> {
    input: Buffer<I, Gpu>,
    output: RefCell<Buffer<O, Gpu>>,
}

impl<I: Pod, O: Pod> Buffers<I, O> {
    fn globals(&self) -> (Global<I>, Global<O>) {
        (self.input.global(), self.output.borrow().global())
    }

    fn addresses(&self) -> (u64, u64) {
        let (input, output) = self.globals();
        (input.address(), output.address())
    }
}

/// A column's name, and the launch to time in it.
type Launch<'a, I, O> = (&'static str, &'a dyn Fn(&Buffers<I, O>) -> Result<()>);

impl Comparison<'_> {
    fn add(&self, words: &[u32]) -> Result<()> {
        let rust = vector_add::add::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("add")?;
        let operands = Vec::from_iter(words.iter().chain(words.iter().rev()).map(|&x| x as f32));
        let count = words.len();
        let expected = Vec::from_iter(operands.iter().zip(&operands[count..]).map(|(a, b)| a + b));
        let stream = &self.bench.stream;
        let launches: [Launch<_, _>; 2] = [
            ("Rust", &|Buffers { input, output }| {
                Ok(rust.launch((
                    input.slice(..count),
                    input.slice(count..),
                    &mut *output.borrow_mut(),
                ))?)
            }),
            ("CUDA C", &|buffers| {
                let (a, sum) = buffers.addresses();
                let b = a + size_of_val(words) as u64;
                // SAFETY: The arguments match `add` in `kit.cu`, and each of the three addresses
                // points to `COUNT` floats.
                Ok(unsafe {
                    launch!(c<<<COUNT / THREADS, THREADS, 0, stream>>>(a, b, sum, COUNT))
                }?)
            }),
        ];
        let case = "Vector add as a safe kernel, 2²⁴ floats";
        self.compare(case, &operands, count, |sums| sums == expected, &launches)
    }

    fn sobel(&self, pixels: &[[u8; 4]]) -> Result<()> {
        let rust = stencil::sobel::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("sobel")?;
        let stream = &self.bench.stream;
        let size = UVec2::splat(SIDE);
        let launches: [Launch<_, _>; 2] = [
            ("Rust", &|buffers| {
                let (pixels, edges) = buffers.globals();
                // SAFETY: `pixels` and `edges` each have `SIDE` × `SIDE` elements.
                Ok(unsafe { rust.launch_over(size, (pixels, edges, size)) }?)
            }),
            ("CUDA C", &|buffers| {
                let (pixels, edges) = buffers.addresses();
                let blocks = (SIDE / 32, SIDE / 8);
                // SAFETY: The arguments and the 32×8 block match `sobel` in `kit.cu`, and both
                // buffers have `SIDE` × `SIDE` elements.
                Ok(unsafe { launch!(c<<<blocks, (32, 8), 0, stream>>>(pixels, edges, [SIDE; 2])) }?)
            }),
        ];
        let expected = reference::sobel(pixels, SIDE as usize);
        let case = "Sobel stencil, 4096² RGBA8";
        self.compare(case, pixels, pixels.len(), |edges| edges == expected, &launches)
    }

    fn sum(&self, words: &[u32]) -> Result<()> {
        let rust = reduction::sum::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("sum")?;
        let bench = self.bench;
        let blocks = rust.resident_blocks();
        let c_blocks =
            c.max_active_blocks_per_multiprocessor(THREADS.into(), 0)? * bench.info.multiprocessors;
        let launches: [Launch<_, _>; 2] = [
            ("Rust", &|buffers| {
                let (values, sums) = buffers.globals();
                // SAFETY: `values` has `COUNT` elements and, like every buffer, is aligned to 16
                // bytes. `sums` has an element for each block.
                Ok(unsafe { rust.launch(blocks, (values, COUNT, sums)) }?)
            }),
            ("CUDA C", &|buffers| {
                let (mut values, mut sums) = buffers.addresses();
                let mut count = COUNT;
                let mut args =
                    [(&raw mut values).cast(), (&raw mut count).cast(), (&raw mut sums).cast()];
                // SAFETY: `args` points to the arguments of `sum` in `kit.cu`. `values` has `COUNT`
                // elements, and `sums` has at least `c_blocks`.
                unsafe { nvcc::launch_cooperative(bench, &c, c_blocks, THREADS, &mut args) }
            }),
        ];
        let expected: u64 = words.iter().copied().map(u64::from).sum();
        let case = "Reduction, 2²⁴ `u32` values";
        self.compare(
            case,
            words,
            blocks.max(c_blocks) as usize,
            |sums| sums[0] == expected,
            &launches,
        )
    }

    fn histogram(&self, bytes: &[u8]) -> Result<()> {
        let rust = histogram::histogram::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("histogram")?;
        let stream = &self.bench.stream;
        let blocks = rust.resident_blocks();
        let length = bytes.len() as u32;
        let launches: [Launch<_, _>; 2] = [
            ("Rust", &|buffers| {
                let (bytes, counts) = buffers.globals();
                // SAFETY: `bytes` has `length` aligned elements, and `counts` has one for each bin.
                Ok(unsafe { rust.launch(blocks, (bytes, length, counts)) }?)
            }),
            ("CUDA C", &|buffers| {
                let (bytes, counts) = buffers.addresses();
                // SAFETY: The arguments match `histogram` in `kit.cu`, with the same buffers.
                Ok(unsafe { launch!(c<<<blocks, THREADS, 0, stream>>>(bytes, length, counts)) }?)
            }),
        ];
        let mut expected = [0; 256];
        bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        self.compare("Histogram, 2²⁶ bytes", bytes, 256, |counts| counts == expected, &launches)
    }

    /// Checks and times each launch. Its output starts as `length` zeros, and must be right after
    /// one launch.
    fn compare<I: Pod, O: Pod>(
        &self,
        case: &str,
        input: &[I],
        length: usize,
        is_right: impl Fn(&[O]) -> bool,
        launches: &[Launch<I, O>],
    ) -> Result<()> {
        let gpu = &self.bench.gpu;
        let input = Buffer::from_slice(gpu, input)?;
        let buffers = || {
            let copy = Buffer::new(gpu, input.len())?;
            copy.as_slice().copy_from(input.as_slice())?;
            Ok(Buffers { input: copy, output: RefCell::new(Buffer::zeroed(gpu, length)?) })
        };
        for (name, launch) in launches {
            let buffers = buffers()?;
            launch(&buffers)?;
            ensure!(
                is_right(&buffers.output.borrow().to_vec()?),
                "{case}: {name} gives a wrong result"
            );
        }
        let bytes = input.len() * size_of::<I>() + length * size_of::<O>();
        let mut times = vec![Vec::new(); launches.len()];
        for _ in 0..TURNS {
            for (times, (_, launch)) in times.iter_mut().zip(launches) {
                times.push(self.bench.time(bytes, buffers, launch)?);
            }
        }
        for ((name, _), times) in launches.iter().zip(times) {
            self.results.borrow_mut().add(Table::KitMicroseconds, case, name, median(times));
        }
        Ok(())
    }
}
