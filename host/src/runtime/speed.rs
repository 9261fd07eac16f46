//! How fast a GPU is, from the attributes that its driver reports.

/// A GPU's peak rates, for estimating how long a kernel takes on it.
#[derive(Clone, Copy, Debug)]
pub struct GpuSpeed {
    /// The number of `f32` lanes in all the multiprocessors together.
    pub lanes: u32,
    /// The clock rate, in hertz.
    pub clock: f64,
    /// How many times slower `f64` arithmetic is than `f32` arithmetic.
    pub f64_slowdown: u32,
    /// The memory bandwidth, in bytes per second.
    pub bandwidth: f64,
}

impl GpuSpeed {
    /// The emulator is scheduled like a GPU with a single multiprocessor.
    #[cfg(feature = "emulator")]
    pub const EMULATOR: Self = Self { lanes: 128, clock: 1e9, f64_slowdown: 1, bandwidth: 1e10 };

    #[cfg(feature = "cuda")]
    pub fn of(card: &oxel_cuda::Card) -> Self {
        Self {
            lanes: card.lanes,
            clock: card.clock as f64,
            f64_slowdown: card.f64_slowdown.max(1),
            bandwidth: card.bandwidth as f64,
        }
    }

    /// Returns the peak number of arithmetic instructions per second, summed over all threads.
    pub fn instructions_per_second(&self, is_f64: bool) -> f64 {
        let slowdown = if is_f64 { self.f64_slowdown } else { 1 };
        f64::from(self.lanes) * self.clock / f64::from(slowdown)
    }
}
