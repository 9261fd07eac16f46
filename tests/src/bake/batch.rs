//! Batches: many input files, and an output folder that mirrors them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::command::Folder;
use crate::support::texture;

const STATE: &str = ".oxel-state.jsonl";

/// Creates a folder with a different small image at each of `names`.
pub fn with_art(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for (seed, name) in (0..).zip(names) {
        let path = folder.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        texture(12, 8, seed).save(path).unwrap();
    }
    folder
}

/// Parses a `--json` report, and returns its lines keyed by input.
pub fn lines(report: &str) -> BTreeMap<String, Value> {
    let lines = report.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.map(|line| (line["input"].as_str().unwrap().into(), line)).collect()
}

/// Runs a batch, and returns the inputs whose outputs it wrote.
pub fn written(folder: &Folder, arguments: &str) -> Vec<String> {
    let lines = lines(&folder.succeed(&format!("{arguments} --json")));
    lines
        .into_iter()
        .filter(|(_, line)| line["status"] == "written")
        .map(|(input, _)| input)
        .collect()
}

#[test]
fn a_batch_mirrors_the_folder_and_matches_single_file_runs() {
    let folder = with_art(&[
        "art/a.png",
        "art/Forêt noire/old oak.v2.PNG",
        "art/deep/er/b.TGA",
        "art/.git/c.png",
        "art/._a.png",
    ]);
    fs::write(folder.path("art/notes.txt"), "not a picture").unwrap();
    let report = folder.succeed("mip art -o art/baked --container dds --bleed");
    assert!(
        report.lines().count() == 4
            && report.ends_with("art/baked: 3 written, 0 up to date, 1 passed over (1 .txt)\n"),
        "{report}"
    );
    assert_eq!(folder.names("art/baked"), [STATE, "Forêt noire", "a.dds", "deep"]);
    assert_eq!(folder.names("art/baked/Forêt noire"), ["old oak.v2.dds"]);
    folder.succeed("mip art/deep/er/b.TGA -o alone.dds --bleed");
    assert_eq!(folder.read("art/baked/deep/er/b.dds"), folder.read("alone.dds"));
    assert_eq!(
        folder.succeed("mip art -o art/baked --container dds --bleed"),
        "art/baked: 0 written, 3 up to date, 1 passed over (1 .txt)\n"
    );
}

#[test]
fn every_image_command_accepts_a_batch() {
    let folder = with_art(&["art/a.png", "art/sub/b.tga"]);
    for (command, inputs, batch_output, single_output) in [
        ("resize --width 5", "art", "sub/b.tga", "x.tga"),
        ("blur --sigma 1", "art/a.png art/sub/b.tga", "b.tga", "x.tga"),
        ("convolve --kernel 1,0,0", "art/sub/b.tga --container png", "b.png", "x.png"),
        ("kuwahara", "art --container ktx2", "sub/b.ktx2", "x.ktx2"),
        ("pyramid", "art", "sub/b/level_2.png", "x"),
    ] {
        let out = command.split(' ').next().unwrap();
        assert!(!written(&folder, &format!("{command} {inputs} -o {out}/.")).is_empty());
        folder.succeed(&format!("{command} art/sub/b.tga -o {single_output}"));
        assert_eq!(
            folder.read(&format!("{out}/{batch_output}")),
            folder.read(if single_output == "x" { "x/level_2.png" } else { single_output })
        );
        assert_eq!(written(&folder, &format!("{command} {inputs} -o {out}")), [""; 0]);
    }
    fs::remove_file(folder.path("pyramid/a/level_1.png")).unwrap();
    assert_eq!(written(&folder, "pyramid art -o pyramid"), ["art/a.png"]);
}

#[test]
fn an_output_is_rebuilt_only_if_it_or_its_input_or_options_changed() {
    let folder = with_art(&["art/a.bmp", "art/b.bmp", "art/c.bmp"]);
    let bake = |flags: &str| written(&folder, &format!("mip art -o out{flags}"));
    assert_eq!(bake("").len(), 3);
    fs::write(folder.path("art/a.bmp"), folder.read("art/a.bmp")).unwrap();
    fs::write(folder.path("out/b.ktx2"), folder.read("out/b.ktx2")).unwrap();
    assert_eq!(bake(" --threads 1 --device cpu --round down --quality normal"), [""; 0]);

    // Change the input's contents, but keep its size and modification time.
    let path = folder.path("art/a.bmp");
    let other = folder.read("art/c.bmp");
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let mut file = File::create(&path).unwrap();
    file.write_all(&other).and_then(|()| file.set_modified(modified)).unwrap();
    assert_eq!(bake(""), ["art/a.bmp"]);
    assert_eq!(folder.read("out/a.ktx2"), folder.read("out/c.ktx2"));

    fs::remove_file(folder.path("out/b.ktx2")).unwrap();
    fs::write(folder.path("out/c.ktx2"), "spoilt").unwrap();
    assert_eq!(bake(""), ["art/b.bmp", "art/c.bmp"]);
    for flags in [" --zstd", " --levels 2", "", " --force"] {
        assert_eq!(bake(flags).len(), 3, "{flags}");
    }
    let state = folder.read(&format!("out/{STATE}"));
    assert!(state.split(|&byte| byte == b'\n').count() <= 10, "old lines are dropped");
    fs::write(
        folder.path(&format!("out/{STATE}")),
        [&b"\xff{\n"[..], &state, b"\n{\"version\":1,\"out"].concat(),
    )
    .unwrap();
    assert_eq!(bake(""), [""; 0]);
}

