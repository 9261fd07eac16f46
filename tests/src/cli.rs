//! The `oxel` command, run as a user would.

mod help;
mod mistakes;
#[cfg(target_os = "linux")]
mod progress;
mod reports;

use std::fs;

use oxel::{Alpha, Color, Device, Image, MipOptions};
use serde_json::json;

use crate::command::Folder;

/// Returns the commands that `oxel --help` lists.
fn commands(folder: &Folder) -> Vec<String> {
    let help = folder.succeed("--help");
    let listed = help.split_once("Commands:\n").unwrap().1.lines();
    let names = listed.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(String::from).collect()
}

/// A flag, as its command's help shows it.
struct Flag {
    name: String,
    /// The name of its value, if it takes one.
    value: Option<String>,
    /// Its default, if that is one word.
    default: Option<String>,
    choices: Option<String>,
}

fn flags_of(folder: &Folder, command: &str) -> Vec<Flag> {
    let help = folder.succeed(&format!("{command} -h"));
    let flag = |line: &str| {
        let line = line.strip_prefix("  ")?.get(4..).filter(|line| line.starts_with("--"))?;
        let (usage, help) = line.split_once("  ").unwrap();
        let between =
            |text: &str, start, end| Some(text.split_once(start)?.1.split_once(end)?.0.to_owned());
        // Only some commands spell out a default that depends on the input.
        let is_fixed = |default: &String| !default.contains(' ') && !usage.starts_with("--filter");
        Some(Flag {
            name: usage.split([' ', '[']).next()?.into(),
            value: between(usage, "<", ">"),
            default: between(help, "[default: ", "]").filter(is_fixed),
            choices: between(help, "[possible values: ", "]"),
        })
    };
    help.lines().filter_map(flag).collect()
}

/// Writes a model with one material for each of `images`.
fn write_model(folder: &Folder, name: &str, images: &[&str]) {
    let each =
        |item: &dyn Fn(usize) -> serde_json::Value| Vec::from_iter((0..images.len()).map(item));
    let model = json!({
        "asset": {"version": "2.0"},
        "images": each(&|index| json!({"uri": images[index]})),
        "textures": each(&|index| json!({"source": index})),
        "materials": each(&|index| json!({"emissiveTexture": {"index": index}})),
    });
    fs::write(folder.path(name), model.to_string()).unwrap();
}

#[test]
fn the_summary_describes_the_output() {
    let folder = Folder::new();
    assert_eq!(
        folder.succeed("mip in.png -o a.ktx2"),
        "a.ktx2: 37x20, 6 levels, rgba8 srgb, alpha weighted, 4240 bytes (34.75 bits per texel), \
         on cpu\n"
    );
    assert_eq!(folder.read("a.ktx2").len(), 4240);
    assert_eq!(folder.succeed("mip in.png -o a.ktx2 -q"), "");
    assert!(folder.run("-v mip in.png -o a.ktx2").stderr.contains("write"));
    assert_eq!(folder.names(""), ["a.ktx2", "in.png"]);
    let permissions = |name| fs::metadata(folder.path(name)).unwrap().permissions();
    assert_eq!(permissions("a.ktx2"), permissions("in.png"));
}

#[test]
#[cfg(unix)]
fn special_characters_in_a_file_name_are_escaped() {
    let folder = Folder::new();
    let name = "é\"\\\n.DDS";
    let report: serde_json::Value =
        serde_json::from_str(&folder.succeed(&format!("mip in.png --data --json -o {name}")))
            .unwrap();
    assert_eq!(
        [&report["output"], &report["color"], &report["alpha"]],
        [name, "linear", "independent"]
    );
    assert_eq!(
        folder.run(&format!("mip {name} -o a.dds --max-pixels 1")).stderr.lines().count(),
        1
    );
}

#[test]
fn each_flag_matches_its_library_option() {
    let folder = Folder::new();
    let new = MipOptions::new;
    let image = Image::open(folder.path("in.png")).unwrap();
    let flags = [
        ("--filter box --threads 3", new()),
        ("--levels 2", new().levels(2)),
        ("--color linear", new().color(Color::Linear)),
        ("--color srgb --alpha weighted", new()),
        ("--alpha premultiply", new().alpha(Alpha::Premultiply)),
        ("--alpha premultiplied", new().alpha(Alpha::Premultiplied)),
        ("--alpha independent", new().alpha(Alpha::Independent)),
        ("--data", new().data()),
    ];
    for (flags, options) in flags {
        folder.succeed(&format!("mip in.png -o a.dds {flags}"));
        assert_eq!(folder.chain("a.dds"), Device::cpu().mip(&image, &options).unwrap());
    }
}

fn assert_same_file_as_the_cpu(device: &str) {
    let folder = Folder::new();
    folder.succeed("mip in.png -o cpu.ktx2 --device cpu");
    assert!(
        folder
            .succeed(&format!("mip in.png -o gpu.ktx2 --device {device}"))
            .contains(&format!("on {device}"))
    );
    assert_eq!(folder.read("gpu.ktx2"), folder.read("cpu.ktx2"));
    folder.succeed("tessellate --random 300 -o cpu.json --device cpu");
    let report = folder.succeed(&format!("tessellate --random 300 -o gpu.json --device {device}"));
    assert!(report.contains(&format!("on {device}")));
    assert_eq!(folder.read("gpu.json"), folder.read("cpu.json"));
}

