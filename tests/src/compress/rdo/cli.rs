//! `--rdo` in the command, in rules and in batches.

use std::fs;

use image::{DynamicImage, RgbaImage};
use oxel::batch::{Operation, Setting, Task};
use oxel::{DEFAULT_RDO, Format, Image, MipOptions};
use oxel_reference::pixels::scenery;

use super::FORMATS;
use crate::command::Folder;
use crate::compress::on_cpu;

fn folder_with(names: &[&str]) -> Folder {
    let folder = Folder::new();
    let rgba = RgbaImage::from_raw(48, 48, scenery(48, 48, 1).packed().to_vec()).unwrap();
    let rgb = DynamicImage::from(rgba).into_rgb8();
    names.iter().for_each(|name| rgb.save(folder.path(name)).unwrap());
    folder
}

#[test]
fn the_flag_sets_the_strength_in_ktx2_and_dds() {
    let folder = folder_with(&["a.png"]);
    let image = Image::open(folder.path("a.png")).unwrap();
    for format in FORMATS {
        let other = if format == Format::Uastc { "b.ktx2" } else { "b.dds" };
        for (output, flag, strength) in
            [("a.ktx2", "--rdo", DEFAULT_RDO), (other, "--rdo=2.5", 2.5)]
        {
            folder.succeed(&format!("mip a.png -o {output} --format {format} {flag}"));
            let expected = on_cpu(&image, &MipOptions::new().format(format).rdo(strength));
            assert!(folder.chain(output).levels().eq(expected.levels()), "{format} {flag}");
        }
    }
}

#[test]
fn it_turns_zstandard_on_where_it_applies() {
    let folder = folder_with(&["a.png"]);
    for (flags, container) in [
        ("--format bc1 --rdo", "KTX2 with Zstandard"),
        ("--format bc1 --rdo --zstd=0", "KTX2"),
        ("--format bc1 --rdo=0", "KTX2"),
        ("--format rgba8 --rdo", "KTX2"),
    ] {
        folder.succeed(&format!("mip a.png -o a.ktx2 {flags}"));
        assert_eq!(folder.chain("a.ktx2").read_from(), Some(container), "{flags}");
    }
}

#[test]
fn a_compressed_format_without_it_gets_one_warning_and_the_same_file() {
    let folder = folder_with(&["a.png", "b.png"]);
    for format in ["bc6h", "astc4x4", "etc2-rgba", "eac-r"] {
        let flags = format!("--format {format} --quality fast");
        let warning = folder.warn(&format!("mip a.png b.png -o out {flags} --rdo"));
        assert!(warning.contains(&format!("`rdo` is ignored for {format}")), "{warning}");
        assert_eq!(folder.warn(&format!("mip a.png -o a.ktx2 {flags} --rdo")), warning);
        folder.succeed(&format!("mip a.png -o b.ktx2 {flags}"));
        assert!(folder.read("a.ktx2") == folder.read("b.ktx2"), "{format}");
    }
}

#[test]
fn a_bad_strength_is_a_usage_error() {
    let folder = Folder::new();
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = '*'\nrdo = -2").unwrap();
    for (flags, cause) in [
        ("--rdo=-1", "of 0 or more, not -1"),
        ("--rdo=nan --format bc7", "not NaN"),
        ("--rdo=1e99", "not inf"),
        ("--rdo=much", "expected a number"),
        ("--rdo 2", "write --rdo=2"),
        ("--rules rules.toml", "rule 1: the RDO strength"),
    ] {
        folder.refuse(&format!("mip in.png -o a.ktx2 {flags}"), 2, cause);
    }
}

#[test]
fn rules_set_it_and_a_batch_bakes_again_when_it_changes() {
    let folder = folder_with(&["a.png", "on.png", "off.png", "high.png"]);
    let rule = |(name, value)| format!("[[rule]]\nmatch = '{name}.png'\nrdo = {value}\n");
    let rules = [("on", "true"), ("off", "false"), ("high", "4")].map(rule).concat();
    fs::write(folder.path("rules.toml"), rules).unwrap();
    let batch = "mip a.png on.png off.png high.png -o out --rules rules.toml --format bc1";
    for (flags, summary) in
        [("", "4 written"), (" --rdo=0", "0 written"), (" --rdo=2", "1 written")]
    {
        assert!(folder.succeed(&format!("{batch}{flags}")).contains(summary), "{flags}");
    }
    for (name, strength) in [("a", 2), ("on", 1), ("off", 0), ("high", 4)] {
        folder.succeed(&format!("mip a.png -o a.ktx2 --format bc1 --rdo={strength}"));
        assert!(folder.read("a.ktx2") == folder.read(&format!("out/{name}.ktx2")), "{name}");
    }
}

#[test]
fn the_cache_key_has_only_what_changes_the_file() {
    for (settings, key) in [
        ("format=bc7 rdo=0 zstd=0", "mip format=bc7"),
        ("format=bc7 zstd", "mip format=bc7 zstd=9"),
        ("format=bc7 rdo zstd", "mip format=bc7 rdo=1"),
        ("format=bc7 rdo=0.5 zstd=0", "mip format=bc7 zstd=0 rdo=0.5"),
        ("format=uastc zstd", "mip format=uastc"),
    ] {
        let settings =
            Vec::from_iter(settings.split(' ').map(|text| text.parse::<Setting>().unwrap()));
        assert_eq!(Task::new(Operation::Mip, &settings, "a", "a.ktx2").unwrap().cache_key(), key);
    }
}
