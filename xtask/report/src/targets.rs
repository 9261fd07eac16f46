//! The project's speed targets, and `targets.svg`, which compares each figure with its target.

use anyhow::{Context, Result};

use self::Bound::{AtLeast, AtMost};
use crate::results::{INTEL, Results, Table};
use crate::svg::{document, text};

/// The x coordinate of a figure that exactly meets its target.
const TARGET_X: f64 = 560.0;
/// The length of a bar, in pixels, per factor of two between the figure and its target.
const DOUBLING_WIDTH: f64 = 55.0;
const TOP: f64 = 50.0;
const ROW_HEIGHT: f64 = 19.0;

#[derive(Clone, Copy)]
enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

/// A target's label, the measured value, and the bound that the value must meet.
type Target = (&'static str, Result<f64>, Bound);

#[rustfmt::skip]
fn targets(machines: &[Results]) -> Vec<Target> {
    use Table::*;
    let value = |table, case: &str, subject: &str| {
        let mut figures = machines.iter().flat_map(|results| &results.figures);
        let found = figures.find(|cell| cell.table == table && cell.case.starts_with(case) && cell.subject == subject);
        found.map(|cell| cell.value).with_context(|| format!("the results have no row `{case}` with a column `{subject}`, which a target needs: run every part of the benchmark"))
    };
    let ratio = |table, case, numerator, denominator| Ok(value(table, case, numerator)? / value(table, case, denominator)?);
    let floor = |table, case| ratio(table, case, "oxel", "copy floor");
    let speedup = |table, case, peer| ratio(table, case, peer, "oxel");
    let plain = |case| ratio(BakeMicroseconds, case, "oxel", "plain chain");
    let kit = |case| ratio(KitMicroseconds, case, "Rust", "CUDA C");
    let odd = || Ok(value(GpuMicroseconds, "4095×4095", "oxel")? / value(GpuMicroseconds, "4096×4096 rgba8 srgb", "oxel")?);
    let slowest_detection = || {
        let cases = ["Vector", "Sobel", "Reduction", "Histogram", "Softmax", "Tiled", "Tensor"];
        cases.into_iter().try_fold(0.0, |worst, case| Ok(ratio(EmulatorMilliseconds, case, "on", "off")?.max(worst)))
    };
    let halving = "Lanczos3 to 2048";
    let resample = ResampleMicroseconds;
    vec![
        ("Mips of 4096², × the copy floor", floor(GpuMicroseconds, "4096×4096 rgba8 srgb"), AtMost(1.5)),
        ("Mips of 8192², × the copy floor", floor(GpuMicroseconds, "8192×8192"), AtMost(1.25)),
        ("Mips of 16384², × the copy floor", floor(GpuMicroseconds, "16384×16384"), AtMost(1.25)),
        ("Mips of 3840×2160, × the copy floor", floor(GpuMicroseconds, "3840×2160"), AtMost(2.0)),
        ("Mips of f32, × the copy floor", floor(GpuMicroseconds, "4096×4096 rgba32f"), AtMost(1.15)),
        ("Mips of 4095², × the time of 4096²", odd(), AtMost(1.6)),
        ("Mips, speed-up over CuRast", speedup(PeerMicroseconds, "CuRast", "peer"), AtLeast(7.0)),
        ("Mips, speed-up over NPP", speedup(PeerMicroseconds, "NPP", "peer"), AtLeast(5.0)),
        ("Mips, speed-up over glGenerateMipmap", speedup(PeerMicroseconds, "`gl", "peer"), AtLeast(10.0)),
        ("PNG to KTX2, speed-up over ktx create", speedup(FileMilliseconds, "4096", "ktx create"), AtLeast(4.0)),
        ("PNG to KTX2, auto, × the time of cpu", ratio(DeviceMilliseconds, "4096", "auto", "cpu"), AtMost(1.1)),
        ("200 textures, speed-up over ktx create", speedup(BatchMilliseconds, "200", "ktx create"), AtLeast(4.0)),
        ("256 layers, × the copy floor", floor(BakeMicroseconds, "256 layers of 256²"), AtMost(1.5)),
        ("Normals in place, × the plain chain", plain("4096², normals, in place"), AtMost(1.25)),
        ("Coverage from an image, × the plain chain", plain("4096², coverage, foliage, from"), AtMost(2.0)),
        ("Coverage in place, × the plain chain", plain("4096², coverage, foliage, in"), AtMost(2.0)),
        ("BC7 normal, Mpx/s", value(CompressMegapixels, "bc7 normal", "GPU"), AtLeast(500.0)),
        ("BC1 normal, Mpx/s", value(CompressMegapixels, "bc1 normal", "GPU"), AtLeast(20_000.0)),
        ("BC7 normal, one thread, speed-up over intel_tex_2", ratio(CompressMegapixels, "bc7 normal", "one thread", INTEL), AtLeast(0.5)),
        ("BC7 fast, one thread, speed-up over intel_tex_2", ratio(CompressMegapixels, "bc7 fast", "one thread", INTEL), AtLeast(8.0)),
        ("200 textures to BC7, speed-up over intel_tex_2", speedup(CompressMilliseconds, "200 textures, `auto`", INTEL), AtLeast(10.0)),
        ("Lanczos3 of f32, × the copy floor", floor(resample, halving), AtMost(1.5)),
        ("Lanczos3 of f32, speed-up over PyTorch", speedup(resample, halving, "PyTorch"), AtLeast(6.0)),
        ("Lanczos3 pyramid, speed-up over the HIP pyramid", speedup(resample, "Lanczos3 pyramid, 5 levels, rgba32f linear", "HIP pyramid"), AtLeast(5.0)),
        ("9 taps of f32, × the copy floor", floor(resample, "9 taps, rgba32f"), AtMost(1.25)),
        ("31 taps of f32, speed-up over NPP", speedup(resample, "31 taps, rgba32f", "NPP"), AtLeast(2.0)),
        ("9 taps of RGBA8, speed-up over NPP", speedup(resample, "9 taps, rgba8 srgb", "NPP"), AtLeast(2.0)),
        ("31 taps of RGBA8, speed-up over NPP", speedup(resample, "31 taps, rgba8 srgb", "NPP"), AtLeast(2.0)),
        ("Kaiser chain, speed-up over glGenerateMipmap", speedup(resample, "Kaiser", "OpenGL"), AtLeast(2.0)),
        ("Resize, one thread, speed-up over fast_image_resize", speedup(ResizeMilliseconds, "Lanczos3 to 1920×1080, rgba8 srgb", "fast_image_resize"), AtLeast(2.0)),
        ("Kuwahara of 3840×2160, µs", value(KuwaharaMicroseconds, "3840×2160", "oxel"), AtMost(5000.0)),
        ("Kuwahara, speed-up over plain CUDA C", speedup(KuwaharaMicroseconds, "3840×2160", "plain CUDA C"), AtLeast(2.0)),
        ("Kuwahara, one thread, speed-up over scalar", ratio(KuwaharaMilliseconds, "1920", "plain scalar", "1 thread"), AtLeast(4.0)),
        ("The whole set, speed-up over Cinelerra", speedup(FractalMicroseconds, "The whole set", "Cinelerra"), AtLeast(5.0)),
        ("Seahorse valley, speed-up over Cinelerra", speedup(FractalMicroseconds, "Seahorse", "Cinelerra"), AtLeast(2.5)),
        ("Seahorse valley, one thread, speed-up over scalar", ratio(FractalMilliseconds, "Seahorse", "plain scalar", "one thread"), AtLeast(3.0)),
        ("A million cubics, µs", value(TessellateMicroseconds, "A million", "oxel"), AtMost(300.0)),
        ("65,536 quadratics, speed-up over cuda-samples", speedup(TessellateMicroseconds, "65,536", "cuda-samples"), AtLeast(1000.0)),
        ("A million cubics, one thread, speed-up over kurbo", ratio(TessellateMilliseconds, "A million", "kurbo", "one thread"), AtLeast(1.0)),
        ("Vector add in safe Rust, × CUDA C", kit("Vector"), AtMost(1.02)),
        ("A stencil in Rust, × CUDA C", kit("Sobel"), AtMost(1.05)),
        ("A reduction in Rust, × CUDA C", kit("Reduction"), AtMost(1.05)),
        ("A histogram in Rust, × CUDA C", kit("Histogram"), AtMost(1.05)),
        ("Softmax in Rust, × CUDA C", kit("Softmax"), AtMost(1.05)),
        ("Tiled SGEMM in Rust, × CUDA C", kit("Tiled"), AtMost(1.05)),
        ("Tensor-core GEMM in Rust, × CUDA C", kit("Tensor"), AtMost(1.05)),
        ("Tensor-core GEMM in Rust, rate ÷ cuBLAS's", ratio(KitMicroseconds, "Tensor", "cuBLAS", "Rust"), AtLeast(0.5)),
        ("Race detection, × the emulator's time, at worst", slowest_detection(), AtMost(3.0)),
    ]
}

/// Draws the chart, with each figure from the first machine that has it. Fails if none has.
pub fn chart(machines: &[Results]) -> Result<String> {
    let mut rows = Vec::new();
    for (name, value, bound) in targets(machines) {
        let value = value?;
        let (margin, wanted) = match bound {
            AtLeast(min) => (value / min, format!("≥ {min}")),
            AtMost(max) => (max / value, format!("≤ {max}")),
        };
        rows.push((margin, name, value, wanted));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));

    let x = |margin: f64| TARGET_X + DOUBLING_WIDTH * margin.log2();
    let bottom = TOP + ROW_HEIGHT * rows.len() as f64;
    let mut body = vec![
        text(405.0, TOP - 8.0, "end", "black", "Measured"),
        text(420.0, TOP - 8.0, "start", "black", "Target"),
        text(x(2.0), TOP - 28.0, "middle", "black", "Factor by which the target is beaten"),
    ];
    for margin in [0.5, 1.0, 2.0, 4.0, 8.0] {
        body.push(format!(r##"<path d="M{} {TOP}V{bottom}" stroke="#ddd"/>"##, x(margin)));
        body.push(text(x(margin), TOP - 8.0, "middle", "black", &margin.to_string()));
    }
    for (index, (margin, name, value, wanted)) in (0..).zip(rows) {
        let y = TOP + ROW_HEIGHT * (f64::from(index) + 0.5);
        let color = if margin < 1.0 { "#c84b00" } else { "#1565c0" };
        let digits = if value < 100.0 { 2 } else { 0 };
        body.extend([
            text(10.0, y + 4.0, "start", "black", name),
            text(405.0, y + 4.0, "end", color, &format!("{value:.digits$}")),
            text(420.0, y + 4.0, "start", "black", &wanted),
            format!(
                r#"<path d="M{TARGET_X} {y}H{:.1}" stroke="{color}" stroke-width="12"/>"#,
                x(margin)
            ),
        ]);
    }
    Ok(document(760.0, bottom + 10.0, &body))
}
