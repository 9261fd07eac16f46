//! The tensor-core instructions. Each lane gathers the whole warp's words and computes its own
//! part.

use std::array::from_fn;

use bytemuck::must_cast;

use super::lane_id;
use crate::machine::{self, Collective, LaneWords, with};
use crate::mma::Word;
use crate::mma::sealed::WordKind;
use crate::warp::FULL_MASK;
use crate::{Shared, f16x2};

fn gather(instruction: Collective, words: LaneWords) -> [LaneWords; 32] {
    with(|machine| machine.gather(FULL_MASK, instruction, words)).map(|lane| {
        let site = machine::site();
        lane.unwrap_or_else(|| panic!("a matrix instruction needs all 32 lanes, at {site}"))
    })
}

pub unsafe fn multiply_add<W: Word>(a: [u32; 4], b: [u32; 2], sums: [u32; 4]) -> [u32; 4] {
    multiply_add_words(W::KIND, [a[0], a[1], a[2], a[3], b[0], b[1]], sums)
}

fn multiply_add_words(kind: WordKind, words: LaneWords, sums: [u32; 4]) -> [u32; 4] {
    let lanes = gather(Collective::MultiplyAdd, words);
    let lane = lane_id() as usize;
    from_fn(|index| {
        let row = lane / 4 + index / 2 * 8;
        let column = lane % 4 * 2 + index % 2;
        let pairs = (0..8).map(|word| {
            let a = lanes[row % 8 * 4 + word % 4][row / 8 + word / 4 * 2];
            (a, lanes[column * 4 + word % 4][4 + word / 4])
        });
        let dot_bytes = |widen: fn(u8) -> i32| {
            let bytes =
                pairs.clone().flat_map(|(a, b)| a.to_le_bytes().into_iter().zip(b.to_le_bytes()));
            sums[index].wrapping_add_signed(bytes.map(|(a, b)| widen(a) * widen(b)).sum())
        };
        match kind {
            WordKind::Signed => dot_bytes(|byte| (byte as i8).into()),
            WordKind::Unsigned => dot_bytes(i32::from),
            WordKind::F16 => {
                let widen = |word| f16x2::from_bits(word).to_array().map(|x| f64::from(x.to_f32()));
                let products = pairs.map(|(a, b)| (widen(a), widen(b)));
                let dot: f64 = products.map(|(a, b)| a[0] * b[0] + a[1] * b[1]).sum();
                ((f64::from(f32::from_bits(sums[index])) + dot) as f32).to_bits()
            }
        }
    })
}

pub unsafe fn load_matrices<const TRANSPOSED: bool>(row: Shared<[u32; 4]>) -> [u32; 4] {
    let mut words = LaneWords::default();
    with(|machine| {
        let bytes = bytemuck::cast_slice_mut(&mut words[..4]);
        machine.load(machine::Space::Shared, row.address().into(), bytes);
    });
    let rows = gather(Collective::LoadMatrices, words);
    let (group, word) = (lane_id() as usize / 4, lane_id() as usize % 4);
    from_fn(|matrix| {
        let rows = &rows[matrix * 8..];
        let element = |row: usize| must_cast::<LaneWords, [u16; 12]>(rows[row])[group];
        if TRANSPOSED {
            must_cast([2 * word, 2 * word + 1].map(element))
        } else {
            rows[group][word]
        }
    })
}
