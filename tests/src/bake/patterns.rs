//! Which files a rule matches, however their paths are written, and which files a batch processes.

use std::fs;
use std::process::Command;

use super::batch::{with_art, written};
use crate::command::Folder;

/// Returns a rule that sets `max-size`, so the output's width shows whether it matched.
fn rule(pattern: &str, width: u32) -> String {
    format!("[[rule]]\nmatch = '{pattern}'\nmax-size = {width}\n")
}

fn width(folder: &Folder, name: &str) -> u32 {
    folder.chain(name).levels().next().unwrap().width
}

#[test]
fn a_file_matches_the_same_rules_however_its_path_is_written() {
    let folder = with_art(&["secret/game/art/ui/a.png"]);
    let project = folder.path("secret/game");
    let absolute = project.join("art/ui/a.png");
    for (pattern, expected) in
        [("ui/", 4), ("art/ui/a.*", 4), ("/art/ui/", 4), ("secret/", 12), ("game/**", 12)]
    {
        fs::write(project.join("rules.toml"), rule(pattern, 4)).unwrap();
        for (working_dir, input, output) in [
            ("", "art/ui/a.png".as_ref(), "a.ktx2"),
            ("", "./art/../art/ui/a.png".as_ref(), "a.ktx2"),
            ("", &*absolute, "a.ktx2"),
            ("art/ui", "a.png".as_ref(), "a.ktx2"),
            ("../..", "secret/game/art/ui/a.png".as_ref(), "a.ktx2"),
            ("", "art".as_ref(), "ui/a.ktx2"),
            ("", &project.join("art"), "ui/a.ktx2"),
            ("", "art/ui".as_ref(), "a.ktx2"),
            ("", ".".as_ref(), "art/ui/a.ktx2"),
        ] {
            let mut command = Command::new(Folder::program());
            command.current_dir(project.join(working_dir)).arg("mip").arg(input);
            command.args(["--container", "ktx2", "-o"]).arg(folder.path("out"));
            let run = command.arg("--rules").arg(project.join("rules.toml")).output().unwrap();
            let stderr = String::from_utf8_lossy(&run.stderr);
            let case = format!("{pattern} for {input:?} from {working_dir:?}: {stderr}");
            assert_eq!(width(&folder, &format!("out/{output}")), expected, "{case}");
            assert_eq!(stderr.contains("rule 1 matches no file"), expected == 12, "{case}");
            fs::remove_dir_all(folder.path("out")).unwrap();
        }
    }
}

#[test]
fn a_pattern_anchored_at_an_input_folder_also_matches_files_listed_by_name() {
    let folder = with_art(&["art/ui/a.png", "art/old/ui/b.png"]);
    fs::write(folder.path("rules.toml"), rule("/ui/*", 4)).unwrap();
    for (inputs, names) in
        [("art", ["ui/a", "old/ui/b"]), ("art/ui/a.png art/old/ui/b.png", ["a", "b"])]
    {
        folder.succeed(&format!("mip {inputs} -o out --rules rules.toml"));
        assert_eq!(names.map(|name| width(&folder, &format!("out/{name}.ktx2"))), [4, 12]);
    }
}

#[test]
fn matching_ignores_case_and_unicode_normalisation_in_any_script() {
    let names = ["Écorce", "e\u{301}corce_2", "ΟΔΟΣ", "Ёж"];
    let paths = names.map(|name| format!("art/{name}.png"));
    let folder = with_art(&paths.each_ref().map(|path| &**path));
    let rules = [rule("écorce*", 4), rule("οδος.*", 4), rule("[ё]?.png", 4)];
    fs::write(folder.path("rules.toml"), rules.concat()).unwrap();
    folder.succeed("mip art -o out --rules rules.toml");
    assert_eq!(names.map(|name| width(&folder, &format!("out/{name}.ktx2"))), [4; 4]);

    for other in ["art/é.jpg", "art/E\u{301}.jpg"] {
        with_art(&["art/É.png", other]).refuse("mip art -o out", 2, "would both become");
    }
}

#[test]
fn a_backslash_that_toml_reads_as_an_escape_is_rejected() {
    let folder = with_art(&["art/ui/title.png"]);
    for pattern in [r"ui\title.png", r"ui\new\*", r"ui\icon.png", r"art\ui\*"] {
        fs::write(folder.path("rules.toml"), format!("[[rule]]\nmatch = \"{pattern}\"")).unwrap();
        folder.refuse("mip art -o out --rules rules.toml", 2, "use / between folders");
    }
}

#[test]
fn a_normal_map_rule_overrides_the_colour_flags() {
    let folder = with_art(&["art/a_n.png"]);
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = '*_n.*'\nnormal = true").unwrap();
    folder.succeed("mip art/a_n.png -o alone.ktx2 --normal");
    for flags in
        ["--bleed", "--alpha premultiply", "--coverage 0.5", "--color srgb", "--filter min"]
    {
        folder.succeed(&format!("mip art -o out --rules rules.toml {flags}"));
        assert_eq!(folder.read("out/a_n.ktx2"), folder.read("alone.ktx2"), "{flags}");
    }
}

/// This checks only that each rule matches its own file. The benchmark measures the speed.
#[test]
fn five_thousand_rules_each_match_their_own_file() {
    let folder = with_art(&["art/tile_0.png"]);
    let mut rules = rule("tile_0.*", 4);
    for number in 1..5000 {
        let name = format!("art/tile_{number}.png");
        fs::hard_link(folder.path("art/tile_0.png"), folder.path(&name)).unwrap();
        rules += &format!("[[rule]]\nmatch = 'tile_{number}.*'\nskip = {}\n", number != 4321);
    }
    fs::write(folder.path("rules.toml"), rules).unwrap();
    let baked = written(&folder, "mip art -o out --rules rules.toml");
    assert_eq!(baked, ["art/tile_0.png", "art/tile_4321.png"]);
    assert_eq!(["0", "4321"].map(|n| width(&folder, &format!("out/tile_{n}.ktx2"))), [4, 12]);
}

#[test]
fn a_batch_counts_skipped_files_and_ignores_earlier_outputs() {
    let folder = with_art(&["art/a.png"]);
    folder.succeed("resize art -o art/small --width 4");
    folder.succeed("mip art -o art/baked");
    for name in ["b.psd", "c.gif", "d.GIF", "e.jfif"] {
        fs::write(folder.path("art").join(name), "").unwrap();
    }
    let report = folder.succeed("mip art -o out");
    let summary = "out: 1 written, 0 up to date, 6 passed over \
        (2 .gif, 1 .jfif, 1 .psd, 2 from an earlier batch)\n";
    assert!(report.ends_with(summary), "{report}");
}

#[cfg(unix)]
#[test]
fn a_broken_symlink_fails_a_batch_only_if_it_would_be_baked() {
    let folder = with_art(&["art/a.png"]);
    let link = |to, name| std::os::unix::fs::symlink(to, folder.path("art").join(name)).unwrap();
    link("nowhere", "notes.txt");
    link("nowhere", "wip_b.png");
    link(".", "loop");
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = 'wip_*'\nskip = true").unwrap();
    folder.succeed("mip art -o out --rules rules.toml");
    let run = folder.run("mip art -o out");
    assert!(run.code == 1 && run.stderr.contains("wip_b.png"), "{}", run.stderr);
}
