//! How many bits symbols need: optimal code lengths, and quick estimates.

/// Returns the code lengths, none over `limit`, that take the fewest bits. Decoders reject an empty
/// table, so at least one symbol gets a length.
pub fn optimal_lengths(counts: &[u64], limit: u8) -> Vec<u8> {
    let used = counts.iter().zip(0..).filter(|&(&count, _)| count > 0);
    let mut sorted = Vec::from_iter(used.map(|(count, symbol)| count << 16 | symbol));
    sorted.sort_unstable();
    let mut lengths = vec![0; counts.len()];
    if sorted.len() < 2 {
        lengths[sorted.first().map_or(0, |&only| usize::from(only as u16))] = 1;
        return lengths;
    }
    // Package-merge. Each list holds the leaves and the pairs of the list before, by weight.
    let leaves = Vec::from_iter(sorted.iter().map(|key| key >> 16));
    let mut list: Vec<u64> = Vec::new();
    let mut leaves_before = Vec::new();
    for _ in 0..limit {
        let packages = Vec::from_iter(list.as_chunks().0.iter().map(|[a, b]| a + b));
        let mut counted = Vec::with_capacity(leaves.len() + packages.len() + 1);
        let mut leaf = 0;
        list.clear();
        for item in 0..leaves.len() + packages.len() {
            counted.push(leaf as u16);
            let next_leaf = leaves.get(leaf).copied().unwrap_or(u64::MAX);
            let next_package = packages.get(item - leaf).copied().unwrap_or(u64::MAX);
            list.push(next_leaf.min(next_package));
            leaf += usize::from(next_leaf <= next_package);
        }
        counted.push(leaf as u16);
        leaves_before.push(counted);
    }
    // A symbol's length is the number of lists in which it is among the items taken.
    let mut taken = 2 * leaves.len() - 2;
    for counted in leaves_before.iter().rev() {
        let taken_leaves = usize::from(counted[taken]);
        sorted[..taken_leaves].iter().for_each(|&key| lengths[usize::from(key as u16)] += 1);
        taken = 2 * (taken - taken_leaves);
    }
    lengths
}

/// Returns about 256 × log2(`value`), which must not be 0.
#[inline]
pub fn log2(value: u64) -> u64 {
    let whole = value.ilog2();
    let fraction = (value << (63 - whole)) >> 55 & 255;
    // A parabola corrects the straight line between powers of two to within 0.01 bit.
    u64::from(whole) * 256 + fraction + ((fraction * (256 - fraction) * 89) >> 16)
}

/// Estimates the bits of symbols with these counts, much faster than building their code.
pub fn estimated_bits(counts: &[u64]) -> u64 {
    let total = log2(counts.iter().sum::<u64>().max(1));
    let used = counts.iter().filter(|&&count| count > 0);
    used.map(|&count| count * (total - log2(count)).max(256)).sum::<u64>() / 256
}
