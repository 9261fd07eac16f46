//! `*` and `?` in arguments, which only on Windows are oxel's to expand.

use crate::folder::Folder;

#[cfg(unix)]
#[test]
fn a_star_that_the_shell_leaves_is_part_of_a_name() {
    let folder = Folder::with_images(&["*.png", "a.png"]);
    folder.succeed("mip *.png -o out/ --container dds");
    assert_eq!(folder.names("out"), ["*.dds", ".oxel-state.jsonl"]);
}

#[cfg(windows)]
#[test]
fn wildcards_match_names_in_any_case() {
    let names = ["a1.png", "A2.PNG", "a10.png", "É[1].png", ".a3.png", "b.tga", "sub/a4.png"];
    let folder = Folder::with_images(&names);
    let matches = |pattern: &str| {
        let input = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["input"].take();
        Vec::from_iter(folder.succeed(&format!("info|--json|{pattern}")).lines().map(input))
    };
    assert_eq!(matches("*.png"), ["a1.png", "a10.png", "A2.PNG", "É[1].png"]);
    assert_eq!(matches("a?.png|*.tga"), ["a1.png", "A2.PNG", "b.tga"]);
    assert_eq!(matches("é[?].*"), ["É[1].png"]);
    assert_eq!(matches(".*"), [".a3.png"]);
    assert_eq!(matches(r"*\a4.png|s*/*"), [r"sub\a4.png"; 2]);
    for root in [folder.path("sub"), folder.path("sub").canonicalize().unwrap()] {
        let root = root.display();
        assert_eq!(matches(&format!(r"{root}\*")), [format!(r"{root}\a4.png")]);
    }
}

#[cfg(windows)]
#[test]
fn every_kind_of_input_takes_wildcards() {
    let faces = ["f0.png", "f1.png", "f2.png", "f3.png", "f4.png", "f5.png"];
    let folder = Folder::with_images(&faces);
    assert!(folder.succeed("mip f?.png -o baked").contains("6 written"));
    for command in ["mip --cube", "env"] {
        folder.succeed(&format!("{command} {} -o named.ktx2", faces.join(" ")));
        folder.succeed(&format!("{command} *.png -o matched.ktx2"));
        assert_eq!(folder.read("matched.ktx2"), folder.read("named.ktx2"));
    }
    assert_eq!(folder.succeed("compare *0.png *1.png"), folder.succeed("compare f0.png f1.png"));
    folder.refuse("extract *.ktx2 -o levels", 2, "it matches 2 files");
    folder.refuse("mip *.jpg -o baked", 2, "no file matches it");
}

#[cfg(windows)]
#[test]
fn an_output_is_never_expanded() {
    let folder = Folder::with_images(&["a.tga", "other.png"]);
    let other = folder.read("other.png");
    folder.refuse("resize *.tga -o *.png --width 4", 1, "*.png");
    assert_eq!(folder.read("other.png"), other);
}
