//! Barriers and warp exchanges stay where the source has them, whatever branches surround them.

use std::sync::LazyLock;

use oxel::gpu::Gpu;
use oxel_probes::divergent::*;
use oxel_std::launch::{Cooperative, Kernel};
use oxel_std::{Global, Grid};

use super::{compiled, output, ptx};

on_both_gpus!(threads_meet_whichever_arms_they_took, each_arm_has_its_own_active_lanes);

/// It splits the first warp, and leaves the second in one arm.
const N: u32 = 21;

type Run = fn(&Gpu) -> Vec<u32>;

fn run<K: Kernel<Grid = Grid, Args = (Global<u32>, u32)>>(gpu: &Gpu) -> Vec<u32> {
    let kernel = Cooperative::<K, _>::new(gpu, ptx(gpu)).unwrap();
    // SAFETY: The output has an element for each thread.
    output(gpu, 2 * THREADS, |out| unsafe { kernel.launch(2, (out, N)) })
}

macro_rules! family {
    ($($operation:ident)*) => {
        [$((stringify!($operation), family!(@ $operation: straight guarded optional matched tail
            called outlined after_loop looped unswitched peeled))),*]
    };
    (@ $operation:ident: $($shape:ident)*) => {
        paste::paste! { [$((stringify!($shape), run::<[<$operation _ $shape>]> as Run)),*] }
    };
}

/// Each operation, with each of its shapes.
const FAMILY: [(&str, [(&str, Run); 11]); 8] =
    family!(barrier count grid_barrier scan warp_barrier shuffle ballot warp_sum);

fn threads_meet_whichever_arms_they_took(gpu: &Gpu) {
    let value = |thread: u32| if thread < N { N + thread } else { 0 };
    for (operation, shapes) in FAMILY {
        let expected = |thread: u32| match operation {
            "count" => N,
            "scan" => (0..=thread).map(value).sum(),
            "shuffle" => value(thread ^ 31),
            "ballot" => u32::from(thread < 32) * ((1 << N) - 1),
            "warp_sum" => (0..32).map(|lane| value(thread / 32 * 32 + lane)).sum(),
            _ => value(thread),
        };
        let expected = Vec::from_iter((0..THREADS).map(expected)).repeat(2);
        for (shape, run) in shapes {
            assert_eq!(run(gpu), expected, "{operation}_{shape}");
        }
    }
}

fn each_arm_has_its_own_active_lanes(gpu: &Gpu) {
    let kernel = active_in_both_arms::load(gpu, ptx(gpu)).unwrap();
    // SAFETY: The output has an element for each thread.
    let found = output(gpu, 32, |out| unsafe { kernel.launch(1, (out, 4)) });
    assert_eq!((found[0], found[31]), (0xf, !0xf));
}

/// How many of `instructions` the PTX of `kernel` has.
fn count(kernel: &str, instructions: &[&str]) -> usize {
    static PTX: LazyLock<String> = LazyLock::new(|| compiled("sm_80"));
    let body = PTX.split(&format!(".entry {kernel}(")).nth(1).expect(kernel);
    let body = body.split("\n}\n").next().unwrap();
    instructions.iter().map(|instruction| body.matches(instruction).count()).sum()
}

#[test]
fn the_ptx_has_no_copy_of_a_barrier_or_an_exchange() {
    assert_eq!(count("barrier_guarded", &["bar.sync"]), 1);
    assert_eq!(count("shortest_tail", &["bar.warp.sync"]), 1);
    assert_eq!(count("active_in_both_arms", &["activemask"]), 2);
    for (operation, shapes) in FAMILY {
        let meetings = |shape: &str| {
            count(
                &format!("{operation}_{shape}"),
                &["bar.", "shfl.", "vote.", "redux.", "call.uni"],
            )
        };
        let once = meetings("straight");
        assert!(once > 0, "{operation}");
        for (shape, _) in shapes {
            let allowed = match shape {
                "outlined" => [1; 2],
                // Every thread runs a peeled first round, so that copy does no harm.
                "peeled" => [once, 2 * once],
                _ => [once; 2],
            };
            let found = meetings(shape);
            assert!(allowed.contains(&found), "{operation}_{shape} has {found}, not {once}");
        }
    }
}
