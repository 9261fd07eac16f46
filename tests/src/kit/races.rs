//! Runs twenty kernels with and without their planted data races.

use std::env;
use std::process::Command;

use oxel::gpu::Gpu;
use oxel_probes::races::*;
use oxel_std::Grid;
use oxel_std::launch::{Buffer, Cooperative, Kernel, Result};

use super::{error_of, every_ptx};
use crate::support::cuda_gpu;

on_both_gpus!(without_its_bug_each_kernel_gives_its_sum);

struct Case {
    name: &'static str,
    run: fn(&Gpu, &'static str, bool) -> Result<u32>,
    sum: u32,
    space: &'static str,
}

fn run<K: Kernel<Grid = Grid, Args = (Words, bool)>>(
    gpu: &Gpu,
    ptx: &'static str,
    bug: bool,
) -> Result<u32> {
    let words = Buffer::zeroed(gpu, WORDS)?;
    // SAFETY: The buffer has `WORDS` zeros. A planted race changes only the values that are read,
    // and none of those becomes an address.
    unsafe { Cooperative::<K, _>::new(gpu, ptx)?.launch(BLOCKS, (Words(words.global()), bug))? };
    Ok(words.to_vec()?[0])
}

const fn case<K: Kernel<Grid = Grid, Args = (Words, bool)>>(space: &'static str, sum: u32) -> Case {
    Case { name: K::NAME, run: run::<K>, sum, space }
}

/// The sum of the thread indices of three blocks.
const INDICES: u32 = 3 * 63 * 64 / 2;

const CASES: [Case; 20] = [
    case::<counter>("global", 192),
    case::<histogram>("shared", INDICES + 192),
    case::<read_after_write>("shared", INDICES),
    case::<write_after_read>("shared", INDICES + 192),
    case::<lockstep>("shared", INDICES),
    case::<half_warp>("shared", INDICES),
    case::<shuffle_as_barrier>("shared", INDICES),
    case::<warp_barrier_for_block>("shared", INDICES),
    case::<read_of_atomic>("shared", 192),
    case::<late_wait>("shared", 192),
    case::<overlapping_tiles>("global", 192),
    case::<in_place>("global", 384),
    case::<block_barrier_for_grid>("global", 192),
    case::<write_after_arrival>("global", 192),
    case::<relaxed_signal>("global", 14),
    case::<relaxed_wait>("global", 14),
    case::<last_block>("global", 192),
    case::<narrow_fence>("global", 14),
    case::<narrow_atomic>("global", INDICES),
    case::<relaxed_unlock>("global", 6),
];

fn without_its_bug_each_kernel_gives_its_sum(gpu: &Gpu) {
    for ptx in every_ptx(gpu) {
        for case in CASES {
            assert_eq!((case.run)(gpu, ptx, false).unwrap(), case.sum, "{}", case.name);
        }
    }
}

/// Returns the kernels that hold the source lines to which `error` refers.
fn kernels_named(error: &str) -> Vec<&'static str> {
    let source = include_str!("../../kernels/src/races.rs");
    let numbers = error.split("races.rs:").skip(1).map(|rest| rest.split(':').next().unwrap());
    let kernel_at = |number: &str| {
        let above = source.lines().take(number.parse().unwrap());
        above.filter_map(|line| line.strip_prefix("pub unsafe fn ")?.split('(').next()).last()
    };
    numbers.filter_map(kernel_at).collect()
}

#[test]
fn every_seed_finds_each_bug_and_nothing_else() {
    for (Case { name, run, sum, space }, seed) in
        CASES.iter().flat_map(|case| (0..16).map(move |seed| (case, seed)))
    {
        let gpu = Gpu::emulator(seed);
        let error = error_of(run(&gpu, "", true));
        assert!(error.contains(&format!("data race on {space} memory")), "seed {seed}: {error}");
        assert_eq!(kernels_named(&error), [*name; 2], "{error}");
        assert_eq!(error.matches(", thread ").count(), 2, "{error}");
        assert_eq!(run(&gpu, "", false).unwrap(), *sum, "{name}, seed {seed}");
    }
}

/// Checks the verdicts that `docs/emulator.md` lists. The test runs itself under the sanitizer.
#[test]
#[ignore = "needs a GPU and compute-sanitizer"]
fn racecheck_finds_only_races_in_shared_memory() {
    if env::var_os("OXEL_RUN_PLANTED_BUGS").is_some() {
        let gpu = cuda_gpu();
        for case in CASES {
            (case.run)(&gpu, every_ptx(&gpu).last().unwrap(), true).unwrap();
        }
        return;
    }
    let mut sanitizer = Command::new("compute-sanitizer");
    sanitizer.args(["--tool", "racecheck", "--print-limit", "0"]).arg(env::current_exe().unwrap());
    sanitizer.args(["--ignored", "racecheck_finds_only"]).env("OXEL_RUN_PLANTED_BUGS", "1");
    let report = String::from_utf8(sanitizer.output().unwrap().stdout).unwrap();
    let is_reported = |case: &&Case| report.contains(&format!("access at {}+", case.name));
    let found = Vec::from_iter(CASES.iter().filter(is_reported).map(|case| case.name));
    let in_shared = CASES.iter().filter(|case| case.space == "shared").map(|case| case.name);
    let expected = Vec::from_iter(in_shared.filter(|&name| name != "read_of_atomic"));
    assert_eq!(found, expected, "{report}");
}
