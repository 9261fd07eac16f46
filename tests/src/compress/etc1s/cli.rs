//! `--format etc1s` in the commands, in rules and in batches.

use std::fs;

use oxel::batch::{Operation, Setting, Task};
use oxel::{Fit, Format, Image, MipOptions};
use oxel_reference::pixels::{assorted, scenery};

use super::bake;
use crate::command::Folder;

fn folder_with_inputs() -> Folder {
    let folder = Folder::new();
    scenery(48, 48, 1).save(folder.path("opaque.png")).unwrap();
    assorted(48, 48, 1).save(folder.path("alpha.png")).unwrap();
    folder
}

#[test]
fn the_commands_write_and_read_it() {
    let folder = folder_with_inputs();
    for (input, format) in [("opaque.png", Format::Etc1s), ("alpha.png", Format::Etc1sAlpha)] {
        let image = Image::open(folder.path(input)).unwrap();
        for (flag, strength) in [(" --rdo=0", 0.0), (" --rdo=4", 4.0), (" --rdo", 1.0), ("", 1.0)] {
            folder.succeed(&format!("mip {input} -o a.ktx2 --format etc1s{flag}"));
            let expected = bake(&image, MipOptions::new().format(format).rdo(strength));
            assert_eq!(folder.chain("a.ktx2"), expected, "{input}{flag}");
        }
        let info = folder.succeed("info a.ktx2");
        assert!(
            info.contains(&format!("KTX2 with BasisLZ, 48x48, 6 levels, {format} srgb")),
            "{info}"
        );
        folder.succeed("extract a.ktx2 -o levels");
        folder.warn("mip a.ktx2 -o b.ktx2");
        for decoded in ["levels/level_0.png", "b.ktx2"] {
            assert_eq!(
                folder.chain("a.ktx2").compare(&folder.chain(decoded)).unwrap()[0].largest,
                0.0
            );
        }
        assert!(folder.succeed("compare a.ktx2 b.ktx2").contains("level 5"));
    }
    folder.succeed("mip in.png -o a.ktx2 --format etc1s --fit pad");
    let image = Image::open(folder.path("in.png")).unwrap();
    assert_eq!(
        folder.chain("a.ktx2"),
        bake(&image, MipOptions::new().format(Format::Etc1s).fit(Fit::Pad))
    );

    scenery(16, 8, 1).save(folder.path("sky.png")).unwrap();
    folder.succeed("env sky.png -o sky.ktx2 --size 8 --format etc1s");
    assert_eq!(folder.chain("sky.ktx2").info().format(), Format::Etc1s);
}

#[test]
fn other_containers_and_partial_blocks_are_refused() {
    for (arguments, code, cause) in [
        ("mip in.png -o c.dds", 2, "DDS cannot hold etc1s: use KTX2"),
        ("mip in.png -o c.astc", 2, "use KTX2 for etc1s"),
        ("mip in.png -o c.ktx2", 1, "which glTF and WebGL need for etc1s (pass --fit"),
    ] {
        Folder::new().refuse(&format!("{arguments} --format etc1s"), code, cause);
    }
}

#[test]
fn zstd_and_normal_each_draw_a_warning() {
    let folder = folder_with_inputs();
    folder.succeed("mip opaque.png -o a.ktx2 --format etc1s");
    let warning = folder.warn("mip opaque.png -o b.ktx2 --format etc1s --zstd");
    assert!(warning.contains("`zstd` is ignored for etc1s"), "{warning}");
    assert!(folder.read("a.ktx2") == folder.read("b.ktx2"));
    let warning = folder.warn("mip opaque.png alpha.png -o out --format etc1s --normal");
    assert!(warning.contains("uastc suits normal maps better"), "{warning}");
}

#[test]
fn rules_choose_it_and_its_strength() {
    let folder = folder_with_inputs();
    let rules = "[[rule]]\nmatch = '*'\nformat = 'etc1s'\n[[rule]]\nmatch = 'alpha.png'\nrdo = 0";
    fs::write(folder.path("rules.toml"), rules).unwrap();
    let batch = "mip opaque.png alpha.png -o out --rules rules.toml";
    for (flags, summary) in [("", "2 written"), (" --rdo", "0 written"), (" --rdo=0", "1 written")]
    {
        assert!(folder.succeed(&format!("{batch}{flags}")).contains(summary), "{flags}");
    }
    for name in ["opaque", "alpha"] {
        folder.succeed(&format!("mip {name}.png -o a.ktx2 --format etc1s --rdo=0"));
        assert!(folder.read("a.ktx2") == folder.read(&format!("out/{name}.ktx2")), "{name}");
    }
}

#[test]
fn the_cache_key_tells_a_strength_of_0_from_none() {
    for (settings, key) in [
        ("format=etc1s rdo zstd=0", "mip format=etc1s"),
        ("format=etc1s rdo=0", "mip format=etc1s rdo=0"),
    ] {
        let settings =
            Vec::from_iter(settings.split(' ').map(|text| text.parse::<Setting>().unwrap()));
        assert_eq!(Task::new(Operation::Mip, &settings, "a", "a.ktx2").unwrap().cache_key(), key);
    }
}
