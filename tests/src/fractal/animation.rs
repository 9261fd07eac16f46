//! Fractal animations, through the library and the command.

use std::fs;
use std::io::{Cursor, Read};
use std::process::{Command, Stdio};

use image::AnimationDecoder;
use image::codecs::png::PngDecoder;
use oxel::{Device, FractalOptions, Image, Palette};

use super::on_cpu;
use crate::command::Folder;

on_every_back_end!(frames_come_in_order, all_frames_are_validated_before_any_is_drawn);

const FRAME_BYTES: usize = 4 * 30 * 17;

fn julia(x: f64, y: f64) -> FractalOptions {
    FractalOptions::julia(x, y).size(30, 17)
}

fn zoom() -> Vec<FractalOptions> {
    Vec::from([1.0, 64.0, 4096.0].map(|zoom| julia(-0.8, 0.156).zoom(zoom)))
}

fn bytes(frames: &[FractalOptions]) -> Vec<u8> {
    frames.iter().flat_map(|frame| on_cpu(frame).packed().into_owned()).collect()
}

fn frames_come_in_order(device: &Device) {
    let mut frames = zoom();
    frames.extend([julia(0.3, 0.5).passes(3), FractalOptions::mandelbrot().size(30, 17)]);
    let result = device.fractal_frames(&frames).unwrap().map(Result::unwrap);
    assert_eq!(Vec::from_iter(result), Vec::from_iter(frames.iter().map(on_cpu)));
}

fn all_frames_are_validated_before_any_is_drawn(device: &Device) {
    let error = |frames: &[_]| device.fractal_frames(frames).err().unwrap().to_string();
    let first = || julia(0.0, 0.0);
    assert_eq!(error(&[]), "there are no frames");
    assert!(error(&[first(), first().size(3, 3)]).contains("not 3x3"));
    assert!(error(&[first(), first().zoom(1e30)]).contains("f64"));
}

#[test]
fn each_animation_flag_gives_the_expected_frames() {
    let folder = Folder::new();
    let classic = |offset| julia(0.0, 1.0).palette(Palette::Classic([3, 5, 7])).offset(offset);
    let path = [(-1.0, 0.0), (-0.5, 0.25), (0.0, 0.5), (0.125, 0.0), (0.25, -0.5)];
    for (flags, frames) in [
        ("--zoom 4096", zoom()),
        ("--c -1,0 --c-to 0,0.5 --c-to 0.25,-0.5", Vec::from(path.map(|(x, y)| julia(x, y)))),
        (
            "--c 0.5,0.25 --c-turns -1",
            vec![julia(0.5, 0.25), julia(0.25, -0.5), julia(-0.5, -0.25), julia(-0.25, 0.5)],
        ),
        (
            "--c 0,1 --palette classic --offset 5 --cycle 1",
            Vec::from([5.0, 69.0, 133.0, 197.0].map(classic)),
        ),
        (
            "--c 0,1 --zoom 0.5 --cycle 0.5",
            vec![julia(0.0, 1.0), julia(0.0, 1.0).zoom(0.5).offset(64.0)],
        ),
    ] {
        folder.succeed(&format!(
            "fractal julia -o a.rgba --size 30x17 --frames {} {flags}",
            frames.len()
        ));
        assert!(folder.read("a.rgba") == bytes(&frames), "{flags}");
    }
}

#[test]
fn an_animated_png_has_every_frame_and_its_rate() {
    let folder = Folder::new();
    let report = folder
        .succeed("fractal julia -o my%20dog.png --size 30x17 --frames 3 --zoom 4096 --fps 25");
    assert_eq!(
        report,
        "my%20dog.png: 3 frames of 30x17, rgba8 srgb, alpha weighted, on cpu, in f32+f64\n"
    );
    let decoder = PngDecoder::new(Cursor::new(folder.read("my%20dog.png"))).unwrap();
    let frames = decoder.apng().unwrap().into_frames().collect_frames().unwrap();
    assert!(frames.iter().all(|frame| frame.delay().numer_denom_ms() == (40, 1)));
    let pixels = frames.into_iter().flat_map(|frame| frame.into_buffer().into_raw());
    assert!(Vec::from_iter(pixels) == bytes(&zoom()));
}

#[test]
fn a_sequence_is_numbered_from_0() {
    let folder = Folder::new();
    for (output, names) in [
        ("a/", ["frame_00000.png", "frame_00001.png", "frame_00002.png"]),
        ("b/5%_%03d.tga", ["5%_000.tga", "5%_001.tga", "5%_002.tga"]),
        ("c/%d.bmp", ["0.bmp", "1.bmp", "2.bmp"]),
    ] {
        folder.succeed(&format!(
            "fractal julia -o {output} --size 30x17 --frames 3 --zoom 4096 --threads 3"
        ));
        assert_eq!(folder.names(&output[..1]), names);
        for (name, frame) in names.iter().zip(zoom()) {
            assert_eq!(Image::open(folder.path(&output[..1]).join(name)).unwrap(), on_cpu(&frame));
        }
    }
    let shorter = folder.run("fractal julia -o a/ --size 30x17 --frames 2 --zoom 2");
    assert_eq!(shorter.stderr, "oxel: warning: a/frame_00002.png is from an earlier, longer run\n");

    folder.succeed("fractal mandelbrot -o %d.exr --size 1x1 --center 1,0 --frames 2 --zoom 2");
    assert_eq!(*image::open(folder.path("1.exr")).unwrap().into_rgb32f().into_raw(), [3.0; 3]);
}

#[test]
fn a_frame_that_cannot_be_saved_stops_the_run() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("a/2.png")).unwrap();
    let run =
        folder.run("fractal julia -o a/%d.png --size 30x17 --frames 5000 --zoom 2 --threads 2");
    assert!(run.code == 1 && run.stderr.starts_with("oxel: a/2.png: "), "{}", run.stderr);
    assert!(folder.names("a").len() < 2500);
}

#[test]
fn frames_go_to_stdout_and_a_closed_pipe_exits_quietly() {
    let start = |frames| {
        let mut oxel = Command::new(Folder::program());
        oxel.args([
            "fractal", "julia", "-o", "-", "--size", "30x17", "--zoom", "4096", "--frames", frames,
        ]);
        oxel.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let output = start("3").wait_with_output().unwrap();
    assert!(output.stdout == bytes(&zoom()) && output.stderr.starts_with(b"stdout: 3 frames"));

    let mut child = start("100000");
    child.stdout.take().unwrap().read_exact(&mut [0; FRAME_BYTES]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}
