//! Writing polylines as SVG, JSON or OBJ. Each number has the fewest digits that round-trip its
//! `f32`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use glam::Vec2;

use super::Drawing;
use crate::base::sink::Sink;
use crate::base::{Error, Result};
use crate::types::Polylines;

/// A text format that polylines are saved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PolylineFormat {
    /// One `<polyline>` element per polyline.
    Svg,
    /// An object whose key `polylines` holds one array of `[x, y]` points per polyline.
    Json,
    /// Wavefront OBJ, with one `l` element per polyline.
    Obj,
}

impl PolylineFormat {
    /// Returns the format that `path`'s extension names, if any.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
            "svg" => Some(Self::Svg),
            "json" => Some(Self::Json),
            "obj" => Some(Self::Obj),
            _ => None,
        }
    }
}

impl Drawing {
    /// Saves `polylines` as text, with this drawing's page size. The file appears only when it is
    /// complete.
    pub fn save_polylines(
        &self,
        polylines: &Polylines,
        path: impl AsRef<Path>,
        format: PolylineFormat,
    ) -> Result<()> {
        let path = path.as_ref();
        let save = || {
            let mut out = BufWriter::with_capacity(1 << 16, Sink::open(path)?);
            match format {
                PolylineFormat::Svg => svg(polylines, self.size, &mut out),
                PolylineFormat::Json => json(polylines, &mut out),
                PolylineFormat::Obj => obj(polylines, &mut out),
            }?;
            out.into_inner()?.finish()
        };
        save().map_err(|error| Error::Io(error).in_file(path))
    }
}

fn svg(polylines: &Polylines, Vec2 { x, y }: Vec2, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{x}" height="{y}" viewBox="0 0 {x} {y}"
  fill="none" stroke="black" stroke-linecap="round" stroke-linejoin="round">"#
    )?;
    for polyline in polylines.iter() {
        points(polyline, [r#"<polyline points=""#, ",", " ", "\"/>\n"], out)?;
    }
    writeln!(out, "</svg>")
}

fn json(polylines: &Polylines, out: &mut impl Write) -> io::Result<()> {
    write!(out, r#"{{"polylines": ["#)?;
    for (index, polyline) in polylines.iter().enumerate() {
        points(polyline, [if index == 0 { "\n[[" } else { ",\n[[" }, ",", "],[", "]]"], out)?;
    }
    writeln!(out, "\n]}}")
}

/// Writes OBJ. A closed polyline ends on its first vertex's index, so that a mesh editor sees a
/// loop.
fn obj(polylines: &Polylines, out: &mut impl Write) -> io::Result<()> {
    let mut first = 1;
    for polyline in polylines.iter() {
        let is_closed = polyline.len() > 2 && polyline.first() == polyline.last();
        let own = &polyline[..polyline.len() - usize::from(is_closed)];
        points(own, ["v ", " ", " 0\nv ", " 0\nl"], out)?;
        for number in (first..first + own.len()).chain(is_closed.then_some(first)) {
            write!(out, " {number}")?;
        }
        writeln!(out)?;
        first += own.len();
    }
    Ok(())
}

/// Writes `points`. The four `texts` go before the first point, between x and y, between points,
/// and after the last point.
fn points(points: &[Vec2], texts: [&str; 4], out: &mut impl Write) -> io::Result<()> {
    let [mut lead, within, between, after] = texts;
    let mut digits = zmij::Buffer::new();
    for point in points {
        for (text, number) in [(lead, point.x), (within, point.y)] {
            out.write_all(text.as_bytes())?;
            out.write_all(digits.format(number).as_bytes())?;
        }
        lead = between;
    }
    out.write_all(after.as_bytes())
}
