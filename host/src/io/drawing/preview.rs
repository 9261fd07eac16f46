//! Rendering polylines to an image: black hairlines on a white page, with optional red dots.

use std::collections::HashSet;

use tiny_skia::{Color, FillRule, LineCap, Paint, PathBuilder, PixmapMut, Stroke, Transform};

use super::Drawing;
use crate::base::buffer::zeroed;
use crate::base::{Error, Result, require_pixel_limit};
use crate::types::{Format, Image, ImageInfo, Polylines};

const DOT_RADIUS: f32 = 1.75;

impl Drawing {
    /// Describes the image that [`Self::preview`] makes. Returns an error if it would have more
    /// than `max_pixels`.
    pub fn preview_info(&self, max_pixels: u64) -> Result<ImageInfo> {
        // The page size has rounding error, and 100.00001 should not become 101.
        let [width, height] = self.size.to_array().map(|side| ((side - 1e-3).ceil() as u32).max(1));
        require_pixel_limit(width, height, max_pixels)?;
        ImageInfo::new(width, height, Format::Rgba8)
    }

    /// Draws `polylines` as black hairlines on this drawing's white page, optionally with a red dot
    /// on each vertex.
    pub fn preview(&self, polylines: &Polylines, show_vertices: bool) -> Result<Image<'static>> {
        let info @ ImageInfo { width, height, .. } = self.preview_info(u64::MAX)?;
        let mut pixels = zeroed(info.bytes())?;
        pixels.fill(u8::MAX);
        let mut page = PixmapMut::from_bytes(&mut pixels, width, height)
            .ok_or_else(|| Error::Invalid(format!("{width}x{height} is too wide to draw")))?;

        let mut paint = Paint::default();
        let hairline = Stroke { width: 0.0, line_cap: LineCap::Round, ..Stroke::default() };
        for polyline in polylines.iter() {
            let mut path = PathBuilder::new();
            path.move_to(polyline[0].x, polyline[0].y);
            polyline[1..].iter().for_each(|point| path.line_to(point.x, point.y));
            let path = path.finish().expect("a polyline has finite points, and two or more");
            page.stroke_path(&path, &paint, &hairline, Transform::identity(), None);
        }
        if show_vertices {
            paint.set_color(Color::from_rgba8(220, 30, 30, 255));
            let dot =
                PathBuilder::from_circle(0.0, 0.0, DOT_RADIUS).expect("the radius is positive");
            // There may be millions of vertices, so draw at most one dot per pixel.
            let mut marked = HashSet::new();
            for point in polylines.vertices().iter().filter(|point| marked.insert(point.as_ivec2()))
            {
                let translation = Transform::from_translate(point.x, point.y);
                page.fill_path(&dot, &paint, FillRule::Winding, translation, None);
            }
        }
        Image::new(info, pixels)
    }
}
