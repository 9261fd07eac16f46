//! GPU-resident fractal plans.

use std::thread;

use oxel::gpu::Gpu;
use oxel::{Image, Palette};
use oxel_reference::reference::fractal::{SEAHORSES, WHOLE_SET};

use super::{DRAGON, on_cpu};
use crate::support::texture;

on_both_gpus!(
    threads_share_a_plan_for_any_view,
    a_plan_writes_a_window_of_the_callers_memory,
    passes_run_one_at_a_time_into_any_target,
    arguments_that_do_not_match_the_plan_are_rejected,
);

fn threads_share_a_plan_for_any_view(gpu: &Gpu) {
    let plan = gpu.plan_fractal(&DRAGON.sized(33, 20).options().passes(2)).unwrap();
    thread::scope(|scope| {
        for (view, passes) in [(WHOLE_SET, 1), (SEAHORSES, 3), (DRAGON, 4)] {
            let plan = &plan;
            let options = view.sized(33, 20).options().passes(passes);
            scope.spawn(move || {
                let target = plan.alloc_image().unwrap();
                for options in [options.clone(), options.palette(Palette::Fire)] {
                    plan.run(&options, &target).unwrap();
                    assert_eq!(target.download().unwrap(), on_cpu(&options));
                }
            });
        }
    });
}

fn a_plan_writes_a_window_of_the_callers_memory(gpu: &Gpu) {
    let canvas = texture(50, 30, 1);
    let options = DRAGON.sized(35, 19).options().passes(3);
    let plan = gpu.plan_fractal(&options).unwrap();
    let whole = gpu.upload(&canvas).unwrap();
    let info = plan.image_info();
    // SAFETY: The 35×19 window at (3, 2) lies inside the 50×30 image `whole`, which outlives it.
    let window = unsafe { gpu.wrap_image(info, whole.address() + 412, 200) }.unwrap();
    plan.run(&options, &window).unwrap();
    assert_eq!(window.download().unwrap(), on_cpu(&options));
    window.write(&Image::borrowed(info, &canvas.packed()[412..], 200).unwrap()).unwrap();
    assert_eq!(whole.download().unwrap(), canvas, "it wrote outside the window");
}

fn passes_run_one_at_a_time_into_any_target(gpu: &Gpu) {
    let options = |passes| DRAGON.sized(30, 17).options().passes(passes);
    let plan = gpu.plan_fractal(&options(3)).unwrap();
    let targets = [(); 3].map(|()| plan.alloc_image().unwrap());
    assert!(!plan.refine(&targets[0]).unwrap());
    plan.start(&SEAHORSES.sized(30, 17).options().passes(9), &targets[0]).unwrap();
    assert!(plan.refine(&targets[0]).unwrap());

    plan.start(&options(3), &targets[0]).unwrap();
    let refined = [1, 2, 0].map(|target| plan.refine(&targets[target]).unwrap());
    assert_eq!(refined, [true, true, false]);
    for (passes, target) in (1..).zip(&targets) {
        assert_eq!(target.download().unwrap(), on_cpu(&options(passes)));
    }

    plan.start(&options(3), &targets[0]).unwrap();
    plan.run(&options(2), &targets[0]).unwrap();
    assert!(!plan.refine(&targets[0]).unwrap(), "the run has overwritten the sums");
}

fn arguments_that_do_not_match_the_plan_are_rejected(gpu: &Gpu) {
    let options = || DRAGON.sized(8, 8).options();
    let plan = gpu.plan_fractal(&options()).unwrap();
    let fits = plan.alloc_image().unwrap();
    for (options, target, text) in [
        (options().size(8, 9), fits.clone(), "expected an image of 8x8 rgba8, not 8x9 rgba8"),
        (options().palette(Palette::Counts), fits.clone(), "not 8x8 r32f"),
        (options().passes(2), fits, "a single pass"),
        (options(), gpu.upload(&texture(8, 7, 1)).unwrap(), "not 8x7 rgba8"),
        (options(), Gpu::emulator(0).upload(&texture(8, 8, 1)).unwrap(), "one GPU"),
    ] {
        let error = plan.run(&options, &target).unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    }
}
