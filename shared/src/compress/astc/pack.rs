//! Writes the 128 bits of a block.

use super::DivisionKind;
use super::block::weights_start;
use super::endpoints::endpoint_mode;
use super::fit::Candidate;
use super::tables::{
    Directory, ENDPOINT_LEVELS, QUINT_CODES, STEPS, TRIT_CODES, Table, WEIGHT_LEVELS,
};

/// Returns a void-extent block that decodes to the RGBA8 value `color`.
#[inline(always)]
pub fn pack_solid(color: u32) -> [u32; 4] {
    let widen = |pair: u32| (pair & 0xff | (pair & 0xff00) << 8) * 0x101;
    // An extent of all ones makes no claim about the neighbouring blocks.
    [0xffff_fdfc, u32::MAX, widen(color), widen(color >> 16)]
}

/// Packs what [`fit`](super::fit()) has left in one lane of a block's memory, whose words `load`
/// returns. `C` is the block's number of channels.
#[inline(always)]
pub fn pack<const C: usize>(
    load: impl Fn(u32) -> f32,
    table: impl Table,
    directory: &Directory,
    candidate: Candidate<f32>,
    format: f32,
) -> [u32; 4] {
    let detail = candidate.detail.0;
    let mode = directory.modes::<C>().mode(table, candidate.mode.0);
    let kind = mode.kind();
    let grid_weights = directory.grid(table, mode.grid()).weights();
    let mut weights = BitWriter::default();
    let range = mode.weight_range();
    weights.write_sequence(table, range, kind.planes() * grid_weights, |index| {
        // The two planes alternate.
        let index = if kind == DivisionKind::DualPlane {
            index % 2 * grid_weights + index / 2
        } else {
            index
        };
        table.byte(WEIGHT_LEVELS.codes(range) + load(weights_start(directory) + index) as u32)
    });
    if kind == DivisionKind::DualPlane {
        weights.write((detail & 1) << 1 | detail >> 1, 2);
    }

    let endpoint_mode = endpoint_mode(format as u32, C);
    let mut front = BitWriter::default();
    front.write(mode.bits() | (kind.partitions() - 1) << 11, 13);
    if kind.partitions() > 1 {
        let patterns = directory.patterns(table, kind);
        // The two zero bits after the index say that all partitions have the same format.
        front.write(table.read(patterns.seeds + 4 * patterns.limit(detail)), 12);
    }
    front.write(endpoint_mode, 4);
    let values = endpoint_mode / 4 * 2 + 2;
    let range = mode.endpoint_ranges >> (endpoint_mode / 4 * 8) & 0xff;
    front.write_sequence(table, range, kind.partitions() * values, |index| {
        let partition = u32::from(index >= values) + u32::from(index >= 2 * values);
        let index = index - partition * values;
        let word = load(2 * directory.texels() + 4 * partition + index / 4).to_bits();
        table.byte(ENDPOINT_LEVELS.codes(range) + (word >> (index % 4 * 8) & 0xff))
    });

    // The weights run backward from the block's last bit.
    let low = front.words[0] | weights.words[1].reverse_bits();
    let high = front.words[1] | weights.words[0].reverse_bits();
    [low as u32, (low >> 32) as u32, high as u32, (high >> 32) as u32]
}

#[derive(Default)]
struct BitWriter {
    words: [u64; 2],
    position: u32,
}

impl BitWriter {
    /// Appends `count` bits, up to 32. `value` must have no higher bit set.
    #[inline(always)]
    fn write(&mut self, value: u32, count: u32) {
        let shifted = u64::from(value) << (self.position % 64);
        let carried = u64::from(value) >> 1 >> (63 - self.position % 64);
        let [low, high] = if self.position < 64 { [shifted, carried] } else { [0, shifted] };
        self.words = [self.words[0] | low, self.words[1] | high];
        self.position += count;
    }

    /// Appends `count` integers in the integer sequence encoding.
    ///
    /// An integer is some plain bits, below a digit in base 3 or 5 if the range needs one. Five
    /// trits or three quints share one code, and a part of that code follows each integer's bits.
    #[inline(always)]
    fn write_sequence(
        &mut self,
        table: impl Table,
        range: u32,
        count: u32,
        integer: impl Fn(u32) -> u32,
    ) {
        let levels = table.byte(STEPS + range) + 1;
        let bits = levels.trailing_zeros();
        let base = levels >> bits;
        // Each nibble of `parts` is the length of one part of the code.
        let (group, codes, parts) = match base {
            3 => (5, TRIT_CODES, 0x1_2122),
            5 => (3, QUINT_CODES, 0x223),
            _ => (4, TRIT_CODES, 0),
        };
        let mut first = 0;
        while first < count {
            let members = (count - first).min(group);
            let mut digits = 0;
            let mut plain = 0_u32;
            for member in (0..members).rev() {
                let integer = integer(first + member);
                digits = digits * base + (integer >> bits);
                plain = plain << bits | integer & ((1 << bits) - 1);
            }
            let mut code = table.byte(codes + digits);
            for member in 0..members {
                let part = parts >> (4 * member) & 0xf;
                self.write(
                    plain & ((1 << bits) - 1) | (code & ((1 << part) - 1)) << bits,
                    bits + part,
                );
                plain >>= bits;
                code >>= part;
            }
            first += group;
        }
    }
}
