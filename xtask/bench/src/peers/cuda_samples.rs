//! cuda-samples' tessellation, compiled from the user's copy. Its kernel launches kernels, and so
//! needs CUDA's runtime and a program of its own.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use bytemuck::{cast_slice, pod_collect_to_vec};
use oxel::{Curve, Polylines, Vec2};
use oxel_report::Missing;
use oxel_tests::reference::tessellate::sample_vertices;

use super::nvcc;
use crate::card::Card;

const DRIVER: &str = include_str!("cuda_samples.cu");
const POLYLINE_FLOATS: usize = 1 + 2 * 32;

/// Its microseconds for quadratics in the unit square, whose polylines must be like `ours`.
pub fn time(card: &Card, source: Option<&Path>, curves: &[Curve], ours: &Polylines) -> Result<f64> {
    let text = fs::read_to_string(source.context(Missing("--cuda-samples"))?)?;
    let kernels = text.find("__forceinline__").zip(text.find("unsigned int checkCapable"));
    let (start, end) = kernels.context("the file is not cuda-samples'")?;
    let folder = tempfile::tempdir()?;
    let [source, program, input] =
        ["peer.cu", "peer", "curves"].map(|name| folder.path().join(name));
    fs::write(&source, format!("{}\n{DRIVER}", &text[start..end]))?;
    nvcc::build(card, &["-rdc=true", "-lcudadevrt"], &source, &program)?;

    fs::write(&input, cast_slice(&Vec::from_iter(curves.iter().flat_map(Curve::points).copied())))?;
    let output = Command::new(program).stdin(File::open(input)?).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let floats: Vec<f32> = pod_collect_to_vec(&output.stdout);
    ensure!(floats.len() == 1 + POLYLINE_FLOATS * curves.len(), "its output is cut short");
    for ((theirs, ours), curve) in floats[1..].chunks(POLYLINE_FLOATS).zip(ours.iter()).zip(curves)
    {
        let theirs: &[Vec2] = &cast_slice(&theirs[1..])[..theirs[0] as usize];
        let is_alike = if theirs.len() == ours.len() {
            theirs.iter().zip(ours).all(|(theirs, ours)| theirs.distance(*ours) < 1e-6)
        } else {
            // Rounding decides a count that is all but whole.
            (sample_vertices(curve) - theirs.len().max(ours.len()) as f64).abs() < 1e-5
        };
        ensure!(is_alike, "it makes {theirs:?} of the {curve:?}");
    }
    Ok(floats[0].into())
}
