//! Describes the difference between two chains.

use oxel_shared::storage::Sample;
use serde_json::{Value, json};

use super::counted;
use crate::base::Result;
use crate::types::{Chain, Format};

/// Returns a line for each level, and the JSON of `oxel compare` without the files. `warn` is told
/// where the two chains, which have these `names`, mean different things by their values.
pub fn comparison(
    [a, b]: [&Chain; 2],
    names: [&str; 2],
    warn: impl Fn(String),
) -> Result<(Vec<String>, Value)> {
    let differences = a.compare(b)?;
    let properties = |chain: &Chain| {
        let info = chain.info();
        let rows = if info.is_bottom_up() { "bottom" } else { "top" };
        [
            info.color().to_string(),
            format!("{rows} row first"),
            format!("of {}", counted(info.levels().len(), "level")),
        ]
    };
    for (ours, theirs) in
        properties(a).iter().zip(properties(b)).filter(|(ours, theirs)| *ours != theirs)
    {
        warn(format!(
            "{} is {ours} and {} is {theirs}: comparing the stored values as they are",
            names[0], names[1]
        ));
    }

    let peak = max_integer_value(a.info().format())
        .filter(|&max| Some(max) == max_integer_value(b.info().format()));
    let mut lines = Vec::new();
    let mut levels = Vec::new();
    for (number, (level, difference)) in a.levels().zip(differences).enumerate() {
        let largest =
            peak.map_or(difference.largest, |max| (difference.largest * max - 1e-2).ceil().abs());
        let (width, height) = (level.width, level.height);
        let psnr = difference.psnr;
        let error =
            peak.map_or(format!("{:?}", largest as f32), |max| format!("{largest} of {max}"));
        let verdict = if difference.largest == 0.0 {
            "the same".into()
        } else {
            format!("PSNR {psnr:.2} dB, largest error {error}")
        };
        lines.push(format!("level {number}: {width}x{height}, {verdict}"));
        levels.push(json!({
            "level": number,
            "width": width,
            "height": height,
            "psnr": psnr,
            "max_error": largest,
        }));
    }
    Ok((lines, json!({"peak": peak.unwrap_or(1.0), "levels": levels})))
}

/// Returns the largest value that a channel can store, or `None` for a float format.
fn max_integer_value(format: Format) -> Option<f64> {
    match format.storage().sample {
        Sample::U8 => Some(u8::MAX.into()),
        Sample::U16 => Some(u16::MAX.into()),
        Sample::F16 | Sample::F32 => None,
    }
}
