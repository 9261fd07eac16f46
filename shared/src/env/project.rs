//! Projection from a panorama or a cube to a cube.
//!
//! An output texel is the mean of the interpolated input over its solid angle. The texel is bounded
//! by four planes through the centre of the sphere. Each input texel is spread by a tent, and its
//! weight is its solid angle times the fraction of that tent which lies between the planes. What
//! one output texel leaves out, its neighbour takes, on the same face or the next. So even a sun of
//! one texel keeps its light.

use core::f32::consts::TAU;
use core::ops::Range;

use bytemuck::NoUninit;
use glam::{Vec2, Vec3};

use super::coding::{accumulate, mean};
use super::shrink::WorkingRow;
use super::sphere::{Frame, Rotation, SphereGrid, cube_foreshortening, dot, normalised};
use super::trigonometry::atan2;
use crate::float::{Float, clamp, inverse_sqrt, larger, reciprocal};
use crate::texel::Texel;

/// How far a tent reaches along an axis of the input, in radii. A tent that is turned by 45°
/// reaches √2.
const REACH: f32 = 1.45;
/// The cosine of the angle from a face's centre to its corners, rounded down.
const CORNER_COSINE: f32 = 0.577;

/// A projection to a cube.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Projection {
    /// The grid that is read.
    pub source: SphereGrid,
    /// The cube that is written.
    pub target: SphereGrid,
    /// The rotation of the environment.
    pub rotation: Rotation,
    /// The radius of the tent, in source texels. It is at least 1.
    pub radius: f32,
    /// 1 if the target is the mip level after the source, and otherwise 0.
    pub is_halving: u32,
}

/// An output texel, in the directions of the input.
struct Outline {
    centre: Vec3,
    corners: [Vec3; 4],
    /// The normals of the left, right, top and bottom planes. They point right or down.
    planes: [Vec3; 4],
    /// An upper bound on the angle from the centre to a corner.
    radius: f32,
    /// The axes of the texel's face.
    frame: Frame,
    /// Whether a tent on another face of the output cube may reach the texel.
    is_near_edge: bool,
}

impl Outline {
    /// Does the same as [`coverage`] for a texel near an edge of the output cube. The tent is at
    /// `direction`, and `distance` returns its signed distance from a plane, in radii.
    ///
    /// Beyond an edge the texel's planes would slant, and carry light along that edge. So they are
    /// mirrored there, as if the next face were unfolded.
    #[inline(always)]
    fn unfolded_coverage(&self, direction: Vec3, distance: impl Fn(Vec3) -> f32) -> f32 {
        let Frame { right, down, forward } = self.frame;
        let Vec3 { x, y, z } = self.frame.local(direction);
        let edges = [forward - right * 1.0_f32.copysign(x), forward - down * 1.0_f32.copysign(y)];
        let is_sideways = x.abs() > y.abs();
        let [near, far] = if is_sideways { edges } else { [edges[1], edges[0]] };
        let is_beyond = larger(x.abs(), y.abs()) > z;
        let unfolded = |plane: Vec3, crosses_edge: bool| {
            distance(if is_beyond & crosses_edge { plane - near * dot(plane, near) } else { plane })
        };
        let inside = coverage(four(|edge| unfolded(self.planes[edge], (edge >= 2) == is_sideways)));
        // Only three faces meet at a corner. They share the part of the tent that a fourth would
        // get. Their edges meet at 120°, which leaves out a measured 4% more than right angles do.
        let outside = |distance: f32| 0.5 - past_centre(distance.abs());
        inside
            * reciprocal::<2>(1.0 - 1.04 * outside(distance(near)) * outside(unfolded(far, true)))
    }
}

impl Projection {
    #[inline(always)]
    fn outline(&self, x: u32, y: u32) -> Outline {
        let Self { target, rotation, .. } = self;
        let face = y / target.height.max(1);
        let frame = Frame::of_face(face);
        let [x, y] = [x as f32, (y - face * target.height) as f32];
        let edges = [x, x + 1.0, y, y + 1.0];
        let [left, right, top, bottom] = four(|edge| target.on_face(edges[edge]));
        // A step along a face subtends at least 1 / √6 of its length.
        let reach = 2.45 * self.radius * self.source.texel_angle;
        let frame = Frame {
            right: rotation.source(frame.right),
            down: rotation.source(frame.down),
            forward: rotation.source(frame.forward),
        };
        let plane = |axis: Vec3, position: f32| axis - frame.forward * position;
        Outline {
            centre: normalised(frame.point(0.5 * (left + right), 0.5 * (top + bottom))),
            corners: [
                frame.point(left, top),
                frame.point(right, top),
                frame.point(left, bottom),
                frame.point(right, bottom),
            ],
            planes: [
                plane(frame.right, left),
                plane(frame.right, right),
                plane(frame.down, top),
                plane(frame.down, bottom),
            ],
            radius: 0.71 * target.texel_angle,
            frame,
            is_near_edge: greatest([-left, right, -top, bottom]) + reach > 1.0,
        }
    }

