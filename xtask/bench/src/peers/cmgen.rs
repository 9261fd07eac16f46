//! Filament's `cmgen`, which prefilters a panorama for GGX on the CPU.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use oxel::Image;
use oxel_reference::reference::env::{Sky, Triple};
use oxel_report::Missing;

use crate::process::Process;

/// cmgen's default number of levels, from 256² to 16².
pub const LEVELS: usize = 5;

/// A run of cmgen with its defaults.
pub struct Cmgen {
    pub process: Process,
    faces: PathBuf,
}

impl Cmgen {
    /// Prepares to prefilter `panorama` into `folder`. cmgen has no option for its number of
    /// threads, so `taskset` keeps it to one core.
    pub fn new(panorama: &Path, folder: &Path) -> Result<Self> {
        Command::new("cmgen").arg("--help").output().context(Missing("cmgen"))?;
        let output = folder.join("cmgen");
        // Its EXR files are half floats, which a sun overflows.
        let mut command = Command::new("taskset");
        command.args(["-c", "0", "cmgen", "--quiet", "--format=hdr", "--ibl-ld"]);
        command.arg(&output).arg(panorama);
        let faces = output.join(panorama.file_stem().context("the panorama has no name")?);
        Ok(Self { process: Process { command, output }, faces })
    }

    /// Reads a level that the process has written.
    pub fn level(&self, level: usize) -> Result<Sky> {
        let faces = ["px", "nx", "py", "ny", "pz", "nz"]
            .map(|face| Image::open(self.faces.join(format!("m{level}_{face}.hdr"))));
        Ok(Sky::new(&Image::stack(&faces.into_iter().collect::<Result<Vec<_>, _>>()?)?))
    }
}

/// Returns the perceptual roughness of a level. Filament's level is r (2 − r) of the way down.
pub fn roughness(level: usize) -> f64 {
    1.0 - (1.0 - level as f64 / (LEVELS - 1) as f64).sqrt()
}

/// Converts a direction in cmgen's cube, which has the panorama's centre at +Z, to oxel's.
pub fn direction([x, y, z]: Triple) -> Triple {
    [z, y, -x]
}
