//! Multiplies `f16` matrices on the tensor cores. Asynchronous copies fill a ring of tiles in
//! shared memory while the warps multiply the oldest one.

#[cfg(not(target_arch = "nvptx64"))]
use oxel_std::launch::{Buffer, Result, Stream};
use oxel_std::prelude::*;
use oxel_std::{async_copy, f16x2, mma, unroll};

/// A block computes this many rows and columns of the result. Each of its four warps has a quarter.
pub const TILE: u32 = 128;
/// The length of one stage along the inner dimension.
pub const DEPTH: u32 = 64;
/// The shared memory for one stage: a tile of `a`, and then one of `b`.
pub const STAGE_BYTES: u32 = 2 * TILE_CHUNKS * 16;
const TILE_CHUNKS: u32 = TILE * DEPTH / 8;
const THREADS: u32 = 128;

/// Eight elements: the unit of a copy, and a row of one of `load_matrices`'s matrices.
type Chunk = [f16x2; 4];

/// Returns the index of a chunk in a tile that is `width` chunks wide. Each row is permuted, so
/// that the same chunk of eight consecutive rows falls in different banks.
#[device]
fn swizzled(width: u32, column: u32, row: u32) -> u32 {
    row * width + (column ^ (row % 8))
}

/// Starts copying a tile that is `WIDTH` chunks wide, from rows that are `pitch` chunks apart.
#[device]
unsafe fn copy_tile<const WIDTH: u32>(tile: Shared<Chunk>, source: Global<Chunk>, pitch: u32) {
    let (column, row) = (thread::thread_idx_x() % WIDTH, thread::thread_idx_x() / WIDTH);
    let destination = tile.offset(swizzled(WIDTH, column, row));
    let mut source = source.offset(row * pitch + column);
    let rows = THREADS / WIDTH;
    unroll!(for PASS in [0, 1, 2, 3, 4, 5, 6, 7] {
        // SAFETY: The caller guarantees that both tiles exist. Each thread copies its own chunks.
        unsafe { async_copy::copy(destination.offset(PASS as u32 * THREADS), source) };
        if PASS < 7 {
            source = source.offset(rows * pitch);
        }
    });
}

/// A warp's 64 rows of `a` and 64 columns of `b`, for 16 steps of the inner dimension.
#[derive(Clone, Copy)]
struct Fragments {
    a: [Chunk; 4],
    /// Each chunk holds two groups of eight columns.
    b: [Chunk; 4],
}

/// Loads the fragments of one of a stage's four parts, for the warp whose quarter starts at
/// `corner`.
#[device]
unsafe fn load_fragments(stage: Shared<Chunk>, part: u32, corner: UVec2) -> Fragments {
    let (row, half) = (warp::lane_id() % 16, warp::lane_id() / 16);
    let mut fragments = Fragments { a: [[f16x2::ZERO; 4]; 4], b: [[f16x2::ZERO; 4]; 4] };
    unroll!(for I in [0, 1, 2, 3] {
        let a = swizzled(DEPTH / 8, 2 * part + half, row) + (corner.y + 16 * I as u32) * DEPTH / 8;
        let b = swizzled(TILE / 8, 2 * I as u32 + half, row) + 16 * part * TILE / 8 + corner.x / 8;
        // SAFETY: The caller guarantees that the whole warp is here and that the stage is filled.
        unsafe {
            fragments.a[I] = mma::load_matrices(stage.offset(a));
            fragments.b[I] = mma::load_transposed_matrices(stage.offset(TILE_CHUNKS + b));
        }
    });
    fragments
}

