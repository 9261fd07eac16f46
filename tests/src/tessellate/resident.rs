//! GPU-resident curves and polylines.

use std::thread;

use oxel::gpu::{Gpu, GpuPolylines};
use oxel::{Curve, Error, Vec2};
use oxel_reference::reference::tessellate::cubics;
use oxel_std::launch::Buffer;

use super::{by_curvature, curve, huge_curve, on_cpu, with_tolerance};
use crate::support::cuda_gpu;

on_both_gpus!(
    the_callers_memory_is_written_only_if_it_has_room,
    a_failed_run_leaves_empty_polylines_and_a_usable_plan,
    polylines_grow_only_when_needed,
    threads_share_a_plan_for_any_curves,
    two_streams_that_share_polylines_stay_in_bounds,
    arguments_that_do_not_match_the_plan_are_rejected,
);

const UNTOUCHED: u32 = 0xdead_beef;

/// Polylines in caller-owned buffers, with guard words on each side of the offsets and the
/// vertices.
struct Guarded {
    offsets: Buffer<u32, Gpu>,
    vertices: Buffer<u32, Gpu>,
    polylines: GpuPolylines,
}

impl Guarded {
    fn new(gpu: &Gpu, curves: usize, capacity: usize) -> Self {
        let words = |count| Buffer::from_slice(gpu, &vec![UNTOUCHED; count]).unwrap();
        let offsets = words(curves + 3);
        let vertices = words(2 * capacity + 4);
        let offsets_address = offsets.global().address() + 4;
        let vertices_address = vertices.global().address() + 8;
        // SAFETY: After their leading guard words, the buffers have room for `curves + 1` offsets
        // and `capacity` vertices. They are stored with `polylines`, so they live as long as it
        // does.
        let polylines =
            unsafe { gpu.wrap_polylines(offsets_address, curves, vertices_address, capacity) }
                .unwrap();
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
    let curves = cubics(301, 1);
    let options = with_tolerance(0.25);
    let plan = gpu.plan_tessellate(300).unwrap();
    let all = gpu.upload_curves(&curves).unwrap();
    let expected = on_cpu(&curves[1..], &options);
    // SAFETY: These are the last 300 of the 301 curves in `all`, which outlives `source`.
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

fn a_failed_run_leaves_empty_polylines_and_a_usable_plan(gpu: &Gpu) {
    let good = cubics(400, 1);
    let plan = gpu.plan_tessellate(400).unwrap();
    let mut bad = good.clone();
    bad[333] = curve(&[[0.0, f32::INFINITY], [0.0, 0.0]]);
    let source = gpu.upload_curves(&bad).unwrap();
    let target = Guarded::new(gpu, 400, 9000);
    assert!(target.polylines.download().unwrap().is_empty());
    plan.run(&source, &with_tolerance(1.0), &target.polylines).unwrap();
    assert!(matches!(target.polylines.needed(), Err(Error::Curve { index: 333, .. })));
    target.assert_holds(&[0; 401], &[]);

    source.write(&good).unwrap();
    plan.run(&source, &with_tolerance(1.0).max_vertices(1000), &target.polylines).unwrap();
    assert!(matches!(target.polylines.download(), Err(Error::TooManyVertices { limit: 1000, .. })));
    target.assert_holds(&[0; 401], &[]);

    plan.run(&source, &with_tolerance(1.0), &target.polylines).unwrap();
    assert_eq!(target.polylines.download().unwrap(), on_cpu(&good, &with_tolerance(1.0)));
}

fn polylines_grow_only_when_needed(gpu: &Gpu) {
    let curves = cubics(100, 1);
    let plan = gpu.plan_tessellate(100).unwrap();
    let source = gpu.upload_curves(&curves).unwrap();
    let mut target = plan.alloc_polylines(0).unwrap();
    for (tolerance, grows) in [(1.0, true), (1.0, false), (4.0, false), (0.1, true)] {
        let before = target.vertices_address();
        let expected = on_cpu(&curves, &with_tolerance(tolerance));
        let count = plan.run_and_grow(&source, &with_tolerance(tolerance), &mut target).unwrap();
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
                for (count, options) in
                    counts.into_iter().zip([with_tolerance(2.0), by_curvature()])
                {
                    let curves = cubics(count, count as u64);
                    plan.run(&gpu.upload_curves(&curves).unwrap(), &options, &target).unwrap();
                    assert_eq!(target.download().unwrap(), on_cpu(&curves, &options));
                }
            });
        }
    });
}

fn arguments_that_do_not_match_the_plan_are_rejected(gpu: &Gpu) {
    let plan = gpu.plan_tessellate(8).unwrap();
    let curves = |count| gpu.upload_curves(&cubics(count, 1)).unwrap();
    let fits = plan.alloc_polylines(999).unwrap();
    let eight = curves(8);
    // SAFETY: Each address lies in an allocation that outlives the wrapper. Every run that uses one
    // is rejected, so nothing is written through it.
    let wrap =
        |offsets, curves, vertices| unsafe { gpu.wrap_polylines(offsets, curves, vertices, 4) };
    let offsets = fits.offsets_address();
    let vertices = fits.vertices_address();
    let run = |source, target| plan.run(source, &with_tolerance(1.0), &target).unwrap_err();
    for (error, text) in [
        (run(&curves(9), fits.clone()), "in the plan for 8 curves, not 9"),
        (run(&eight, wrap(offsets, 7, vertices).unwrap()), "in the polylines for 7 curves, not 8"),
        (run(&eight, wrap(vertices + 24, 8, vertices).unwrap()), "overlap"),
        (run(&eight, wrap(offsets, 8, eight.address() + 280).unwrap()), "overlap"),
        (run(&Gpu::emulator(0).upload_curves(&[]).unwrap(), fits.clone()), "one GPU"),
        (wrap(offsets, 8, vertices + 4).unwrap_err(), "not a multiple of 8"),
        (eight.write(&cubics(7, 1)).unwrap_err(), "expected 8 curves, not 7"),
        (gpu.plan_tessellate(usize::MAX).unwrap_err(), "limit of 2^30"),
        (plan.alloc_polylines(usize::MAX).unwrap_err(), "over the limit"),
    ] {
        assert!(error.to_string().contains(text), "{error}");
    }
}

/// The total number of vertices does not fit in 32 bits.
#[test]
#[ignore = "needs a GPU"]
fn billions_of_vertices_are_counted_without_being_generated() {
    let huge_curve = huge_curve();
    let curves = vec![huge_curve; 5 << 20];
    let options = with_tolerance(huge_curve.least_tolerance()).max_vertices(1 << 31);
    let expected = (on_cpu(&[huge_curve], &options).vertices().len() * curves.len()) as u64;
    assert!(expected > 1 << 32);
    for device in [cuda_gpu().into(), oxel::Device::cpu()] {
        let outcome = device.tessellate(&curves, &options);
        assert!(
            matches!(outcome, Err(Error::TooManyVertices { needed, .. }) if needed == expected)
        );
    }
}

/// The result is a mixture of both runs, but neither run may follow the other's offsets out of
/// bounds.
fn two_streams_that_share_polylines_stay_in_bounds(gpu: &Gpu) {
    let (count, rounds) = if gpu.to_string() == "emulator" { (300, 1) } else { (20_000, 100) };
    let curves = cubics(count, 5);
    let options = [with_tolerance(0.01), with_tolerance(10.0)];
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
