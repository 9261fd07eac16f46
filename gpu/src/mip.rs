//! A whole mip chain from one cooperative launch.
//!
//! [`oxel_shared::mip::schedule`] describes the stages. The common formats have a kernel each, in
//! which the format is a constant, and [`mip_any`] takes the rest.
//!
//! # Safety
//! Every kernel here has one contract. `job` comes from `Job::new`, with that kernel's formats
//! and `Extras`.
//! `source` holds the rows that it describes, aligned to a texel. `chain` has room for the packed
//! levels and is aligned to 16 bytes. `carry` has room for `Job::carry_texels`. Nothing else
//! touches `chain` or `carry` during the launch, and they overlap `source` only in a level 0 that
//! the job keeps.

#[cfg(feature = "mip")]
mod means;
mod patches;
mod strips;
mod tiles;
pub(crate) mod work;

#[cfg(feature = "mip")]
pub use means::*;
use oxel_shared::mip::schedule::LevelRecord;
use oxel_shared::srgb::Tables;
use oxel_shared::texel::Texel;
use oxel_std::Global;

/// The memory that a launch works on.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Buffers {
    /// The first row of the image.
    pub source: Global<u8>,
    /// The packed levels.
    pub chain: Global<u8>,
    /// Scratch for the carries.
    pub carry: Global<Texel>,
    /// [`LevelRecord::all`].
    pub levels: Global<LevelRecord>,
    /// The sRGB tables.
    pub tables: Global<Tables>,
}
