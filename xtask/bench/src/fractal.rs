//! Times fractal rendering on two views of the Mandelbrot set.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use oxel::{Device, FractalOptions, Palette};
use oxel_reference::reference::fractal::{SEAHORSES, View, WHOLE_SET, counts, psnr};
use oxel_report::{Missing, Results, Table};

use crate::gpu::GpuBench;
use crate::peers::cinelerra;
use crate::timing::host_seconds;

const VIEWS: [(&str, View); 2] = [("The whole set", WHOLE_SET), ("Seahorse valley", SEAHORSES)];

/// Computes iteration counts with the plain scalar loop, compiled to use the FMA instruction.
/// Otherwise each FMA would be a function call, and the loop would be too easy to beat.
fn plain_counts(view: &View) -> Vec<u32> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("fma") {
        #[target_feature(enable = "fma")]
        fn with_fma(view: &View) -> Vec<u32> {
            view.counts()
        }
        // SAFETY: The check above found that this CPU supports FMA.
        return unsafe { with_fma(view) };
    }
    view.counts()
}

pub fn on_cpu(results: &mut Results) -> Result<()> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for (name, view) in VIEWS {
        let view = View { is_f64: true, ..view };
        let start = Instant::now();
        let expected = plain_counts(&view);
        let mut add = |subject, seconds: f64| {
            results.add(Table::FractalMilliseconds, name, subject, 1e3 * seconds)
        };
        add("plain scalar", start.elapsed().as_secs_f64());
        let found = counts(&Device::cpu().fractal(&view.options().palette(Palette::Counts))?);
        ensure!(found == expected, "{name}: the iteration counts differ from the plain loop's");
        let time = || host_seconds(5, || Ok(Device::cpu().fractal(&view.options()).map(drop)?));
        add("one thread", one_thread.install(time)?);
        add("all threads", time()?);
    }
    for (name, view) in VIEWS {
        let draw = |options: FractalOptions| Device::cpu().fractal(&options);
        let reference = draw(view.sized(16 * 480, 16 * 270).options())?;
        for (subject, passes) in [("1 pass", 1), ("4 passes", 4), ("16 passes", 16)] {
            let image = draw(view.sized(480, 270).options().passes(passes))?;
            results.add(Table::FractalDecibels, name, subject, psnr(&image, &reference));
        }
    }
    Ok(())
}

pub fn on_gpu(bench: &GpuBench, source: Option<&Path>, results: &mut Results) -> Result<()> {
    let peer = match cinelerra::compile(bench, source) {
        Err(error) if error.is::<Missing>() => {
            results.skip("Cinelerra", &error);
            None
        }
        compiled => Some(compiled?),
    };
    for (name, view) in VIEWS {
        let found =
            Device::from(bench.gpu.clone()).fractal(&view.options().palette(Palette::Counts))?;
        ensure!(
            counts(&found) == plain_counts(&view),
            "{name}: the iteration counts differ from the plain loop's"
        );
        let case = format!("{name}, {}", view.options().precision_used()?);
        let mut add =
            |subject, value| results.add(Table::FractalMicroseconds, &case, subject, value);
        add("oxel", time(bench, &view.options())?);
        add(
            "`classic` palette",
            time(bench, &view.options().palette(Palette::Classic(cinelerra::COLORS)))?,
        );
        add("16 passes", time(bench, &view.options().passes(16))?);
        if let Some(module) = &peer {
            let measured = cinelerra::time(bench, module, view)?;
            ensure!(
                measured.matching >= 0.99,
                "{name}: only {} of Cinelerra's pixels match oxel's, and 0.99 must",
                measured.matching
            );
            add("Cinelerra", measured.own_launch);
            add("Cinelerra, one block per tile", measured.block_per_tile);
            add("% of pixels that match", 100.0 * measured.matching);
        }
    }
    Ok(())
}

fn time(bench: &GpuBench, options: &FractalOptions) -> Result<f64> {
    let plan = bench.gpu.plan_fractal(options)?;
    let expected = Device::cpu().fractal(options)?;
    let target = plan.alloc_image()?;
    plan.run(options, &target)?;
    ensure!(target.download()? == expected, "{options:?}: the GPU's output differs from the CPU's");
    bench.time(
        expected.packed().len(),
        || Ok(plan.alloc_image()?),
        |target| Ok(plan.run(options, target)?),
    )
}
