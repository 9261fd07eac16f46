//! Formats results as the Markdown tables of `docs/performance.md`.

use crate::results::{
    ASTCENC, GLTF_TRANSFORM, INTEL, KTX_CREATE, NVTT, PROJECT_COLUMNS, Results, Table,
};

/// A computed column: its name, the numerator's column, and the columns whose minimum is the
/// denominator.
type Ratio = (&'static str, &'static str, &'static [&'static str]);

const GROWTH: &[Ratio] =
    &[("4096² ÷ 2048²", "4096²", &["2048²"]), ("8192² ÷ 4096²", "8192²", &["4096²"])];

/// Returns a table's heading, and the ratio columns that follow its measured columns.
fn layout(table: Table) -> (&'static str, &'static [Ratio]) {
    const FLOOR: Ratio = ("oxel ÷ copy floor", "oxel", &["copy floor"]);
    const ENCODERS: &[Ratio] = &[
        ("one thread ÷ intel_tex_2", "one thread", &[INTEL]),
        ("to the host ÷ NVTT", "GPU, to the host", &[NVTT]),
    ];
    const ASTC: &[Ratio] = &[("one thread ÷ astcenc", "one thread", &[ASTCENC]), ENCODERS[1]];
    match table {
        Table::GpuMicroseconds => ("Box-filtered mip chains on the GPU, µs", &[FLOOR]),
        Table::PeerMicroseconds => (
            "GPU mip chains against peers, 4096² RGBA8, µs",
            &[("oxel is faster by", "peer", &["oxel"])],
        ),
        Table::BakeMicroseconds => (
            "Texture options and layers on the GPU, µs",
            &[FLOOR, ("oxel ÷ plain chain", "oxel", &["plain chain"])],
        ),
        Table::BatchMilliseconds => (
            "Folders of PNG to KTX2 on the CPU, ms",
            &[("oxel is faster by", "ktx create", &["oxel"])],
        ),
        Table::ProjectSeconds => (
            "A whole project, seconds",
            &[
                ("faster with the GPU by", PROJECT_COLUMNS[2], &[PROJECT_COLUMNS[0]]),
                ("faster on the CPU by", PROJECT_COLUMNS[2], &[PROJECT_COLUMNS[1]]),
            ],
        ),
        Table::ProjectQuality => ("The project's quality, on a crop of each map", &[]),
        Table::PythonCpuMilliseconds => (
            "From Python on one CPU thread, 4096², ms",
            &[("`data=True` ÷ the faster peer", "oxel, `data=True`", &["Pillow", "OpenCV"])],
        ),
        Table::PythonGpuMicroseconds => {
            ("From Python on the GPU, 4096², µs", &[("oxel is faster by", "PyTorch", &["oxel"])])
        }
        Table::PythonCallMicroseconds => ("The host's time in a call on a GPU tensor, µs", &[]),
        Table::FarmMilliseconds => (
            "A batch to BC7 on one thread, ms for each file",
            &[("on Dask ÷ here", "on Dask", &["here"])],
        ),
        Table::CompressDecibels => ("Compression quality, PSNR in dB", &[]),
        Table::VisibleDecibels => {
            ("Compression quality after blending over black and white, PSNR in dB", &[])
        }
        Table::MeanDecibels => ("Mean PSNR of the profiles whose speeds are compared, dB", &[]),
        Table::PeerProfiles => ("The compression peers' profiles", &[]),
        Table::CompressMegapixels => ("Compression speed, Mpx/s", ENCODERS),
        Table::Bc6hDecibels => ("BC6H quality over nine exposures, PSNR in dB", &[]),
        Table::Bc6hMegapixels => ("BC6H speed, Mpx/s", ENCODERS),
        Table::AstcDecibels => ("ASTC quality, mean PSNR in dB", &[]),
        Table::AstcDegrees => ("ASTC normal maps, RMS angular error in degrees", &[]),
        Table::AstcMegapixels => ("ASTC speed, Mpx/s", ASTC),
        Table::EtcDecibels => ("ETC2 and EAC quality, mean PSNR in dB", &[]),
        Table::EtcMegapixels => ("ETC2 and EAC speed, Mpx/s", &[]),
        Table::EtcPeerKilopixels => {
            ("The ETC2 peers on one thread, thousands of pixels per second", &[])
        }
        Table::UastcDecibels => ("UASTC quality, mean PSNR in dB", &[]),
        Table::UastcBits => ("UASTC after Zstandard 19, bits per texel", &[]),
        Table::TranscodedDecibels => ("UASTC after Khronos's transcoder, mean PSNR in dB", &[]),
        Table::UastcMegapixels => {
            ("UASTC speed, Mpx/s", &[("one thread ÷ ktx create", "one thread", &[KTX_CREATE])])
        }
        Table::RdoCurves => ("RDO by strength or λ, after Zstandard 19", &[]),
        Table::RdoLeadDecibels => ("RDO at equal size, dB of PSNR above the peer", &[]),
        Table::RdoLeadScores => ("RDO at equal size, points of SSIMULACRA 2 above the peer", &[]),
        Table::RdoPercent => ("The saving of `--rdo`, mean and least of any image, %", &[]),
        Table::RdoDecibels => ("The quality of `--rdo`, mean PSNR in dB", &[]),
        Table::RdoKilopixels => (
            "RDO on one thread at equal size, thousands of pixels per second",
            &[("oxel is faster by", "oxel", &["peer"])],
        ),
        Table::RdoMegapixels => ("`--rdo` on the GPU, Mpx/s", &[]),
        Table::RdoMilliseconds => {
            ("`--rdo` on the GPU by size, ms", &[("8192² ÷ 4096²", "8192²", &["4096²"])])
        }
        Table::RdoMegabytes => (
            "4096² to a mip chain with `--rdo`, peak memory in MB",
            &[
                ("host, with ÷ without", "host, with", &["host, without"]),
                ("GPU, with ÷ without", "GPU, with", &["GPU, without"]),
            ],
        ),
        Table::Etc1sCurves => ("ETC1S files of level 0, by strength or q", &[]),
        Table::Etc1sLeadDecibels => ("ETC1S at equal file size, dB of PSNR above the peer", &[]),
        Table::Etc1sLeadScores => {
            ("ETC1S at equal file size, points of SSIMULACRA 2 above the peer", &[])
        }
        Table::Etc1sSpan => ("The span of ETC1S's strengths", &[]),
        Table::Etc1sMilliseconds => (
            "A PNG to ETC1S with levels, whole process, ms",
            &[("`cuda` is faster by", KTX_CREATE, &["cuda"])],
        ),
        Table::Etc1sFiles => ("Those files, per texel of level 0", &[]),
        Table::Etc1sMegapixels => (
            "ETC1S on one thread, Mpx/s",
            &[("one thread ÷ ktx create", "one thread", &[KTX_CREATE])],
        ),
        Table::Etc1sGrowthMilliseconds => ("ETC1S with levels by size, ms", GROWTH),
        Table::Etc1sGrowthMegabytes => ("ETC1S with levels by size, peak memory in MB", GROWTH),
        Table::ModelMilliseconds => (
            "A glTF model with ten 2048² PNGs to KTX2, whole process, ms",
            &[
                ("`cuda` is faster by", GLTF_TRANSFORM, &["cuda"]),
                ("`cpu` is faster by", GLTF_TRANSFORM, &["cpu"]),
            ],
        ),
        Table::ModelFiles => ("A glTF model's textures: size, and mean PSNR on level 0", &[]),
        Table::CompressMegabytes => ("4096² to a compressed mip chain, peak memory in MB", &[]),
        Table::ModuleMilliseconds => ("Loading a PTX module with an empty driver cache, ms", &[]),
        Table::CompressMilliseconds => {
            ("Folders of PNG to BC7 mip chains, ms", &[("oxel is faster by", INTEL, &["oxel"])])
        }
        Table::EnvPercent => ("Environment maps against brute force, RMS relative error in %", &[]),
        Table::EnvMicroseconds => ("Environment maps on the GPU, µs", &[]),
        Table::EnvMilliseconds => (
            "`oxel env` on one CPU thread, from file to file, ms",
            &[("oxel is faster by", "cmgen", &["oxel"])],
        ),
        Table::EnvMegabytes => ("A 16384×8192 panorama, peak memory in MB", &[]),
        Table::ResampleMicroseconds => {
            ("Resampling 4096² on the GPU, µs", &[FLOOR, ("NPP ÷ oxel", "NPP", &["oxel"])])
        }
        Table::ResizeMilliseconds => (
            "Resizing 4096² on one CPU thread, ms",
            &[("oxel is faster by", "fast_image_resize", &["oxel"])],
        ),
        Table::BlurMilliseconds => (
            "`oxel blur` on one CPU thread, from file to file, ms",
            &[("σ = 60 ÷ σ = 4", "σ = 60", &["σ = 4"])],
        ),
        Table::KuwaharaMicroseconds => {
            ("Kuwahara on the GPU, µs", &[("oxel is faster by", "plain CUDA C", &["oxel"])])
        }
        Table::KuwaharaMilliseconds => {
            ("Kuwahara on the CPU, ms", &[("1 thread is faster by", "plain scalar", &["1 thread"])])
        }
        Table::VideoFramesPerSecond => (
            "Kuwahara on the GPU with upload and download, frames per second",
            &[("`--raw` ÷ `cat`", "`--raw`, through pipes", &["`cat`, through pipes"])],
        ),
        Table::FractalMicroseconds => (
            "3840×2160 fractals on the GPU, µs",
            &[
                ("oxel is faster by", "Cinelerra", &["oxel"]),
                ("one block per tile ÷ oxel", "Cinelerra, one block per tile", &["oxel"]),
            ],
        ),
        Table::FractalMilliseconds => (
            "3840×2160 fractals on the CPU in f64, ms",
            &[("one thread is faster by", "plain scalar", &["one thread"])],
        ),
        Table::FractalDecibels => {
            ("480×270 fractals against 256 samples per pixel, PSNR in dB", &[])
        }
        Table::TessellateMicroseconds => (
            "Tessellation on the GPU, µs",
            &[FLOOR, ("oxel is faster by", "cuda-samples", &["oxel"])],
        ),
        Table::TessellateMilliseconds => (
            "Tessellation on the CPU, ms",
            &[("one thread is faster by", "kurbo", &["one thread"])],
        ),
        Table::TessellateSegments => {
            ("Line segments at a tolerance of 0.25", &[("oxel ÷ kurbo", "oxel", &["kurbo"])])
        }
        Table::KitMicroseconds => (
            "The example kernels, µs",
            &[
                ("Rust ÷ CUDA C", "Rust", &["CUDA C"]),
                ("Rust's rate ÷ cuBLAS's", "cuBLAS", &["Rust"]),
            ],
        ),
        Table::EmulatorMilliseconds => {
            ("The emulator with race detection, ms", &[("on ÷ off", "on", &["off"])])
        }
        Table::CpuMilliseconds => ("Box-filtered mip chains on the CPU, in memory, ms", &[]),
        Table::FileMilliseconds => {
            ("PNG to KTX2 on the CPU, ms", &[("oxel is faster by", "ktx create", &["oxel"])])
        }
        Table::FileMegabytes => ("PNG to KTX2 on the CPU, peak memory in MB", &[]),
        Table::DeviceMilliseconds => (
            "PNG to KTX2 by `--device`, ms",
            &[("auto ÷ the faster of cpu and cuda", "auto", &["cpu", "cuda"])],
        ),
        Table::FirstRunMilliseconds => {
            ("PNG to KTX2 with `--device cuda`, from an empty driver cache, ms", &[])
        }
        Table::FolderDecibels => ("BC7 quality on a sample of the folder, mean PSNR in dB", &[]),
        Table::LargeBatchMilliseconds => (
            "48 PNGs of 4096² to BC7 mip chains, ms",
            &[("oxel ÷ decoding alone", "oxel", &["decoding alone"])],
        ),
    }
}

