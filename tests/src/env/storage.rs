//! How `oxel env` stores its result: targets, RDO, the range of a format, and dry runs.

use oxel::batch::{EnvTask, Target};
use oxel::{Device, EnvOptions, Error, Format, Image, SaveOptions};
use serde_json::json;

use super::cli::{json, save_sun, with_sky};
use crate::command::Folder;

#[test]
fn a_target_writes_the_bytes_of_the_flags_that_it_reports() {
    let folder = with_sky();
    for (input, container, target, role, flags) in [
        ("sky.exr", "ktx2", "desktop", "hdr", "--format=bc6h"),
        ("sky.exr", "ktx2", "mobile", "hdr", "--format=rgba16f --zstd"),
        ("sky.exr", "ktx2", "web", "hdr", "--format=rgba16f --zstd"),
        ("sky.exr", "dds", "web", "hdr", "--format=rgba16f"),
        ("sky.png", "ktx2", "desktop", "color", "--format=bc7"),
        ("sky.png", "ktx2", "mobile", "color", "--format=astc4x4 --zstd"),
        ("sky.png", "ktx2", "web", "color", "--format=etc1s"),
        ("sky.png --prefilter lambert", "dds", "desktop", "hdr", "--format=bc6h"),
        ("--brdf", "ktx2", "desktop", "mask", "--format=rgba16f"),
        ("--brdf", "ktx2", "web", "mask", "--format=rgba16f --zstd"),
        ("sky.png", "ktx2", "web --format uastc", "color", "--format=uastc --zstd --rdo"),
        ("sky.png", "ktx2", "web --rdo=3", "color", "--format=etc1s --rdo=3"),
        ("sky.exr", "ktx2", "web --zstd=0", "hdr", "--format=rgba16f --zstd=0"),
    ] {
        let command = format!("env {input} --size 8");
        let report = json(&folder, &format!("{command} -o a.{container} --target {target}"));
        assert_eq!(report["role"], role, "{input} for {target}");
        assert_eq!(report["chosen_flags"], json!(Vec::from_iter(flags.split(' '))));
        folder.succeed(&format!("{command} -o b.{container} {flags}"));
        let [targeted, stated] = ["a", "b"].map(|name| folder.read(&format!("{name}.{container}")));
        assert!(targeted == stated, "{input} for {target}");
    }
}

#[test]
fn a_task_takes_a_target() {
    let folder = with_sky();
    folder.succeed("env sky.png -o a.ktx2 --target mobile");
    let task = EnvTask::new([folder.path("sky.png")], EnvOptions::new()).target(Target::Mobile);
    task.output(folder.path("b.ktx2"), SaveOptions::new()).run(&Device::cpu()).unwrap();
    assert!(folder.read("a.ktx2") == folder.read("b.ktx2"));
}

#[test]
fn a_target_that_does_not_suit_the_output_is_refused() {
    let folder = with_sky();
    for output in ["a.exr", "faces/"] {
        let command = format!("env gone.hdr -o {output} --target web");
        folder.refuse(&command, 2, "`target` is for KTX2 and DDS");
    }
    for dry_run in ["", " --dry-run"] {
        folder.refuse(&format!("env sky.png -o a.dds --target web{dry_run}"), 1, "etc1s");
        let command = format!("env sky.exr -o a.ktx2 --size 30 --target desktop{dry_run}");
        folder.refuse(&command, 1, "bc6h's 4x4 blocks");
    }
}

#[test]
fn rdo_gives_a_smaller_file_with_the_bytes_of_converting_afterwards() {
    let folder = with_sky();
    folder.succeed("env sky.png -o plain.ktx2 --size 64");
    for format in ["bc1", "bc7", "uastc", "etc1s"] {
        let flags = format!("--format {format} --quality fast");
        let zstd = if format == "etc1s" { "" } else { " --zstd" };
        folder.succeed(&format!("env sky.png -o a.ktx2 --size 64 {flags} --rdo=4"));
        folder.succeed(&format!("env sky.png -o b.ktx2 --size 64 {flags}{zstd}"));
        folder.succeed(&format!("convert plain.ktx2 -o c.ktx2 {flags} --rdo=4{zstd}"));
        let [optimised, usual, converted] =
            ["a.ktx2", "b.ktx2", "c.ktx2"].map(|name| folder.read(name));
        assert!(optimised.len() < usual.len(), "{format}");
        assert!(optimised == converted, "{format}");
    }
}

#[test]
fn a_flag_that_the_format_ignores_draws_the_warning_of_mip() {
    let folder = with_sky();
    for (flags, warning) in [
        ("--format bc6h --rdo", "`rdo` is ignored for bc6h"),
        ("--format etc1s --zstd", "`zstd` is ignored for etc1s"),
    ] {
        for command in ["env", "mip"] {
            let printed = folder.warn(&format!("{command} sky.png -o a.ktx2 {flags}"));
            assert!(printed.contains(warning), "{printed}");
        }
    }
    let error = EnvOptions::new().rdo(-1.0).check().unwrap_err();
    assert!(error.to_string().contains("0 or more"));
}

#[test]
fn hdr_is_refused_for_a_compressed_format_that_cannot_hold_it() {
    let folder = with_sky();
    let sun = save_sun(&folder, 4.0);
    let cause = "sun.exr: bc7 cannot hold HDR, or any float outside 0 to 1 (pass --clamp";
    for command in ["env", "mip"] {
        folder.refuse(&format!("{command} sun.exr -o a.ktx2 --format bc7"), 1, cause);
    }
    assert!(folder.warn("env sun.exr -o a.ktx2 --format bc7 --clamp").contains("is clipped"));
    folder.succeed("env sky.exr -o a.ktx2 --format bc7");

    let options = EnvOptions::new().size(4).format(Format::Bc7);
    let make = |image, options| Device::cpu().env(image, options);
    assert!(matches!(make(&sun, &options), Err(Error::OutOfRange(Format::Bc7))));
    let dim = Image::open(folder.path("sky.exr")).unwrap();
    let clamping = options.clone().clamp(true);
    assert!(make(&dim, &options).unwrap() == make(&dim, &clamping).unwrap());
}

#[test]
fn a_dry_run_shows_the_choice_and_writes_nothing() {
    let folder = with_sky();
    let before = folder.names("");
    let command = "env sky.png -o a.ktx2 --sh a.json --size 8 --target mobile --dry-run";
    assert_eq!(
        folder.succeed(command),
        "a.ktx2: to write from sky.png with --size=8 --quality=normal --target=mobile\n  \
         color: --format=astc4x4 --zstd\na.json: to write from sky.png\n"
    );
    let described = json!({
        "input": "sky.png", "output": "a.ktx2", "sh": "a.json", "status": "to write",
        "flags": ["--size=8", "--quality=normal", "--target=mobile"],
        "role": "color", "chosen_flags": ["--format=astc4x4", "--zstd"],
    });
    assert_eq!(json(&folder, command), described);
    assert_eq!(folder.names(""), before);
    Folder::new().refuse("env gone.hdr -o a.ktx2 --dry-run", 1, "gone.hdr: No such file");
}
