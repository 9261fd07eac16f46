//! Times PyTorch in a separate process on the same GPU.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use oxel_report::Missing;

use super::SIDE;
use crate::gpu::GpuBench;
use crate::resample::ResampleCase;

pub fn time(bench: &GpuBench, operation: ResampleCase) -> Result<f64> {
    let size = match operation {
        ResampleCase::Lanczos3(width, height) => vec![width, height],
        _ => vec![operation.kernel().len() as u32],
    };
    let numbers = [bench.info.index, SIDE].into_iter().chain(size).map(|number| number.to_string());
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("pytorch.py")]).args(numbers);
    let output = python.output().context(Missing("Python"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    (!errors.contains("No module named 'torch'")).then_some(()).context(Missing("PyTorch"))?;
    ensure!(output.status.success(), "{errors}");
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}
