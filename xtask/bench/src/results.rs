//! What one run measured.

use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::peers::Missing;

#[derive(Serialize, Deserialize)]
pub struct Results {
    pub card: Option<String>,
    pub cpu: String,
    pub threads: usize,
    pub figures: Vec<Figure>,
    /// What was not measured, and why.
    pub skipped: Vec<String>,
}

/// One cell of a table.
#[derive(Serialize, Deserialize)]
pub struct Figure {
    pub table: Table,
    pub case: String,
    pub subject: String,
    pub value: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Table {
    GpuMicroseconds,
    PeerMicroseconds,
    BakeMicroseconds,
    BatchMilliseconds,
    CompressDecibels,
    VisibleDecibels,
    CompressMegapixels,
    CompressMilliseconds,
    ResampleMicroseconds,
    ResizeMilliseconds,
    KuwaharaMicroseconds,
    KuwaharaMilliseconds,
    VideoFramesPerSecond,
    FractalMicroseconds,
    FractalMilliseconds,
    FractalDecibels,
    TessellateMicroseconds,
    TessellateMilliseconds,
    TessellateSegments,
    KitMicroseconds,
    CpuMilliseconds,
    FileMilliseconds,
    FileMegabytes,
    DeviceMilliseconds,
}

impl Results {
    pub fn new() -> Self {
        let cpus = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name).into();
        Self {
            card: None,
            cpu,
            threads: rayon::current_num_threads(),
            figures: Vec::new(),
            skipped: Vec::new(),
        }
    }

    pub fn is_same_machine(&self, other: &Self) -> bool {
        (&self.card, &self.cpu, self.threads) == (&other.card, &other.cpu, other.threads)
    }

    pub fn add(&mut self, table: Table, case: &str, subject: &str, value: f64) {
        eprintln!("{case}, {subject}: {value:.1}");
        let value = (value * 100.0).round() / 100.0;
        self.figures.push(Figure { table, case: case.into(), subject: subject.into(), value });
    }

    /// Adds a peer's figure, and says so. One that is not installed is noted, and one that gave a
    /// wrong result ends the run.
    pub fn add_peer(
        &mut self,
        table: Table,
        case: &str,
        peer: &str,
        value: Result<f64>,
    ) -> Result<bool> {
        match value {
            Ok(value) => self.add(table, case, peer, value),
            Err(error) if error.is::<Missing>() => {
                self.skip(&format!("{case}, {peer}"), &error);
                return Ok(false);
            }
            Err(error) => return Err(error.context(format!("{case}, {peer}"))),
        }
        Ok(true)
    }

    pub fn skip(&mut self, what: &str, reason: &anyhow::Error) {
        eprintln!("not measured: {what}: {reason:#}");
        self.skipped.push(format!("{what} ({reason})"));
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median seconds of `rounds` runs on the host's clock, after one to warm up.
pub fn host_seconds(rounds: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    run()?;
    let times = (0..rounds).map(|_| {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64())
    });
    times.collect::<Result<_>>().map(median)
}