/// Formats one machine's results as a Markdown heading followed by tables.
pub fn markdown(results: &Results) -> String {
    let Results { cpu, threads, figures, .. } = results;
    let mut text = match &results.gpu {
        Some(gpu) => format!("### {gpu}\n\nThe host: {cpu}, {threads} threads.\n"),
        None => format!("### {cpu}, {threads} threads, no GPU\n"),
    };
    for table in distinct(figures.iter().map(|figure| figure.table)) {
        let cells = || figures.iter().filter(|figure| figure.table == table);
        let subjects = distinct(cells().map(|figure| &*figure.subject));
        let (heading, ratios) = layout(table);
        let ratios = || ratios.iter().filter(|(_, numerator, _)| subjects.contains(numerator));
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
                    Table::CompressDecibels
                    | Table::Bc6hDecibels
                    | Table::AstcDecibels
                    | Table::AstcDegrees
                    | Table::EtcDecibels
                    | Table::UastcDecibels
                    | Table::UastcBits
                    | Table::TranscodedDecibels
                    | Table::RdoCurves
                    | Table::RdoLeadDecibels
                    | Table::RdoLeadScores
                    | Table::RdoDecibels
                    | Table::Etc1sCurves
                    | Table::Etc1sLeadDecibels
                    | Table::Etc1sLeadScores
                    | Table::Etc1sSpan
                    | Table::Etc1sFiles
                    | Table::ModelFiles
                    | Table::FolderDecibels
                    | Table::FarmMilliseconds
                    | Table::EnvPercent => 2,
                    Table::CompressMegapixels
                    | Table::Bc6hMegapixels
                    | Table::AstcMegapixels
                    | Table::EtcMegapixels
                    | Table::UastcMegapixels
                    | Table::RdoKilopixels
                    | Table::Etc1sMegapixels
                        if value < 10.0 =>
                    {
                        2
                    }
                    Table::MeanDecibels | Table::PeerProfiles if value < 100.0 => 2,
                    _ => usize::from(value < 100.0),
                };
                format!("{value:.digits$}")
            };
            let ratios = ratios().map(|(_, numerator, denominators)| {
                let min = denominators.iter().filter_map(|subject| value(subject)).reduce(f64::min);
                value(numerator)
                    .zip(min)
                    .map(|(numerator, denominator)| format!("{:.2}×", numerator / denominator))
            });
            let row = subjects.iter().map(|subject| value(subject).map(number)).chain(ratios);
            text += &format!(
                "| {case} | {} |\n",
                row.map(Option::unwrap_or_default).collect::<Vec<_>>().join(" | ")
            );
        }
    }
    if results.gpu.is_some() && !results.skipped.is_empty() {
        text += &format!("\nNot measured: {}.\n", results.skipped.join("; "));
    }
    text
}

/// Removes duplicates, and keeps the order of first appearance.
fn distinct<T: PartialEq>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}