    /// Returns output texel (`x`, `y`), where `y` counts the rows of all faces. The source is a
    /// cube, whose packed texels `radiance` returns.
    #[inline(always)]
    pub fn read_cube(&self, x: u32, y: u32, radiance: impl Fn(u32) -> Texel) -> Texel {
        let source = &self.source;
        let outline = self.outline(x, y);
        let step = source.texel_angle;
        let margin = REACH * self.radius;
        let mut sum = Texel::ZERO;
        let mut darkest = Texel::ZERO.map(|_| f32::MAX);
        for face in 0..source.faces {
            let frame = Frame::of_face(face);
            if dot(outline.centre, frame.forward) < CORNER_COSINE - outline.radius - margin * step {
                continue;
            }
            let corners = four(|corner| frame.local(outline.corners[corner]));
            let is_ahead = least(four(|corner| corners[corner].z)) > 0.01;
            let scale = four(|corner| reciprocal::<3>(larger(corners[corner].z, 0.01)));
            let range = |positions: [f32; 4]| {
                let half = 0.5 * source.width as f32;
                let low = least(positions).fma(half, half - margin);
                let high = greatest(positions).fma(half, half + margin);
                if is_ahead { centres_between(low, high, source.width) } else { 0..source.width }
            };
            let columns = range(four(|corner| corners[corner].x * scale[corner]));
            let rows = range(four(|corner| corners[corner].y * scale[corner]));

            // A plane meets the face in a line. Scale each to give the distance from it, in radii.
            let per_radius = reciprocal::<3>(step * self.radius);
            let line = |plane: Vec3| {
                let line = frame.local(plane);
                let square = line.x.fma(line.x, line.y.fma(line.y, 1e-12));
                line * (per_radius * inverse_sqrt::<3>(square))
            };
            let lines = four(|edge| line(outline.planes[edge]));
            for row in rows {
                let v = source.on_face(row as f32 + 0.5);
                let offsets = four(|edge| lines[edge].y.fma(v, lines[edge].z));
                let first = (face * source.height + row) * source.width;
                for column in columns.clone() {
                    let u = source.on_face(column as f32 + 0.5);
                    let inside = if outline.is_near_edge {
                        let distance = |plane| dot(line(plane), Vec3::new(u, v, 1.0));
                        outline.unfolded_coverage(frame.point(u, v), distance)
                    } else {
                        coverage(four(|edge| lines[edge].x.fma(u, offsets[edge])))
                    };
                    let inverse = inverse_sqrt::<2>(u.fma(u, v.fma(v, 1.0)));
                    let weight = inside * cube_foreshortening(inverse, step * step);
                    let texel = radiance(first + column);
                    sum = accumulate(sum, weight, texel);
                    darkest = darkest.zip(texel, |a, b| if a < b { a } else { b });
                }
            }
        }
        if self.is_halving == 0 {
            return mean(sum);
        }
        // On small faces the weights' sum misses the texel's solid angle by a few percent. Dividing
        // by that sum would change a sun's light, and dividing by the solid angle would put ripples
        // in a constant sky. So the difference is made up with the darkest value nearby.
        let area = 0.25 * self.target.texel_angle * self.target.texel_angle;
        let [a, b, c, d] = four(|corner| {
            let quarter = outline.corners[corner] * 0.75 + outline.corners[3 - corner] * 0.25;
            area * cube_foreshortening(inverse_sqrt::<2>(dot(quarter, quarter)), area)
        });
        let weights = sum.map(|value| value * (step * step));
        mean(accumulate(weights, (a + b) + (c + d) - weights.alpha, darkest))
    }

