//! Draws `compress.svg` and `astc.svg`, which plot quality against encoding speed.

use crate::results::{
    ASTCENC, INTEL, MEAN_DECIBELS, MEGAPIXELS, NVTT, NVTT_ASTC_PROFILES, QUALITY_NAMES, Results,
    Table,
};
use crate::svg::{document, text};

/// The edges of the plot area, in pixels.
const LEFT: f64 = 70.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 40.0;
const BOTTOM: f64 = 320.0;
/// The range of the speed axis, as powers of ten of Mpx/s.
const DECADES: [i32; 2] = [-1, 4];

struct Series<'a> {
    name: &'static str,
    color: &'static str,
    /// Each point's label, Mpx/s and dB.
    points: Vec<(&'a str, f64, f64)>,
}

/// Returns BC7's plot, or `None` if the run did not compress textures on a GPU.
pub fn bc7(results: &Results) -> Option<String> {
    let cells = |table, subject: &'static str| {
        let all = results.figures.iter();
        all.filter(move |figure| figure.table == table && figure.subject == subject)
    };
    let value = |table, case: &str, subject| {
        cells(table, subject).find(|figure| figure.case == case).map(|figure| figure.value)
    };
    let ours = |speed_column| {
        let point = |&name| {
            let case = &format!("bc7 {name}");
            let speed = value(Table::CompressMegapixels, case, speed_column)?;
            Some((name, speed, value(Table::MeanDecibels, case, "oxel")?))
        };
        QUALITY_NAMES.iter().map(point).collect::<Option<_>>()
    };
    let theirs = |peer| {
        Vec::from_iter(cells(Table::PeerProfiles, MEGAPIXELS).filter_map(|speed| {
            let name = speed.case.strip_prefix(&format!("bc7, {peer} "))?;
            Some((name, speed.value, value(Table::PeerProfiles, &speed.case, MEAN_DECIBELS)?))
        }))
    };
    let series = vec![
        Series { name: "intel_tex_2, one thread", color: "#666", points: theirs(INTEL) },
        Series { name: "oxel, one thread", color: "#1565c0", points: ours("one thread")? },
        Series { name: "NVTT, GPU", color: "#2e7d32", points: theirs(NVTT) },
        Series { name: "oxel, GPU", color: "#c84b00", points: ours("GPU, to the host")? },
    ];
    quality_against_speed("BC7", series)
}

/// Returns the plot of 6×6 ASTC, or `None` if the run did not time it on a GPU.
pub fn astc(results: &Results) -> Option<String> {
    let value = |table, case: &str, subject: &str| {
        let mut all = results.figures.iter();
        all.find(|cell| cell.table == table && cell.case == case && cell.subject == subject)
            .map(|cell| cell.value)
    };
    // Each profile's speed is in the row of the quality that it is set against.
    let points = |speed_column, prefix: &str, profiles: &[&'static str]| {
        let point = |(&profile, quality)| {
            let speed = value(Table::AstcMegapixels, &format!("6×6 {quality}"), speed_column)?;
            let column = format!("{prefix} {profile}");
            Some((profile, speed, value(Table::AstcDecibels, "6×6, crops", column.trim_start())?))
        };
        profiles.iter().zip(QUALITY_NAMES).map(point).collect::<Option<_>>()
    };
    let astcenc = points(ASTCENC, ASTCENC, &["fastest", "medium", "thorough"])?;
    let nvtt = points(NVTT, NVTT, &NVTT_ASTC_PROFILES).unwrap_or_default();
    let ours = |speed_column| points(speed_column, "", &QUALITY_NAMES);
    let series = vec![
        Series { name: "astcenc, one thread", color: "#666", points: astcenc },
        Series { name: "oxel, one thread", color: "#1565c0", points: ours("one thread")? },
        Series { name: "NVTT, GPU", color: "#2e7d32", points: nvtt },
        Series { name: "oxel, GPU", color: "#c84b00", points: ours("GPU, to the host")? },
    ];
    quality_against_speed("ASTC 6×6", series)
}

fn quality_against_speed(format: &str, mut series: Vec<Series>) -> Option<String> {
    series.retain(|each| !each.points.is_empty());
    // The quality axis has a grid line every 0.5 dB.
    let half_decibels =
        || series.iter().flat_map(|each| &each.points).map(|point| (2.0 * point.2) as i32);
    let (low, high) = (half_decibels().min()?, half_decibels().max()? + 1);
    let x = |speed: f64| {
        let [first, last] = DECADES.map(f64::from);
        LEFT + (RIGHT - LEFT) * (speed.log10() - first) / (last - first)
    };
    let y = |decibels: f64| {
        BOTTOM + (TOP - BOTTOM) * (2.0 * decibels - f64::from(low)) / f64::from(high - low)
    };

    let caption = format!("{format}, megapixels per second");
    let mut lines = vec![
        text((LEFT + RIGHT) / 2.0, BOTTOM + 45.0, "middle", "black", &caption),
        text(10.0, TOP - 16.0, "start", "black", "Mean PSNR, dB"),
    ];
    for speed in (DECADES[0]..=DECADES[1]).map(|decade| 10_f64.powi(decade)) {
        lines.push(format!(r##"<path d="M{:.0} {TOP}V{BOTTOM}" stroke="#ddd"/>"##, x(speed)));
        lines.push(text(x(speed), BOTTOM + 20.0, "middle", "black", &speed.to_string()));
    }
    for decibels in (low..=high).map(|half| f64::from(half) / 2.0) {
        lines.push(format!(r##"<path d="M{LEFT} {:.0}H{RIGHT}" stroke="#ddd"/>"##, y(decibels)));
        lines.push(text(LEFT - 8.0, y(decibels) + 4.0, "end", "black", &format!("{decibels:.1}")));
    }
    for (index, Series { name, color, points }) in (1..).zip(&series) {
        lines.push(text(LEFT + 145.0 * f64::from(index), TOP - 16.0, "middle", color, name));
        let path = Vec::from_iter(
            points.iter().map(|point| format!("{:.0},{:.0}", x(point.1), y(point.2))),
        );
        lines.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{color}"/>"#,
            path.join(" ")
        ));
        for &(label, speed, decibels) in points {
            let (x, y) = (x(speed), y(decibels));
            lines.push(format!(r#"<circle cx="{x:.0}" cy="{y:.0}" r="4" fill="{color}"/>"#));
            lines.push(text(x + 7.0, y - 6.0, "start", color, label));
        }
    }
    Some(document(740.0, 380.0, &lines))
}
