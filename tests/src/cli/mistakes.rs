//! A mistake gets one line, with the same words from a flag, a rules file and the library.

use std::fs;

use oxel::batch::Setting;

use super::{commands, flags_of};
use crate::command::Folder;

/// Expects a usage error of one line, and returns it without the program's name.
fn refusal(folder: &Folder, arguments: &str) -> String {
    let run = folder.run(arguments);
    assert_eq!((run.code, run.stderr.lines().count(), &*run.stdout), (2, 1, ""), "{arguments}");
    run.stderr.strip_prefix("oxel: ").unwrap().trim_end().into()
}

fn rule_refusal(folder: &Folder, line: &str) -> String {
    fs::write(folder.path("r.toml"), format!("[[rule]]\nmatch = '*'\n{line}")).unwrap();
    let message = refusal(folder, "mip in.png -o a.ktx2 --rules r.toml");
    message.strip_prefix("r.toml: rule 1: ").unwrap().into()
}

#[test]
fn a_mistyped_value_gets_the_same_advice_everywhere() {
    let folder = Folder::new();
    for (key, typed, advice) in [
        ("format", "bc-7", "did you mean `bc7`?"),
        ("format", "ASTC_6x6", "did you mean `astc6x6`?"),
        ("format", "6x6", "did you mean `astc6x6`?"),
        ("format", "astc", "did you mean `astc4x4`, `astc6x6` or `astc8x8`?"),
        ("format", "etc2", "did you mean `etc2-rgb`, `etc2-rgba1` or `etc2-rgba`?"),
        ("format", "dxt5", "did you mean `bc3`?"),
        ("format", "bc6", "did you mean `bc6h`?"),
        ("format", "basis", "did you mean `uastc` or `etc1s`?"),
        ("format", "uatsc", "did you mean `uastc`?"),
        ("format", "VK_FORMAT_BC7_SRGB_BLOCK", "did you mean `bc7`?"),
        ("target", "android", "did you mean `mobile`?"),
        ("target", "dekstop", "did you mean `desktop`?"),
        ("target", "toaster", "expected one of desktop, mobile, web"),
        ("role", "colour", "did you mean `color`?"),
        ("role", "roughness", "did you mean `mask`?"),
        ("filter", "lanczos", "did you mean `lanczos3`?"),
        ("filter", "bilinear", "did you mean `triangle`?"),
        ("wrap", "clamp,tile", "did you mean `repeat`?"),
        ("color", "lineer", "did you mean `linear`?"),
        ("quality", "", "expected one of fast, normal, best"),
        ("levels", "-1", "expected a whole number, such as 4"),
    ] {
        let expected = format!("invalid value '{typed}' for `{key}`: {advice}");
        assert_eq!(format!("{key}={typed}").parse::<Setting>().unwrap_err().to_string(), expected);
        assert_eq!(rule_refusal(&folder, &format!("{key} = '{typed}'")), expected);
        let flagged = refusal(&folder, &format!("mip in.png -o a.ktx2 --{key} {typed}"));
        assert_eq!(flagged.replace("`--", "`"), expected);
    }
}

#[test]
fn a_mistyped_key_gets_the_advice_of_a_mistyped_flag() {
    let folder = Folder::new();
    for (typed, meant) in [
        ("fromat", "format"),
        ("maxsize", "max-size"),
        ("mips", "levels"),
        ("normal-map", "normal"),
        ("colour", "color"),
    ] {
        assert_eq!(
            rule_refusal(&folder, &format!("{typed} = 1")),
            format!("mip has no setting `{typed}`: did you mean `{meant}`?")
        );
        assert_eq!(
            refusal(&folder, &format!("mip in.png -o a.ktx2 --{typed} 1")),
            format!("mip has no flag `--{typed}`: did you mean `--{meant}`?")
        );
        let error = typed.parse::<Setting>().unwrap_err().to_string();
        assert!(error.ends_with(&format!("did you mean `{meant}`?")), "{error}");
    }
}

