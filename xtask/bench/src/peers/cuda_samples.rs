//! Times cuda-samples' tessellation, compiled from the user's copy of its source. Its kernel
//! launches other kernels, so it needs the CUDA runtime and is built as a separate program.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use bytemuck::{cast_slice, pod_collect_to_vec};
use oxel::{Curve, Polylines, Vec2};
use oxel_reference::reference::tessellate::sample_vertices;
use oxel_report::Missing;

use super::nvcc;
use crate::gpu::GpuBench;

const HOST_PROGRAM: &str = include_str!("cuda_samples.cu");
const POLYLINE_FLOATS: usize = 1 + 2 * 32;

/// Returns the sample's time in microseconds for `curves`, which are quadratics in the unit square.
/// Fails unless its polylines match `ours`.
pub fn time(
    bench: &GpuBench,
    source: Option<&Path>,
    curves: &[Curve],
    ours: &Polylines,
) -> Result<f64> {
    let text = fs::read_to_string(source.context(Missing("--cuda-samples"))?)?;
    let kernels = nvcc::excerpt(&text, "__forceinline__", "unsigned int checkCapable")
        .context(Missing("kernels in the --cuda-samples file: use `BezierLineCDP.cu`"))?;
    let folder = tempfile::tempdir()?;
    let [source, program, input] =
        ["peer.cu", "peer", "curves"].map(|name| folder.path().join(name));
    fs::write(&source, format!("{kernels}\n{HOST_PROGRAM}"))?;
    nvcc::build(bench, &["-rdc=true", "-lcudadevrt"], &source, &program)?;

    fs::write(&input, cast_slice(&Vec::from_iter(curves.iter().flat_map(Curve::points).copied())))?;
    let output = Command::new(program).stdin(File::open(input)?).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let floats: Vec<f32> = pod_collect_to_vec(&output.stdout);
    ensure!(
        floats.len() == 1 + POLYLINE_FLOATS * curves.len(),
        "the sample's output has the wrong length"
    );
    for ((theirs, ours), curve) in floats[1..].chunks(POLYLINE_FLOATS).zip(ours.iter()).zip(curves)
    {
        let theirs: &[Vec2] = &cast_slice(&theirs[1..])[..theirs[0] as usize];
        let is_match = if theirs.len() == ours.len() {
            theirs.iter().zip(ours).all(|(theirs, ours)| theirs.distance(*ours) < 1e-6)
        } else {
            // The vertex counts may differ only if the exact count is so close to an integer that
            // rounding error decides it.
            (sample_vertices(curve) - theirs.len().max(ours.len()) as f64).abs() < 1e-5
        };
        ensure!(is_match, "the sample's polyline for {curve:?} differs from oxel's: {theirs:?}");
    }
    Ok(floats[0].into())
}
