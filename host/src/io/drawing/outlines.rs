//! Converting `usvg`'s tree of groups and paths to curves.

use glam::Vec2;
use glam::{DAffine2, DVec2};
use oxel_shared::tessellate::Curve;
use usvg::tiny_skia_path::{Path, PathSegment, Point};
use usvg::{Group, Node, Transform, Tree};

use super::Drawing;
use super::left_out::{LeftOut, LeftOutKind};

pub fn of(tree: &Tree, scale: f64, left_out: LeftOut) -> Drawing {
    let size =
        (DVec2::new(tree.size().width().into(), tree.size().height().into()) * scale).as_vec2();
    let mut drawing = Drawing { size, curves: Vec::new(), starts: Vec::new(), left_out };
    drawing.add_group(tree.root(), DAffine2::from_scale(DVec2::splat(scale)));
    drawing
}

impl Drawing {
    /// Adds a group's paths. Transforms are composed and applied in `f64`, so each point is rounded
    /// only once.
    fn add_group(&mut self, group: &Group, outer: DAffine2) {
        let Transform { sx, ky, kx, sy, tx, ty } = group.transform();
        let transform = outer * DAffine2::from_cols_array(&[sx, ky, kx, sy, tx, ty].map(f64::from));
        let mut previous = None;
        for node in group.children() {
            match node {
                Node::Group(inner) => self.add_group(inner, transform),
                Node::Path(path) if !path.is_visible() => self.left_out.add(LeftOutKind::Invisible),
                // A path appears twice if its markers are painted between its fill and its stroke.
                Node::Path(path) => {
                    if !previous
                        .replace(path.data())
                        .is_some_and(|data| std::ptr::eq(data, path.data()))
                    {
                        self.add_path(path.data(), transform);
                    }
                }
                Node::Image(_) | Node::Text(_) => {}
            }
        }
    }

    fn add_path(&mut self, path: &Path, transform: DAffine2) {
        let to_page =
            |Point { x, y }| transform.transform_point2(DVec2::new(x.into(), y.into())).as_vec2();
        let mut start = Vec2::ZERO;
        let mut current = Vec2::ZERO;
        let mut is_new = true;
        for segment in path.segments() {
            let curve = match segment {
                PathSegment::MoveTo(point) => {
                    (start, current, is_new) = (to_page(point), to_page(point), true);
                    continue;
                }
                PathSegment::LineTo(end) => Curve::line(current, to_page(end)),
                PathSegment::QuadTo(control, end) => {
                    Curve::quadratic(current, to_page(control), to_page(end))
                }
                PathSegment::CubicTo(a, b, end) => {
                    Curve::cubic(current, to_page(a), to_page(b), to_page(end))
                }
                // A subpath with only a close command is kept, as a dot.
                PathSegment::Close if current == start && !is_new => continue,
                PathSegment::Close => Curve::line(current, start),
            };
            if is_new {
                self.starts.push(self.curves.len());
            }
            (current, is_new) = (curve.points()[curve.points().len() - 1], false);
            self.curves.push(curve);
        }
    }
}
