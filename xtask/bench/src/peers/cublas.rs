//! Calls cuBLAS's matrix product through its C interface.

use std::ffi::c_void;
use std::ptr;

use anyhow::{Result, ensure};
use oxel_std::{Global, f16};

use super::load;
use crate::gpu::GpuBench;

const CUDA_R_16F: i32 = 2;
const CUBLAS_COMPUTE_32F: i32 = 68;
const CUBLAS_GEMM_DEFAULT: i32 = -1;

type Handle = *mut c_void;

/// `cublasGemmEx`. Each matrix is an address, a type and a leading dimension.
#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, i32, i32, i32, i32, i32, &f32, u64, i32, i32, u64, i32, i32, &f32, u64, i32, i32, i32, i32,
) -> i32;

/// Returns a function that takes `[a, b, c]` and their side, and queues c = a × b with `f32` sums.
pub fn half_gemm(bench: &GpuBench) -> Result<impl Fn([Global<f16>; 3], u32) -> Result<()>> {
    let toolkit = std::env::var("CUDA_PATH").unwrap_or("/usr/local/cuda".into());
    let library = load(&format!("{toolkit}/lib64/libcublas.so"), "cuBLAS")?;
    let mut handle = ptr::null_mut();
    // SAFETY: These are the functions' signatures in `cublas_api.h`. The stream outlives the
    // handle's use, and `load` never unloads the library.
    let gemm = unsafe {
        let create = library.get::<unsafe extern "C" fn(&mut Handle) -> i32>("cublasCreate_v2")?;
        let set_stream =
            library.get::<unsafe extern "C" fn(Handle, Handle) -> i32>("cublasSetStream_v2")?;
        succeeded(create(&mut handle))?;
        succeeded(set_stream(handle, bench.stream.as_inner().cast()))?;
        library.get::<Gemm>("cublasGemmEx")?
    };
    Ok(move |matrices: [Global<f16>; 3], side: u32| {
        let [a, b, c] = matrices.map(Global::address);
        let (n, half) = (side as i32, CUDA_R_16F);
        // cuBLAS stores columns, so it sees each matrix transposed, and (a × b)ᵀ = bᵀ × aᵀ.
        // SAFETY: The benchmark passes three live matrices of this size.
        #[rustfmt::skip]
        let status = unsafe {
            gemm(handle, 0, 0, n, n, n, &1.0, b, half, n, a, half, n, &0.0, c, half, n,
                CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)
        };
        succeeded(status)
    })
}

fn succeeded(status: i32) -> Result<()> {
    ensure!(status == 0, "cuBLAS failed with status {status}");
    Ok(())
}
