//! Tests warp-level operations.

use oxel::gpu::{Card, Gpu};
use oxel_probes::warp::*;
use oxel_std::launch::Buffer;

use super::{output, probe, probes_ptx, ptx, random_words};
use crate::support::cuda_gpu;

on_both_gpus!(
    lanes_find_those_with_the_same_value,
    shuffles_stay_within_their_group,
    votes_count_the_lanes_of_their_mask,
    a_partial_warp_votes_without_its_missing_lanes,
    a_branch_has_its_own_active_lanes,
    any_lanes_reduce,
);

fn shuffles_stay_within_their_group(gpu: &Gpu) {
    for (operand, width) in [(0, 32), (1, 32), (3, 32), (31, 32), (3, 8), (9, 8), (1, 1), (16, 16)]
    {
        let expected = (0..64).map(|thread: i32| {
            let group = thread / width;
            let in_group = |from: i32| from.div_euclid(width) == group;
            let up = thread - operand;
            let down = thread + operand;
            let xor = thread ^ operand;
            let idx = group * width + operand % width;
            [(up, in_group(up)), (down, in_group(down)), (idx, true), (xor, xor / width <= group)]
                .map(|(from, in_range)| {
                    let from = if in_range { from } else { thread } as u8;
                    [from, 100 + from, in_range.into()]
                })
        });
        let found = probe!(gpu, shuffles, 1, 64, operand as u32, width as u32);
        assert_eq!(found, expected.collect::<Vec<_>>(), "operand {operand}, width {width}");
    }
}

fn votes_count_the_lanes_of_their_mask(gpu: &Gpu) {
    let found = probe!(gpu, votes, 1, 32, 0x0000_00f0, 0x0100_00f0);
    assert_eq!((found[4], found[0]), ([0xf0, 1, 1, u32::MAX], [0x0100_0000, 0, 1, u32::MAX]));
    assert_eq!(probe!(gpu, votes, 1, 32, u32::MAX, 0), [[0, 0, 0, u32::MAX]; 32]);
}

fn a_partial_warp_votes_without_its_missing_lanes(gpu: &Gpu) {
    assert_eq!(probe!(gpu, votes, 1, 36, u32::MAX, u32::MAX)[32..], [[0xf, 1, 1, 0xf]; 4]);
}

fn a_branch_has_its_own_active_lanes(gpu: &Gpu) {
    let found = probe!(gpu, branch, 1, 32, 0b1010);
    assert_eq!(found[..4], [[0, 131], [0b1010, 130], [0, 129], [0b1010, 128]]);
}

fn any_lanes_reduce(gpu: &Gpu) {
    check_reductions(gpu, ptx(gpu));
}

#[test]
#[ignore = "needs a GPU of sm_80 or later"]
fn any_lanes_reduce_in_one_instruction_on_cuda() {
    assert!(Card::fastest().unwrap().capability >= (8, 0));
    let ptx = probes_ptx("sm_80");
    assert!(ptx.contains("redux.sync"));
    check_reductions(&cuda_gpu(), ptx.leak());
}

fn check_reductions(gpu: &Gpu, ptx: &'static str) {
    // The values have both signs, a bit that is set in all of them, and bits that are set in none.
    // Their sum is exact in an `f32`.
    let values: Vec<_> =
        random_words(32, 1 << 12).iter().map(|word| word << 20 | 1 << 19).collect();
    let buffer = Buffer::from_slice(gpu, &values).unwrap();
    let kernel = reductions::load(gpu, ptx).unwrap();
    for mask in [u32::MAX, 1 << 31, 0x0000_ffff, 0x8421_0f30] {
        let lanes = || (0..32).filter(|lane| mask >> lane & 1 == 1);
        let reduce_with =
            |op: fn(u32, u32) -> u32| lanes().map(|lane| values[lane]).reduce(op).unwrap();
        let expected = [
            reduce_with(u32::wrapping_add),
            reduce_with(u32::min),
            reduce_with(u32::max),
            reduce_with(|a, b| a & b),
            reduce_with(|a, b| a | b),
            reduce_with(|a, b| a ^ b),
            reduce_with(|a, b| (a as i32).min(b as i32) as u32),
            reduce_with(|a, b| (a as i32).max(b as i32) as u32),
            (lanes().map(|lane| f64::from(values[lane])).sum::<f64>() as f32).to_bits(),
        ];
        // SAFETY: Both buffers have an element for each lane.
        let found =
            output(gpu, 32, |out| unsafe { kernel.launch(1, (out, buffer.global(), mask)) });
        lanes().for_each(|lane| assert_eq!(found[lane], expected, "lane {lane} of {mask:#x}"));
    }
}

fn lanes_find_those_with_the_same_value(gpu: &Gpu) {
    for mask in [u32::MAX, 0x0000_f0f0] {
        let found = super::probe!(gpu, matches, 1, 32, mask);
        let lanes = || (0..32).filter(|lane| mask >> lane & 1 == 1);
        let same = |own, key: fn(u32) -> u32| {
            lanes().filter(|&lane| key(lane) == key(own)).map(|lane| 1 << lane).sum::<u32>()
        };
        let in_one_half = if mask >> 16 == 0 { mask } else { 0 };
        for lane in lanes() {
            let expected =
                [same(lane, |lane| lane % 3), same(lane, |lane| lane / 8), mask, in_one_half];
            assert_eq!(found[lane as usize], expected);
        }
    }
}
