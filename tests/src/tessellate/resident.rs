//! Curves and polylines that stay on the GPU.

use std::thread;

use oxel::gpu::{Gpu, GpuPolylines};
use oxel::{Curve, Error, Vec2};
use oxel_std::launch::Buffer;
use oxel_tests::reference::tessellate::cubics;

use super::{by_curvature, curve, huge, on_cpu, within};
use crate::support::card;

on_both_gpus!(
    the_callers_memory_is_written_only_if_it_has_room,
    a_refused_run_leaves_empty_polylines_and_a_plan_that_works,
    polylines_grow_only_when_they_must,
    threads_share_a_plan_for_any_curves,
    two_streams_that_share_polylines_stay_within_them,
    what_does_not_fit_a_plan_is_refused,
);

const UNTOUCHED: u32 = 0xdead_beef;

/// Words of the caller's own, with a few more on each side of the offsets and the vertices.
struct Guarded {
    offsets: Buffer<u32, Gpu>,
    vertices: Buffer<u32, Gpu>,
    polylines: GpuPolylines,
}

impl Guarded {
    fn new(gpu: &Gpu, curves: usize, capacity: usize) -> Self {
        let words = |count| Buffer::from_slice(gpu, &vec![UNTOUCHED; count]).unwrap();
        let (offsets, vertices) = (words(curves + 3), words(2 * capacity + 4));
        let (first, second) = (offsets.global().address() + 4, vertices.global().address() + 8);
        // SAFETY: Both lie in buffers that live as long.
        let polylines = unsafe { gpu.wrap_polylines(first, curves, second, capacity) }.unwrap();
        Self { offsets, vertices, polylines }
    }

    fn assert_holds(&self, offsets: &[u32], vertices: &[Vec2]) {
        for (buffer, guard, words) in
            [(&self.offsets, 1, offsets), (&self.vertices, 2, super::bits(vertices))]
        {
            let mut expected = vec![UNTOUCHED; buffer.len()];
            expected[guard..][..words.len()].copy_from_slice(words);
            assert!(buffer.to_vec().unwrap() == expected);
        }
    }
}

fn the_callers_memory_is_written_only_if_it_has_room(gpu: &Gpu) {
    let (curves, options, plan) = (cubics(301, 1), within(0.25), gpu.plan_tessellate(300).unwrap());
    let (all, expected) = (gpu.upload_curves(&curves).unwrap(), on_cpu(&curves[1..], &options));
    // SAFETY: They lie in `all`, which outlives them.
    let source =
        unsafe { gpu.wrap_curves(all.address() + size_of::<Curve>() as u64, 300) }.unwrap();
    let needed = expected.vertices().len();
    for capacity in [0, needed - 1, needed, needed + 40] {
        let target = Guarded::new(gpu, 300, capacity);
        plan.run(&source, &options, &target.polylines).unwrap();
        assert_eq!(target.polylines.needed().unwrap(), needed);
        target.assert_holds(
            expected.offsets(),
            if capacity < needed { &[] } else { expected.vertices() },
        );
        match target.polylines.download() {
            Ok(found) => assert!(capacity >= needed && found == expected),
            Err(error) => assert!(
                error.to_string().ends_with(&format!("room for {capacity}")) && capacity < needed
            ),
        }
    }
}

fn a_refused_run_leaves_empty_polylines_and_a_plan_that_works(gpu: &Gpu) {
    let (good, plan) = (cubics(400, 1), gpu.plan_tessellate(400).unwrap());
    let mut bad = good.clone();
    bad[333] = curve(&[[0.0, f32::INFINITY], [0.0, 0.0]]);
    let (source, target) = (gpu.upload_curves(&bad).unwrap(), Guarded::new(gpu, 400, 9000));
    assert!(target.polylines.download().unwrap().is_empty());
    plan.run(&source, &within(1.0), &target.polylines).unwrap();
    assert!(matches!(target.polylines.needed(), Err(Error::Curve { index: 333, .. })));
    target.assert_holds(&[0; 401], &[]);

    source.write(&good).unwrap();
    plan.run(&source, &within(1.0).max_vertices(1000), &target.polylines).unwrap();
    assert!(matches!(target.polylines.download(), Err(Error::TooManyVertices { limit: 1000, .. })));
    target.assert_holds(&[0; 401], &[]);

    plan.run(&source, &within(1.0), &target.polylines).unwrap();
    assert_eq!(target.polylines.download().unwrap(), on_cpu(&good, &within(1.0)));
}

