//! Seeded random sets of flags, for every command and format.
//!
//! Each set must write the same files on the CPU and on a GPU, or be refused with the same line of
//! error, and every file must open. `OXEL_FLAG_SETS=5000` runs more sets than the default, and
//! `OXEL_FLAG_SETS=70..71` runs the set with the seed 70 alone.

mod case;
mod commands;
mod outputs;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::{env, thread};

use self::case::Case;

fn seeds(default: u64) -> Range<u64> {
    let Ok(text) = env::var("OXEL_FLAG_SETS") else { return 0..default };
    let (start, end) = text.split_once("..").unwrap_or(("0", &text));
    start.parse().unwrap()..end.parse().unwrap()
}

/// Calls `test` with each seed's case and command line, and keeps the folder of a case that fails.
/// `test` returns whether the command succeeded. A third of the cases have inputs up to `max_scale`
/// times as large.
fn for_each_set(seeds: Range<u64>, max_scale: u32, test: impl Fn(&Case, &str) -> bool + Sync) {
    let total = seeds.clone().count();
    let seeds = Mutex::new(seeds);
    let next = || seeds.lock().unwrap().next();
    let outcomes = Mutex::new(Vec::new());
    let work = || {
        while let Some(seed) = next() {
            let mut case = Case::new(seed, max_scale);
            let command = commands::draw(&mut case, seed);
            let outcome = catch_unwind(AssertUnwindSafe(|| test(&case, &command)))
                .map_err(|_| format!("seed {seed}, in {}: oxel {command}", case.keep().display()));
            outcomes.lock().unwrap().push(outcome);
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(8) {
            scope.spawn(work);
        }
    });
    let outcomes = outcomes.into_inner().unwrap();
    let failures = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.clone().err()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let successes = outcomes.iter().filter(|outcome| **outcome == Ok(true)).count();
    println!("{successes} of {total} sets succeeded, and the rest were refused");
    assert!(total < 50 || 3 * successes > 2 * total);
}

fn matches_the_cpu(device: &str, seeds: Range<u64>, max_scale: u32) {
    for_each_set(seeds, max_scale, |case, command| {
        let on_cpu = case.run(command, "cpu");
        let expected = outputs::read(case);
        match &on_cpu {
            Ok(()) => outputs::check(case, command),
            Err(error) => {
                assert!(error.lines().count() == 1, "{error}");
                assert!(expected.is_empty(), "{error}, but it left {:?}", expected.keys());
            }
        }
        case.remove_outputs();
        assert_eq!(case.run(command, device), on_cpu);
        let found = outputs::read(case);
        assert!(found.keys().eq(expected.keys()), "{:?} and {:?}", found.keys(), expected.keys());
        for (name, bytes) in found {
            assert!(bytes == expected[&name], "{} differs from the CPU's", name.display());
        }
        on_cpu.is_ok()
    });
}

mod emulator {
    #[test]
    fn every_command_matches_the_cpu_and_writes_files_that_open() {
        super::matches_the_cpu("emulator", super::seeds(80), 1);
    }
}

mod cuda {
    #[test]
    #[ignore = "needs a GPU"]
    fn every_command_matches_the_cpu_and_writes_files_that_open() {
        // This keeps the GPU's context open from one command to the next.
        let _gpu = crate::support::cuda_gpu();
        super::matches_the_cpu("cuda", super::seeds(300), 8);
    }
}

mod peers {
    use std::process::Command;

    use super::{for_each_set, outputs, seeds};

    #[test]
    #[ignore = "needs the `ktx` program of KTX-Software"]
    fn ktx_validate_accepts_every_file() {
        for_each_set(seeds(200), 1, |case, command| {
            let is_done = case.run(command, "cpu").is_ok();
            for (name, bytes) in outputs::textures(case) {
                if bytes.starts_with(b"\xabKTX") {
                    std::fs::write(case.path("copy.ktx2"), bytes).unwrap();
                    let mut ktx = Command::new("ktx");
                    ktx.args(["validate", "--warnings-as-errors"]).arg(case.path("copy.ktx2"));
                    let output = ktx.output().unwrap();
                    let report = String::from_utf8_lossy(&output.stdout);
                    assert!(output.status.success(), "{}: {report}", name.display());
                }
            }
            is_done
        });
    }
}
