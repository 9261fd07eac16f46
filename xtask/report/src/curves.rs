//! Draws `rdo.svg` and `etc1s.svg`, which plot quality against size for oxel and its peers.

use crate::results::{BC7ENC, CURVE_COLUMNS, KTX_CREATE, Results, Table};
use crate::svg::{document, text};

/// A chart with a row of panels for each measure of quality.
pub struct Chart {
    pub file: &'static str,
    table: Table,
    /// Each column of panels: how its rows of the table start, its title, and its peer.
    columns: &'static [[&'static str; 3]],
    size_label: &'static str,
}

pub const CHARTS: [Chart; 2] = [
    Chart {
        file: "rdo.svg",
        table: Table::RdoCurves,
        columns: &[["bc7", "BC7", BC7ENC], ["bc1", "BC1", BC7ENC], ["uastc", "UASTC", KTX_CREATE]],
        size_label: "Bits per texel after Zstandard 19",
    },
    Chart {
        file: "etc1s.svg",
        table: Table::Etc1sCurves,
        columns: &[["colour", "Colour", KTX_CREATE], ["data", "Data", KTX_CREATE]],
        size_label: "Bits per texel in the file",
    },
];
/// Each set of images, with the dash pattern of its lines.
const SETS: [(&str, &str); 2] = [("crops", "none"), ("held out", "4 3")];
const OUR_COLOR: &str = "#1565c0";
const PEER_COLOR: &str = "#c84b00";
/// The width and height of a panel's plot area, in pixels.
const PANEL: [f64; 2] = [240.0, 230.0];
/// The top left corner of the first panel, and the distance from one panel to the next.
const ORIGIN: [f64; 2] = [45.0, 75.0];
const PITCH: [f64; 2] = [290.0, 305.0];

struct Curve {
    color: &'static str,
    dashes: &'static str,
    /// Each point's size and quality, and whether it is oxel's default strength.
    points: Vec<([f64; 2], bool)>,
}

/// An axis that starts and ends on a grid line.
struct Axis {
    step: f64,
    /// The first and the last grid line, in steps.
    lines: [i32; 2],
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let (low, high) = (values.clone().reduce(f64::min)?, values.reduce(f64::max)?);
        let steps = [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0];
        let step = steps.into_iter().find(|step| high - low <= 7.0 * step)?;
        Some(Self { step, lines: [(low / step).floor() as i32, (high / step).floor() as i32 + 1] })
    }

    fn grid(&self) -> impl Iterator<Item = f64> {
        (self.lines[0]..=self.lines[1]).map(|line| f64::from(line) * self.step)
    }

    /// Returns how far along the axis `value` is, from 0 to 1.
    fn fraction(&self, value: f64) -> f64 {
        let [first, last] = self.lines.map(f64::from);
        (value / self.step - first) / (last - first)
    }
}

/// Returns the chart, or `None` if the run lacks the curves of any column.
pub fn draw(chart: &Chart, results: &Results) -> Option<String> {
    let legend = "Solid: the crops. Dashed: held out. Ring: --rdo. Up and left is better.";
    let mut body = vec![text(ORIGIN[0], 20.0, "start", "black", legend)];
    for (column, &[case, title, peer]) in (0..).zip(chart.columns) {
        let left = ORIGIN[0] + PITCH[0] * f64::from(column);
        body.extend([
            text(left, 46.0, "start", "black", title),
            text(left + 70.0, 46.0, "start", OUR_COLOR, "oxel"),
            text(left + 115.0, 46.0, "start", PEER_COLOR, peer),
        ]);
        for (row, &measure) in (0..).zip(&CURVE_COLUMNS[1..]) {
            let mut curves = Vec::new();
            for (set, dashes) in SETS {
                for (encoder, color) in [(peer, PEER_COLOR), ("oxel", OUR_COLOR)] {
                    let points = points(
                        results,
                        chart.table,
                        &format!("{case}, {set}, {encoder} "),
                        measure,
                    );
                    curves.push(Curve { color, dashes, points });
                }
            }
            body.extend(panel(
                left,
                ORIGIN[1] + PITCH[1] * f64::from(row),
                [chart.size_label, measure],
                &curves,
            )?);
        }
    }
    Some(document(
        ORIGIN[0] + chart.columns.len() as f64 * PITCH[0] - 30.0,
        ORIGIN[1] + 2.0 * PITCH[1] - 25.0,
        &body,
    ))
}

/// Returns the points of the rows that start with `prefix`.
fn points(results: &Results, table: Table, prefix: &str, measure: &str) -> Vec<([f64; 2], bool)> {
    let column = |subject| {
        let cells = results.figures.iter().filter(|cell| cell.table == table);
        cells.filter(move |cell| cell.case.starts_with(prefix) && cell.subject == subject)
    };
    let pairs = column(CURVE_COLUMNS[0]).zip(column(measure));
    pairs
        .map(|(size, quality)| ([size.value, quality.value], size.case.ends_with("oxel 1")))
        .collect()
}

fn panel(
    left: f64,
    top: f64,
    [size_label, measure]: [&str; 2],
    curves: &[Curve],
) -> Option<Vec<String>> {
    let points = curves.iter().flat_map(|curve| &curve.points);
    let sizes = Axis::around(points.clone().map(|point| point.0[0]))?;
    let qualities = Axis::around(points.map(|point| point.0[1]))?;
    let (right, bottom) = (left + PANEL[0], top + PANEL[1]);
    let x = |size| left + PANEL[0] * sizes.fraction(size);
    let y = |quality| bottom - PANEL[1] * qualities.fraction(quality);

    let mut lines = vec![
        text(left, top - 8.0, "start", "#666", measure),
        text((left + right) / 2.0, bottom + 36.0, "middle", "#666", size_label),
    ];
    for size in sizes.grid() {
        lines.push(format!(r##"<path d="M{:.0} {top}V{bottom}" stroke="#ddd"/>"##, x(size)));
        lines.push(text(x(size), bottom + 18.0, "middle", "black", &size.to_string()));
    }
    for quality in qualities.grid() {
        lines.push(format!(r##"<path d="M{left} {:.0}H{right}" stroke="#ddd"/>"##, y(quality)));
        lines.push(text(left - 6.0, y(quality) + 4.0, "end", "black", &quality.to_string()));
    }
    for Curve { color, dashes, points } in curves {
        let mut path = Vec::new();
        for &([size, quality], is_default) in points {
            let (x, y) = (x(size), y(quality));
            let (radius, fill) = if is_default { (5, "none") } else { (2, *color) };
            path.push(format!("{x:.1},{y:.1}"));
            lines.push(format!(
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{fill}" stroke="{color}"/>"#
            ));
        }
        lines.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{color}" stroke-dasharray="{dashes}"/>"#,
            path.join(" ")
        ));
    }
    Some(lines)
}
