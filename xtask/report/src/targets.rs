//! The project's speed targets, and a chart of how far each figure is from its own.

use anyhow::{Context, Result};

use self::Bound::{AtLeast, AtMost};
use crate::results::{INTEL, Results, Table};
use crate::svg::{document, text};

/// Where a figure that just meets its target lies, and the pixels for each doubling past it.
const PAR: f64 = 500.0;
const DOUBLING: f64 = 55.0;
const TOP: f64 = 50.0;
const ROW: f64 = 19.0;

#[derive(Clone, Copy)]
enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

/// What is measured, its value and its bound.
type Target = (&'static str, Result<f64>, Bound);

#[rustfmt::skip]
fn targets(results: &Results) -> Vec<Target> {
    use Table::*;
    let value = |table, case: &str, subject: &str| {
        let mut figures = results.figures.iter();
        let found = figures.find(|cell| cell.table == table && cell.case.starts_with(case) && cell.subject == subject);
        found.map(|cell| cell.value).with_context(|| format!("a target needs `{case}`, `{subject}`"))
    };
    let ratio = |table, case, over, under| Ok(value(table, case, over)? / value(table, case, under)?);
    let floor = |table, case| ratio(table, case, "oxel", "copy floor");
    let lead = |table, case, peer| ratio(table, case, peer, "oxel");
    let plain = |case| ratio(BakeMicroseconds, case, "oxel", "plain chain");
    let kit = |case| ratio(KitMicroseconds, case, "Rust", "CUDA C");
    let odd = || Ok(value(GpuMicroseconds, "4095×4095", "oxel")? / value(GpuMicroseconds, "4096×4096 rgba8 srgb", "oxel")?);
    let (halving, resample) = ("Lanczos3 to 2048", ResampleMicroseconds);
    vec![
        ("Mips of 4096², × the copy floor", floor(GpuMicroseconds, "4096×4096 rgba8 srgb"), AtMost(1.5)),
        ("Mips of 8192², × the copy floor", floor(GpuMicroseconds, "8192×8192"), AtMost(1.25)),
        ("Mips of 16384², × the copy floor", floor(GpuMicroseconds, "16384×16384"), AtMost(1.25)),
        ("Mips of 3840×2160, × the copy floor", floor(GpuMicroseconds, "3840×2160"), AtMost(2.0)),
        ("Mips of f32, × the copy floor", floor(GpuMicroseconds, "4096×4096 rgba32f"), AtMost(1.15)),
        ("Mips of 4095², × those of 4096²", odd(), AtMost(1.6)),
        ("Mips, lead over CuRast", lead(PeerMicroseconds, "CuRast", "peer"), AtLeast(7.0)),
        ("Mips, lead over NPP", lead(PeerMicroseconds, "NPP", "peer"), AtLeast(5.0)),
        ("Mips, lead over glGenerateMipmap", lead(PeerMicroseconds, "`gl", "peer"), AtLeast(10.0)),
        ("PNG to KTX2, lead over ktx create", lead(FileMilliseconds, "4096", "ktx create"), AtLeast(4.0)),
        ("PNG to KTX2, auto × the CPU", ratio(DeviceMilliseconds, "4096", "auto", "cpu"), AtMost(1.1)),
        ("200 textures, lead over ktx create", lead(BatchMilliseconds, "200", "ktx create"), AtLeast(4.0)),
        ("256 layers, × the copy floor", floor(BakeMicroseconds, "256 layers of 256²"), AtMost(1.5)),
        ("Normals in place, × the plain chain", plain("4096², normals, in place"), AtMost(1.25)),
        ("Coverage from an image, × the plain chain", plain("4096², coverage, foliage, from"), AtMost(2.0)),
        ("Coverage in place, × the plain chain", plain("4096², coverage, foliage, in"), AtMost(2.0)),
        ("BC7 normal, Mpx/s", value(CompressMegapixels, "bc7 normal", "GPU"), AtLeast(500.0)),
        ("BC1 normal, Mpx/s", value(CompressMegapixels, "bc1 normal", "GPU"), AtLeast(20_000.0)),
        ("BC7 normal, one thread, lead over intel_tex_2", ratio(CompressMegapixels, "bc7 normal", "one thread", INTEL), AtLeast(0.5)),
        ("BC7 fast, one thread, lead over intel_tex_2", ratio(CompressMegapixels, "bc7 fast", "one thread", INTEL), AtLeast(8.0)),
        ("200 textures to BC7, lead over intel_tex_2", lead(CompressMilliseconds, "200 textures, `auto`", INTEL), AtLeast(10.0)),
        ("Lanczos3 of f32, × the copy floor", floor(resample, halving), AtMost(1.5)),
        ("Lanczos3 of f32, lead over PyTorch", lead(resample, halving, "PyTorch"), AtLeast(6.0)),
        ("Lanczos3 pyramid, lead over the HIP pyramid", lead(resample, "Lanczos3 pyramid, 5 levels, rgba32f linear", "HIP pyramid"), AtLeast(5.0)),
        ("9 taps of f32, × the copy floor", floor(resample, "9 taps, rgba32f"), AtMost(1.25)),
        ("31 taps of f32, lead over NPP", lead(resample, "31 taps, rgba32f", "NPP"), AtLeast(2.0)),
        ("9 taps of RGBA8, lead over NPP", lead(resample, "9 taps, rgba8 srgb", "NPP"), AtLeast(2.0)),
        ("31 taps of RGBA8, lead over NPP", lead(resample, "31 taps, rgba8 srgb", "NPP"), AtLeast(2.0)),
        ("Kaiser chain, lead over glGenerateMipmap", lead(resample, "Kaiser", "OpenGL"), AtLeast(2.0)),
        ("One thread, lead over fast_image_resize", lead(ResizeMilliseconds, "Lanczos3 to 1920×1080, rgba8 srgb", "fast_image_resize"), AtLeast(2.0)),
        ("Kuwahara of 3840×2160, µs", value(KuwaharaMicroseconds, "3840×2160", "oxel"), AtMost(5000.0)),
        ("Kuwahara, lead over plain CUDA C", lead(KuwaharaMicroseconds, "3840×2160", "plain CUDA C"), AtLeast(2.0)),
        ("Kuwahara, one thread, lead over scalar", ratio(KuwaharaMilliseconds, "1920", "plain scalar", "1 thread"), AtLeast(4.0)),
        ("The whole set, lead over Cinelerra", lead(FractalMicroseconds, "The whole set", "Cinelerra"), AtLeast(5.0)),
        ("Seahorse valley, lead over Cinelerra", lead(FractalMicroseconds, "Seahorse", "Cinelerra"), AtLeast(2.5)),
        ("Seahorse valley, one thread, lead over scalar", ratio(FractalMilliseconds, "Seahorse", "plain scalar", "one thread"), AtLeast(3.0)),
        ("A million cubics, µs", value(TessellateMicroseconds, "A million", "oxel"), AtMost(300.0)),
        ("65,536 quadratics, lead over cuda-samples", lead(TessellateMicroseconds, "65,536", "cuda-samples"), AtLeast(1000.0)),
        ("A million cubics, one thread, lead over kurbo", ratio(TessellateMilliseconds, "A million", "kurbo", "one thread"), AtLeast(1.0)),
        ("Vector add in Rust, × CUDA C", kit("Vector"), AtMost(1.05)),
        ("A stencil in Rust, × CUDA C", kit("Sobel"), AtMost(1.05)),
        ("A reduction in Rust, × CUDA C", kit("Reduction"), AtMost(1.05)),
    ]
}

/// It fails unless `results` have every figure that a target is about.
pub fn chart(results: &Results) -> Result<String> {
    let mut rows = Vec::new();
    for (name, value, bound) in targets(results) {
        let value = value?;
        let (margin, wanted) = match bound {
            AtLeast(least) => (value / least, format!("≥ {least}")),
            AtMost(most) => (most / value, format!("≤ {most}")),
        };
        rows.push((margin, name, value, wanted));
    }
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));

    let (x, bottom) = (|margin: f64| PAR + DOUBLING * margin.log2(), TOP + ROW * rows.len() as f64);
    let mut body = vec![
        text(345.0, TOP - 8.0, "end", "black", "Measured"),
        text(360.0, TOP - 8.0, "start", "black", "Target"),
        text(x(2.0), TOP - 28.0, "middle", "black", "Times as good as the target"),
    ];
    for margin in [0.5, 1.0, 2.0, 4.0, 8.0] {
        body.push(format!(r##"<path d="M{} {TOP}V{bottom}" stroke="#ddd"/>"##, x(margin)));
        body.push(text(x(margin), TOP - 8.0, "middle", "black", &margin.to_string()));
    }
    for (place, (margin, name, value, wanted)) in (0..).zip(rows) {
        let y = TOP + ROW * (f64::from(place) + 0.5);
        let color = if margin < 1.0 { "#c84b00" } else { "#1565c0" };
        let digits = if value < 100.0 { 2 } else { 0 };
        body.extend([
            text(10.0, y + 4.0, "start", "black", name),
            text(345.0, y + 4.0, "end", color, &format!("{value:.digits$}")),
            text(360.0, y + 4.0, "start", "black", &wanted),
            format!(
                r#"<path d="M{PAR} {y}H{:.1}" stroke="{color}" stroke-width="12"/>"#,
                x(margin)
            ),
        ]);
    }
    Ok(document(700.0, bottom + 10.0, &body))
}
