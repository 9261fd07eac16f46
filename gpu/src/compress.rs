//! A chain's texels into blocks, every level and layer in one launch.
//!
//! Each kernel first puts a block's texels in shared memory, so that its loops over them need not
//! be unrolled to stay out of local memory.
//!
//! Translucent blocks have kernels of their own, in a PTX module of their own. Their weights would
//! cost opaque blocks registers, and a texture with no alpha channel would wait for the driver to
//! compile them.

use bytemuck::NoUninit;
use oxel_shared::bytes::byte_to_float;
#[cfg(feature = "compress_translucent")]
use oxel_shared::compress::Kind;
use oxel_shared::compress::plane::{Place, Plane};
use oxel_shared::compress::team::{MEMBERS, Team};
use oxel_shared::compress::visibility::{Translucent, is_translucent};
use oxel_shared::compress::{Block, Color, Settings, TEXELS, bc7, encode_simple};
use oxel_shared::mip::Pyramid;
use oxel_std::thread::{index_1d, thread_idx_x};
use oxel_std::warp::{lane_id, sync_warp, warp_shuffle_idx, warp_shuffle_xor, warp_vote_ballot};
use oxel_std::{Global, Shared, kernel, shared_array};

use crate::surface::Surface;

/// The threads of a block.
pub const THREADS: u32 = 128;
/// A team's texels and one more, so that the teams of a warp read from different banks.
const TEAM_TEXELS: u32 = TEXELS + 1;

/// What a launch reads and writes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Job {
    /// A packed chain of 8-bit texels.
    pub texels: Global<u8>,
    /// The packed chain of blocks.
    pub blocks: Global<u8>,
    /// The first block of this launch, counted through all the levels.
    pub first: u64,
    /// How many it makes.
    pub count: u64,
    /// The size of a texel.
    pub texel_bytes: u32,
    /// The levels of both.
    pub pyramid: Pyramid,
    /// How blocks are made.
    pub settings: Settings,
}

/// A thread for each block of texels. It leaves out those that [`compress_bc3_translucent`] makes.
///
/// # Safety
/// Both chains have the job's layout and do not overlap, and its blocks lie within them.
#[cfg(feature = "compress")]
#[kernel(threads = THREADS)]
pub unsafe fn compress_simple(job: Job) {
    by_thread::<false>(&job);
}

/// [`MEMBERS`] lanes for each block of texels. It leaves out those that
/// [`compress_bc7_translucent`] makes.
///
/// # Safety
/// As for [`compress_simple`].
#[cfg(feature = "compress")]
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn compress_bc7(job: Job) {
    by_team::<false>(&job);
}

/// The translucent blocks of BC3, for settings that [weigh alpha](Settings::weighs_alpha).
///
/// # Safety
/// As for [`compress_simple`].
#[cfg(feature = "compress_translucent")]
#[kernel(threads = THREADS)]
pub unsafe fn compress_bc3_translucent(job: Job) {
    by_thread::<true>(&Job { settings: Settings { kind: Kind::Bc3, ..job.settings }, ..job });
}

/// The translucent blocks of BC7, likewise.
///
/// # Safety
/// As for [`compress_simple`].
#[cfg(feature = "compress_translucent")]
#[kernel(threads = THREADS, min_blocks = 2)]
pub unsafe fn compress_bc7_translucent(job: Job) {
    by_team::<true>(&job);
}

#[inline(always)]
unsafe fn by_thread<const TRANSLUCENT: bool>(job: &Job) {
    let own = shared_array![u32; THREADS * TEXELS].offset(thread_idx_x());
    if u64::from(index_1d()) >= job.count {
        return;
    }
    let (found, settings) = (Found::new(job, index_1d()), &job.settings);
    for number in 0..TEXELS {
        own.offset(number * THREADS).store(found.texel(number));
    }
    let block = Words { own, place: found.place };
    if TRANSLUCENT != (settings.weighs_alpha() && is_translucent(|number| block.word(number))) {
        return;
    }
    let words = match TRANSLUCENT {
        true => encode_simple(Translucent::new(block, settings.visibility), settings),
        false => encode_simple(block, settings),
    };
    match settings.kind.bytes() {
        8 => found.target.cast().store([words[0], words[1]]),
        _ => found.target.cast().store(words),
    }
}

