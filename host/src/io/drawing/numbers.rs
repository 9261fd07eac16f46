//! Validation of the SVG attributes that position a shape.

use oxel_shared::tessellate::MAX_COORDINATE;
use svgtypes::{
    Length, NumberListParser, PathParser, SimplePathSegment, SimplifyingPathParser, Transform,
};

type Result<T> = std::result::Result<T, String>;

/// Returns whether `usvg` can parse an attribute, or an error if the attribute is malformed. CSS
/// has valid units and functions that `usvg` does not support.
pub fn is_supported(name: &str, value: &str) -> Result<bool> {
    let value = value.trim_end();
    match name {
        _ if matches!(value, "" | "none" | "auto" | "inherit") => Ok(true),
        "d" => check_path(value).map(|()| true),
        "points" => {
            let mut numbers = NumberListParser::from(value);
            numbers
                .try_for_each(|number| check_number(number.map_err(|cause| cause.to_string())?))
                .map(|()| true)
        }
        "transform" => match value.parse() {
            Ok(Transform { a, b, c, d, e, f }) => {
                [a, b, c, d, e, f].into_iter().try_for_each(check_number).map(|()| true)
            }
            Err(_) => check_words(value).map(|()| false),
        },
        "x" | "y" | "width" | "height" | "cx" | "cy" | "r" | "rx" | "ry" | "x1" | "y1" | "x2"
        | "y2" => check_words(value).map(|()| value.parse::<Length>().is_ok()),
        "viewBox" => check_words(value).map(|()| true),
        _ => Ok(true),
    }
}

/// Checks every word that parses as a number. Scripts sometimes write `NaN` or `Infinity`.
fn check_words(text: &str) -> Result<()> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".+-".contains(c));
    words.filter_map(|word| word.trim_end_matches("px").parse().ok()).try_for_each(check_number)
}

fn check_number(number: f64) -> Result<()> {
    match number {
        _ if !number.is_finite() => Err(format!("{number} is not finite")),
        _ if number.abs() as f32 > MAX_COORDINATE => {
            Err(format!("{number:e} is past the limit of ±{MAX_COORDINATE:e}"))
        }
        _ => Ok(()),
    }
}

/// Checks path data. Errors number the segments from 1. An absurdly large arc is rejected before it
/// is converted to cubics, which would never finish.
fn check_path(data: &str) -> Result<()> {
    use svgtypes::PathSegment::*;
    for (number, segment) in (1..).zip(PathParser::from(data)) {
        let checked = match segment {
            Err(cause) => Err(format!("it is not a command with finite numbers ({cause})")),
            Ok(segment) => match segment {
                ClosePath { .. } => [0.0; 6],
                HorizontalLineTo { x: value, .. } | VerticalLineTo { y: value, .. } => [value; 6],
                MoveTo { x, y, .. } | LineTo { x, y, .. } | SmoothQuadratic { x, y, .. } => {
                    [x, y, x, y, x, y]
                }
                Quadratic { x1: a, y1: b, x, y, .. } | SmoothCurveTo { x2: a, y2: b, x, y, .. } => {
                    [a, b, x, y, x, y]
                }
                CurveTo { x1, y1, x2, y2, x, y, .. } => [x1, y1, x2, y2, x, y],
                EllipticalArc { rx, ry, x_axis_rotation, x, y, .. } => {
                    [rx, ry, x_axis_rotation, x, y, y]
                }
            }
            .into_iter()
            .try_for_each(check_number),
        };
        checked.map_err(|cause| format!("segment {number}: {cause}"))?;
    }
    // Check the final coordinates too: relative moves accumulate, and arc radii that are too small
    // are scaled up.
    SimplifyingPathParser::from(data).flatten().try_for_each(|segment| match segment {
        SimplePathSegment::CurveTo { x, y, .. } => [x, y].into_iter().try_for_each(check_number),
        _ => Ok(()),
    })
}
