//! Checks the 16-bit floats against exact arithmetic on the values that the `half` crate decodes.

use oxel::gpu::Gpu;
use oxel_probes::half::*;
use oxel_std::launch::Buffer;

use super::{every_ptx, ptx};

on_both_gpus!(every_value_widens_exactly, every_operation_rounds_once_to_nearest_even);

#[derive(Clone, Copy)]
struct Format {
    decode: fn(u16) -> f64,
    infinity: u16,
}

const F16: Format = Format { decode: |bits| half::f16::from_bits(bits).to_f64(), infinity: 0x7c00 };
const BF16: Format =
    Format { decode: |bits| half::bf16::from_bits(bits).to_f64(), infinity: 0x7f80 };

impl Format {
    /// Rounds `value`, which lies just below the exact result if `remainder` is positive.
    fn nearest(self, value: f64, remainder: f64) -> u16 {
        let magnitude = |bits: u16| match bits == self.infinity {
            true => 2.0 * (self.decode)(bits - 1) - (self.decode)(bits - 2),
            false => (self.decode)(bits),
        };
        let bit_by_bit = (0..15).rev().map(|bit| 1 << bit);
        let below = bit_by_bit.fold(0, |below: u16, bit| {
            let fits = below | bit < self.infinity && magnitude(below | bit) <= value.abs();
            if fits { below | bit } else { below }
        });
        let middle = (magnitude(below) + magnitude(below + 1)) / 2.0;
        let offset = [value.abs() - middle, remainder * value.signum(), f64::from(below % 2)];
        let is_above = offset.into_iter().find(|&part| part != 0.0).is_some_and(|part| part > 0.0);
        (below + u16::from(is_above)) | u16::from(value.is_sign_negative()) << 15
    }

    fn check(self, operands: [u16; 3], single: f32, found: [u16; 6]) {
        let [a, b, c] = operands.map(self.decode);
        let sum = |x: f64, y: f64| {
            let (large, small) = if x.abs() > y.abs() { (x, y) } else { (y, x) };
            (x + y, small - ((x + y) - large))
        };
        let exact = [
            sum(a, b),
            sum(a, -b),
            (a * b, 0.0),
            (a / b, 0.0),
            sum(a * b, c),
            (single.into(), 0.0),
        ];
        for (operation, ((value, remainder), found)) in exact.into_iter().zip(found).enumerate() {
            let is_right = match value.is_nan() {
                true => (self.decode)(found).is_nan(),
                false => found == self.nearest(value, remainder),
            };
            assert!(is_right, "operation {operation} on {operands:x?} and {single:e} is {found:x}");
        }
    }
}

fn every_value_widens_exactly(gpu: &Gpu) {
    let mut out = Buffer::new(gpu, 1 << 16).unwrap();
    widen::load(gpu, ptx(gpu)).unwrap().launch((&mut out,)).unwrap();
    for (bits, found) in (0..=u16::MAX).zip(out.to_vec().unwrap()) {
        for (format, found) in [F16, BF16].into_iter().zip(found.map(f64::from)) {
            let expected = (format.decode)(bits);
            assert!(found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan());
        }
    }
}

fn every_operation_rounds_once_to_nearest_even(gpu: &Gpu) {
    // In these two, the product is a tie in f16 or in bf16, and a tiny addend breaks it.
    let mut operands = vec![[0x3e00, 0x6401, 0x8001], [0x3fc0, 0x4301, 0x8001]];
    let special = [0, 0x8000, 1, 0x3c00, 0xbf80, 0x7bff, 0x7c00, 0x7f7f, 0xff80, 0x7fff];
    operands.extend((0..1000).map(|i| [i % 10, i / 10 % 10, i / 100].map(|digit| special[digit])));
    let mut random = fastrand::Rng::with_seed(1);
    operands.extend((0..4000).map(|_| [(); 3].map(|()| random.u16(..))));
    let singles = |format: Format| {
        let near_tie = |&[bits, step, _]: &[u16; 3]| {
            let tie = (((format.decode)(bits) + (format.decode)(bits ^ 1)) / 2.0) as f32;
            [tie.next_down(), tie, tie.next_up(), tie * 1.9][usize::from(step % 4)]
        };
        Vec::from_iter(operands.iter().map(near_tie))
    };
    let on_gpu = Buffer::from_slice(gpu, &operands).unwrap();
    let mut out = Buffer::new(gpu, operands.len()).unwrap();
    for (ptx, format) in every_ptx(gpu).flat_map(|ptx| [(ptx, F16), (ptx, BF16)]) {
        let singles = singles(format);
        let arguments = (&on_gpu, &Buffer::from_slice(gpu, &singles).unwrap(), &mut out);
        match format.infinity == F16.infinity {
            true => f16_operations::load(gpu, ptx).unwrap().launch(arguments).unwrap(),
            false => bf16_operations::load(gpu, ptx).unwrap().launch(arguments).unwrap(),
        }
        for (index, results) in out.to_vec().unwrap().into_iter().enumerate() {
            results
                .into_iter()
                .for_each(|found| format.check(operands[index], singles[index], found));
        }
    }
}
