//! Sets the writer and the reader against the `basisu` crate's decoder, on blocks that no encoder
//! need ever make.

use basisu::basislz::etc1s::Etc1sTranscoder;
use fastrand::Rng;

use super::entropy::optimal_lengths;
use super::etc1::endpoint_bytes;
use super::{Decoder, Encoded, MAX_ENTRIES, Slice, Unfit, encode};

fn block(endpoint: usize, selector: usize) -> [u8; 8] {
    let endpoint = [0, 8, 13]
        .map(|shift| (endpoint >> shift & 31) as u8)
        .into_iter()
        .chain([(endpoint >> 5 & 7) as u8]);
    let endpoint = endpoint_bytes(Vec::from_iter(endpoint).try_into().unwrap());
    let selector = (selector as u32).wrapping_mul(0x9e37_79b1).to_le_bytes();
    [endpoint, selector].concat().try_into().unwrap()
}

/// Draws blocks from `entries` endpoints and selectors. With the chance `coherence`, each half is
/// instead that of a block nearby.
fn blocks(
    random: &mut Rng,
    [columns, rows]: [usize; 2],
    entries: usize,
    coherence: f64,
) -> Vec<[u8; 8]> {
    let mut halves = [Vec::new(), Vec::new()];
    for at in 0..columns * rows {
        for half in &mut halves {
            let back = [1, 1, 1, 2, columns, columns + 1][random.usize(..6)];
            let near = at.checked_sub(back).filter(|_| random.f64() < coherence);
            half.push(near.map_or_else(|| random.usize(..entries), |near| half[near]));
        }
    }
    halves[0]
        .iter()
        .zip(&halves[1])
        .map(|(&endpoint, &selector)| block(endpoint, selector))
        .collect()
}

fn slice(blocks: &[[u8; 8]], columns: usize) -> Slice<'_> {
    Slice { bytes: blocks.as_flattened(), stride: 8, columns, rows: blocks.len() / columns }
}

fn bytes(encoded: &Encoded) -> Vec<u8> {
    [&encoded.endpoints[..], &encoded.selectors, &encoded.tables, &encoded.slices.concat()].concat()
}

/// Returns the compressed size, after checking that both decoders give the blocks back.
fn round_trip(slices: &[Slice]) -> usize {
    let encoded = encode(slices).unwrap();
    let Encoded { endpoint_count, selector_count, endpoints, selectors, tables, .. } = &encoded;
    let ours =
        Decoder::new([*endpoint_count, *selector_count], [endpoints, selectors, tables]).unwrap();
    let mut theirs = Etc1sTranscoder::new();
    assert!(theirs.decode_palettes(
        (*endpoint_count).into(),
        endpoints,
        (*selector_count).into(),
        selectors
    ));
    assert!(theirs.decode_tables(tables));
    for (&Slice { bytes, columns, rows, .. }, stored) in slices.iter().zip(&encoded.slices) {
        let mut found = vec![0; bytes.len()];
        theirs.transcode_slice_etc1(stored, columns as u32, rows as u32, None, &mut found).unwrap();
        assert!(found == bytes, "{columns}x{rows}");
        found.clear();
        ours.decode(stored, columns, rows, |block| found.extend(block)).unwrap();
        assert!(found == bytes, "{columns}x{rows}");
        assert!(ours.decode(&stored[..stored.len() - 1], columns, rows, |_| ()).is_none());
    }
    bytes(&encoded).len()
}

#[test]
fn slices_of_any_shape_and_coherence_come_back() {
    let random = &mut Rng::with_seed(1);
    for entries in [1, 2, 3, 14, 100, 3000] {
        for coherence in [0.0, 0.5, 0.95, 0.999] {
            let sizes =
                [[1, 1], [1, 9], [301, 1], [2, 2], [random.usize(3..50), random.usize(3..50)]];
            let all = sizes.map(|size| blocks(random, size, entries, coherence));
            let slices =
                Vec::from_iter(all.iter().zip(sizes).map(|(blocks, size)| slice(blocks, size[0])));
            round_trip(&slices);
            round_trip(&slices[..1]);
        }
    }
}

#[test]
fn runs_cross_the_bands_that_threads_write_and_any_thread_count_gives_the_same_bytes() {
    let random = &mut Rng::with_seed(2);
    let mut mixed = blocks(random, [401, 351], 500, 0.7);
    mixed[10_000..70_000].fill(block(3, 4));
    let slices = [slice(&mixed, 401)];
    round_trip(&slices);
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        bytes(&pool.install(|| encode(&slices)).unwrap())
    });
    assert!(one == five);
}

#[test]
fn sizes_are_near_the_entropy() {
    let flat = vec![block(9, 9); 1 << 16];
    assert!(round_trip(&[slice(&flat, 256)]) < 120);
    // Each block has 6 bits of endpoint and 6 of selector.
    let noise = blocks(&mut Rng::with_seed(3), [128, 128], 64, 0.0);
    assert!(round_trip(&[slice(&noise, 128)]) < noise.len() * 13 / 8);
    // The endpoints follow a random walk along a shuffled list, which their order must find. A step
    // then takes 2 bits, and it would otherwise take 8.
    let random = &mut Rng::with_seed(4);
    let mut list = Vec::from_iter(0..256);
    random.shuffle(&mut list);
    let mut at = 0;
    let walk = Vec::from_iter((0..1 << 14).map(|_| {
        at = (at + [254, 255, 1, 2][random.usize(..4)]) % 256;
        block(list[at], 0)
    }));
    let size = round_trip(&[slice(&walk, walk.len())]);
    assert!(size < walk.len() * 5 / 8, "{size}");
}

#[test]
fn full_codebooks_fit_and_one_more_entry_does_not() {
    let row = |endpoints: usize, selectors: usize| {
        Vec::from_iter((0..MAX_ENTRIES + 1).map(|at| block(at % endpoints, at % selectors)))
    };
    round_trip(&[slice(&row(MAX_ENTRIES, MAX_ENTRIES), 2)]);
    let unfit = |blocks: &[[u8; 8]]| encode(&[slice(blocks, 1)]).err();
    assert_eq!(unfit(&row(MAX_ENTRIES + 1, 1)), Some(Unfit::TooManyEndpoints));
    assert_eq!(unfit(&row(1, MAX_ENTRIES + 1)), Some(Unfit::TooManySelectors));
    for bit in [0, 10, 17, 24, 25, 26, 31] {
        let flipped = u64::from_le_bytes(block(5, 5)) ^ 1 << bit;
        assert_eq!(unfit(&[flipped.to_le_bytes()]), Some(Unfit::NotEtc1s), "{bit}");
    }
}

#[test]
fn limited_code_lengths_are_as_short_as_those_of_an_exhaustive_search() {
    let random = &mut Rng::with_seed(5);
    for _ in 0..20 {
        let counts: [u64; 6] = std::array::from_fn(|_| 1 << random.u32(..10));
        let bits = |lengths: &[u8]| {
            let is_code = lengths.iter().map(|length| 16 >> length).sum::<u32>() == 16;
            is_code.then(|| {
                counts
                    .iter()
                    .zip(lengths)
                    .map(|(count, &length)| count * u64::from(length))
                    .sum::<u64>()
            })
        };
        let every =
            (0..1 << 12).map(|all: u32| [0, 2, 4, 6, 8, 10].map(|at| (all >> at & 3) as u8 + 1));
        assert_eq!(
            bits(&optimal_lengths(&counts, 4)),
            every.filter_map(|lengths| bits(&lengths)).min()
        );
    }
}
