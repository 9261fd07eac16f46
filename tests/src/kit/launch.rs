//! Tests the errors from invalid launches, and printing and panicking in a kernel.

use std::env;
use std::process::{Command, Output};

use oxel::gpu::Gpu;
use oxel_probes::memory::{arrays, nothing};
use oxel_probes::thread::{print_and_panic, rotate};
use oxel_std::Global;
use oxel_std::launch::{Buffer, Stream};

use super::{error_of, ptx};
use crate::support::cuda_gpu;

on_both_gpus!(
    a_shape_that_cannot_run_is_refused,
    a_cooperative_grid_must_be_resident,
    empty_work_does_nothing,
);

fn a_shape_that_cannot_run_is_refused(gpu: &Gpu) {
    let any_size = || nothing::load(gpu, ptx(gpu)).unwrap();
    let fixed_size = || arrays::load(gpu, ptx(gpu)).unwrap();
    for threads in [[0, 1, 1], [33, 32, 1], [1, 1, 65], [65536, 65536, 1]] {
        assert!(
            error_of(any_size().with_threads(threads))
                .contains("a block must have 1 to 1024 threads")
        );
    }
    assert_eq!(
        error_of(fixed_size().with_threads(128)),
        "`arrays` cannot have blocks of [128, 1, 1] threads: its `threads` option fixes the size \
         at [256, 1, 1]"
    );
    for bytes in [1 << 20, u32::MAX] {
        assert!(
            error_of(fixed_size().with_shared_bytes(bytes)).contains("does not fit on this GPU")
        );
    }
    // SAFETY: The kernel does nothing.
    let too_tall = unsafe { any_size().launch([1, 65536], ()) };
    assert!(error_of(too_tall).contains("[1, 65536, 1] blocks"));
    assert!(error_of(Buffer::from_slice(gpu, &[1, 2]).unwrap().write(&[1])).contains("2 elements"));
    assert!(error_of(Buffer::<u32, _>::new(gpu, usize::MAX)).contains("overflows a usize"));
    assert!(
        error_of(Buffer::<u8, _>::new(gpu, 1 << 50))
            .contains("cannot allocate 1125899906842624 bytes")
    );
}

fn a_cooperative_grid_must_be_resident(gpu: &Gpu) {
    let kernel = rotate::load(gpu, ptx(gpu)).unwrap();
    let max_blocks = kernel.resident_blocks();
    let too_many = max_blocks + 1;
    // SAFETY: The launch is rejected, so the kernel never runs.
    let error = error_of(unsafe { kernel.launch(too_many, (Global::at(0), 0)) });
    assert_eq!(
        error,
        format!(
            "cannot launch `rotate` with {too_many} blocks: at most {max_blocks} can be resident"
        )
    );
}

fn empty_work_does_nothing(gpu: &Gpu) {
    assert_eq!(oxel_examples::vector_add::run(gpu, &[], &[]).unwrap(), [0.0; 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_errors_have_their_real_names() {
    let gpu = cuda_gpu();
    let broken =
        ".version 6.3\n.target sm_75\n.address_size 64\n.visible .entry nothing()\n{\nfrob;\n}\n";
    let invalid = error_of(nothing::load(&gpu, broken));
    assert!(invalid.contains("(CUDA_ERROR_INVALID_PTX)") && invalid.contains("frob"), "{invalid}");
    assert!(error_of(nothing::load(&gpu, oxel_examples::PTX)).contains("(CUDA_ERROR_NOT_FOUND)"));
    assert!(error_of(Buffer::<u8, _>::new(&gpu, 1 << 50)).contains("(CUDA_ERROR_OUT_OF_MEMORY)"));
}

/// Runs `print_and_panic` in a subprocess, checks what it prints, and returns the error of the
/// launch that panics. A subprocess is needed because GPU output bypasses the test harness's
/// capture, and a panic leaves the CUDA context unusable.
fn run_in_subprocess(test: &str, gpu: fn() -> Gpu) -> String {
    if env::var_os("OXEL_PRINT_AND_PANIC").is_some() {
        let gpu = gpu();
        let kernel = print_and_panic::load(&gpu, ptx(&gpu)).unwrap();
        let run = |x, panics| {
            // SAFETY: The kernel takes no pointers.
            unsafe { kernel.launch(1, (x, panics)) }.and_then(|()| Stream::synchronize(&gpu))
        };
        println!();
        run(0.1, false).unwrap();
        println!("error: {}", error_of(run(2.0, true)));
        std::process::exit(0);
    }
    let mut subprocess = Command::new(env::current_exe().unwrap());
    subprocess.args([
        "--exact",
        &format!("kit::launch::{test}"),
        "--include-ignored",
        "--nocapture",
    ]);
    let Output { stdout, stderr, .. } =
        subprocess.env("OXEL_PRINT_AND_PANIC", "").output().unwrap();
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    let lines: Vec<_> =
        printed.lines().filter_map(|line| line.strip_prefix("> ")).take(2).collect();
    let first = "100%s of UVec3(3, 0, 0): 0.1,    0.100, 0xffffffffffffffff, -7, é!";
    assert_eq!(lines, [first, &("-".repeat(300) + "|")], "{printed}");
    printed.lines().find_map(|line| line.strip_prefix("error: ")).expect(&printed).into()
}

#[test]
fn the_emulator_prints_and_panics() {
    let error = run_in_subprocess("the_emulator_prints_and_panics", || Gpu::emulator(1));
    assert_eq!(error, "kernel `print_and_panic`, block 0, thread 5: requested panic");
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_prints_and_panics() {
    let error = run_in_subprocess("cuda_prints_and_panics", cuda_gpu);
    assert!(error.ends_with("(CUDA_ERROR_LAUNCH_FAILED)"), "{error}");
}
