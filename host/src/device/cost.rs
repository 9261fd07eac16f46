//! Estimates of a job's time on the CPU and on a GPU.

use crate::runtime::{GpuSpeed, JobKind, SERIAL_JOBS_AT_ONCE};
use crate::texture::bake::Bake;

/// The fixed cost of a job on a GPU that is already open: allocation and synchronisation.
const JOB_OVERHEAD_SECONDS: f64 = 1e-3;
/// The transfer rate between pageable host memory and a GPU.
const TRANSFER_BYTES_PER_SECOND: f64 = 6e9;
/// The GPU instructions that do one core's work of a second. An H200 runs 3.3·10¹³ a second, and
/// is as fast as 240 to 1100 cores, depending on the operation.
const INSTRUCTIONS_PER_CORE_SECOND: f64 = 1e11;
/// The bytes that a job's kernels read and write, for each byte that is transferred.
const MEMORY_BYTES_PER_TRANSFERRED_BYTE: f64 = 3.0;
/// The most bytes that a [serial](JobKind::Serial) job may copy. It allows a 2048² texture.
const MAX_SERIAL_BYTES: usize = 32 << 20;
/// The typical number of serial kernels that run at once. The other half of the jobs wait or copy.
const SERIAL_GROUP: f64 = SERIAL_JOBS_AT_ONCE as f64 / 2.0;

/// What a job would cost on each back end.
pub struct Cost<'a> {
    /// The time on the CPU, in the current thread pool.
    pub cpu_seconds: f64,
    /// The bytes that are copied to a GPU and back.
    pub transfer_bytes: usize,
    /// The time that the kernels take beyond `kernel_seconds`, on serial work.
    pub latency_seconds: f64,
    /// Returns the kernels' time on a GPU of the given speed.
    pub kernel_seconds: Box<dyn Fn(&GpuSpeed) -> f64 + Send + 'a>,
}

impl Cost<'_> {
    /// Describes a job whose kernels do the same `f32` or integer arithmetic as the CPU.
    pub fn new(cpu_seconds: f64, transfer_bytes: usize) -> Self {
        let core_seconds = cpu_seconds * rayon::current_num_threads() as f64;
        let instructions = INSTRUCTIONS_PER_CORE_SECOND * core_seconds;
        let bytes = MEMORY_BYTES_PER_TRANSFERRED_BYTE * transfer_bytes as f64;
        let kernel_seconds = move |speed: &GpuSpeed| {
            (instructions / speed.instructions_per_second(false)).max(bytes / speed.bandwidth)
        };
        Self {
            cpu_seconds,
            transfer_bytes,
            latency_seconds: 0.0,
            kernel_seconds: Box::new(kernel_seconds),
        }
    }

    pub fn of_bake(bake: &Bake) -> Self {
        let latency_seconds = bake.after.gpu_latency_seconds();
        Self { latency_seconds, ..Self::new(bake.cpu_seconds(), bake.transfer_bytes()) }
    }

    pub fn job_kind(&self) -> JobKind {
        let is_serial = self.latency_seconds > 0.0 && self.transfer_bytes <= MAX_SERIAL_BYTES;
        if is_serial { JobKind::Serial } else { JobKind::Wide }
    }

    /// Returns the cost of this job beside others like it. `jobs` of them share each of `pools`
    /// thread pools, and their serial work takes turns on the GPU in groups.
    pub fn among(self, jobs: f64, pools: f64) -> Self {
        Self {
            cpu_seconds: self.cpu_seconds * jobs,
            latency_seconds: self.latency_seconds * (jobs * pools / SERIAL_GROUP).max(1.0),
            ..self
        }
    }

    /// Returns the time that an open GPU would save. Without `speed`, which is known only once the
    /// driver has started, the kernels count as free and the result is an upper bound.
    pub fn saving(&self, speed: Option<&GpuSpeed>) -> f64 {
        let transfer_seconds = self.transfer_bytes as f64 / TRANSFER_BYTES_PER_SECOND;
        let kernel_seconds = speed.map_or(0.0, &self.kernel_seconds);
        self.cpu_seconds
            - JOB_OVERHEAD_SECONDS
            - transfer_seconds
            - self.latency_seconds
            - kernel_seconds
    }
}
