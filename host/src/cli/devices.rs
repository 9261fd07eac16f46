//! `oxel devices`.

use anyhow::Result;
use oxel_cuda::Card;
use serde_json::json;

use crate::cli::common::Common;
use crate::runtime::gpu;

/// Having no GPU is an answer, not an error.
pub fn run(common: &Common) -> Result<()> {
    let threads = rayon::current_num_threads();
    let (cards, no_cuda) = match gpu::cards() {
        Ok(cards) => (cards, None),
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    let fastest = Card::fastest().ok().filter(|card| card.problem.is_none()).map(|card| card.index);

    let mut lines = vec![format!("cpu     {threads} threads")];
    lines.extend(no_cuda.iter().map(|reason| format!("cuda    none: {reason}")));
    let mut entries = Vec::new();
    for card in &cards {
        let (device, (major, minor)) = (format!("cuda:{}", card.index), card.capability);
        let is_fastest = Some(card.index) == fastest;
        let remark = match &card.problem {
            Some(problem) => format!(" ({problem})"),
            None if is_fastest && cards.len() > 1 => " (the fastest)".into(),
            None => String::new(),
        };
        let (gibibytes, gigabytes) =
            (card.memory as f64 / f64::from(1 << 30), card.bandwidth / 1_000_000_000);
        lines.push(format!(
            "{device:7} {}, sm_{major}{minor}, {gibibytes:.0} GiB, {gigabytes} GB/s{remark}",
            card.name
        ));
        entries.push(json!({
            "device": device,
            "name": card.name,
            "capability": [major, minor],
            "memory": card.memory,
            "bandwidth": card.bandwidth,
            "fastest": is_fastest,
            "problem": card.problem,
        }));
    }
    common.report(&lines, &json!({ "threads": threads, "cards": entries, "no_cuda": no_cuda }))
}
