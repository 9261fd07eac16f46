//! Stopping work with `Device::with_cancel`.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use oxel::batch::{Batch, Event, Operation, Setting};
use oxel::{
    Device, EnvOptions, Error, Filter, Format, FractalOptions, KuwaharaOptions, Layers, MipOptions,
    ResampleOptions, Result,
};

use crate::support::texture;

/// Returns a device that is cancelled by its first progress report, and the number of reports.
fn impatient(device: &Device) -> (Device, Arc<AtomicU32>) {
    let cancel = Arc::new(AtomicBool::new(false));
    let reports = Arc::new(AtomicU32::new(0));
    let counted = reports.clone();
    let device = device.clone().with_cancel(cancel.clone()).with_progress(move |_| {
        cancel.store(true, Relaxed);
        counted.fetch_add(1, Relaxed);
    });
    (device, reports)
}

fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work)
}

fn assert_cancelled<T>(result: Result<T>) {
    assert!(matches!(result.map(drop), Err(Error::Cancelled)));
}

fn nothing_starts_once_the_flag_is_set(device: &Device) {
    let cancel = Arc::new(AtomicBool::new(true));
    let device = device.clone().with_cancel(cancel.clone());
    let image = texture(16, 8, 1);
    assert_cancelled(device.mip(&image, &MipOptions::new()));
    assert_cancelled(device.resample(&image, &ResampleOptions::blur(1.0)));
    assert_cancelled(device.env(&image, &EnvOptions::new()));
    cancel.store(false, Relaxed);
    let chain = device.mip(&image, &MipOptions::new()).unwrap();
    assert_eq!(chain, Device::cpu().mip(&image, &MipOptions::new()).unwrap());
}

fn a_painting_and_a_fractal_stop_after_the_part_in_hand(device: &Device) {
    let (painter, reports) = impatient(device);
    let options = KuwaharaOptions::new().levels(2).radius(2.0);
    assert_cancelled(on_one_thread(|| painter.kuwahara(&texture(24, 24, 1), &options)));
    assert_eq!(reports.load(Relaxed), 1);

    let (drawer, reports) = impatient(device);
    let options = FractalOptions::mandelbrot().size(32, 32).passes(4);
    assert_cancelled(on_one_thread(|| drawer.fractal(&options)));
    assert_eq!(reports.load(Relaxed), 1);
}

on_every_back_end!(
    nothing_starts_once_the_flag_is_set,
    a_painting_and_a_fractal_stop_after_the_part_in_hand
);

#[test]
fn every_encoder_stops_after_the_blocks_in_hand() {
    use Format::*;
    let image = texture(128, 128, 2);
    for format in [Bc1, Bc7, Bc6h, Astc4x4, Etc2Rgba, Uastc, Etc1sAlpha] {
        let (device, reports) = impatient(&Device::cpu());
        let options = MipOptions::new().format(format).rdo(1.0);
        assert_cancelled(on_one_thread(|| device.mip(&image, &options)));
        assert_eq!(reports.load(Relaxed), 1, "{format}");
    }
}

#[test]
fn an_environment_reports_progress_up_to_1_and_stops_after_the_rows_in_hand() {
    use oxel::Prefilter::{Charlie, Ggx, Lambert};
    let sky = texture(128, 64, 1);
    let plain = EnvOptions::new().size(32);
    let mut cases = Vec::from(
        [Ggx, Charlie, Lambert]
            .map(|lobe| plain.clone().prefilter(lobe).levels(1 + 2 * u32::from(lobe != Lambert))),
    );
    cases.extend([plain.clone().format(Format::Bc6h), plain.clone().panorama(true), plain]);
    for options in cases {
        let fractions = Arc::new(Mutex::new(Vec::new()));
        let seen = fractions.clone();
        let device = Device::cpu().with_progress(move |done| seen.lock().unwrap().push(done));
        device.env(&sky, &options).unwrap();
        let fractions = fractions.lock().unwrap();
        assert!(fractions.len() > 1 && fractions.is_sorted(), "{options:?}: {fractions:?}");
        assert_eq!(fractions.last(), Some(&1.0), "{options:?}");

        let (device, reports) = impatient(&Device::cpu());
        assert_cancelled(on_one_thread(|| device.env(&sky, &options)));
        assert_eq!(reports.load(Relaxed), 1, "{options:?}");
    }
}

/// Runs `work` on a CPU device that is cancelled part of the way through its first parallel loop.
fn cancelled_in_the_first_loop<T: Send>(work: impl FnOnce(&Device) -> T + Send) -> T {
    // A pool that takes its oldest job first runs the spawned one before a loop's second half.
    #[allow(deprecated)]
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).breadth_first().build().unwrap();
    let cancel = Arc::new(AtomicBool::new(false));
    let device = Device::cpu().with_cancel(cancel.clone());
    pool.install(|| {
        rayon::spawn(move || cancel.store(true, Relaxed));
        work(&device)
    })
}

#[test]
fn filtered_levels_and_cubes_stop_within_a_pass() {
    // Each bake has a single pass, over an image that is tall enough to be split.
    for (image, layers) in
        [(texture(8, 1200, 1), Layers::Single), (texture(16, 96, 1), Layers::Cube)]
    {
        let options = MipOptions::new().filter(Filter::Kaiser).levels(2).layers(layers);
        assert_cancelled(cancelled_in_the_first_loop(|device| device.mip(&image, &options)));
    }
}

#[test]
fn a_batch_counts_a_stopped_task_as_cancelled_and_leaves_no_output() {
    let folder = tempfile::tempdir().unwrap();
    let [art, baked] = ["art", "baked"].map(|name| folder.path().join(name));
    for name in ["a.png", "b.png"] {
        texture(128, 128, 3).save(art.join(name)).unwrap();
    }
    let batch = Batch::new(Operation::Mip, [&art], &baked).settings([Setting::Format(Format::Bc7)]);
    let plan = batch.plan().unwrap();
    let (device, _) = impatient(&Device::cpu());
    let endings = Mutex::new(0);
    let count = |event: Event| {
        *endings.lock().unwrap() += u32::from(!matches!(event, Event::Started(_)));
    };
    let summary = on_one_thread(|| plan.run(&device, &false.into(), count)).unwrap();
    assert_eq!([summary.written, summary.failed, summary.cancelled], [0, 0, 2]);
    assert_eq!(endings.into_inner().unwrap(), 0);
    assert!(!baked.join("a.ktx2").exists() && !baked.join("b.ktx2").exists());
}
