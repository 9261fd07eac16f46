//! Rules files.

use std::fs;

use super::batch::{with_art, written};

const RULES: &str = r#"
[[rule]]
match = "*_normal.png"
normal = true
format = "rg8"

[[rule]]
match = ["foliage/", "/top_*"]
coverage = 0.5
wrap = ["repeat", "clamp"]

[[rule]]
match = "foliage/**/far_*"
coverage = false
max-size = 4

[[rule]]
match = "wip_*"
skip = true
"#;

const NAMES: [&str; 7] = [
    "art/rock.png",
    "art/sub/Rock_NORMAL.png",
    "art/foliage/oak/leaf.png",
    "art/foliage/oak/far_leaf.png",
    "art/top_a.png",
    "art/sub/top_b.png",
    "art/wip_a.png",
];

#[test]
fn rules_override_the_command_line_in_file_order() {
    let folder = with_art(&NAMES);
    fs::write(folder.path("rules.toml"), RULES).unwrap();
    let bake = || {
        written(
            &folder,
            "mip art -o out --rules rules.toml --color gamma=2 --wrap mirror --filter kaiser",
        )
    };
    assert_eq!(bake().len(), 6);
    for (name, flags) in [
        ("rock", "--color gamma=2 --wrap mirror"),
        ("sub/Rock_NORMAL", "--normal --format rg8 --wrap mirror"),
        ("foliage/oak/leaf", "--color gamma=2 --coverage 0.5 --wrap repeat,clamp"),
        ("foliage/oak/far_leaf", "--color gamma=2 --max-size 4 --wrap repeat,clamp"),
        ("top_a", "--color gamma=2 --coverage 0.5 --wrap repeat,clamp"),
        ("sub/top_b", "--color gamma=2 --wrap mirror"),
    ] {
        folder.succeed(&format!("mip art/{name}.png -o alone.ktx2 --filter kaiser {flags}"));
        assert_eq!(folder.read(&format!("out/{name}.ktx2")), folder.read("alone.ktx2"), "{name}");
    }
    fs::write(folder.path("rules.toml"), RULES.replace("0.5", "0.6")).unwrap();
    assert_eq!(bake(), ["art/foliage/oak/leaf.png", "art/top_a.png"]);

    let warning = folder.warn("mip ./art/sub/Rock_NORMAL.png -o one.ktx2 --rules rules.toml --wrap mirror --filter kaiser");
    assert!(warning.ends_with("rules 2, 3, 4 match no file\n"), "{warning}");
    assert_eq!(folder.read("one.ktx2"), folder.read("out/sub/Rock_NORMAL.ktx2"));
}

#[test]
fn a_rules_file_means_the_same_in_any_encoding_or_spelling() {
    let folder = with_art(&NAMES);
    let utf16 = format!("\u{feff}{RULES}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let respelled = RULES
        .replace("max-size = 4", "Max_Size = '4'")
        .replace("rg8", "RG8")
        .replace("\"foliage/\"", r"'foliage\'");
    let windows = format!("\u{feff}# Réglages\n{RULES}").replace('\n', "\r\n");
    let latin = [b"# R\xe9glages", RULES.as_bytes()].concat();
    for (bytes, count) in
        [(RULES.into(), 6), (utf16, 0), (respelled.into(), 0), (windows.into(), 0), (latin, 0)]
    {
        fs::write::<_, Vec<u8>>(folder.path("rules.toml"), bytes).unwrap();
        assert_eq!(written(&folder, "mip art -o out --rules rules.toml").len(), count);
    }
}

#[test]
fn a_rule_replaces_conflicting_flags_in_any_command() {
    let folder = with_art(&["art/a.png", "art/icon.png"]);
    fs::write(
        folder.path("rules.toml"),
        "[[rule]]\nmatch = 'icon.*'\nscale = 2\n[[rule]]\nmatch = '*.jpg'",
    )
    .unwrap();
    let run = folder.run("resize art -o out --width 6 --rules rules.toml");
    assert_eq!(
        (run.code, &*run.stderr),
        (0, "oxel: warning: rules.toml: rule 2 matches no file\n")
    );
    assert_eq!(
        ["out/a.png", "out/icon.png"]
            .map(|name| image::image_dimensions(folder.path(name)).unwrap()),
        [(6, 4), (24, 16)]
    );
}

#[test]
fn an_invalid_rule_is_reported_before_any_work() {
    let folder = with_art(&["art/a.png"]);
    for (text, cause) in [
        (
            "[[rule]]\nmatch = '*'\nnormals = true",
            "rule 1: mip has no setting `normals`: did you mean `normal`?",
        ),
        (
            "[[rule]]\nmatch = '*'\n[[rule]]\nmatch = 'none'\nformat = 'bc9'",
            "rule 2: invalid value 'bc9'",
        ),
        ("[[rule]]\nmatch = '*'\nbleed = 'yes'", "rule 1: `bleed` is true or false"),
        ("[[rule]]\nmatch = '*'\ncoverage = '0,5'", "rule 1: invalid value '0,5'"),
        ("[[rule]]\nmatch = '*'\ncoverage = 50", "with rule 1: a coverage threshold"),
        ("[[rule]]\nmatch = '*'\noutput = 'elsewhere'", "rule 1: mip has no setting `output`"),
        ("[[rule]]\nnormal = true", "rule 1: it has no `match`"),
        ("[[rule]]\nmatch = '[a'", "rule 1: `match`: [a: unclosed"),
        ("[[rule]]\n\nmatch = *.png", "line 3: "),
        ("", "it has no [[rule]]"),
        ("[rule]\nmatch = '*'", "each rule starts with [[rule]]"),
        ("[[rules]]\nmatch = '*'", "`rules` is not under a [[rule]]"),
    ] {
        fs::write(folder.path("rules.toml"), text).unwrap();
        let run = folder.run("mip art -o out --rules rules.toml");
        assert!(
            run.code == 2 && run.stderr.starts_with(&format!("oxel: rules.toml: {cause}")),
            "{text}: {}",
            run.stderr
        );
    }
    assert!(!folder.path("out").exists());
}
