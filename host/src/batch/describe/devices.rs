//! Describes this machine's devices.

use oxel_cuda::Card;
use serde_json::{Value, json};

use crate::runtime::gpu;

/// Returns a line for each device, and the JSON of `oxel devices`. Having no GPU is not an error.
pub fn devices() -> (Vec<String>, Value) {
    let threads = rayon::current_num_threads();
    let (gpus, no_cuda) = match gpu::cards() {
        Ok(gpus) => (gpus, None),
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    let fastest = Card::fastest().ok().filter(|gpu| gpu.problem.is_none()).map(|gpu| gpu.index);

    let mut lines = vec![format!("cpu     {threads} threads")];
    lines.extend(no_cuda.iter().map(|reason| format!("cuda    none: {reason}")));
    let mut entries = Vec::new();
    for gpu in &gpus {
        let device = format!("cuda:{}", gpu.index);
        let (major, minor) = gpu.capability;
        let is_fastest = Some(gpu.index) == fastest;
        let remark = match &gpu.problem {
            Some(problem) => format!(" ({problem})"),
            None if is_fastest && gpus.len() > 1 => " (the fastest)".into(),
            None => String::new(),
        };
        let memory_gib = gpu.memory as f64 / f64::from(1 << 30);
        let bandwidth_gb = gpu.bandwidth / 1_000_000_000;
        lines.push(format!(
            "{device:7} {}, sm_{major}{minor}, {memory_gib:.0} GiB, {bandwidth_gb} GB/s{remark}",
            gpu.name
        ));
        entries.push(json!({
            "device": device,
            "name": gpu.name,
            "capability": [major, minor],
            "memory": gpu.memory,
            "bandwidth": gpu.bandwidth,
            "fastest": is_fastest,
            "problem": gpu.problem,
        }));
    }
    (lines, json!({ "threads": threads, "cards": entries, "no_cuda": no_cuda }))
}