#[test]
fn each_kind_of_mistake_on_a_command_line_says_what_to_do() {
    let folder = Folder::new();
    for (arguments, expected) in [
        ("mips in.png", "there is no command `mips`: did you mean `mip`?"),
        ("compress in.png", "there is no command `compress`: did you mean `mip`?"),
        ("help tesselate", "there is no command `tesselate`: did you mean `tessellate`?"),
        ("--json", "a command is needed: `oxel --help` lists them"),
        ("--verison", "oxel has no flag `--verison`: did you mean `--version`?"),
        ("--format bc7 mip in.png", "`--format` must come after `mip`"),
        ("env in.png --bleed", "env has no flag `--bleed`: `oxel env --help` lists its flags"),
        ("info in.png --jsno", "info has no flag `--jsno`: did you mean `--json`?"),
        ("devices --device gpu", "invalid value 'gpu' for `--device`: did you mean `cuda`?"),
        ("devices --threads 0", "`threads` must be at least 1, not 0"),
        ("fractal julie -o a.png", "invalid value 'julie' for `SET`: did you mean `julia`?"),
        ("completions bsah", "invalid value 'bsah' for `SHELL`: did you mean `bash`?"),
        ("mip", "mip needs `--output` and `IN`"),
        ("resize in.png -o a.png", "resize needs `--size`, `--width`, `--height` or `--scale`"),
        ("mip in.png -o a.dds --format", "`--format` needs a value"),
        ("mip in.png -o a.dds --bleed=no", "invalid value 'no' for `--bleed`: it takes no value"),
        ("mip in.png -o a.dds --fit pad --fit keep", "`--fit` is set twice"),
        ("mip in.png -o a.dds --data --color srgb", "`--data` cannot be used with `--color`"),
        ("compare in.png in.png in.png", "compare takes no further input: `in.png`"),
        ("convert a.dds -o a.ktx2 --rdo 2", "there is no file `2`: write --rdo=2"),
        ("env in.png -o a.ktx2 --zstd 3", "there is no file `3`: write --zstd=3"),
        ("pack --r 1 -o a.ktx2 --normal xy", "there is no file `xy`: write --normal=xy"),
        (
            "mip in.png -o a.ktx2 --target web --omit covrage",
            "invalid value 'covrage' for `omit`: did you mean `coverage`?",
        ),
    ] {
        assert_eq!(refusal(&folder, arguments), expected);
    }
}

/// A flag with one of Rust's or clap's own parsers would have other words.
#[test]
fn every_flag_refuses_nonsense_in_the_same_words() {
    let folder = Folder::new();
    let any_text = ["OUT", "FILE", "DIR", "EXT", "SOURCE", "NORMAL_MAP", "FLAG,..."];
    let mut count = 0;
    for command in commands(&folder) {
        for flag in flags_of(&folder, &command) {
            if flag.value.as_ref().is_some_and(|value| !any_text.contains(&&**value)) {
                let message = refusal(&folder, &format!("{command} {}=?", flag.name));
                let start = format!("invalid value '?' for `{}`: ", flag.name);
                let advice = message.strip_prefix(&start).expect(&message);
                assert!(advice.contains("expected") || advice.contains('?'), "{message}");
                count += 1;
            }
        }
    }
    assert!(count > 150, "{count}");
}

#[test]
fn every_name_is_accepted_in_any_case() {
    let folder = Folder::new();
    folder.succeed("mip in.png -o a.ktx2 --format BC7 --fit Pad --wrap REPEAT --device CPU");
    folder.succeed("env --brdf -o a.ktx2 --size 4 --format RG16F");
    folder.succeed("fractal Julia -o a.png --size 4x4 --palette FIRE --precision F64");
    folder.succeed("tessellate --random 1 -o a.json --rule Curvature");
}
