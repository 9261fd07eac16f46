//! The attributes that say where a shape is.

use oxel_shared::tessellate::MAX_COORDINATE;
use svgtypes::{
    Length, NumberListParser, PathParser, SimplePathSegment, SimplifyingPathParser, Transform,
};

type Result<T> = std::result::Result<T, String>;

/// Refuses an attribute that is damaged. Otherwise it says whether `usvg` understands it: CSS has
/// units and functions that it does not.
pub fn is_read(name: &str, value: &str) -> Result<bool> {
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

/// Scripts write `NaN` and `Infinity` where a number should be.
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

/// Segments count from 1. An arc of an absurd size is refused before it is cut into cubics without
/// end.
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
    // Relative steps add up, and radii that are too small grow.
    SimplifyingPathParser::from(data).flatten().try_for_each(|segment| match segment {
        SimplePathSegment::CurveTo { x, y, .. } => [x, y].into_iter().try_for_each(check_number),
        _ => Ok(()),
    })
}