#[test]
fn the_emulator_writes_the_same_file_as_the_cpu() {
    assert_same_file_as_the_cpu("emulator");
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_writes_the_same_file_as_the_cpu() {
    assert_same_file_as_the_cpu("cuda");
    assert_same_file_as_the_cpu("cuda:0");
    assert!(Folder::new().succeed("devices").contains("cuda:0  NVIDIA"));
}

#[test]
fn a_folder_output_gets_one_image_per_level_and_warns_of_stale_ones() {
    let folder = Folder::new();
    folder.succeed("mip in.png -o levels/ --round up");
    assert_eq!(folder.names("levels").len(), 7);
    assert_eq!(image::image_dimensions(folder.path("levels/level_1.png")).unwrap(), (19, 10));
    let run = folder.run("mip in.png -o levels/ --levels 5");
    assert_eq!(run.code, 0);
    assert!(run.stderr.ends_with(": level_5.png, level_6.png\n"), "{}", run.stderr);
}

#[test]
fn a_folder_output_keeps_the_inputs_bit_depth_and_channels() {
    use image::ColorType::*;
    let folder = Folder::new();
    for color_type in [L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16] {
        let mut source = image::DynamicImage::new(4, 2, color_type);
        source.invert();
        source.save(folder.path("in.png")).unwrap();
        folder.succeed("mip in.png -o levels/");
        assert_eq!(image::open(folder.path("levels/level_0.png")).unwrap(), source);
    }
}

#[test]
fn an_error_is_one_line_that_names_the_file_and_keeps_the_old_output() {
    let folder = Folder::new();
    let png = folder.read("in.png");
    for (name, bytes) in [
        ("cut.png", &png[..png.len() / 2]),
        ("empty.png", b""),
        ("text.png", b"hello"),
        ("old.ktx2", b"old"),
    ] {
        fs::write(folder.path(name), bytes).unwrap();
    }
    fs::create_dir(folder.path("taken.dds")).unwrap();
    let before = folder.names("");
    let failures = [
        ("cut.png -o old.ktx2", 1, "cut.png: the file is cut short"),
        ("empty.png -o old.ktx2", 1, "empty.png: the file is empty"),
        ("text.png -o old.ktx2", 1, "text.png: it is not a PNG"),
        ("gone.png -o old.ktx2", 1, "gone.png: "),
        ("taken.dds -o old.ktx2", 2, "old.ktx2: the output of several inputs, or of a folder"),
        (
            "in.png -o old.ktx2 --max-pixels 739",
            1,
            "in.png: 37x20 is over the limit of 739 pixels (--max-pixels",
        ),
        ("in.png -o old.ktx2 --device cuda:99", 1, "--device cuda: "),
        ("in.png -o taken.dds", 1, "taken.dds: "),
        ("in.png -o in.png/a.dds", 1, "in.png/a.dds: "),
        ("in.png -o old.ktx2/", 1, "old.ktx2/: "),
        ("in.png -o old.ktx2 --round up", 2, "old.ktx2: KTX2 and DDS round sizes down"),
        ("in.png -o in.png", 2, "in.png: cannot write mips there: use a .ktx2"),
    ];
    for (arguments, code, message) in failures {
        let run = folder.run(&format!("mip {arguments}"));
        assert_eq!(
            (run.code, run.stderr.lines().count(), &*run.stdout),
            (code, 1, ""),
            "{arguments}"
        );
        assert!(run.stderr.starts_with(&format!("oxel: {message}")), "{}", run.stderr);
    }
    assert_eq!((folder.names(""), folder.read("old.ktx2")), (before, b"old".to_vec()));
}

#[test]
fn invalid_flags_are_usage_errors() {
    let folder = Folder::new();
    for flags in
        ["--levels 0", "--threads 0", "--device cuda:x", "--data --color srgb", "--filter none"]
    {
        assert_eq!(folder.run(&format!("mip in.png -o a.dds {flags}")).code, 2, "{flags}");
    }
    assert_eq!(folder.names(""), ["in.png"]);
}

#[test]
fn every_command_has_an_example_a_man_page_and_completions() {
    let folder = Folder::new();
    folder.succeed("man -o pages");
    let script = folder.succeed("completions bash");
    let names = commands(&folder);
    assert!(names.len() >= 14 && script.contains("--coverage"), "{names:?}");
    for name in names {
        let help = folder.succeed(&format!("{name} --help"));
        let last = help.rsplit("\n\n").next().unwrap();
        assert!(last.starts_with("Example") && last.contains(&format!("oxel {name} ")), "{last}");
        assert!(folder.read(&format!("pages/oxel-{name}.1")).ends_with(b"\n"));
    }
}
