//! The measurements from one run of the benchmark, as they are saved in JSON.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// The column name of Intel's texture compressor.
pub const INTEL: &str = "intel_tex_2";
/// The column name of Intel's texture compressor with its `slow` BC7 profile.
pub const INTEL_SLOW: &str = "intel_tex_2, slow";
/// The column name of NVIDIA Texture Tools.
pub const NVTT: &str = "NVTT";
/// The column of [`Table::PeerProfiles`] that has a profile's quality.
pub const MEAN_DECIBELS: &str = "mean PSNR, dB";
/// The column of [`Table::PeerProfiles`] that has a profile's speed.
pub const MEGAPIXELS: &str = "Mpx/s";
/// The names of oxel's compression qualities, fastest first.
pub const QUALITY_NAMES: [&str; 3] = ["fast", "normal", "best"];
/// The columns of Intel's BC6H profiles, which are set against [`QUALITY_NAMES`] in order.
pub const BC6H_PROFILES: [&str; 3] = ["Intel very_fast", "Intel basic", "Intel slow"];
/// The column name of Arm's ASTC encoder. In a table of quality, a preset's name follows it.
pub const ASTCENC: &str = "astcenc";
/// The ASTC block sizes that are measured. Each of their rows starts with one.
pub const ASTC_SIZES: [&str; 3] = ["4×4", "6×6", "8×8"];
/// NVTT's ASTC qualities, which are set against the first of [`QUALITY_NAMES`] in order.
pub const NVTT_ASTC_PROFILES: [&str; 2] = ["Fastest", "Normal"];
/// The columns of the ETC2 peers that are set against [`QUALITY_NAMES`] in order.
pub const ETC_PEERS: [&str; 3] = ["etcpak", "etc2comp 40", "etc2comp 80"];
/// The column name of KTX-Software's encoders. In a table of quality, a level follows it.
pub const KTX_CREATE: &str = "ktx create";
/// The UASTC levels of [`KTX_CREATE`] that are set against [`QUALITY_NAMES`] in order.
pub const KTX_LEVELS: [u32; 3] = [0, 2, 3];
/// The name of the peer that has RDO for BC7 and BC1.
pub const BC7ENC: &str = "bc7enc_rdo";
/// The columns of [`Table::RdoCurves`] and [`Table::Etc1sCurves`]. A row is named like
/// `bc7, crops, oxel 0.5`.
pub const CURVE_COLUMNS: [&str; 3] = ["bits per texel", "PSNR, dB", "SSIMULACRA 2"];
/// The lossless compressors in [`Table::RdoPercent`]. The first is the file that `--rdo` writes.
pub const RDO_PACKERS: [&str; 4] = ["KTX2", "Zstandard 19", "Deflate", "LZ4"];
/// The sides of the images in [`Table::RdoMilliseconds`], and in the tables of ETC1S's growth.
pub const RDO_SIDES: [u32; 3] = [2048, 4096, 8192];
/// The columns of [`Table::Etc1sSpan`].
pub const ETC1S_SPAN: [&str; 3] =
    ["squared error, `--rdo=0` ÷ q 255", "size, default ÷ q 128", "size, `--rdo=8` ÷ q 32"];

/// The name of the peer that bakes a glTF model's textures.
pub const GLTF_TRANSFORM: &str = "glTF Transform";
/// The rows of [`Table::ModelMilliseconds`].
pub const MODEL_SETTINGS: [&str; 2] = ["oxel at the peer's quality", "oxel's defaults"];
/// The columns of [`Table::ProjectSeconds`].
pub const PROJECT_COLUMNS: [&str; 3] = ["oxel with the GPU", "oxel on the CPU", "peers"];

/// The measurements from one run, and the hardware they were taken on.
#[derive(Serialize, Deserialize)]
pub struct Results {
    /// The GPU's name and the CUDA version, or `None` if the run had no GPU.
    pub gpu: Option<String>,
    pub(crate) cpu: String,
    pub(crate) threads: usize,
    pub(crate) figures: Vec<Figure>,
    /// The measurements that were skipped, each with the reason.
    pub(crate) skipped: Vec<String>,
}

