//! Polylines as a picture: black hairlines on a white page, and red dots.

use std::collections::HashSet;

use anyhow::{Context, Result};
use oxel::{Error, Format, Image, ImageInfo, Polylines, Vec2};
use tiny_skia::{Color, FillRule, LineCap, Paint, PathBuilder, PixmapMut, Stroke, Transform};

use crate::common::Common;
use crate::errors::name_the_flag;

const DOT_RADIUS: f32 = 1.75;

/// A picture whose size is allowed.
pub struct Preview(ImageInfo);

impl Preview {
    pub fn new(page: Vec2, common: &Common) -> Result<Self> {
        // A page's size has been rounded, and 100.00001 is not meant as 101.
        let [width, height] = page.to_array().map(|side| ((side - 1e-3).ceil() as u32).max(1));
        if u64::from(width) * u64::from(height) > common.max_pixels {
            return Err(name_the_flag(Error::TooLarge { width, height, limit: common.max_pixels }));
        }
        Ok(Self(ImageInfo::new(width, height, Format::Rgba8)?))
    }

    pub fn draw(self, polylines: &Polylines, show_vertices: bool) -> Result<Image<'static>> {
        let (width, height) = (self.0.width(), self.0.height());
        let (mut pixels, bytes) = (Vec::new(), 4 * width as usize * height as usize);
        pixels
            .try_reserve_exact(bytes)
            .with_context(|| format!("cannot allocate {bytes} bytes"))?;
        pixels.resize(bytes, u8::MAX);
        let mut page = PixmapMut::from_bytes(&mut pixels, width, height)
            .with_context(|| format!("{width}x{height} is too wide to draw"))?;

        let (mut paint, hairline) = (
            Paint::default(),
            Stroke { width: 0.0, line_cap: LineCap::Round, ..Stroke::default() },
        );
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
            // Of millions of dots, one for each pixel is all that shows.
            let mut marked = HashSet::new();
            for point in polylines.vertices().iter().filter(|point| marked.insert(point.as_ivec2()))
            {
                let place = Transform::from_translate(point.x, point.y);
                page.fill_path(&dot, &paint, FillRule::Winding, place, None);
            }
        }
        Ok(Image::new(self.0, pixels)?)
    }
}
