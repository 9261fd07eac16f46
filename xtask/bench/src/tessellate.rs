//! Measures tessellation of random curves and of SVG drawings.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use kurbo::PathEl;
use oxel::{Curve, Device, Drawing, Polylines, Rule, TessellateOptions, Vec2};
use oxel_reference::reference::tessellate::{cubics, distance, kurbo_path, kurbo_segments};
use oxel_report::{Results, Table};
use rayon::prelude::*;

use crate::gpu::GpuBench;
use crate::peers::cuda_samples;
use crate::timing::host_seconds;

const MILLION: usize = 1_000_000;
const CUBICS: &str = "A million random cubics";
const TOLERANCE: f32 = 0.25;

fn options() -> TessellateOptions {
    TessellateOptions::new().tolerance(TOLERANCE)
}

/// Tessellates on the CPU, and checks that every polyline is within the tolerance of its curve.
fn checked(curves: &[Curve]) -> Result<Polylines> {
    let made = Device::cpu().tessellate(curves, &options())?;
    curves.par_iter().zip(Vec::from_iter(made.iter())).try_for_each(|(curve, polyline)| {
        ensure!(
            distance(curve, polyline) <= TOLERANCE.into(),
            "the polyline of {curve:?} is outside the tolerance"
        );
        Ok(())
    })?;
    Ok(made)
}

pub fn on_cpu(drawings: &[PathBuf], results: &mut Results) -> Result<()> {
    let mut count = |case: &str, curves: &[Curve]| -> Result<()> {
        let ours = checked(curves)?.vertices().len() - curves.len();
        results.add(Table::TessellateSegments, case, "oxel", ours as f64);
        results.add(
            Table::TessellateSegments,
            case,
            "kurbo",
            kurbo_segments(curves, TOLERANCE) as f64,
        );
        Ok(())
    };
    let curves = cubics(MILLION, 1);
    count(CUBICS, &curves)?;
    for (path, scale) in drawings.iter().flat_map(|path| [(path, 1.0), (path, 32.0)]) {
        let name = path.file_name().unwrap_or_default().display();
        count(&format!("`{name}`, scale {scale}"), Drawing::open(path, scale)?.curves())?;
    }

    let mut add = |subject, seconds: f64| {
        results.add(Table::TessellateMilliseconds, CUBICS, subject, 1e3 * seconds)
    };
    let path = kurbo_path(&curves);
    let mut vertices = Vec::new();
    let flatten = || {
        vertices.clear();
        kurbo::flatten(path.iter().copied(), TOLERANCE.into(), |element| {
            if let PathEl::MoveTo(point) | PathEl::LineTo(point) = element {
                vertices.push(Vec2::new(point.x as f32, point.y as f32));
            }
        });
        std::hint::black_box(&vertices);
        Ok(())
    };
    add("kurbo", host_seconds(5, flatten)?);
    let time =
        || host_seconds(5, || Ok(Device::cpu().tessellate(&curves, &options()).map(drop)?));
    add("one thread", rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(time)?);
    add("all threads", time()?);
    Ok(())
}

pub fn on_gpu(bench: &GpuBench, source: Option<&Path>, results: &mut Results) -> Result<()> {
    // The huge curves come first, so dividing the work by curve would give them all to a few warps.
    let mut uneven = cubics(MILLION, 2);
    for (index, curve) in uneven.iter_mut().enumerate() {
        let scale = if index < MILLION / 32 { 256.0 } else { 1.0 / 16.0 };
        let [a, b, c, d] = [0, 1, 2, 3].map(|point| (curve.points()[point] - 128.0) * scale);
        *curve = Curve::cubic(a, b, c, d);
    }
    for (case, curves) in
        [(CUBICS, cubics(MILLION, 1)), ("Uneven cubics: 1 in 32 huge, the rest tiny", uneven)]
    {
        time(bench, case, &curves, &options(), results)?;
    }
    for (case, count) in
        [("256 quadratics, by curvature", 256), ("65,536 quadratics, by curvature", 65_536)]
    {
        let chain = Drawing::random(count, 1.0)?;
        let ours = time(bench, case, chain.curves(), &options().rule(Rule::Curvature), results)?;
        let theirs = cuda_samples::time(bench, source, chain.curves(), &ours);
        results.add_peer(Table::TessellateMicroseconds, case, "cuda-samples", theirs)?;
    }
    Ok(())
}

fn time(
    bench: &GpuBench,
    case: &str,
    curves: &[Curve],
    options: &TessellateOptions,
    results: &mut Results,
) -> Result<Polylines> {
    let expected = Device::cpu().tessellate(curves, options)?;
    let plan = bench.gpu.plan_tessellate(curves.len())?;
    let make_buffers =
        || Ok((bench.gpu.upload_curves(curves)?, plan.alloc_polylines(expected.vertices().len())?));
    let (source, target) = make_buffers()?;
    plan.run(&source, options, &target)?;
    ensure!(target.download()? == expected, "{case}: the GPU's vertices differ from the CPU's");

    let parts: [&[u8]; 3] =
        [cast_slice(curves), cast_slice(expected.offsets()), cast_slice(expected.vertices())];
    let all = parts.concat();
    let mut add = |subject, value| results.add(Table::TessellateMicroseconds, case, subject, value);
    // Count a tiny case as 1 MiB: it would take many thousands of buffers to outgrow the cache.
    add(
        "oxel",
        bench.time(all.len().max(1 << 20), make_buffers, |(source, target)| {
            Ok(plan.run(source, options, target)?)
        })?,
    );
    if all.len() > 1 << 20 {
        add("copy floor", bench.copy_floor(all.len(), &all)?);
    }
    Ok(expected)
}
