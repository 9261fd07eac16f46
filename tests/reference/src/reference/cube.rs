//! The geometry of a cube map, from the 3D directions of the Vulkan specification.

use oxel::Wrap;

use super::env::Triple;
use super::resample::wrapped;

/// Returns the point of `face` at `s` and `t`, which go from −1 to 1 rightwards and downwards.
fn point(face: usize, [s, t]: [f64; 2]) -> Triple {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face]
}

fn centre(side: usize, face: usize, at: [i64; 2]) -> Triple {
    point(face, at.map(|texel| (2 * texel + 1) as f64 / side as f64 - 1.0))
}

/// Returns the index in six stacked faces of the texel that a sampler picks for `direction`.
fn texel_towards(side: usize, direction @ [x, y, z]: Triple) -> usize {
    let axis = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap();
    let face = 2 * axis + usize::from(direction[axis] < 0.0);
    let in_face = [[-z, -y], [z, -y], [x, z], [x, -z], [x, -y], [-x, -y]][face];
    let [column, row] = in_face.map(|each| {
        ((0.5 * (each / direction[axis].abs() + 1.0) * side as f64) as usize).min(side - 1)
    });
    (face * side + row) * side + column
}

/// Folds a point in the plane of `face` over the cube's edges until it lies on the cube.
fn folded(mut point: Triple, face: usize) -> Triple {
    let mut normal = face / 2;
    while let Some(axis) = (0..3).find(|&axis| point[axis].abs() > 1.0) {
        point[normal] -= point[normal].signum() * (point[axis].abs() - 1.0);
        point[axis] = point[axis].signum();
        normal = axis;
    }
    point
}

/// Returns the texels, as indices in six stacked faces, whose mean a tap at `at` in the plane of
/// `face` reads. There are three for a tap beyond a corner, and otherwise one.
pub fn texels_at(side: usize, face: usize, at @ [x, y]: [i64; 2]) -> Vec<usize> {
    let [inner_x, inner_y] = at.map(|each| wrapped(each, side as i64, Wrap::Mirror) as i64);
    let taps = match inner_x != x && inner_y != y {
        true => vec![[inner_x, inner_y], [x, inner_y], [inner_x, y]],
        false => vec![at],
    };
    taps.into_iter().map(|at| texel_towards(side, folded(centre(side, face, at), face))).collect()
}

/// Returns the mean step in `value` between neighbouring texels across the faces' edges, and between
/// each texel on an edge and the next one inwards. `side` must be at least 2.
pub fn steps(side: usize, value: impl Fn(usize) -> f64) -> [f64; 2] {
    let last = side as i64 - 1;
    let mut sums = [0.0; 2];
    for (face, along) in (0..6).flat_map(|face| (0..=last).map(move |along| (face, along))) {
        for across in [[-1, 0, 1], [last + 1, last, last - 1]] {
            for line in [across.map(|x| [x, along]), across.map(|y| [along, y])] {
                let [beyond, edge, inner] = line.map(|at| value(texels_at(side, face, at)[0]));
                sums[0] += (beyond - edge).abs();
                sums[1] += (inner - edge).abs();
            }
        }
    }
    sums.map(|sum| sum / (24 * side) as f64)
}
