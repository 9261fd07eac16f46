//! Kernels that test the tensor cores and asynchronous copies.

use oxel_std::mma::{self, Word};
use oxel_std::prelude::*;
use oxel_std::{async_copy, f16x2};

/// Adds `a` (16 rows of 8 words) times `b` (8 columns of 8 words) to `sums` (16 rows of 8).
#[kernel(threads = 32, instances(halves = <f16x2>, signed = <[i8; 4]>, unsigned = <[u8; 4]>))]
pub unsafe fn multiply<W: Word>(sums: Global<<W as Word>::Sum>, a: Global<W>, b: Global<W>) {
    let lane = warp::lane_id();
    let rows = shared_array![[W; 4]; 32];
    async_copy::copy(rows.offset(lane), a.vectors().offset(lane));
    async_copy::commit();
    let columns = shared_array![W; 64];
    async_copy::copy(columns.vectors::<2>().offset(lane), b.vectors().offset(lane));
    async_copy::commit();

    async_copy::wait(1);
    warp::sync_warp(warp::FULL_MASK);
    let a = mma::load_matrices(rows.offset(lane % 16 * 2 + lane / 16));
    async_copy::wait(0);
    warp::sync_warp(warp::FULL_MASK);
    let (group, word) = (lane / 4, lane % 4);
    let b = [word, word + 4].map(|word| columns.offset(group * 8 + word).load());

    let own = [0, 1, 64, 65].map(|step| sums.offset(group * 8 + 2 * word + step));
    let results = mma::multiply_add(a, b, own.map(|sum| sum.load()));
    own.into_iter().zip(results).for_each(|(sum, result)| sum.store(result));
}