#[inline(always)]
unsafe fn by_team<const TRANSLUCENT: bool>(job: &Job) {
    let all = shared_array![[f32; 4]; THREADS / MEMBERS * TEAM_TEXELS];
    let (texels, team) = (all.offset(thread_idx_x() / MEMBERS * TEAM_TEXELS), Lanes(lane_id()));
    if u64::from(index_1d() / MEMBERS) >= job.count {
        return;
    }
    let (found, settings) = (Found::new(job, index_1d() / MEMBERS), &job.settings);
    for share in 0..TEXELS / MEMBERS {
        let number = share * MEMBERS + team.rank();
        texels.offset(number).store(channels(found.texel(number)).0);
    }
    sync_warp(team.mask());
    let block = Floats { texels, place: found.place };
    let alpha_word = |number| (block.texel(number)[3] as u32) << 24;
    if TRANSLUCENT != (settings.weighs_alpha() && is_translucent(alpha_word)) {
        return;
    }
    let words = match TRANSLUCENT {
        true => bc7::encode(Translucent::new(block, settings.visibility), team, settings),
        false => bc7::encode(block, team, settings),
    };
    if team.rank() == 0 {
        found.target.cast().store(words);
    }
}

/// A block's places in both chains.
struct Found {
    level: Global<u8>,
    texel_bytes: u32,
    place: Place,
    target: Global<u8>,
}

impl Found {
    #[inline(always)]
    fn new(job: &Job, index: u32) -> Self {
        let Job { mut texels, mut blocks, pyramid, texel_bytes, .. } = *job;
        let (mut number, mut level, bytes) =
            (job.first + u64::from(index), 0, job.settings.kind.bytes());
        loop {
            let plane = Plane::new(pyramid, level);
            if number < plane.blocks() {
                let target = blocks.offset(number * u64::from(bytes));
                return Self { level: texels, texel_bytes, place: plane.place(number), target };
            }
            (texels, blocks) = (
                texels.offset(pyramid.stride(level, texel_bytes)),
                blocks.offset(plane.stride(bytes)),
            );
            (number, level) = (number - plane.blocks(), level + 1);
        }
    }

    #[inline(always)]
    unsafe fn texel(&self, number: u32) -> u32 {
        let start = self.level.offset(self.place.texel(number) * u64::from(self.texel_bytes));
        // The bound lets the compiler drop the loads of wider texels.
        Surface::new(start, 0, self.texel_bytes.min(4)).load_read_only()[0]
    }
}

#[inline(always)]
fn channels(texel: u32) -> Color<f32, 4> {
    Color::of(|channel| byte_to_float(texel, channel as u32))
}

/// A thread's own texels, [`THREADS`] words apart.
#[derive(Clone, Copy)]
struct Words {
    own: Shared<u32>,
    place: Place,
}

impl Words {
    #[inline(always)]
    fn word(self, number: u32) -> u32 {
        // SAFETY: The thread has stored all of its texels.
        unsafe { self.own.offset(number * THREADS).load() }
    }
}

impl Block<f32, 4> for Words {
    #[inline(always)]
    fn texel(self, number: u32) -> Color<f32, 4> {
        channels(self.word(number))
    }

    #[inline(always)]
    fn within(self) -> f32 {
        self.place.within()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.place.rows()
    }

    #[inline(always)]
    fn channel(self, number: u32, channel: u32) -> f32 {
        byte_to_float(self.word(number) >> (8 * channel), 0)
    }
}

/// A team's texels.
#[derive(Clone, Copy)]
struct Floats {
    texels: Shared<[f32; 4]>,
    place: Place,
}

impl Block<f32, 4> for Floats {
    #[inline(always)]
    fn texel(self, number: u32) -> Color<f32, 4> {
        // SAFETY: The team has stored all of its texels, and met since.
        Color(unsafe { self.texels.offset(number).load() })
    }

    #[inline(always)]
    fn within(self) -> f32 {
        self.place.within()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.place.rows()
    }
}

/// The neighbouring lanes that include the one with this number.
#[derive(Clone, Copy)]
struct Lanes(u32);

impl Lanes {
    #[inline(always)]
    fn mask(self) -> u32 {
        ((1 << MEMBERS) - 1) << (self.0 - self.rank())
    }
}

impl Team<f32> for Lanes {
    const SIZE: u32 = MEMBERS;

    #[inline(always)]
    fn rank(self) -> u32 {
        self.0 % MEMBERS
    }

    #[inline(always)]
    fn least(self, mut value: f32) -> f32 {
        for bit in 0..MEMBERS.ilog2() {
            // SAFETY: Every member calls a team's methods at the same point.
            value = value.min(unsafe { warp_shuffle_xor(self.mask(), value, 1 << bit, MEMBERS) }.0);
        }
        value
    }

    #[inline(always)]
    fn leader(self, value: f32) -> u32 {
        // SAFETY: As above.
        let votes = unsafe { warp_vote_ballot(self.mask(), value == self.least(value)) };
        (votes & self.mask()).trailing_zeros() % MEMBERS
    }

    #[inline(always)]
    fn share(self, value: f32, rank: u32) -> f32 {
        // SAFETY: As above.
        unsafe { warp_shuffle_idx(self.mask(), value, rank, MEMBERS) }.0
    }
}