#[test]
fn a_bad_file_is_reported_and_the_batch_continues() {
    let folder = with_art(&["art/a.png", "art/z.png"]);
    fs::write(folder.path("art/\"cut\".png"), &folder.read("art/a.png")[..60]).unwrap();
    for status in ["written", "up to date"] {
        let run = folder.run("mip art gone.png in.png -o out --json --max-pixels 700");
        let lines = lines(&run.stdout);
        let statuses = Vec::from_iter(lines.values().map(|line| line["status"].as_str().unwrap()));
        assert_eq!((run.code, statuses), (1, vec!["failed", status, status, "failed", "failed"]));
        assert_eq!(lines["art/\"cut\".png"]["error"], "art/\"cut\".png: the file is cut short");
        assert!(
            run.stderr.contains("in.png: 37x20 is over the limit of 700 pixels (--max-pixels"),
            "{}",
            run.stderr
        );
        assert!(
            run.stderr.lines().count() == 4 && run.stderr.ends_with("oxel: 3 of 5 files failed\n")
        );
    }
    assert_eq!(folder.names("out"), [STATE, "a.ktx2", "z.ktx2"]);
}

#[test]
fn a_large_output_in_a_batch_is_queued_and_not_rejected() {
    let folder = with_art(&["art/a.png"]);
    folder.succeed("resize art -o out --size 4097x4096 --filter nearest --container bmp");
    assert_eq!(image::image_dimensions(folder.path("out/a.bmp")).unwrap(), (4097, 4096));
}

#[test]
fn output_collisions_and_bad_batch_flags_are_rejected_before_any_work() {
    let folder = with_art(&["art/a.png", "art/rock.png", "art/Rock.tga", "more/a.png"]);
    fs::create_dir(folder.path("empty")).unwrap();
    for (arguments, code, cause) in [
        ("mip art -o out", 2, "art/Rock.tga and art/rock.png would both become out/rock.ktx2"),
        (
            "blur art more -o out --sigma 1",
            2,
            "art/a.png and more/a.png would both become out/a.png",
        ),
        ("blur more/a.png in.png -o more --sigma 1", 2, "more/a.png: it is an input"),
        ("mip more -o more/.", 2, "a folder of their own"),
        ("mip more -o out --container gif", 2, "expected ktx2, dds"),
        ("mip more -o out --container png", 2, "cannot write mips there"),
        ("kuwahara more -o out --dump levels", 2, "--dump takes one input"),
        ("mip empty -o out", 1, "empty: the folder contains no images"),
    ] {
        folder.refuse(arguments, code, cause);
    }
    assert_eq!(
        (folder.names(""), folder.names("more")),
        (["art", "empty", "in.png", "more"].map(String::from).into(), vec!["a.png".into()])
    );
}

#[test]
fn a_killed_batch_leaves_only_complete_files_and_the_next_run_finishes_it() {
    const FILES: usize = 60;
    let folder = with_art(&["art/0.bmp"]);
    for number in 0..FILES {
        texture(256, 256, number as u64).save(folder.path(&format!("art/{number}.bmp"))).unwrap();
    }
    let mut done = 0;
    for lines_to_wait_for in [1, 2, 5, 9] {
        let mut command = Command::new(Folder::program());
        command
            .args(["mip", "art", "-o", "out", "--zstd", "--threads", "3"])
            .current_dir(folder.path(""));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        done +=
            BufReader::new(child.stdout.as_mut().unwrap()).lines().take(lines_to_wait_for).count();
        child.kill().and_then(|()| child.wait()).unwrap();
        for name in folder.names("out").iter().filter(|name| !name.starts_with(".oxel-")) {
            assert_eq!(folder.chain(&format!("out/{name}")).levels().len(), 9);
        }
    }

    // Imitate the temporary files on a file system that has no anonymous files: one left by a dead
    // run, and one locked by a live run.
    fs::write(folder.path("out/.oxel-dead00"), "part").unwrap();
    let alive = File::create(folder.path("out/.oxel-live00")).unwrap();
    alive.lock().unwrap();
    assert!(written(&folder, "mip art -o out --zstd").len() <= FILES - done);
    assert_eq!(folder.names("out")[..2], [".oxel-live00", STATE]);
    folder.succeed("mip art -o whole --zstd");
    assert_eq!(folder.names("out")[2..], folder.names("whole")[1..]);
    assert!((0..FILES).all(|number| folder.read(&format!("out/{number}.ktx2"))
        == folder.read(&format!("whole/{number}.ktx2"))));
}

#[test]
#[cfg(unix)]
fn symlinks_are_followed_and_not_replaced() {
    use std::os::unix::fs::symlink;
    let folder = with_art(&["elsewhere/a.png"]);
    fs::create_dir(folder.path("art")).unwrap();
    symlink("../elsewhere", folder.path("art/linked")).unwrap();
    symlink(".", folder.path("art/loop")).unwrap();
    assert_eq!(written(&folder, "mip art -o out"), ["art/linked/a.png"]);

    symlink("out/linked/a.ktx2", folder.path("latest.ktx2")).unwrap();
    folder.succeed("mip in.png -o latest.ktx2");
    assert!(folder.path("latest.ktx2").is_symlink());
    assert_eq!(folder.chain("out/linked/a.ktx2").levels().len(), 6);
}
