//! Work that stays on a GPU: upload once, or wrap your own device memory, and queue launches.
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
//! Work on one [`Gpu`] runs in order. Between two, ordering is the caller's to see to, as between
//! any CUDA streams. Dropping device memory or a plan waits for the card, which spoils a graph that
//! any thread is capturing on it.

// With neither feature there is no stream, and no way into this module's functions.
#![cfg_attr(not(any(feature = "cuda", feature = "emulator")), allow(unused))]

mod curves;
mod ledger;
mod memory;
#[cfg(feature = "cuda")]
mod opengl;
mod route;
mod stream;

use std::fmt;
use std::sync::Arc;

pub(crate) use curves::require_curves;
pub use curves::{GpuCurves, GpuPolylines};
use ledger::Ledger;
pub use memory::{GpuChain, GpuImage};
pub(crate) use memory::{Memory, are_apart};
#[cfg(feature = "cuda")]
pub use opengl::{GlBuffer, MappedImage};
#[cfg(feature = "cuda")]
pub use oxel_cuda::Card;
#[cfg(feature = "cuda")]
use oxel_cuda::CudaStream;
use oxel_std::launch::Stream;
pub(crate) use route::{Route, Turns};
use stream::AnyStream;

use crate::bake::Bake;
pub use crate::bake::cuda::MipPlan;
use crate::error::require;
pub use crate::fractal::cuda::FractalPlan;
pub use crate::kuwahara::cuda::KuwaharaPlan;
pub use crate::resample::cuda::ResamplePlan;
pub use crate::tessellate::cuda::TessellatePlan;
use crate::{
    FractalOptions, Image, ImageInfo, KuwaharaOptions, MipOptions, ResampleOptions, Result,
};
use crate::{fractal, kuwahara, resample};

/// Lists the NVIDIA cards, or says why there is none.
#[cfg(feature = "cuda")]
pub fn cards() -> Result<Vec<Card>> {
    Ok(oxel_cuda::cards()?)
}

/// A stream on a GPU, in its primary context. A clone is the same stream.
///
/// It displays as `cuda:N` or `emulator`.
#[derive(Clone)]
pub struct Gpu {
    stream: AnyStream,
    /// While it works on one of a device's jobs.
    ledger: Option<Arc<Ledger>>,
}

#[cfg(feature = "cuda")]
impl Gpu {
    /// Opens the card with the fastest memory.
    pub fn fastest() -> Result<Self> {
        Ok(Self::on(AnyStream::Cuda(CudaStream::fastest()?)))
    }

    /// Opens the card with this [index](Card::index).
    pub fn open(index: u32) -> Result<Self> {
        Ok(Self::on(AnyStream::Cuda(CudaStream::open(Card::numbered(index)?)?)))
    }

    /// The same card, on the caller's own `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// `stream` must belong to the card's primary context, or be null for the legacy default
    /// stream, and outlive the result and all that is made from it. The per-thread stream will not
    /// do.
    pub unsafe fn with_raw_stream(&self, stream: *mut std::ffi::c_void) -> Result<Self> {
        // SAFETY: The contract is the same.
        let wrapped = unsafe { self.stream.cuda("CUDA stream")?.wrap(stream) };
        Ok(Self::on(AnyStream::Cuda(wrapped)))
    }
}

impl Gpu {
    fn on(stream: AnyStream) -> Self {
        Self { stream, ledger: None }
    }

    /// A GPU that runs the kernels' source on the CPU and checks every access, for tests. `seed`
    /// sets the order of its blocks and warps.
    #[cfg(feature = "emulator")]
    pub fn emulator(seed: u64) -> Self {
        Self::on(AnyStream::Emulator(oxel_emulator::Emulator::new(seed)))
    }

    /// The fastest card, if there is one that is new enough. It may yet fail to open.
    pub(crate) fn any() -> Option<Result<Self>> {
        #[cfg(feature = "cuda")]
        let usable = Card::fastest().ok().filter(|card| card.problem.is_none());
        #[cfg(feature = "cuda")]
        return usable.map(|card| Ok(Self::on(AnyStream::Cuda(CudaStream::open(card)?))));
        #[cfg(not(feature = "cuda"))]
        None
    }

    /// Runs `job` here. If the card lacks the memory, the error says how much all of it needs.
    pub(crate) fn run_job<T>(&self, job: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let ledger = Arc::new(Ledger::default());
        let made = job(&Self { stream: self.stream.clone(), ledger: Some(ledger.clone()) });
        ledger.check()?;
        made
    }

    /// The same card, on a new stream.
    pub fn with_new_stream(&self) -> Result<Self> {
        Ok(Self { stream: self.stream.sibling()?, ledger: self.ledger.clone() })
    }

    /// Copies an image to the card, and waits.
    pub fn upload(&self, image: &Image) -> Result<GpuImage> {
        let uploaded = GpuImage::alloc(self, image.info())?;
        uploaded.write(image)?;
        Ok(uploaded)
    }

