//! Results as the tables of the manual.

use crate::results::{INTEL, Results, Table};

/// A column that divides one subject by the least of some others: its name, the one, the others.
type Ratio = (&'static str, &'static str, &'static [&'static str]);

/// A table's heading and its last columns.
fn layout(table: Table) -> (&'static str, &'static [Ratio]) {
    const FLOOR: Ratio = ("× the floor", "oxel", &["copy floor"]);
    match table {
        Table::GpuMicroseconds => ("Box chains on the GPU, µs", &[FLOOR]),
        Table::PeerMicroseconds => {
            ("Their peers, 4096² RGBA8, µs", &[("oxel is faster by", "peer", &["oxel"])])
        }
        Table::BakeMicroseconds => (
            "Options and layers on the GPU, µs",
            &[FLOOR, ("× the plain chain", "oxel", &["plain chain"])],
        ),
        Table::BatchMilliseconds => (
            "Folders of PNG to KTX2 on the CPU, ms",
            &[("oxel is faster by", "ktx create", &["oxel"])],
        ),
        Table::CompressDecibels => ("Compression's PSNR, dB", &[]),
        Table::VisibleDecibels => ("PSNR as blended over black and over white, dB", &[]),
        Table::CompressMegapixels => {
            ("Compression, Mpx/s", &[("one thread ÷ intel_tex_2", "one thread", &[INTEL])])
        }
        Table::CompressMilliseconds => {
            ("Folders of PNG to BC7 chains, ms", &[("oxel is faster by", INTEL, &["oxel"])])
        }
        Table::ResampleMicroseconds => {
            ("Resampling 4096² on the GPU, µs", &[FLOOR, ("NPP ÷ oxel", "NPP", &["oxel"])])
        }
        Table::ResizeMilliseconds => (
            "Resizing 4096² on one CPU thread, ms",
            &[("oxel is faster by", "fast_image_resize", &["oxel"])],
        ),
        Table::KuwaharaMicroseconds => {
            ("Kuwahara on the GPU, µs", &[("oxel is faster by", "plain CUDA C", &["oxel"])])
        }
        Table::KuwaharaMilliseconds => {
            ("Kuwahara on the CPU, ms", &[("1 thread is faster by", "plain scalar", &["1 thread"])])
        }
        Table::VideoFramesPerSecond => {
            ("Kuwahara from host to host on the GPU, frames a second", &[])
        }
        Table::FractalMicroseconds => (
            "Fractals of 3840×2160 on the GPU, µs",
            &[
                ("oxel is faster by", "Cinelerra", &["oxel"]),
                ("and than that by", "with a block a tile", &["oxel"]),
            ],
        ),
        Table::FractalMilliseconds => (
            "Fractals of 3840×2160 on the CPU in f64, ms",
            &[("one thread is faster by", "plain scalar", &["one thread"])],
        ),
        Table::FractalDecibels => ("Fractals of 480×270 against 256 samples a pixel, dB", &[]),
        Table::TessellateMicroseconds => (
            "Tessellation on the GPU, µs",
            &[FLOOR, ("oxel is faster by", "cuda-samples", &["oxel"])],
        ),
        Table::TessellateMilliseconds => (
            "Tessellation on the CPU, ms",
            &[("one thread is faster by", "kurbo", &["one thread"])],
        ),
        Table::TessellateSegments => {
            ("Segments at a tolerance of 0.25", &[("oxel ÷ kurbo", "oxel", &["kurbo"])])
        }
        Table::KitMicroseconds => {
            ("The example kernels, µs", &[("Rust against CUDA C", "Rust", &["CUDA C"])])
        }
        Table::CpuMilliseconds => ("Box chains on the CPU, in memory, ms", &[]),
        Table::FileMilliseconds => {
            ("PNG to KTX2 on the CPU, ms", &[("oxel is faster by", "ktx create", &["oxel"])])
        }
        Table::FileMegabytes => ("Its peak memory, MB", &[]),
        Table::DeviceMilliseconds => (
            "PNG to KTX2 by `--device`, ms",
            &[("auto against the faster", "auto", &["cpu", "cuda"])],
        ),
    }
}

/// Formats one machine's results as a Markdown heading followed by tables.
pub fn markdown(results: &Results) -> String {
    let Results { cpu, threads, figures, .. } = results;
    let mut text = match &results.card {
        Some(card) => format!("### {card}\n\nThe host: {cpu}, {threads} threads.\n"),
        None => format!("### {cpu}, {threads} threads, no GPU\n"),
    };
    for table in distinct(figures.iter().map(|figure| figure.table)) {
        let cells = || figures.iter().filter(|figure| figure.table == table);
        let subjects = distinct(cells().map(|figure| &*figure.subject));
        let (heading, ratios) = layout(table);
        let ratios = || ratios.iter().filter(|(_, over, _)| subjects.contains(over));
        let columns: Vec<_> =
            subjects.iter().copied().chain(ratios().map(|ratio| ratio.0)).collect();
        text += &format!(
            "\n| {heading} | {} |\n|---|{}\n",
            columns.join(" | "),
            "--:|".repeat(columns.len())
        );
        for case in distinct(cells().map(|figure| &figure.case)) {
            let value = |subject: &str| {
                cells()
                    .find(|cell| cell.case == *case && cell.subject == subject)
                    .map(|cell| cell.value)
            };
            let number = |value: f64| {
                let digits = match table {
                    Table::TessellateSegments => 0,
                    Table::CompressDecibels => 2,
                    Table::CompressMegapixels if value < 10.0 => 2,
                    _ => usize::from(value < 100.0),
                };
                format!("{value:.digits$}")
            };
            let ratios = ratios().map(|(_, over, under)| {
                let best = under.iter().filter_map(|subject| value(subject)).reduce(f64::min);
                value(over).zip(best).map(|(over, under)| format!("{:.2}×", over / under))
            });
            let row = subjects.iter().map(|subject| value(subject).map(number)).chain(ratios);
            text += &format!(
                "| {case} | {} |\n",
                row.map(Option::unwrap_or_default).collect::<Vec<_>>().join(" | ")
            );
        }
    }
    if results.card.is_some() && !results.skipped.is_empty() {
        text += &format!("\nNot measured: {}.\n", results.skipped.join("; "));
    }
    text
}

fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}
