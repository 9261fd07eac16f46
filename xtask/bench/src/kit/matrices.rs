//! The examples that work on matrices.

use anyhow::Result;
use oxel_cuda::cust::{launch, sys};
use oxel_examples::tensor_gemm::{self, STAGE_BYTES, TILE};
use oxel_examples::{PTX, PTX_SM_80, softmax, tiled_gemm};
use oxel_report::Missing;
use oxel_std::f16;

use super::{Comparison, Launch, SIDE, THREADS};
use crate::gpu::succeeded;
use crate::peers::cublas;

/// Maps a random word to a value from -1 to 1.
fn signed(word: &u32) -> f32 {
    *word as i32 as f32 / -(i32::MIN as f32)
}

/// Checks one element of each row of a product against `f64`. `operands` holds two square matrices.
fn is_product<T: Copy + Into<f32>>(operands: &[T], product: &[T], tolerance: f64) -> bool {
    let side = product.len().isqrt();
    let wide = |value: T| f64::from(value.into());
    let (a, b) = operands.split_at(product.len());
    (0..side).map(|row| (row, row * 37 % side)).all(|(row, column)| {
        let dot: f64 =
            (0..side).map(|i| wide(a[row * side + i]) * wide(b[i * side + column])).sum();
        (wide(product[row * side + column]) - dot).abs() <= tolerance * dot.abs().max(8.0)
    })
}

impl Comparison<'_> {
    pub fn softmax(&self, words: &[u32]) -> Result<()> {
        let rust = softmax::softmax::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("softmax")?;
        let stream = &self.bench.stream;
        let launches: [Launch<_, _>; 2] = [
            ("Rust", &|buffers| {
                let (values, results) = buffers.globals();
                // SAFETY: Both buffers have `SIDE` rows of `SIDE` elements.
                Ok(unsafe { rust.launch(SIDE, (values, results, SIDE)) }?)
            }),
            ("CUDA C", &|buffers| {
                let (values, results) = buffers.addresses();
                // SAFETY: The arguments match `softmax` in `kit.cu`, with the same buffers.
                Ok(unsafe { launch!(c<<<SIDE, THREADS, 0, stream>>>(values, results, SIDE)) }?)
            }),
        ];
        let values = Vec::from_iter(words.iter().map(|word| 8.0 * signed(word)));
        let is_right = |results: &[f32]| {
            values.chunks(SIDE as usize).zip(results.chunks(SIDE as usize)).all(|(row, results)| {
                let exponentials = || row.iter().map(|&value| f64::from(value).exp());
                let sum: f64 = exponentials().sum();
                exponentials()
                    .zip(results)
                    .all(|(x, &y)| (f64::from(y) * sum / x - 1.0).abs() < 1e-5)
            })
        };
        self.compare("Softmax, 4096 rows of 4096", &values, values.len(), is_right, &launches)
    }

    pub fn tiled_gemm(&self, words: &[u32]) -> Result<()> {
        const SIDE: u32 = 2048;
        let count = (SIDE * SIDE) as usize;
        let rust = tiled_gemm::sgemm::load(&self.bench.gpu, PTX)?;
        let c = self.module.get_function("sgemm")?;
        let stream = &self.bench.stream;
        let launches: [Launch<_, _>; 2] = [
            ("Rust", &|buffers| {
                let (a, product) = buffers.globals();
                // SAFETY: The input holds two matrices of `SIDE` × `SIDE`, and the output one.
                Ok(unsafe {
                    rust.launch_over([SIDE; 2], (a, a.offset(count), product, [SIDE; 3]))
                }?)
            }),
            ("CUDA C", &|buffers| {
                let (a, product) = buffers.addresses();
                let (b, blocks) = (a + 4 * count as u64, (SIDE / 16, SIDE / 16));
                // SAFETY: The arguments and the 16×16 block match `sgemm` in `kit.cu`, with the
                // same matrices.
                Ok(unsafe {
                    launch!(c<<<blocks, (16, 16), 0, stream>>>(a, b, product, [SIDE; 3]))
                }?)
            }),
        ];
        let operands = Vec::from_iter(words[..2 * count].iter().map(signed));
        let is_right = |product: &[f32]| is_product(&operands, product, 2e-5);
        self.compare("Tiled SGEMM, 2048³", &operands, count, is_right, &launches)
    }

    pub fn tensor_gemm(&self, words: &[u32]) -> Result<()> {
        let case = "Tensor-core GEMM in f16, 4096³";
        if self.bench.info.capability < (8, 0) {
            self.results
                .borrow_mut()
                .skip(case, &anyhow::Error::msg(Missing("GPU of sm_80 or later")));
            return Ok(());
        }
        let count = words.len();
        let shared = 3 * STAGE_BYTES;
        let rust = tensor_gemm::three_stages::load(&self.bench.gpu, PTX_SM_80)?
            .with_shared_bytes(shared)?;
        let c = self.module.get_function("three_stages")?;
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: The function is borrowed, so its handle is live.
        succeeded(unsafe { sys::cuFuncSetAttribute(c.to_raw(), limit, shared as i32) })?;
        let stream = &self.bench.stream;
        let blocks = SIDE / TILE;
        let cublas = cublas::half_gemm(self.bench);
        let launches: [Launch<_, _>; 3] = [
            ("Rust", &|buffers| {
                let (a, product) = buffers.globals();
                // SAFETY: The input holds two matrices of `SIDE` × `SIDE`, and the output one. The
                // kernel has the shared memory for three stages.
                Ok(unsafe { rust.launch([blocks; 2], (a, a.offset(count), product, SIDE, SIDE)) }?)
            }),
            ("CUDA C", &|buffers| {
                let (a, product) = buffers.addresses();
                let b = a + 2 * count as u64;
                // SAFETY: The arguments, the block and the shared memory match `three_stages` in
                // `kit.cu`, with the same matrices.
                Ok(unsafe {
                    launch!(c<<<(blocks, blocks), 128, shared, stream>>>(a, b, product, SIDE, SIDE))
                }?)
            }),
            ("cuBLAS", &|buffers| {
                let (a, product) = buffers.globals();
                cublas.as_ref().expect("this column is left out")(
                    [a, a.offset(count), product],
                    SIDE,
                )
            }),
        ];
        if let Err(error) = &cublas {
            self.results.borrow_mut().skip(&format!("{case}, cuBLAS"), error);
        }
        let both = words.iter().chain(words.iter().rev());
        let operands = Vec::from_iter(both.map(signed).map(f16::from_f32));
        let is_right = |product: &[f16]| is_product(&operands, product, 1e-3);
        self.compare(case, &operands, count, is_right, &launches[..2 + usize::from(cublas.is_ok())])
    }
}