fn polylines_grow_only_when_they_must(gpu: &Gpu) {
    let (curves, plan) = (cubics(100, 1), gpu.plan_tessellate(100).unwrap());
    let (source, mut target) =
        (gpu.upload_curves(&curves).unwrap(), plan.alloc_polylines(0).unwrap());
    for (tolerance, grows) in [(1.0, true), (1.0, false), (4.0, false), (0.1, true)] {
        let (before, expected) = (target.vertices_address(), on_cpu(&curves, &within(tolerance)));
        let count = plan.run_and_grow(&source, &within(tolerance), &mut target).unwrap();
        assert_eq!(
            (count, target.vertices_address() != before),
            (expected.vertices().len(), grows)
        );
        assert_eq!(target.download().unwrap(), expected);
    }
}

fn threads_share_a_plan_for_any_curves(gpu: &Gpu) {
    let plan = &gpu.plan_tessellate(900).unwrap();
    thread::scope(|scope| {
        for counts in [[900, 1], [0, 555], [257, 0]] {
            scope.spawn(move || {
                let target = plan.alloc_polylines(900 * 32).unwrap();
                for (count, options) in counts.into_iter().zip([within(2.0), by_curvature()]) {
                    let curves = cubics(count, count as u64);
                    plan.run(&gpu.upload_curves(&curves).unwrap(), &options, &target).unwrap();
                    assert_eq!(target.download().unwrap(), on_cpu(&curves, &options));
                }
            });
        }
    });
}

fn what_does_not_fit_a_plan_is_refused(gpu: &Gpu) {
    let (plan, curves) =
        (gpu.plan_tessellate(8).unwrap(), |count| gpu.upload_curves(&cubics(count, 1)).unwrap());
    let (fits, eight) = (plan.alloc_polylines(999).unwrap(), curves(8));
    // SAFETY: Each lies in memory that outlives it, and none is ever written.
    let wrap =
        |offsets, curves, vertices| unsafe { gpu.wrap_polylines(offsets, curves, vertices, 4) };
    let (offsets, vertices) = (fits.offsets_address(), fits.vertices_address());
    let run = |source, target| plan.run(source, &within(1.0), &target).unwrap_err();
    for (refusal, text) in [
        (run(&curves(9), fits.clone()), "in the plan for 8 curves, not 9"),
        (run(&eight, wrap(offsets, 7, vertices).unwrap()), "in the polylines for 7 curves, not 8"),
        (run(&eight, wrap(vertices + 24, 8, vertices).unwrap()), "overlap"),
        (run(&eight, wrap(offsets, 8, eight.address() + 280).unwrap()), "overlap"),
        (run(&Gpu::emulator(0).upload_curves(&[]).unwrap(), fits.clone()), "one GPU"),
        (wrap(offsets, 8, vertices + 4).unwrap_err(), "no multiple of 8"),
        (eight.write(&cubics(7, 1)).unwrap_err(), "expected 8 curves, not 7"),
        (gpu.plan_tessellate(usize::MAX).unwrap_err(), "limit of 2^30"),
        (plan.alloc_polylines(usize::MAX).unwrap_err(), "over the limit"),
    ] {
        assert!(refusal.to_string().contains(text), "{refusal}");
    }
}

/// Their sum does not fit in 32 bits.
#[test]
#[ignore = "needs a GPU"]
fn billions_of_vertices_are_counted_without_being_made() {
    let huge = huge();
    let (curves, options) =
        (vec![huge; 5 << 20], within(huge.least_tolerance()).max_vertices(1 << 31));
    let expected = (on_cpu(&[huge], &options).vertices().len() * curves.len()) as u64;
    assert!(expected > 1 << 32);
    for device in [card().into(), oxel::Device::cpu()] {
        let outcome = device.tessellate(&curves, &options);
        assert!(
            matches!(outcome, Err(Error::TooManyVertices { needed, .. }) if needed == expected)
        );
    }
}

/// What they leave is a mixture, but neither may follow the other's offsets out of bounds.
fn two_streams_that_share_polylines_stay_within_them(gpu: &Gpu) {
    let (count, rounds) = if gpu.to_string() == "emulator" { (300, 1) } else { (20_000, 100) };
    let (curves, options) = (cubics(count, 5), [within(0.01), within(10.0)]);
    let expected = on_cpu(&curves, &options[0]);
    let plans = options.each_ref().map(|_| gpu.with_new_stream().unwrap());
    let plans = plans.map(|stream| (stream.plan_tessellate(count).unwrap(), stream));
    let shared = plans[0].0.alloc_polylines(expected.vertices().len()).unwrap();
    let curves = gpu.upload_curves(&curves).unwrap();
    for _ in 0..rounds {
        for ((plan, _), options) in plans.iter().zip(&options) {
            plan.run(&curves, options, &shared).unwrap();
        }
    }
    plans.iter().for_each(|(_, stream)| stream.synchronize().unwrap());
    plans[0].0.run(&curves, &options[0], &shared).unwrap();
    assert_eq!(shared.download().unwrap().vertices(), expected.vertices());
}
