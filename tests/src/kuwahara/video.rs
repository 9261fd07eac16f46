//! Many frames, in the library and through pipes.

use std::fs;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use oxel::{Device, Error, Format, Image, KuwaharaOptions};

use super::{on_cpu, scene};
use crate::command::Folder;

on_every_back_end!(frames_come_in_order, an_error_is_the_last_item);

/// The bytes of a frame.
const FRAME: usize = 4 * 30 * 17;

fn frame(number: u64) -> Image<'static> {
    scene([30, 17], Format::Rgba8, number.is_multiple_of(2), number)
}

fn painted(number: u64) -> Image<'static> {
    on_cpu(&frame(number), &KuwaharaOptions::new())
}

fn bytes(frames: u64, each: fn(u64) -> Image<'static>) -> Vec<u8> {
    (0..frames).flat_map(|number| each(number).packed().into_owned()).collect()
}

fn frames_come_in_order(device: &Device) {
    let frames = (0..9).map(frame).map(Ok);
    let made = device.kuwahara_frames(frame(0).info(), frames, &KuwaharaOptions::new()).unwrap();
    assert_eq!(Vec::from_iter(made.map(Result::unwrap)), Vec::from_iter((0..9).map(painted)));
}

fn an_error_is_the_last_item(device: &Device) {
    let small = scene([3, 3], Format::Rgba8, true, 1);
    for (odd, text) in [(Ok(small), "not 3x3"), (Err(Error::Decode("torn".into())), "torn")] {
        let frames = [Ok(frame(0)), odd, Ok(frame(1))].into_iter();
        let mut made =
            device.kuwahara_frames(frame(0).info(), frames, &KuwaharaOptions::new()).unwrap();
        assert_eq!(made.next().unwrap().unwrap(), painted(0));
        assert!(made.next().unwrap().unwrap_err().to_string().contains(text));
        assert!(made.next().is_none());
    }
}

#[test]
#[should_panic = "no second frame"]
fn a_panic_among_the_frames_reaches_the_caller() {
    let frames =
        (0..2).map(|number| if number == 0 { Ok(frame(0)) } else { panic!("no second frame") });
    let made = Device::cpu().kuwahara_frames(frame(0).info(), frames, &KuwaharaOptions::new());
    made.unwrap().for_each(drop);
}

fn start(device: &str) -> Child {
    let mut oxel = Command::new(Folder::program());
    oxel.args(["kuwahara", "-", "-o", "-", "--raw", "30x17", "--device", device]);
    oxel.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit status, stdout and stderr. The input fits in a pipe.
fn pipe(device: &str, input: &[u8]) -> (i32, Vec<u8>, String) {
    let mut child = start(device);
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), output.stdout, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn stdout_has_the_frames_and_nothing_else() {
    let report = "stdout: 3 frames of 30x17, rgba8 srgb, alpha weighted, on cpu\n";
    assert_eq!(pipe("cpu", &bytes(3, frame)), (0, bytes(3, painted), report.into()));
}

#[test]
fn a_short_last_frame_is_an_error_after_the_whole_ones() {
    let error = "oxel: stdin: frame 3 ends after 7 of the 2040 bytes that 30x17 RGBA takes\n";
    assert_eq!(
        pipe("cpu", &bytes(3, frame)[..2 * FRAME + 7]),
        (1, bytes(2, painted), error.into())
    );
    assert_eq!(pipe("cpu", &[]), (1, vec![], "oxel: stdin: there are no frames\n".into()));
}

/// Each frame comes out before the next goes in, and the input stays open to the end.
fn a_closed_pipe_ends_it_quietly(device: &str) {
    let mut child = start(device);
    let (mut input, mut first) = (child.stdin.take().unwrap(), [0; FRAME]);
    input.write_all(&frame(0).packed()).unwrap();
    child.stdout.take().unwrap().read_exact(&mut first).unwrap();
    assert_eq!(first, *painted(0).packed());
    // Another test's child holds a copy of the pipe between its fork and its exec.
    while input.write_all(&bytes(6, frame)).is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn on_the_cpu_a_closed_pipe_ends_it_quietly() {
    a_closed_pipe_ends_it_quietly("cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn on_cuda_a_closed_pipe_ends_it_quietly() {
    (0..3).for_each(|_| a_closed_pipe_ends_it_quietly("cuda"));
}

#[test]
fn a_file_of_frames_appears_only_when_it_is_whole() {
    let folder = Folder::new();
    fs::write(folder.path("in.rgba"), bytes(2, frame)).unwrap();
    let report = folder.succeed("kuwahara in.rgba -o out.rgba --raw 30x17 --json");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&report).unwrap()["frames"], 2);
    assert_eq!(folder.run("kuwahara in.rgba -o out.rgba --raw 30x16").code, 1);
    assert_eq!(folder.read("out.rgba"), bytes(2, painted));
    assert_eq!(folder.names(""), ["in.png", "in.rgba", "out.rgba"]);
}

#[test]
#[cfg(unix)]
fn a_link_to_stdout_gets_the_frames_and_not_the_report() {
    let folder = Folder::new();
    fs::write(folder.path("in.rgba"), b"abcdabcd").unwrap();
    std::os::unix::fs::symlink("/dev/stdout", folder.path("link")).unwrap();
    let run = folder.run("kuwahara in.rgba -o link --raw 2x1");
    assert_eq!((run.code, &*run.stdout), (0, "abcdabcd"));
    assert!(run.stderr.starts_with("link: 1 frame of 2x1"), "{}", run.stderr);
}

#[test]
#[cfg(unix)]
fn a_file_behind_a_link_is_replaced_only_when_it_is_whole() {
    let folder = Folder::new();
    fs::write(folder.path("in.rgba"), bytes(2, frame)).unwrap();
    fs::write(folder.path("out.rgba"), "old").unwrap();
    std::os::unix::fs::symlink("out.rgba", folder.path("link")).unwrap();
    assert_eq!(folder.run("kuwahara in.rgba -o link --raw 30x16").code, 1);
    assert_eq!(folder.read("out.rgba"), b"old");
    folder.succeed("kuwahara in.rgba -o link --raw 30x17");
    assert_eq!(folder.read("out.rgba"), bytes(2, painted));
    assert!(folder.path("link").is_symlink());
}

#[test]
fn what_makes_no_sense_for_frames_is_refused() {
    let folder = Folder::new();
    for (arguments, code, text) in [
        ("- -o -", 2, "--raw WxH"),
        ("in.png -o -", 2, "--raw WxH"),
        ("- -o - --raw 0x4", 2, "0x4 has no pixels"),
        ("- -o - --raw 4", 2, "expected WxH"),
        ("in.png -o - --raw 4x4", 2, "in.png: --raw is for bare frames"),
        ("- -o - --raw 4x4 --dump d", 2, "--dump"),
        ("- -o - --raw 99999x99999", 1, "--max-pixels"),
        ("gone.rgba -o - --raw 4x4", 1, "gone.rgba: "),
    ] {
        let run = folder.run(&format!("kuwahara {arguments}"));
        assert!(run.code == code && run.stderr.contains(text), "{arguments}: {}", run.stderr);
    }
}
