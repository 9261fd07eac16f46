//! What a launch refuses, and what a kernel says.

use std::env;
use std::process::{Command, Output};

use oxel::gpu::Gpu;
use oxel_probes::memory::{arrays, nothing};
use oxel_probes::thread::{chatter, rotate};
use oxel_std::Global;
use oxel_std::launch::{Buffer, Result, Stream};

use super::ptx;
use crate::support::card;

on_both_gpus!(
    a_shape_that_cannot_run_is_refused,
    a_cooperative_grid_must_be_resident,
    empty_work_does_nothing,
);

fn refusal<T>(result: Result<T>) -> String {
    result.err().expect("it was accepted").to_string()
}

fn a_shape_that_cannot_run_is_refused(gpu: &Gpu) {
    let (free, fixed) =
        (|| nothing::load(gpu, ptx(gpu)).unwrap(), || arrays::load(gpu, ptx(gpu)).unwrap());
    for threads in [[0, 1, 1], [33, 32, 1], [1, 1, 65], [65536, 65536, 1]] {
        assert!(refusal(free().with_threads(threads)).contains("a block has 1 to 1024 threads"));
    }
    assert_eq!(
        refusal(fixed().with_threads(128)),
        "`arrays` cannot have blocks of [128, 1, 1] threads: it was compiled for [256, 1, 1]"
    );
    for bytes in [1 << 20, u32::MAX] {
        assert!(refusal(fixed().with_shared_bytes(bytes)).contains("none fits this GPU"));
    }
    // SAFETY: The kernel does nothing.
    assert!(refusal(unsafe { free().launch([1, 65536], ()) }).contains("[1, 65536, 1] blocks"));
    assert!(refusal(Buffer::from_slice(gpu, &[1, 2]).unwrap().write(&[1])).contains("2 elements"));
    assert!(refusal(Buffer::<u32, _>::new(gpu, usize::MAX)).contains("do not fit"));
    assert!(
        refusal(Buffer::<u8, _>::new(gpu, 1 << 50))
            .contains("cannot allocate 1125899906842624 bytes")
    );
}

fn a_cooperative_grid_must_be_resident(gpu: &Gpu) {
    let kernel = rotate::load(gpu, ptx(gpu)).unwrap();
    let (most, more) = (kernel.resident_blocks(), kernel.resident_blocks() + 1);
    // SAFETY: It does not run.
    let refusal = refusal(unsafe { kernel.launch(more, (Global::at(0), 0)) });
    assert_eq!(refusal, format!("`rotate` cannot have {more} blocks: only {most} can be resident"));
}

fn empty_work_does_nothing(gpu: &Gpu) {
    assert_eq!(oxel_examples::vector_add::run(gpu, &[], &[]).unwrap(), [0.0; 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_errors_have_their_real_names() {
    let gpu = card();
    let broken =
        ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry nothing()\n{\nfrob;\n}\n";
    let invalid = refusal(nothing::load(&gpu, broken));
    assert!(invalid.contains("(CUDA_ERROR_INVALID_PTX)") && invalid.contains("frob"), "{invalid}");
    assert!(refusal(nothing::load(&gpu, oxel_examples::PTX)).contains("(CUDA_ERROR_NOT_FOUND)"));
    assert!(refusal(Buffer::<u8, _>::new(&gpu, 1 << 50)).contains("(CUDA_ERROR_OUT_OF_MEMORY)"));
}

/// Runs `chatter` in a copy of this process, as a GPU prints past the test harness and a panic
/// spoils its context. Returns the error of the launch that panics.
fn chat(test: &str, gpu: fn() -> Gpu) -> String {
    if env::var_os("OXEL_CHATTER").is_some() {
        let gpu = gpu();
        let kernel = chatter::load(&gpu, ptx(&gpu)).unwrap();
        let run = |x, panics| {
            // SAFETY: It touches no memory.
            unsafe { kernel.launch(1, (x, panics)) }.and_then(|()| Stream::synchronize(&gpu))
        };
        println!();
        run(0.1, false).unwrap();
        println!("error: {}", refusal(run(2.0, true)));
        std::process::exit(0);
    }
    let mut copy = Command::new(env::current_exe().unwrap());
    copy.args(["--exact", &format!("kit::launch::{test}"), "--include-ignored", "--nocapture"]);
    let Output { stdout, stderr, .. } = copy.env("OXEL_CHATTER", "").output().unwrap();
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    let said: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("> ")).take(2).collect();
    let first = "100%s of UVec3(3, 0, 0): 0.1,    0.100, 0xffffffffffffffff, -7, é!";
    assert_eq!(said, [first, &("-".repeat(300) + "|")], "{printed}");
    printed.lines().find_map(|line| line.strip_prefix("error: ")).expect(&printed).into()
}

#[test]
fn the_emulator_prints_and_panics() {
    let error = chat("the_emulator_prints_and_panics", || Gpu::emulator(1));
    assert_eq!(error, "kernel `chatter`, block 0, thread 5: as told");
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_prints_and_panics() {
    let error = chat("cuda_prints_and_panics", card);
    assert!(error.ends_with("(CUDA_ERROR_LAUNCH_FAILED)"), "{error}");
}
