//! Exchanges in a warp.

use oxel::gpu::{Card, Gpu};
use oxel_probes::warp::*;
use oxel_std::launch::Buffer;

use super::{compiled, output, probe, ptx, random_words};
use crate::support::card;

on_both_gpus!(
    shuffles_stay_within_their_group,
    votes_count_the_lanes_of_their_mask,
    a_warp_that_lacks_lanes_votes_without_them,
    a_branch_has_its_own_active_lanes,
    any_lanes_reduce,
);

fn shuffles_stay_within_their_group(gpu: &Gpu) {
    for (operand, width) in [(0, 32), (1, 32), (3, 32), (31, 32), (3, 8), (9, 8), (1, 1), (16, 16)]
    {
        let expected = (0..64).map(|thread: i32| {
            let group = thread / width;
            let within = |from: i32| from.div_euclid(width) == group;
            let (up, down, xor) = (thread - operand, thread + operand, thread ^ operand);
            let idx = group * width + operand % width;
            [(up, within(up)), (down, within(down)), (idx, true), (xor, xor / width <= group)].map(
                |(from, got)| {
                    let from = if got { from } else { thread } as u8;
                    [from, 100 + from, got.into()]
                },
            )
        });
        let found = probe!(gpu, shuffles, 1, 64, operand as u32, width as u32);
        assert_eq!(found, expected.collect::<Vec<_>>(), "by {operand} in {width}");
    }
}

fn votes_count_the_lanes_of_their_mask(gpu: &Gpu) {
    let found = probe!(gpu, votes, 1, 32, 0x0000_00f0, 0x0100_00f0);
    assert_eq!((found[4], found[0]), ([0xf0, 1, 1, u32::MAX], [0x0100_0000, 0, 1, u32::MAX]));
    assert_eq!(probe!(gpu, votes, 1, 32, u32::MAX, 0), [[0, 0, 0, u32::MAX]; 32]);
}

fn a_warp_that_lacks_lanes_votes_without_them(gpu: &Gpu) {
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
    let ptx = compiled("sm_80");
    assert!(ptx.contains("redux.sync"));
    check_reductions(&card(), ptx.leak());
}

fn check_reductions(gpu: &Gpu, ptx: &'static str) {
    // Both signs, with bits that all have and that none has. Their sum is exact in a float.
    let values: Vec<_> =
        random_words(32, 1 << 12).iter().map(|word| word << 20 | 1 << 19).collect();
    let (buffer, kernel) =
        (Buffer::from_slice(gpu, &values).unwrap(), reductions::load(gpu, ptx).unwrap());
    for mask in [u32::MAX, 1 << 31, 0x0000_ffff, 0x8421_0f30] {
        let lanes = || (0..32).filter(|lane| mask >> lane & 1 == 1);
        let by = |op: fn(u32, u32) -> u32| lanes().map(|lane| values[lane]).reduce(op).unwrap();
        let expected = [
            by(u32::wrapping_add),
            by(u32::min),
            by(u32::max),
            by(|a, b| a & b),
            by(|a, b| a | b),
            by(|a, b| a ^ b),
            by(|a, b| (a as i32).min(b as i32) as u32),
            by(|a, b| (a as i32).max(b as i32) as u32),
            (lanes().map(|lane| f64::from(values[lane])).sum::<f64>() as f32).to_bits(),
        ];
        // SAFETY: Both buffers have an element for each lane.
        let found =
            output(gpu, 32, |out| unsafe { kernel.launch(1, (out, buffer.global(), mask)) });
        lanes().for_each(|lane| assert_eq!(found[lane], expected, "lane {lane} of {mask:#x}"));
    }
}
