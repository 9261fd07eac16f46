//! Backslashes, and long paths.

use oxel::{Chain, Format};

use crate::folder::Folder;

#[test]
fn paths_may_have_over_260_characters() {
    let deep = ["a_folder_with_a_name_of_forty_characters"; 8].join("/");
    let folder = Folder::with_images(&[&format!("art/{deep}/a.png")]);
    assert!(folder.succeed("mip art -o baked").contains("1 written"));
    assert!(folder.succeed("mip art -o baked").contains("1 up to date"));
    assert!(folder.succeed("mip art -o baked --force").contains("1 written"));
    folder.succeed(&format!("mip art/{deep}/a.png -o one/{deep}/a.ktx2"));
    let [batched, single] =
        ["baked", "one"].map(|top| folder.read(&format!("{top}/{deep}/a.ktx2")));
    assert_eq!(batched, single);
    folder.refuse(&format!("blur art/{deep}/a.png -o art/{deep}/a.png --sigma 1"), 2, "an input");
}

#[test]
fn rules_may_have_backslashes_and_the_line_ends_of_notepad() {
    let folder = Folder::with_images(&["art/ui/a.png", "art/b.png", "art/maps/b_n.png"]);
    let rules = [
        "\u{feff}[[rule]]",
        r"match = 'UI\*.png'",
        "format = 'bgra8'",
        "[[rule]]",
        r"match = 'art\maps\'",
        "skip = true",
        "[[rule]]",
        r"match = '\art\b.png'",
        r"r = 'maps\*_n.png:r'",
    ];
    folder.write("rules.toml", rules.join("\r\n"));
    folder.succeed("mip art -o baked --rules rules.toml");
    let format = |name| Chain::open(folder.path(name)).unwrap().info().format();
    assert_eq!(format("baked/ui/a.ktx2"), Format::Bgra8);
    folder.succeed("pack --r art/maps/b_n.png:r -o packed.ktx2");
    assert_eq!(folder.read("baked/b.ktx2"), folder.read("packed.ktx2"));
    assert_eq!(folder.names("baked"), [".oxel-state.jsonl", "b.ktx2", "ui"]);
}

#[cfg(windows)]
#[test]
fn every_spelling_of_a_folder_is_the_same_batch() {
    let folder = Folder::with_images(&["my art/ui/é.png"]);
    folder.write("rules.toml", "[[rule]]\nmatch = '/my art/ui/'\nformat = 'bgra8'");
    assert!(folder.succeed(r"mip|.\my art\|-o|baked\|--rules|.\rules.toml").contains("1 written"));
    let state = String::from_utf8(folder.read(r"baked\.oxel-state.jsonl")).unwrap();
    assert!(state.contains(r#""output":"ui/é.ktx2""#), "{state}");
    let absolute = folder.path("").display().to_string();
    let verbatim = format!(r"{}\", folder.path("").canonicalize().unwrap().display());
    for root in ["", "./", r"baked\..\", &absolute, &absolute.to_uppercase(), &verbatim] {
        let report = folder.succeed(&format!("mip|{root}my art|-o|{root}baked|--rules|rules.toml"));
        assert!(report.contains("0 written, 1 up to date"), "{root}: {report}");
    }
}

#[cfg(windows)]
#[test]
fn arguments_may_have_backslashes_and_drive_letters() {
    let folder = Folder::with_images(&["art/a.png"]);
    folder.succeed(r"mip art\a.png -o levels\ --levels 2");
    assert_eq!(folder.names("levels"), ["level_0.png", "level_1.png"]);
    // The colon of the drive must not be taken for the one before a channel.
    folder.succeed(&format!(r"pack|--r|{}:g|-o|out\a.png", folder.path(r"art\a.png").display()));
    folder.succeed("pack --r art/a.png:g -o out/b.png");
    assert_eq!(folder.read("out/a.png"), folder.read("out/b.png"));
    folder.refuse(r"blur art/a.png -o ART\A.PNG --sigma 1", 2, "it is an input");
}
