//! Timing on the host's clock.

use std::time::Instant;

use anyhow::Result;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Calls `run` once to warm up, then returns the median time of `rounds` more calls, in seconds.
pub fn host_seconds(rounds: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    run()?;
    let times = (0..rounds).map(|_| {
        let start = Instant::now();
        run().map(|()| start.elapsed().as_secs_f64())
    });
    times.collect::<Result<_>>().map(median)
}
