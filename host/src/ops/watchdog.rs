//! Keeps launches short. A desktop driver kills a launch after two seconds.

use crate::runtime::GpuSpeed;

/// The time that a launch may take at the GPU's peak rate. The rest is a margin for a throttled
/// clock, and for the last blocks, which leave most of the GPU idle.
const LAUNCH_SECONDS: f64 = 0.25;

/// Returns the number of instructions that one launch may run, summed over all threads.
pub fn launch_instructions(speed: &GpuSpeed, is_f64: bool) -> f64 {
    LAUNCH_SECONDS * speed.instructions_per_second(is_f64)
}

/// Returns the number of compressed blocks that one launch may encode, if each takes a thread this
/// many `instructions`.
pub fn launch_blocks(speed: &GpuSpeed, instructions: u32) -> u32 {
    /// The 4×4 blocks of 4096², which fill the largest GPU twenty times over.
    const MAX_BLOCKS: u32 = 1 << 20;
    ((launch_instructions(speed, false) / f64::from(instructions)) as u32).clamp(1, MAX_BLOCKS)
}

/// Returns how many times one launch may fill the GPU with `resident_threads` threads that each run
/// this many `instructions`. It suits a kernel whose few resident threads cannot keep the GPU busy.
pub fn launch_waves(speed: &GpuSpeed, resident_threads: u32, instructions: u32) -> u32 {
    /// A thread waits about this many clock cycles for each of its instructions.
    const LATENCY: f64 = 6.0;
    /// The GPU is partly idle during the last wave. With this many waves, that loss is negligible.
    const MAX_WAVES: u32 = 256;
    let cycles = (f64::from(resident_threads) / f64::from(speed.lanes)).max(LATENCY);
    let wave_seconds = cycles * f64::from(instructions) / speed.clock;
    ((LAUNCH_SECONDS / wave_seconds) as u32).clamp(1, MAX_WAVES)
}

/// Real GPUs, with the attributes that their makers publish.
#[cfg(test)]
pub mod gpus {
    use super::GpuSpeed;

    /// 14 multiprocessors of 64 lanes.
    pub const GTX_1650: GpuSpeed =
        GpuSpeed { lanes: 896, clock: 1.665e9, f64_slowdown: 32, bandwidth: 128e9 };
    /// 16 multiprocessors of 128 lanes.
    pub const RTX_3050_LAPTOP: GpuSpeed =
        GpuSpeed { lanes: 2048, clock: 1.057e9, f64_slowdown: 64, bandwidth: 192e9 };
    /// 132 multiprocessors of 128 lanes.
    pub const H200: GpuSpeed =
        GpuSpeed { lanes: 16896, clock: 1.98e9, f64_slowdown: 2, bandwidth: 4800e9 };
}
