//! Checks that the compiler does not duplicate or move barriers and warp operations, whatever
//! branches surround them.

use std::sync::LazyLock;

use oxel::gpu::Gpu;
use oxel_probes::divergent::*;
use oxel_std::launch::{Cooperative, Kernel};
use oxel_std::{Global, Grid};

use super::{output, probes_ptx, ptx};

on_both_gpus!(threads_reconverge_whichever_arms_they_took, each_arm_has_its_own_active_lanes);

/// The branch threshold. It makes the first warp diverge, and sends all of the second warp down one
/// arm.
const N: u32 = 21;

type RunKernel = fn(&Gpu) -> Vec<u32>;

fn run<K: Kernel<Grid = Grid, Args = (Global<u32>, u32)>>(gpu: &Gpu) -> Vec<u32> {
    let kernel = Cooperative::<K, _>::new(gpu, ptx(gpu)).unwrap();
    // SAFETY: The output has an element for each thread.
    output(gpu, 2 * THREADS, |out| unsafe { kernel.launch(2, (out, N)) })
}

macro_rules! kernel_table {
    ($($operation:ident)*) => {
        [$((stringify!($operation), kernel_table!(@ $operation: straight guarded optional matched
            tail called outlined after_loop looped unswitched peeled))),*]
    };
    (@ $operation:ident: $($shape:ident)*) => {
        paste::paste! { [$((stringify!($shape), run::<[<$operation _ $shape>]> as RunKernel)),*] }
    };
}

/// The kernels for each operation, one per shape of control flow.
const KERNELS: [(&str, [(&str, RunKernel); 11]); 8] =
    kernel_table!(barrier count grid_barrier scan warp_barrier shuffle ballot warp_sum);

fn threads_reconverge_whichever_arms_they_took(gpu: &Gpu) {
    let value = |thread: u32| if thread < N { N + thread } else { 0 };
    for (operation, shapes) in KERNELS {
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

/// Counts the occurrences of any of `instructions` in the PTX of `kernel`.
fn count(kernel: &str, instructions: &[&str]) -> usize {
    static PTX: LazyLock<String> = LazyLock::new(|| probes_ptx("sm_80"));
    let body = PTX.split(&format!(".entry {kernel}(")).nth(1).expect(kernel);
    let body = body.split("\n}\n").next().unwrap();
    instructions.iter().map(|instruction| body.matches(instruction).count()).sum()
}

#[test]
fn the_ptx_has_no_copy_of_a_barrier_or_an_exchange() {
    assert_eq!(count("barrier_guarded", &["bar.sync"]), 1);
    assert_eq!(count("shortest_tail", &["bar.warp.sync"]), 1);
    assert_eq!(count("active_in_both_arms", &["activemask"]), 2);
    for (operation, shapes) in KERNELS {
        let count_convergent = |shape: &str| {
            count(
                &format!("{operation}_{shape}"),
                &["bar.", "shfl.", "vote.", "redux.", "call.uni"],
            )
        };
        let baseline = count_convergent("straight");
        assert!(baseline > 0, "{operation}");
        for (shape, _) in shapes {
            let allowed = match shape {
                "outlined" => [1; 2],
                // Every thread runs the peeled first iteration, so that copy is harmless.
                "peeled" => [baseline, 2 * baseline],
                _ => [baseline; 2],
            };
            let found = count_convergent(shape);
            assert!(allowed.contains(&found), "{operation}_{shape} has {found}, not {baseline}");
        }
    }
}
