//! The commands' help agrees with their flags, and with each other.

use std::collections::BTreeMap;

use super::{commands, flags_of};
use crate::command::Folder;

#[test]
fn help_mentions_only_flags_that_the_command_has() {
    let folder = Folder::new();
    for command in commands(&folder) {
        let flags = flags_of(&folder, &command);
        let help = folder.succeed(&format!("{command} --help"));
        let words = help.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        for word in words.filter(|word| word.starts_with("--")) {
            assert!(flags.iter().any(|flag| flag.name == word), "{command} has no {word}");
        }
    }
}

#[test]
fn a_flag_has_the_same_values_and_default_in_every_command() {
    // These mean something else in the command, or have a default that suits only its work.
    let own_meanings = [
        "convert --dds-header",
        "env --size",
        "fractal --size",
        "fractal --tolerance",
        "gltf --rdo",
        "gltf --target",
        "kuwahara --levels",
        "pyramid --filter",
        "pyramid --levels",
        "pyramid --round",
        "resize --filter",
        "tessellate --scale",
    ];
    let folder = Folder::new();
    let mut first = BTreeMap::new();
    let mut differences = Vec::new();
    for command in commands(&folder) {
        for flag in flags_of(&folder, &command) {
            if own_meanings.contains(&&*format!("{command} {}", flag.name)) {
                continue;
            }
            // glTF's help lists only the two formats that it holds.
            let choices = flag.choices.filter(|_| flag.name != "--format");
            let traits = (flag.value, flag.default, choices);
            let (other, expected) =
                first.entry(flag.name.clone()).or_insert((command.clone(), traits.clone()));
            if traits != *expected {
                differences.push(format!("{} in {command} and {other}: {traits:?}", flag.name));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    assert_eq!(first["--quality"].1.1.as_deref(), Some("normal"));
}
