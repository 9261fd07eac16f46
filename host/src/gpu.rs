//! Operations on data that stays in GPU memory. Upload an image once, or wrap your own device
//! memory, and then queue launches.
//!
//! ```no_run
//! # #[cfg(feature = "cuda")] {
//! use oxel::gpu::Gpu;
//! use oxel::{Image, MipOptions};
//!
//! let gpu = Gpu::fastest()?;
//! let image = gpu.upload(&Image::open("leaves.png")?)?;
//! let plan = gpu.plan_mip(image.info(), &MipOptions::new())?;
//! let chain = plan.alloc_chain()?;
//! plan.run(&image, &chain)?;
//! chain.download()?.save("leaves.ktx2")?;
//! # }
//! # Ok::<(), oxel::Error>(())
//! ```
//!
//! Work queued on one [`Gpu`] runs in order. The caller must synchronise work on different `Gpu`s,
//! as with any two CUDA streams. Dropping device memory or a plan waits for the GPU, which
//! invalidates any CUDA graph that a thread is capturing on that GPU.

#[cfg(feature = "cuda")]
pub use oxel_cuda::Card;

pub use crate::ops::compress::CompressPlan;
pub use crate::ops::env::gpu::EnvPlan;
pub use crate::ops::fractal::gpu::FractalPlan;
pub use crate::ops::kuwahara::gpu::KuwaharaPlan;
pub use crate::ops::resample::gpu::ResamplePlan;
pub use crate::ops::tessellate::gpu::TessellatePlan;
pub use crate::ops::tessellate::memory::{GpuCurves, GpuPolylines};
#[cfg(feature = "cuda")]
pub use crate::runtime::gpu::cards;
#[cfg(feature = "cuda")]
pub use crate::runtime::opengl::{GlBuffer, MappedImage};
pub use crate::runtime::{Gpu, GpuChain, GpuImage};
pub use crate::texture::plan::MipPlan;
