//! Problems in a command's environment, such as a full disk or too little memory. Each must give a
//! clear message, lose no file and leave none behind.

mod outputs;

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::command::Folder;

/// Runs the shell command `limits` and then `oxel`, and returns the exit code and stderr.
fn run_with_limits(folder: &Folder, limits: &str, arguments: &str) -> (Option<i32>, String) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{limits} && exec \"$0\" {arguments}")]).arg(Folder::program());
    let output = shell.current_dir(folder.path("")).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn overwriting_an_input_is_rejected_under_any_path() {
    let folder = Folder::new();
    folder.succeed("mip in.png -o a.ktx2");
    folder.succeed("mip in.png -o levels/");
    folder.succeed("tessellate --random 3 -o a.svg");
    fs::write(folder.path("a.rgba"), [9; 16]).unwrap();
    std::os::unix::fs::symlink("in.png", folder.path("link.png")).unwrap();
    for (arguments, input) in [
        ("resize in.png -o ./in.png --width 8", "in.png"),
        ("blur in.png -o link.png --sigma 1", "in.png"),
        ("mip a.ktx2 -o levels/../a.ktx2 --levels 1", "a.ktx2"),
        ("mip in.png a.ktx2 -o a.ktx2 --array", "a.ktx2"),
        ("mip levels/level_1.png -o levels/", "levels/level_1.png"),
        ("extract in.png -o in.png", "in.png"),
        ("kuwahara a.rgba -o a.rgba --raw 2x2", "a.rgba"),
        ("tessellate a.svg -o a.svg", "a.svg"),
    ] {
        let before = folder.read(input);
        folder.refuse(arguments, 2, &format!("{input}: it is an input"));
        assert_eq!(folder.read(input), before, "{arguments}");
    }
    folder.succeed("mip in.png -o ./");
}

#[test]
fn a_missing_input_folder_is_reported_rather_than_the_output() {
    let folder = Folder::new();
    folder.refuse("mip artt -o baked", 1, "artt: No such file");
    folder.refuse("resize photoss -o small --width 8", 1, "photoss: No such file");
}

/// A file size limit makes a write fail just as a full disk does.
#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_no_other() {
    let folder = Folder::new();
    let images = ["png", "jpg", "tga", "bmp", "tif", "webp", "hdr", "exr"];
    let others = [
        ("mip in.png", "ktx2"),
        ("mip in.png", "dds"),
        ("tessellate --random 99", "json"),
        ("fractal julia --size 64x64 --frames 2 --zoom 2", "png"),
        ("fractal julia --size 64x64 --frames 2 --zoom 2", "rgba"),
    ];
    let images = images.map(|extension| ("resize in.png --width 99", extension));
    for (command, extension) in images.into_iter().chain(others) {
        let name = format!("old.{extension}");
        fs::write(folder.path(&name), "old").unwrap();
        let before = folder.names("");
        let found =
            run_with_limits(&folder, "trap '' XFSZ; ulimit -f 1", &format!("{command} -o {name}"));
        assert_eq!(found, (Some(1), format!("oxel: {name}: File too large (os error 27)\n")));
        assert_eq!((folder.names(""), folder.read(&name)), (before, b"old".to_vec()));
    }
}

#[test]
fn an_interrupted_video_keeps_the_old_file_and_leaves_no_other() {
    let folder = Folder::new();
    fs::write(folder.path("old.rgba"), "old").unwrap();
    let before = folder.names("");
    let mut command = Command::new(Folder::program());
    command.args(["kuwahara", "-", "-o", "old.rgba", "--raw", "64x64", "--device", "cpu"]);
    let mut oxel = command.current_dir(folder.path("")).stdin(Stdio::piped()).spawn().unwrap();
    // This is more than the pipe and the frames in flight can hold, so some frames have been
    // written by the time it returns.
    oxel.stdin.as_mut().unwrap().write_all(&vec![9; 3 << 19]).unwrap();
    oxel.kill().unwrap();
    oxel.wait().unwrap();
    assert_eq!(folder.read("old.rgba"), b"old");

    let mut anonymous = fs::File::options();
    std::os::unix::fs::OpenOptionsExt::custom_flags(anonymous.write(true), libc::O_TMPFILE);
    let may_be_left = usize::from(anonymous.open(folder.path("")).is_err());
    assert_eq!(folder.names("")[may_be_left..], before);
}

