//! Fractals, on two views of the Mandelbrot set.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use oxel::{Device, FractalOptions, Palette};
use oxel_report::{Missing, Results, Table};
use oxel_tests::reference::fractal::{SEAHORSES, View, WHOLE_SET, counts, psnr};

use crate::card::Card;
use crate::peers::cinelerra;
use crate::timing::host_seconds;

const VIEWS: [(&str, View); 2] = [("The whole set", WHOLE_SET), ("Seahorse valley", SEAHORSES)];

/// With the FMA instruction. Otherwise each FMA would be a call, and the loop too easy to beat.
fn plain_counts(view: &View) -> Vec<u32> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("fma") {
        #[target_feature(enable = "fma")]
        fn with_fma(view: &View) -> Vec<u32> {
            view.counts()
        }
        // SAFETY: The CPU has it.
        return unsafe { with_fma(view) };
    }
    view.counts()
}

pub fn on_cpu(results: &mut Results) -> Result<()> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for (name, view) in VIEWS {
        let (view, start) = (View { is_f64: true, ..view }, Instant::now());
        let expected = plain_counts(&view);
        let mut add = |subject, seconds: f64| {
            results.add(Table::FractalMilliseconds, name, subject, 1e3 * seconds)
        };
        add("plain scalar", start.elapsed().as_secs_f64());
        let found = counts(&Device::cpu().fractal(&view.options().palette(Palette::Counts))?);
        ensure!(found == expected, "{name}: the counts are not the plain loop's");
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

pub fn on_gpu(card: &Card, source: Option<&Path>, results: &mut Results) -> Result<()> {
    let peer = match cinelerra::compile(card, source) {
        Err(error) if error.is::<Missing>() => {
            results.skip("Cinelerra", &error);
            None
        }
        compiled => Some(compiled?),
    };
    for (name, view) in VIEWS {
        let found =
            Device::from(card.gpu.clone()).fractal(&view.options().palette(Palette::Counts))?;
        ensure!(
            counts(&found) == plain_counts(&view),
            "{name}: the counts are not the plain loop's"
        );
        let case = format!("{name}, {}", view.options().precision_used()?);
        let mut add =
            |subject, value| results.add(Table::FractalMicroseconds, &case, subject, value);
        add("oxel", time(card, &view.options())?);
        add("classic", time(card, &view.options().palette(Palette::Classic(cinelerra::COLORS)))?);
        add("16 passes", time(card, &view.options().passes(16))?);
        if let Some(module) = &peer {
            let figures = cinelerra::time(card, module, view)?;
            ensure!(
                figures.alike >= 0.99,
                "{name}: {} of Cinelerra's pixels are alike",
                figures.alike
            );
            add("Cinelerra", figures.own_launch);
            add("with a block a tile", figures.block_a_tile);
            add("% of pixels alike", 100.0 * figures.alike);
        }
    }
    Ok(())
}

fn time(card: &Card, options: &FractalOptions) -> Result<f64> {
    let (plan, expected) = (card.gpu.plan_fractal(options)?, Device::cpu().fractal(options)?);
    let target = plan.alloc_image()?;
    plan.run(options, &target)?;
    ensure!(target.download()? == expected, "{options:?}: the GPU's bytes are not the CPU's");
    card.time(
        expected.packed().len(),
        || Ok(plan.alloc_image()?),
        |target| Ok(plan.run(options, target)?),
    )
}
