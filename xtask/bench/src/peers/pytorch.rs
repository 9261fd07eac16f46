//! PyTorch, in a process of its own on the same card.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use oxel_report::Missing;

use super::SIDE;
use crate::card::Card;
use crate::resample::Work;

pub fn time(card: &Card, work: Work) -> Result<f64> {
    let size = match work {
        Work::Lanczos3(width, height) => vec![width, height],
        _ => vec![work.kernel().len() as u32],
    };
    let numbers = [card.info.index, SIDE].into_iter().chain(size).map(|number| number.to_string());
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("pytorch.py")]).args(numbers);
    let output = python.output().context(Missing("Python"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    (!errors.contains("No module named 'torch'")).then_some(()).context(Missing("PyTorch"))?;
    ensure!(output.status.success(), "{errors}");
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}
