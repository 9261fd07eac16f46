//! The project's speed targets, and `targets.svg`, which compares each figure with its target.

use anyhow::{Context, Result};

use self::Bound::{AtLeast, AtMost};
use crate::results::{
    ASTC_SIZES, ASTCENC, BC6H_PROFILES, ETC_PEERS, ETC1S_SPAN, GLTF_TRANSFORM, INTEL, KTX_CREATE,
    MODEL_SETTINGS, NVTT, QUALITY_NAMES, RDO_PACKERS, Results, Table,
};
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

/// Returns the largest of `values`.
fn worst(values: impl IntoIterator<Item = Result<f64>>) -> Result<f64> {
    values.into_iter().try_fold(0.0, |worst, value| Ok(value?.max(worst)))
}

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
    let intel = |case| ratio(CompressMegapixels, case, "one thread", INTEL);
    let bc6h_error = |quality: usize| {
        let ours = machines.iter().flat_map(|results| &results.figures).filter(|cell| cell.table == Bc6hDecibels && cell.subject == QUALITY_NAMES[quality]);
        value(Bc6hDecibels, "", QUALITY_NAMES[quality])?;
        worst(ours.map(|cell| Ok(10_f64.powf((value(Bc6hDecibels, &cell.case, BC6H_PROFILES[quality])? - cell.value) / 10.0))))
    };
    let column = |table, subject: &'static str| machines.iter().flat_map(|results| &results.figures).filter(move |cell| cell.table == table && cell.subject == subject);
    let astc_error = |ours, theirs| {
        value(AstcDecibels, "", ours)?;
        worst(column(AstcDecibels, ours).map(|cell| Ok(10_f64.powf((value(AstcDecibels, &cell.case, theirs)? - cell.value) / 10.0))))
    };
    let astc_speed = |quality, ours, theirs: Option<&str>| {
        let slowness = |size| {
            let case = &format!("{size} {quality}");
            Ok(theirs.map_or(Ok(1.0), |peer| value(AstcMegapixels, case, peer))? / value(AstcMegapixels, case, ours)?)
        };
        worst(ASTC_SIZES.map(slowness)).map(f64::recip)
    };
    let etc_error = |quality: usize| {
        let (ours, theirs) = (QUALITY_NAMES[quality], ETC_PEERS[quality]);
        value(EtcDecibels, "", theirs)?;
        worst(column(EtcDecibels, theirs).map(|cell| Ok(10_f64.powf((cell.value - value(EtcDecibels, &cell.case, ours)?) / 10.0))))
    };
    let memory = |side| {
        value(CompressMegabytes, "", side)?;
        let bc7 = |case: &str| value(CompressMegabytes, if case.starts_with("Normals") { "Normals, bc7" } else { "Plain, bc7" }, side);
        worst(column(CompressMegabytes, side).map(|cell| Ok(cell.value / bc7(&cell.case)?)))
    };
    let uastc_error = |table, ours, theirs| {
        value(table, "", ours)?;
        worst(column(table, ours).map(|cell| Ok(10_f64.powf((value(table, &cell.case, theirs)? - cell.value) / 10.0))))
    };
    let rdo_error = |format| {
        value(RdoLeadDecibels, format, "a tenth smaller")?;
        let leads = machines.iter().flat_map(|results| &results.figures).filter(|cell| cell.table == RdoLeadDecibels && cell.case.starts_with(format));
        worst(leads.map(|cell| Ok(10_f64.powf(-cell.value / 10.0))))
    };
    let rdo_size = |subject: &str| worst(["bc1", "bc3", "bc4", "bc5", "bc7", "uastc"].map(|format| Ok(1.0 - value(RdoPercent, format, subject)? / 100.0)));
    let rdo_speed = |format| ratio(RdoKilopixels, format, "oxel", "peer");
    let rdo_growth = |format| Ok(ratio(RdoMilliseconds, format, "8192²", "4096²")? / 4.0);
    let rdo_memory = |with, without| worst(["bc1", "bc4", "bc7", "uastc"].map(|format| ratio(RdoMegabytes, format, with, without)));
    let etc1s_error = |case| worst(["q 255", "q 192", "q 128", "q 96", "q 64", "q 32"].map(|level| Ok(10_f64.powf(-value(Etc1sLeadDecibels, case, level)? / 10.0))));
    let model_speedup = |device| ratio(ModelMilliseconds, MODEL_SETTINGS[0], GLTF_TRANSFORM, device);
    let model_size = |case| value(ModelFiles, case, "MB");
    let etc1s_span = |subject| worst(column(Etc1sSpan, subject).map(|cell| Ok(cell.value)).chain([value(Etc1sSpan, "", subject)]));
    let etc1s_growth = |table| worst(column(table, "8192²").map(|cell| Ok(cell.value / 16.0 / value(table, &cell.case, "2048²")?)).chain([value(table, "", "8192²").and(Ok(0.0))]));
    let slowest_module = || worst(column(ModuleMilliseconds, "oxel").map(|cell| Ok(cell.value)).chain([value(ModuleMilliseconds, "", "oxel")]));
    let auto = |case| Ok(value(DeviceMilliseconds, case, "auto")? / value(DeviceMilliseconds, case, "cpu")?.min(value(DeviceMilliseconds, case, "cuda")?));
    let formats = ["4096×4096", "4096×4096 to rgba16f", "4096×4096 to bc1", "4096×4096 to bc3", "4096×4096 to bc4", "4096×4096 to bc5", "4096×4096 to bc7", "4096×4096 to bc7, with"];
    let blurs = ["Blur of σ = 4.5", "Blur of σ = 10", "Blur of σ = 50,", "Blur of σ = 500"];
    let to_half = || Ok(value(CpuMilliseconds, "4096×4096 rgba32f linear to", "one thread")? / value(CpuMilliseconds, "4096×4096 rgba32f linear", "one thread")?);
    let examples = ["Vector", "Sobel", "Reduction", "Histogram", "Softmax", "Tiled", "Tensor"];
    let halving = "Lanczos3 to 2048";
    let resample = ResampleMicroseconds;
    vec![
        ("Mips of 4096², × the copy floor", floor(GpuMicroseconds, "4096×4096 rgba8 srgb"), AtMost(1.15)),
        ("Mips of 2048², × the copy floor", floor(GpuMicroseconds, "2048×2048"), AtMost(1.4)),
        ("Mips of 8192², × the copy floor", floor(GpuMicroseconds, "8192×8192"), AtMost(1.25)),
        ("Mips of 16384², × the copy floor", floor(GpuMicroseconds, "16384×16384"), AtMost(1.25)),
        ("Mips of 3840×2160, × the copy floor", floor(GpuMicroseconds, "3840×2160"), AtMost(2.0)),
        ("Mips of f32, × the copy floor", floor(GpuMicroseconds, "4096×4096 rgba32f"), AtMost(1.15)),
        ("Mips of RGBA16, × the copy floor", floor(GpuMicroseconds, "4096×4096 rgba16 "), AtMost(1.3)),
        ("Mips of R8, × the copy floor", floor(GpuMicroseconds, "4096×4096 r8"), AtMost(1.5)),
        ("Mips of 4095², × the copy floor", floor(GpuMicroseconds, "4095×4095"), AtMost(1.45)),
        ("Mips of 8191², × the copy floor", floor(GpuMicroseconds, "8191×8191"), AtMost(1.45)),
        ("Mips from an image, × the copy floor", floor(BakeMicroseconds, "4096², plain, from"), AtMost(1.25)),
        ("Mips of f32 to f16, one thread, × those of f32", to_half(), AtMost(1.3)),
        ("Mips, speed-up over CuRast", speedup(PeerMicroseconds, "CuRast", "peer"), AtLeast(7.0)),
        ("Mips, speed-up over NPP", speedup(PeerMicroseconds, "NPP", "peer"), AtLeast(5.0)),
        ("Mips, speed-up over glGenerateMipmap", speedup(PeerMicroseconds, "`gl", "peer"), AtLeast(10.0)),
        ("PNG to KTX2, speed-up over ktx create", speedup(FileMilliseconds, "4096", "ktx create"), AtLeast(4.0)),
        ("PNG to KTX2, auto, × the faster device, at worst", worst(formats.map(auto)), AtMost(1.05)),
        ("PNG to BC7 with Zstandard, ms", value(DeviceMilliseconds, "4096×4096 to bc7, with", "auto"), AtMost(550.0)),
        ("A first run to RGBA8, extra ms", value(FirstRunMilliseconds, "4096×4096 to rgba8", "difference"), AtMost(300.0)),
        ("A first run to BC7, extra ms", value(FirstRunMilliseconds, "4096×4096 to bc7", "difference"), AtMost(300.0)),
        ("48 textures to BC7, × decoding alone", ratio(LargeBatchMilliseconds, "Real", "oxel", "decoding alone"), AtMost(1.3)),
        ("200 textures, speed-up over ktx create", speedup(BatchMilliseconds, "200", "ktx create"), AtLeast(4.0)),
        ("256 layers, × the copy floor", floor(BakeMicroseconds, "256 layers of 256²"), AtMost(1.5)),
        ("256 layers of 255², × the copy floor", floor(BakeMicroseconds, "256 layers of 255²"), AtMost(1.7)),
        ("Normals in place, × the plain chain", plain("4096², normals, in place"), AtMost(1.25)),
        ("Coverage from an image, × the plain chain", plain("4096², coverage, foliage, from"), AtMost(2.0)),
        ("Coverage in place, × the plain chain", plain("4096², coverage, foliage, in"), AtMost(2.0)),
        ("BC7 normal, Mpx/s", value(CompressMegapixels, "bc7 normal", "GPU"), AtLeast(500.0)),
        ("BC1 normal, Mpx/s", value(CompressMegapixels, "bc1 normal", "GPU"), AtLeast(20_000.0)),
        ("BC7 normal, one thread, speed-up over intel_tex_2", intel("bc7 normal"), AtLeast(0.5)),
        ("BC7 fast, one thread, speed-up over intel_tex_2", intel("bc7 fast"), AtLeast(8.0)),
        ("BC1 fast, one thread, speed-up over intel_tex_2", intel("bc1 fast"), AtLeast(1.0)),
        ("BC3 fast, one thread, speed-up over intel_tex_2", intel("bc3 fast"), AtLeast(1.0)),
        ("BC4 fast, one thread, speed-up over intel_tex_2", intel("bc4 fast"), AtLeast(0.5)),
        ("BC5 fast, one thread, speed-up over intel_tex_2", intel("bc5 fast"), AtLeast(0.5)),
        ("BC6H fast, Mpx/s", value(Bc6hMegapixels, "fast", "GPU"), AtLeast(10_000.0)),
        ("BC6H normal, Mpx/s", value(Bc6hMegapixels, "normal", "GPU"), AtLeast(1500.0)),
        ("BC6H normal, speed-up over NVTT", ratio(Bc6hMegapixels, "normal", "GPU, to the host", NVTT), AtLeast(2.0)),
        ("BC6H normal, one thread, speed-up over intel_tex_2", ratio(Bc6hMegapixels, "normal", "one thread", INTEL), AtLeast(2.0)),
        ("BC6H fast, squared error ÷ Intel very_fast's, at worst", bc6h_error(0), AtMost(1.0)),
        ("BC6H normal, squared error ÷ Intel basic's, at worst", bc6h_error(1), AtMost(1.0)),
        ("BC6H best, squared error ÷ Intel slow's, at worst", bc6h_error(2), AtMost(1.0)),
        ("ASTC fast, Mpx/s, at worst", astc_speed("fast", "GPU", None), AtLeast(2500.0)),
        ("ASTC normal, Mpx/s, at worst", astc_speed("normal", "GPU", None), AtLeast(700.0)),
        ("ASTC best, Mpx/s, at worst", astc_speed("best", "GPU", None), AtLeast(100.0)),
        ("ASTC normal, speed-up over NVTT, at worst", astc_speed("normal", "GPU, to the host", Some(NVTT)), AtLeast(1.0)),
        ("ASTC fast, one thread, speed-up over astcenc fastest", astc_speed("fast", "one thread", Some(ASTCENC)), AtLeast(1.0)),
        ("ASTC normal, one thread, speed-up over astcenc medium", astc_speed("normal", "one thread", Some(ASTCENC)), AtLeast(1.5)),
        ("ASTC fast, squared error ÷ astcenc fastest's, at worst", astc_error("fast", "astcenc fastest"), AtMost(1.0)),
        // The next two bounds are 0.2 dB and 0.15 dB.
        ("ASTC normal, squared error ÷ medium's, at worst", astc_error("normal", "astcenc medium"), AtMost(1.047)),
        ("ASTC best, squared error ÷ thorough's, at worst", astc_error("best", "astcenc thorough"), AtMost(1.035)),
        ("ASTC best, squared error ÷ medium's, at worst", astc_error("best", "astcenc medium"), AtMost(1.0)),
        ("ETC2 normal, Mpx/s", value(EtcMegapixels, "etc2-rgb normal", "GPU"), AtLeast(1500.0)),
        ("ETC2 normal, one thread, Mpx/s", value(EtcMegapixels, "etc2-rgb normal", "one thread"), AtLeast(4.0)),
        ("ETC2 fast, squared error ÷ etcpak's, at worst", etc_error(0), AtMost(1.0)),
        ("ETC2 normal, squared error ÷ etc2comp 40's, at worst", etc_error(1), AtMost(1.0)),
        ("ETC2 best, squared error ÷ etc2comp 80's, at worst", etc_error(2), AtMost(1.0)),
        ("UASTC normal, Mpx/s", value(UastcMegapixels, "uastc normal", "GPU"), AtLeast(1000.0)),
        ("UASTC normal, one thread, speed-up over ktx level 2", ratio(UastcMegapixels, "uastc normal", "one thread", KTX_CREATE), AtLeast(4.0)),
        ("UASTC normal, squared error ÷ level 2's, at worst", uastc_error(UastcDecibels, "normal", "ktx create 2"), AtMost(1.0)),
        ("UASTC best, squared error ÷ level 3's, at worst", uastc_error(UastcDecibels, "best", "ktx create 3"), AtMost(1.0)),
        // The bound is 0.2 dB.
        ("UASTC transcoded, squared error ÷ level 2's, at worst", uastc_error(TranscodedDecibels, "normal", "ktx create 2"), AtMost(1.047)),
        ("RDO, mean size ÷ that without, worst format", rdo_size(RDO_PACKERS[0]), AtMost(0.9)),
        ("RDO, size ÷ that without, worst format and image", rdo_size(&format!("{}, least", RDO_PACKERS[0])), AtMost(0.9)),
        ("RDO of BC7, squared error ÷ bc7enc_rdo's, at worst", rdo_error("bc7"), AtMost(1.0)),
        ("RDO of BC1, squared error ÷ bc7enc_rdo's, at worst", rdo_error("bc1"), AtMost(1.0)),
        ("RDO of UASTC, squared error ÷ ktx create's, at worst", rdo_error("uastc"), AtMost(1.0)),
        ("RDO of BC7, Mpx/s", value(RdoMegapixels, "bc7", "with"), AtLeast(100.0)),
        ("RDO of UASTC, Mpx/s", value(RdoMegapixels, "uastc", "with"), AtLeast(100.0)),
        ("RDO of BC7, one thread, speed-up over bc7enc_rdo", rdo_speed("bc7"), AtLeast(5.0)),
        ("RDO of UASTC, one thread, speed-up over ktx create", rdo_speed("uastc"), AtLeast(5.0)),
        // Linear time gives 1. The bound allows for noise.
        ("RDO, time per pixel at 8192² ÷ 4096², at worst", worst(["bc1", "bc7", "uastc"].map(rdo_growth)), AtMost(1.05)),
        ("RDO, host memory ÷ that without, at worst", rdo_memory("host, with", "host, without"), AtMost(1.5)),
        ("RDO, GPU memory ÷ that without, at worst", rdo_memory("GPU, with", "GPU, without"), AtMost(1.5)),
        ("ETC1S colour, squared error ÷ ktx create's, at worst", etc1s_error("colour, held out"), AtMost(1.0)),
        ("ETC1S data, squared error ÷ ktx create's, at worst", etc1s_error("data, held out"), AtMost(1.0)),
        ("ETC1S at --rdo=0, squared error ÷ q 255's", etc1s_span(ETC1S_SPAN[0]), AtMost(1.0)),
        ("ETC1S at --rdo=8, size ÷ q 32's", etc1s_span(ETC1S_SPAN[2]), AtMost(1.0)),
        ("A 4096² PNG to ETC1S, speed-up over ktx create", ratio(Etc1sMilliseconds, "4096²", KTX_CREATE, "cuda"), AtLeast(10.0)),
        ("ETC1S, one thread, speed-up over ktx create", ratio(Etc1sMegapixels, "etc1s", "one thread", KTX_CREATE), AtLeast(2.0)),
        ("ETC1S, time per pixel at 8192² ÷ 2048², at worst", etc1s_growth(Etc1sGrowthMilliseconds), AtMost(1.05)),
        ("ETC1S, memory per pixel at 8192² ÷ 2048², at worst", etc1s_growth(Etc1sGrowthMegabytes), AtMost(1.05)),
        ("A glTF model with a GPU, speed-up over glTF Transform", model_speedup("cuda"), AtLeast(10.0)),
        ("A glTF model on the CPU, speed-up over glTF Transform", model_speedup("cpu"), AtLeast(2.0)),
        ("A glTF model at equal quality, size ÷ glTF Transform's", model_size(MODEL_SETTINGS[0]).and_then(|ours| Ok(ours / model_size(GLTF_TRANSFORM)?)), AtMost(1.0)),
        ("A call from Python on a GPU tensor, µs on the host, at worst", worst(["PyTorch", "CuPy"].map(|library| worst(column(PythonCallMicroseconds, library).filter(|cell| cell.case.contains("RGBA")).map(|cell| Ok(cell.value)).chain([value(PythonCallMicroseconds, "", library)])))), AtMost(25.0)),
        ("ASTC, ETC2, UASTC: host memory ÷ BC7's, at worst", memory("host"), AtMost(1.25)),
        ("ASTC, ETC2, UASTC: GPU memory ÷ BC7's, at worst", memory("GPU"), AtMost(1.25)),
        ("ASTC, ETC2, Basis, RDO: ms to load a module, at worst", slowest_module(), AtMost(500.0)),
        ("200 textures to BC7, speed-up over intel_tex_2", speedup(CompressMilliseconds, "200 textures, `auto`", INTEL), AtLeast(10.0)),
        ("A 256² GGX cube from a 4K panorama, µs", value(EnvMicroseconds, "4096×2048 to 256² GGX, 5", "oxel"), AtMost(5000.0)),
        ("A 128² GGX probe, µs", value(EnvMicroseconds, "A 128² cube to GGX, 4", "oxel"), AtMost(300.0)),
        ("A GGX cube, one thread, speed-up over cmgen", speedup(EnvMilliseconds, "4096×2048", "cmgen"), AtLeast(5.0)),
        ("GGX of a sunrise, RMS error in %, at worst", worst((0..5).map(|level| value(EnvPercent, "sunrise, ggx", &format!("level {level}")))), AtMost(1.0)),
        ("A 16K panorama, MB on the host or the GPU, at worst", worst(["host", "GPU"].into_iter().flat_map(|side| ["To a 4096²", "To BC6H", "To a 256²"].map(|case| value(EnvMegabytes, case, side)))), AtMost(6000.0)),
        ("Lanczos3 of f32, × the copy floor", floor(resample, halving), AtMost(1.5)),
        ("Lanczos3 of f32, speed-up over PyTorch", speedup(resample, halving, "PyTorch"), AtLeast(6.0)),
        ("Lanczos3 pyramid, speed-up over the HIP pyramid", speedup(resample, "Lanczos3 pyramid, 5 levels, rgba32f linear", "HIP pyramid"), AtLeast(5.0)),
        ("9 taps of f32, × the copy floor", floor(resample, "9 taps, rgba32f"), AtMost(1.25)),
        ("31 taps of f32, speed-up over NPP", speedup(resample, "31 taps, rgba32f", "NPP"), AtLeast(2.0)),
        ("9 taps of RGBA8, speed-up over NPP", speedup(resample, "9 taps, rgba8 srgb", "NPP"), AtLeast(2.0)),
        ("31 taps of RGBA8, speed-up over NPP", speedup(resample, "31 taps, rgba8 srgb", "NPP"), AtLeast(2.0)),
        ("9 taps of RGBA8, × the copy floor", floor(resample, "9 taps, rgba8 srgb"), AtMost(2.5)),
        ("31 taps of RGBA8, µs", value(resample, "31 taps, rgba8 srgb", "oxel"), AtMost(200.0)),
        ("31 taps of f32, µs", value(resample, "31 taps, rgba32f", "oxel"), AtMost(220.0)),
        ("Blur of σ = 4.5, µs", value(resample, blurs[0], "oxel"), AtMost(250.0)),
        ("Blur of σ = 10 to 500, µs, at worst", worst(blurs[1..].iter().map(|case| value(resample, case, "oxel"))), AtMost(250.0)),
        ("Blur of σ = 60, one thread, × that of σ = 4", ratio(BlurMilliseconds, "4096", "σ = 60", "σ = 4"), AtMost(1.5)),
        ("Lanczos3 to 1920×1080, speed-up over NPP", speedup(resample, "Lanczos3 to 1920×1080, rgba8", "NPP"), AtLeast(1.8)),
        ("Lanczos3 of R16, × the copy floor", floor(resample, "Lanczos3 to 1920×1080, r16"), AtMost(4.0)),
        ("Kaiser chain, × the copy floor", floor(resample, "Kaiser"), AtMost(4.0)),
        ("Kaiser chain, speed-up over glGenerateMipmap", speedup(resample, "Kaiser", "OpenGL"), AtLeast(2.0)),
        ("Resize, one thread, speed-up over fast_image_resize", speedup(ResizeMilliseconds, "Lanczos3 to 1920×1080, rgba8 srgb", "fast_image_resize"), AtLeast(2.0)),
        ("Kuwahara of 3840×2160, µs", value(KuwaharaMicroseconds, "3840×2160", "oxel"), AtMost(2400.0)),
        ("Kuwahara of 4K video, × the rate of cat", ratio(VideoFramesPerSecond, "3840", "`--raw`, through pipes", "`cat`, through pipes"), AtLeast(0.85)),
        ("Kuwahara, speed-up over plain CUDA C", speedup(KuwaharaMicroseconds, "3840×2160", "plain CUDA C"), AtLeast(2.0)),
        ("Kuwahara, one thread, speed-up over scalar", ratio(KuwaharaMilliseconds, "1920", "plain scalar", "1 thread"), AtLeast(4.0)),
        ("The whole set, speed-up over Cinelerra", speedup(FractalMicroseconds, "The whole set", "Cinelerra"), AtLeast(5.0)),
        ("Seahorse valley, speed-up over Cinelerra", speedup(FractalMicroseconds, "Seahorse", "Cinelerra"), AtLeast(2.5)),
        ("Seahorse valley, one thread, speed-up over scalar", ratio(FractalMilliseconds, "Seahorse", "plain scalar", "one thread"), AtLeast(3.0)),
        ("A million cubics, µs", value(TessellateMicroseconds, "A million", "oxel"), AtMost(300.0)),
        ("Segments of random cubics, × kurbo's", ratio(TessellateSegments, "A million", "oxel", "kurbo"), AtMost(1.1)),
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
        ("Race detection, × the emulator's time, at worst", worst(examples.map(|case| ratio(EmulatorMilliseconds, case, "on", "off"))), AtMost(3.0)),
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
    Ok(document(820.0, bottom + 10.0, &body))
}
