//! Tests atomic operations in global and shared memory, with every ordering.

use oxel::gpu::Gpu;
use oxel_probes::atomic::*;
use oxel_std::launch::Buffer;

use super::{probe, ptx};

on_both_gpus!(
    atomics_count_in_every_scope,
    integers_keep_their_sign_and_width,
    floats_add_and_compare,
    a_float_sum_in_global_memory_has_no_subnormals,
    no_update_is_lost_and_a_lock_holds,
);

fn integers_keep_their_sign_and_width(gpu: &Gpu) {
    const BIG: u32 = u32::MAX - 1;
    const WIDE: u64 = 1 << 63;
    assert_eq!(
        probe!(gpu, arithmetic_u32, 1, 5, [BIG, 5]),
        [[[5, 5, BIG, 3, BIG - 5, 5, BIG]; 2]; 5]
    );
    assert_eq!(probe!(gpu, arithmetic_i32, 1, 5, [-2, 5]), [[[5, 5, -2, 3, -7, -2, 5]; 2]; 5]);
    assert_eq!(
        probe!(gpu, arithmetic_u64, 1, 5, [WIDE, 5]),
        [[[5, 5, WIDE, WIDE + 5, WIDE - 5, 5, WIDE]; 2]; 5]
    );
    assert_eq!(probe!(gpu, arithmetic_i64, 1, 5, [5, -2]), [[[-2, -2, 5, 3, 7, -2, 5]; 2]; 5]);
    assert_eq!(probe!(gpu, bitwise_i32, 1, 5, [0b0110, -4]), [[[0b0100, -2, -6]; 2]; 5]);
    assert_eq!(probe!(gpu, bitwise_u64, 1, 5, [WIDE | 1, 3]), [[[1, WIDE | 3, WIDE | 2]; 2]; 5]);
}

fn floats_add_and_compare(gpu: &Gpu) {
    assert_eq!(
        probe!(gpu, arithmetic_f32, 1, 5, [-1.5, -4.0]),
        [[[-4.0, -4.0, -1.5, -5.5, 2.5, -4.0, -1.5]; 2]; 5]
    );
    assert_eq!(
        probe!(gpu, arithmetic_f64, 1, 5, [0.1, 0.2]),
        [[[0.2, 0.2, 0.1, 0.1 + 0.2, -0.1, 0.1, 0.2]; 2]; 5]
    );
    for operands in [[f32::NAN, 2.0], [2.0, f32::NAN]] {
        for results in probe!(gpu, arithmetic_f32, 1, 5, operands).as_flattened() {
            assert_eq!(results[5..], [2.0, 2.0]);
        }
    }
}

fn a_float_sum_in_global_memory_has_no_subnormals(gpu: &Gpu) {
    let min_normal = f32::MIN_POSITIVE;
    for (operands, global, shared) in [
        (
            [min_normal, min_normal / 2.0],
            [min_normal, min_normal],
            [1.5 * min_normal, min_normal / 2.0],
        ),
        (
            [1.5 * min_normal, min_normal],
            [2.5 * min_normal, 0.0],
            [2.5 * min_normal, min_normal / 2.0],
        ),
    ] {
        for [in_global, in_shared] in probe!(gpu, arithmetic_f32, 1, 5, operands) {
            assert_eq!((&in_global[3..5], &in_shared[3..5]), (&global[..], &shared[..]));
        }
    }
}

fn no_update_is_lost_and_a_lock_holds(gpu: &Gpu) {
    let words = Buffer::from_slice(gpu, &[0; 4]).unwrap();
    let kernel = contend::load(gpu, ptx(gpu)).unwrap().with_threads(40).unwrap();
    // SAFETY: The buffer has the four initialised words that the kernel uses.
    unsafe { kernel.launch(5, (words.global(),)) }.unwrap();
    assert_eq!(words.to_vec().unwrap(), [200, 199_f32.to_bits(), 0, 200]);
}

fn atomics_count_in_every_scope(gpu: &Gpu) {
    let words = Buffer::zeroed(gpu, 5).unwrap();
    let kernel = scoped::load(gpu, ptx(gpu)).unwrap().with_threads(40).unwrap();
    // SAFETY: The buffer has a zero for each block, and one more.
    unsafe { kernel.launch(4, (words.global(),)) }.unwrap();
    assert_eq!(words.to_vec().unwrap(), [40, 40, 40, 40, 160]);
}