    /// Does the same as [`Self::read_cube`] for the working copy of a panorama. `longitude` returns
    /// the x and z of a direction on the equator.
    #[inline(always)]
    pub fn read_panorama(
        &self,
        x: u32,
        y: u32,
        working_row: impl Fn(u32) -> WorkingRow,
        longitude: impl Fn(u32) -> Vec2,
        radiance: impl Fn(u32) -> Texel,
    ) -> Texel {
        let outline = self.outline(x, y);
        let window = self.window(&outline);
        let per_radius = reciprocal::<3>(self.source.texel_angle * self.radius);
        let planes = four(|edge| normalised(outline.planes[edge]));
        let mut sum = Texel::ZERO;
        for row in window.rows {
            let row = working_row(row);
            let aspect = if self.radius > 1.0 { 1.0 } else { row.aspect };
            // A tent is narrower from east to west. Its width across a plane depends on the part of
            // the plane's normal that points north, which is y / sin along the whole row.
            let inverse_sin = reciprocal::<2>(row.sin);
            let scale = |plane: Vec3| {
                let north = clamp(plane.y.abs() * inverse_sin, 0.0, 1.0);
                let square = (north * north).fma((-aspect).fma(aspect, 1.0), aspect * aspect);
                per_radius * inverse_sqrt::<2>(square)
            };
            let scales = four(|edge| scale(planes[edge]));
            let along_x = four(|edge| planes[edge].x * (row.sin * scales[edge]));
            let along_z = four(|edge| planes[edge].z * (row.sin * scales[edge]));
            let offsets = four(|edge| planes[edge].y * (row.cos * scales[edge]));

            let width = row.width as f32;
            let columns = centres_between(window.left * width, window.right * width, 3 * row.width);
            let mut column = columns.start;
            for _ in 0..(columns.end - columns.start).min(row.width) {
                column -= if column >= row.width { row.width } else { 0 };
                let Vec2 { x, y: z } = longitude(row.first_longitude + column);
                let inside = if outline.is_near_edge {
                    let direction = Vec3::new(row.sin * x, row.cos, row.sin * z);
                    outline.unfolded_coverage(direction, |plane| {
                        let plane = normalised(plane);
                        dot(plane, direction) * scale(plane)
                    })
                } else {
                    coverage(four(|edge| along_x[edge].fma(x, along_z[edge].fma(z, offsets[edge]))))
                };
                sum = accumulate(sum, inside * row.solid_angle, radiance(row.first + column));
                column += 1;
            }
        }
        mean(sum)
    }

    /// Returns the part of the source panorama that can have a weight in `outline`.
    #[inline(always)]
    fn window(&self, outline: &Outline) -> Window {
        let Vec3 { x, y: cos, z } = outline.centre;
        // The nudge gives a texel that is centred on a pole some longitude.
        let x = x + 1e-15;
        let square = x.fma(x, z * z);
        let inverse_sin = inverse_sqrt::<3>(square);
        let sin = square * inverse_sin;
        let frame = Frame::facing((sin, cos), (z * inverse_sin, x * inverse_sin));
        let corners = four(|corner| {
            let local = frame.local(outline.corners[corner]);
            local * reciprocal::<2>(local.z)
        });
        let margin = REACH * self.radius * self.source.texel_angle;
        let across = greatest(four(|corner| corners[corner].x.abs())) + margin;
        let along = greatest(four(|corner| corners[corner].y.abs())) + margin;

        // A straight edge strays from the circle of latitude that it touches.
        let bulge = across * clamp(0.5 * across * inverse_sin * cos.abs(), 0.0, 1.0);
        let [middle, half] = [atan2(sin, cos), (along + bulge) * (1.0 / TAU)];
        let rows_per_turn = 2.0 * self.source.height as f32;
        let [top, bottom] = [(middle - half) * rows_per_turn, (middle + half) * rows_per_turn];

        let from_axis = sin - along * cos.abs();
        let half =
            clamp(across * (1.0 / TAU) * reciprocal::<2>(larger(from_axis, 1e-9)), 0.0, 0.25);
        let half = if from_axis > 0.0 { half } else { 0.51 };
        let left = atan2(z, x) + 0.5 - half;
        let left = if left < 0.0 { left + 1.0 } else { left };
        let rows = centres_between(top, bottom, self.source.height);
        Window { rows, left, right: left + 2.0 * half }
    }
}

/// A rectangle of a panorama.
struct Window {
    rows: Range<u32>,
    /// The left edge, as a fraction of the width.
    left: f32,
    /// The right edge, which is over 1 if the rectangle wraps around.
    right: f32,
}

/// Returns the fraction of a tent that is inside an output texel, given the signed `distances` from
/// the tent's centre to the four planes, in radii.
#[inline(always)]
fn coverage(distances: [f32; 4]) -> f32 {
    let [left, right, top, bottom] = four(|edge| past_centre(distances[edge]));
    // Behind the viewer the planes have crossed, and both differences are negative.
    larger(left - right, 0.0) * larger(top - bottom, 0.0)
}

/// Returns the fraction of a tent between its centre and a signed `distance`, in radii.
#[inline(always)]
fn past_centre(distance: f32) -> f32 {
    let distance = clamp(distance, -1.0, 1.0);
    distance * distance.abs().fma(-0.5, 1.0)
}

/// Returns the texels, out of `count`, whose centres are between two positions.
#[inline(always)]
fn centres_between(low: f32, high: f32, count: u32) -> Range<u32> {
    let index = |position: f32| clamp(position + 0.5, 0.0, count as f32) as i32 as u32;
    index(low)..index(high)
}

/// Builds an array with no loop, so that it stays in registers.
#[inline(always)]
fn four<T>(element: impl Fn(usize) -> T) -> [T; 4] {
    [element(0), element(1), element(2), element(3)]
}

#[inline(always)]
fn greatest([a, b, c, d]: [f32; 4]) -> f32 {
    larger(larger(a, b), larger(c, d))
}

#[inline(always)]
fn least([a, b, c, d]: [f32; 4]) -> f32 {
    -greatest([-a, -b, -c, -d])
}