/// One cell of a table.
#[derive(Serialize, Deserialize)]
pub(crate) struct Figure {
    pub table: Table,
    /// The row's label.
    pub case: String,
    /// The column's label: usually the program that was measured.
    pub subject: String,
    pub value: f64,
}

/// The error for a peer that is not installed or cannot be built. It names what is missing, such as
/// a program or a flag.
#[derive(Debug)]
pub struct Missing(pub &'static str);

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "no {}", self.0)
    }
}

/// The tables of the performance page, each named after its topic and its unit.
#[expect(missing_docs, reason = "`tables::layout` gives each table's heading")]
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Table {
    GpuMicroseconds,
    PeerMicroseconds,
    BakeMicroseconds,
    BatchMilliseconds,
    ProjectSeconds,
    ProjectQuality,
    CompressDecibels,
    VisibleDecibels,
    MeanDecibels,
    PeerProfiles,
    CompressMegapixels,
    CompressMilliseconds,
    Bc6hDecibels,
    Bc6hMegapixels,
    AstcDecibels,
    AstcDegrees,
    AstcMegapixels,
    EtcDecibels,
    EtcMegapixels,
    EtcPeerKilopixels,
    UastcDecibels,
    UastcBits,
    TranscodedDecibels,
    UastcMegapixels,
    RdoCurves,
    RdoLeadDecibels,
    RdoLeadScores,
    RdoPercent,
    RdoDecibels,
    RdoKilopixels,
    RdoMegapixels,
    RdoMilliseconds,
    RdoMegabytes,
    Etc1sCurves,
    Etc1sLeadDecibels,
    Etc1sLeadScores,
    Etc1sSpan,
    Etc1sMilliseconds,
    Etc1sFiles,
    Etc1sMegapixels,
    Etc1sGrowthMilliseconds,
    Etc1sGrowthMegabytes,
    ModelMilliseconds,
    ModelFiles,
    CompressMegabytes,
    ModuleMilliseconds,
    EnvPercent,
    EnvMicroseconds,
    EnvMilliseconds,
    EnvMegabytes,
    ResampleMicroseconds,
    ResizeMilliseconds,
    BlurMilliseconds,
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
    EmulatorMilliseconds,
    CpuMilliseconds,
    FileMilliseconds,
    FileMegabytes,
    DeviceMilliseconds,
    FirstRunMilliseconds,
    FolderDecibels,
    LargeBatchMilliseconds,
    PythonCpuMilliseconds,
    PythonGpuMicroseconds,
    PythonCallMicroseconds,
    FarmMilliseconds,
}

impl Results {
    /// Creates empty results for this machine, on which the benchmark uses `threads` CPU threads.
    pub fn new(threads: usize) -> Self {
        let cpus = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
        let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name).into();
        Self { gpu: None, cpu, threads, figures: Vec::new(), skipped: Vec::new() }
    }

    pub(crate) fn is_same_machine(&self, other: &Self) -> bool {
        (&self.gpu, &self.cpu, self.threads) == (&other.gpu, &other.cpu, other.threads)
    }

    /// Logs a measurement and records it, rounded to two decimals, in row `case` and column
    /// `subject` of `table`.
    pub fn add(&mut self, table: Table, case: &str, subject: &str, value: f64) {
        eprintln!("{case}, {subject}: {value:.1}");
        let value = (value * 100.0).round() / 100.0;
        self.figures.push(Figure { table, case: case.into(), subject: subject.into(), value });
    }

    /// Records a peer's measurement, and returns whether there was one.
    ///
    /// A [`Missing`] peer is recorded as skipped. Any other error, such as a wrong result, is
    /// returned so that it ends the run.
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

    /// Logs and records that `what` was not measured.
    pub fn skip(&mut self, what: &str, reason: &anyhow::Error) {
        eprintln!("not measured: {what}: {reason:#}");
        self.skipped.push(format!("{what} ({reason})"));
    }
}