#[test]
fn a_header_that_claims_gigabytes_is_rejected_in_little_memory() {
    let folder = Folder::new();
    for (name, size_at) in [("a.ktx2", 20), ("a.dds", 12)] {
        for format in ["rgba32f", "bc7 --fit pad"] {
            folder.succeed(&format!("mip in.png -o {name} --levels 1 --format {format}"));
            let mut file = folder.read(name);
            file[size_at..][..8].copy_from_slice(&[(1_u32 << 15).to_le_bytes(); 2].concat());
            fs::write(folder.path(name), file).unwrap();
            let arguments = format!("mip {name} -o b.ktx2 --threads 2");
            let (code, message) = run_with_limits(&folder, "ulimit -d 100000", &arguments);
            assert!(code == Some(1) && message.contains("size that the header gives"), "{message}");
        }
    }
}

#[test]
fn the_output_folder_is_created_or_rejected_before_any_work() {
    let folder = Folder::new();
    for (command, name) in [
        ("mip in.png", "x.ktx2"),
        ("resize in.png --width 8", "x.png"),
        ("extract in.png", "x.png"),
        ("fractal julia --size 8x8", "100%done.png"),
        ("fractal julia --size 8x8 --frames 2 --zoom 2", "x.rgba"),
        ("tessellate --random 3", "x.json"),
    ] {
        folder.succeed(&format!("{command} -o new/deep/{name}"));
        assert_eq!(folder.names("new/deep"), [name]);
        fs::remove_dir_all(folder.path("new")).unwrap();
        fs::write(folder.path("new"), "").unwrap();
        folder.refuse(&format!("{command} -o new/deep/{name}"), 1, "new is not a folder");
        fs::remove_file(folder.path("new")).unwrap();
    }
}

#[test]
fn an_image_can_be_read_from_a_pipe() {
    let folder = Folder::new();
    for extension in ["png", "tif", "exr", "webp", "ktx2", "dds"] {
        folder.succeed(&format!("resize in.png -o a.{extension} --width 9"));
        folder.succeed(&format!("mip a.{extension} -o file.ktx2"));
        for name in ["-", "/dev/stdin"] {
            let pipe = format!("cat a.{extension} | \"$0\" mip {name} -o pipe.ktx2");
            let info = format!("cat a.{extension} | \"$0\" info {name}");
            let found = run_with_limits(&folder, &format!("{pipe} && {info}"), "--version");
            assert_eq!(found, (Some(0), String::new()), "{extension} from {name}");
            assert_eq!(folder.read("pipe.ktx2"), folder.read("file.ktx2"));
        }
    }
}

#[test]
fn running_out_of_memory_at_any_point_gives_a_one_line_error() {
    let folder = Folder::new();
    let grey = image::GrayImage::from_fn(3000, 3000, |x, y| [(x ^ y) as u8].into());
    grey.save(folder.path("big.png")).unwrap();
    for command in ["mip big.png -o a.ktx2 --zstd=1", "resize big.png -o a.exr --scale 0.6"] {
        let mut failures = 0;
        for megabytes in (10..).step_by(8) {
            let limit = format!("ulimit -d {}", megabytes << 10);
            let (code, message) =
                run_with_limits(&folder, &limit, &format!("{command} --threads 2"));
            if code == Some(0) {
                break;
            }
            let is_one_line = message.starts_with("oxel: ") && message.lines().count() == 1;
            assert!(
                code == Some(1) && is_one_line && megabytes < 500,
                "{limit}: {code:?}, {message}"
            );
            failures += 1;
        }
        assert!(failures > 3, "{command}");
    }
}