    /// Takes the caller's device memory as an image whose rows start `pitch` bytes apart.
    ///
    /// `address` and `pitch` are multiples of the size of a pixel. Multiples of 16 are faster.
    ///
    /// # Safety
    /// The rows must be allocated on this card, for as long as the result or any work queued on it
    /// lives.
    pub unsafe fn wrap_image(
        &self,
        info: ImageInfo,
        address: u64,
        pitch: usize,
    ) -> Result<GpuImage> {
        let pixel = info.format.bytes_per_pixel();
        info.span(pitch)?;
        require!(pitch.is_multiple_of(pixel), "a pitch of {pitch} is no multiple of {pixel} bytes");
        // SAFETY: The contract is the same.
        Ok(GpuImage { info, pitch, memory: unsafe { Memory::wrap(self, address, pixel as u64)? } })
    }

    /// Prepares to make mip chains of images like `image` on this stream.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Format, Image, ImageInfo, MipOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let row = gpu.upload(&Image::new(ImageInfo::new(2, 1, Format::R8)?, vec![0, 200])?)?;
    /// let plan = gpu.plan_mip(row.info(), &MipOptions::new())?;
    /// let chain = plan.alloc_chain()?;
    /// plan.run(&row, &chain)?;
    /// assert_eq!(chain.download()?.levels().last().unwrap().bytes, [100]);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_mip(&self, image: ImageInfo, options: &MipOptions) -> Result<MipPlan> {
        MipPlan::new(self, Bake::new(image, options)?.into())
    }

    /// Prepares to resize, blur or convolve images like `image` on this stream.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Format, Image, ImageInfo, ResampleOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let dot = gpu.upload(&Image::new(ImageInfo::new(3, 1, Format::R8)?, vec![0, 200, 0])?)?;
    /// let options = ResampleOptions::convolve(&[0.25, 0.5, 0.25], &[1.0]);
    /// let plan = gpu.plan_resample(dot.info(), &options)?;
    /// let blurred = plan.alloc_image()?;
    /// plan.run(&dot, &blurred)?;
    /// assert_eq!(*blurred.download()?.packed(), [50, 100, 50]);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_resample(
        &self,
        image: ImageInfo,
        options: &ResampleOptions,
    ) -> Result<ResamplePlan> {
        ResamplePlan::new(self, &resample::Recipe::new(image, options)?)
    }

    /// Prepares to paint images like `image` on this stream.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let flat = gpu.upload(&Image::new(ImageInfo::new(3, 1, Format::R8)?, vec![90; 3])?)?;
    /// let plan = gpu.plan_kuwahara(flat.info(), &KuwaharaOptions::new())?;
    /// let painted = plan.alloc_image()?;
    /// plan.run(&flat, &painted)?;
    /// assert_eq!(*painted.download()?.packed(), [90; 3]);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_kuwahara(
        &self,
        image: ImageInfo,
        options: &KuwaharaOptions,
    ) -> Result<KuwaharaPlan> {
        KuwaharaPlan::new(self, &kuwahara::Recipe::new(image, options)?)
    }

    /// Prepares to draw fractals of the size and format that `options` give, on this stream. It can
    /// refine them if `options` have more than one pass.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Device, FractalOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let view = FractalOptions::mandelbrot().size(16, 9);
    /// let plan = gpu.plan_fractal(&view)?;
    /// let (picture, closer) = (plan.alloc_image()?, view.zoom(2.0));
    /// plan.run(&closer, &picture)?;
    /// assert_eq!(picture.download()?, Device::cpu().fractal(&closer)?);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_fractal(&self, options: &FractalOptions) -> Result<FractalPlan> {
        FractalPlan::new(self, &fractal::Recipe::new(options)?)
    }

    /// Prepares to tessellate up to `curves` curves at a time on this stream.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Curve, TessellateOptions, Vec2};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let arch = Curve::quadratic(Vec2::ZERO, Vec2::new(8.0, 4.0), Vec2::new(16.0, 0.0));
    /// let (curves, plan) = (gpu.upload_curves(&[arch])?, gpu.plan_tessellate(1)?);
    /// let polylines = plan.alloc_polylines(100)?;
    /// plan.run(&curves, &TessellateOptions::new().tolerance(1.0), &polylines)?;
    /// assert_eq!(polylines.download()?.vertices().len(), 3);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_tessellate(&self, curves: usize) -> Result<TessellatePlan> {
        TessellatePlan::new(self, curves)
    }

    pub(crate) fn f64_slowdown(&self) -> u32 {
        self.stream.f64_slowdown()
    }

    /// Checks an image that a plan reads or writes against what it expects.
    pub(crate) fn require_image(&self, image: &GpuImage, expected: &ImageInfo) -> Result<()> {
        expected.require_shape(&image.info())?;
        require!(image.memory.is_on(self), "the images and the plan are not all on one GPU");
        Ok(())
    }

    /// Waits for the stream's work.
    pub fn synchronize(&self) -> Result<()> {
        Ok(Stream::synchronize(self)?)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.stream.name())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Gpu({self})")
    }
}
