//! Projection from a panorama or a cube to either.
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
use crate::float::{Float, clamp, inverse_sqrt, reciprocal};
use crate::texel::Texel;

/// How far a tent reaches along an axis of the input, in radii. A tent that is turned by 45°
/// reaches √2.
const REACH: f32 = 1.45;
/// The cosine of the angle from a face's centre to its corners, rounded down.
const CORNER_COSINE: f32 = 0.577;

/// A projection from one grid to another.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Projection {
    /// The grid that is read.
    pub source: SphereGrid,
    /// The grid that is written.
    pub target: SphereGrid,
    /// The rotation of the environment.
    pub rotation: Rotation,
    /// The radius of the tent, in source texels. It is at least 1.
    pub radius: f32,
}

/// An output texel, in the directions of the input.
struct Outline {
    centre: Vec3,
    corners: [Vec3; 4],
    /// The normals of the left, right, top and bottom planes. They point right or down.
    planes: [Vec3; 4],
    /// An upper bound on the angle from the centre to a corner.
    radius: f32,
}

impl Projection {
    #[inline(always)]
    fn outline(&self, x: u32, y: u32) -> Outline {
        let Self { target, rotation, .. } = self;
        let (frame, [left, right, top, bottom]) = if target.is_cube() {
            let face = y / target.height.max(1);
            let [x, y] = [x as f32, (y - face * target.height) as f32];
            let edges = [x, x + 1.0, y, y + 1.0];
            (Frame::of_face(face), four(|edge| target.on_face(edges[edge])))
        } else {
            let colatitude = target.colatitude(y as f32 + 0.5);
            let height = 0.5 * target.texel_angle;
            // A narrower texel's weights would be lost in rounding.
            let width = height * larger(colatitude.0, 0.125);
            let frame = Frame::facing(colatitude, target.longitude(x as f32 + 0.5));
            (frame, [-width, width, -height, height])
        };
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
            let lines = four(|edge| {
                let line = frame.local(outline.planes[edge]);
                line * (per_radius
                    * inverse_sqrt::<3>(line.x.fma(line.x, line.y.fma(line.y, 1e-12))))
            });
            for row in rows {
                let v = source.on_face(row as f32 + 0.5);
                let offsets = four(|edge| lines[edge].y.fma(v, lines[edge].z));
                let first = (face * source.height + row) * source.width;
                for column in columns.clone() {
                    let u = source.on_face(column as f32 + 0.5);
                    let inside = coverage(four(|edge| lines[edge].x.fma(u, offsets[edge])));
                    let inverse = inverse_sqrt::<2>(u.fma(u, v.fma(v, 1.0)));
                    let weight = inside * cube_foreshortening(inverse, step * step);
                    sum = accumulate(sum, weight, radiance(first + column));
                }
            }
        }
        mean(sum)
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
        let steepness = four(|edge| reciprocal::<2>(planes[edge].y.abs().fma(2.0, 1e-6)));
        let mut sum = Texel::ZERO;
        for row in window.rows {
            let row = working_row(row);
            // Across a meridian the tent is as wide as a texel, which interpolates exactly. Across
            // a slanted plane it is as wide as a texel is tall, so that it leaves no gaps.
            let elongation = if self.radius > 1.0 { 1.0 } else { row.elongation };
            let scale = four(|edge| per_radius * clamp(row.sin * steepness[edge], 1.0, elongation));
            let along_x = four(|edge| planes[edge].x * (row.sin * scale[edge]));
            let along_z = four(|edge| planes[edge].z * (row.sin * scale[edge]));
            let offsets = four(|edge| planes[edge].y * (row.cos * scale[edge]));

            let width = row.width as f32;
            let columns = centres_between(window.left * width, window.right * width, 3 * row.width);
            let mut column = columns.start;
            for _ in 0..(columns.end - columns.start).min(row.width) {
                column -= if column >= row.width { row.width } else { 0 };
                let Vec2 { x, y: z } = longitude(row.first_longitude + column);
                let inside = coverage(four(|edge| {
                    along_x[edge].fma(x, along_z[edge].fma(z, offsets[edge]))
                }));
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
    let [left, right, top, bottom] = four(|edge| {
        let distance = clamp(distances[edge], -1.0, 1.0);
        distance * distance.abs().fma(-0.5, 1.0)
    });
    // Behind the viewer the planes have crossed, and both differences are negative.
    larger(left - right, 0.0) * larger(top - bottom, 0.0)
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
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn greatest([a, b, c, d]: [f32; 4]) -> f32 {
    larger(larger(a, b), larger(c, d))
}

#[inline(always)]
fn least([a, b, c, d]: [f32; 4]) -> f32 {
    -greatest([-a, -b, -c, -d])
}
