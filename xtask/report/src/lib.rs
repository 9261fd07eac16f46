//! The benchmark's results, and the tables and charts in `docs/` that are generated from them.
//!
//! This crate depends on neither oxel nor its peers (the programs it is compared with), so that
//! `cargo xtask tables` builds quickly.

mod curves;
mod page;
mod plot;
mod results;
mod svg;
mod tables;
mod targets;

pub use page::{check_page, update_page};
pub use results::{
    ASTC_SIZES, ASTCENC, BC6H_PROFILES, BC7ENC, CURVE_COLUMNS, ETC_PEERS, ETC1S_SPAN,
    GLTF_TRANSFORM, INTEL, INTEL_SLOW, KTX_CREATE, KTX_LEVELS, MEAN_DECIBELS, MEGAPIXELS,
    MODEL_SETTINGS, Missing, NVTT, NVTT_ASTC_PROFILES, PROJECT_COLUMNS, QUALITY_NAMES, RDO_PACKERS,
    RDO_SIDES, Results, Table,
};
pub use tables::markdown;