/// Writes `a` × `b` to `c`, summing in `f32`. `a` has rows of `k` elements, and `b` and `c` have
/// rows of `n`.
///
/// # Safety
/// The grid must have one block for each tile of `c`, with `STAGES * STAGE_BYTES` of dynamic shared
/// memory. `k` must be a positive multiple of `DEPTH`. The matrices must be tightly packed and
/// aligned to 16 bytes, and have fewer than 2³² elements each.
#[kernel(threads = THREADS, min_blocks = 2, instances(two_stages = <2>, three_stages = <3>))]
pub unsafe fn gemm<const STAGES: u32>(
    a: Global<f16>,
    b: Global<f16>,
    c: Global<f16>,
    n: u32,
    k: u32,
) {
    let tile = thread::block_idx().truncate() * TILE;
    let warp = thread::thread_idx_x() / warp::WARP_SIZE;
    let corner = UVec2::new(warp % 2, warp / 2) * (TILE / 2);
    let steps = k / DEPTH;
    let stage = |index: u32| shared::dynamic_shared_mem().offset(index * 2 * TILE_CHUNKS);
    let fill = |index: u32, step: u32| {
        if step < steps {
            let a = a.offset(tile.y * k + step * DEPTH);
            let b = b.offset(step * DEPTH * n + tile.x);
            copy_tile::<{ DEPTH / 8 }>(stage(index), a.cast(), k / 8);
            copy_tile::<{ TILE / 8 }>(stage(index).offset(TILE_CHUNKS), b.cast(), n / 8);
        }
        async_copy::commit();
    };
    let wait_for_next_stage = || {
        async_copy::wait(STAGES as usize - 2);
        thread::sync_threads();
    };

    (0..STAGES - 1).for_each(|step| fill(step, step));
    wait_for_next_stage();
    let (mut reading, mut filling) = (0, STAGES - 1);
    let mut next = load_fragments(stage(reading), 0, corner);
    let mut sums = [[[0.0; 4]; 8]; 4];
    for step in 0..steps {
        fill(filling, step + STAGES - 1);
        // Each part's fragments are loaded while the part before it is multiplied.
        unroll!(for PART in [0, 1, 2, 3] {
            let Fragments { a, b } = next;
            if PART < 3 {
                next = load_fragments(stage(reading), PART as u32 + 1, corner);
            } else {
                wait_for_next_stage();
                filling = reading;
                // After the last step this rereads a stage, which costs less than a branch.
                reading = if step + 1 < steps { (reading + 1) % STAGES } else { reading };
                next = load_fragments(stage(reading), 0, corner);
            }
            unroll!(for ROW in [0, 1, 2, 3] {
                unroll!(for COLUMN in [0, 1, 2, 3, 4, 5, 6, 7] {
                    let b = b[COLUMN / 2].as_chunks().0[COLUMN % 2];
                    sums[ROW][COLUMN] = mma::multiply_add(a[ROW], b, sums[ROW][COLUMN]);
                });
            });
        });
    }

    let first = tile + corner + UVec2::new(warp::lane_id() % 4 * 2, warp::lane_id() / 4);
    unroll!(for ROWS in [0, 1, 2, 3, 4, 5, 6, 7] {
        let row = c.offset((first.y + 8 * ROWS as u32) * n + first.x);
        unroll!(for COLUMN in [0, 1, 2, 3, 4, 5, 6, 7] {
            let [left, right] = sums[ROWS / 2][COLUMN].as_chunks().0[ROWS % 2];
            row.offset(8 * COLUMN).cast().store(f16x2::from_f32(left, right));
        });
    });
}

/// Returns `a` × `b`. `sizes` is `[m, n, k]`: `a` has m rows of k elements, and `b` has k rows of
/// n. `ptx` is [`PTX`](crate::PTX) or, for speed, [`PTX_SM_80`](crate::PTX_SM_80).
///
/// # Panics
/// Panics unless m and n are multiples of `TILE`, k is a positive multiple of `DEPTH`, the lengths
/// match, and each matrix has fewer than 2³² elements.
#[cfg(not(target_arch = "nvptx64"))]
pub fn run(
    gpu: &impl Stream,
    ptx: &'static str,
    [a, b]: [&[f16]; 2],
    [m, n, k]: [u32; 3],
) -> Result<Vec<f16>> {
    assert!(m % TILE == 0 && n % TILE == 0 && k % DEPTH == 0 && k > 0);
    let length = |rows: u32, width| rows.checked_mul(width).unwrap() as usize;
    assert_eq!([a.len(), b.len()], [length(m, k), length(k, n)]);
    let a = Buffer::from_slice(gpu, a)?;
    let b = Buffer::from_slice(gpu, b)?;
    let c = Buffer::new(gpu, length(m, n))?;
    let blocks = [n / TILE, m / TILE];
    let arguments = (a.global(), b.global(), c.global(), n, k);
    // SAFETY: The sizes were checked above, every `Buffer` is aligned, and each kernel gets the
    // shared memory for its stages.
    unsafe {
        match three_stages::load(gpu, ptx)?.with_shared_bytes(3 * STAGE_BYTES) {
            Ok(kernel) => kernel.launch(blocks, arguments)?,
            // Turing and the emulator have room for only two.
            Err(_) => two_stages::load(gpu, ptx)?
                .with_shared_bytes(2 * STAGE_BYTES)?
                .launch(blocks, arguments)?,
        }
    }
    c.to_vec()
}
