//! Rules that name other files beside the one that they match.

use std::fs;

use oxel::batch::{Batch, Operation, Rules, Task};
use oxel::{Device, Format};

use super::{bumps, save_grey, save_rgb};
use crate::command::Folder;

const PACK: &str = r#"
[[rule]]
match = "*_roughness.*"
name = "*_orm"
r = ["*_ao.*", 1]
g = "*_roughness.*"
b = ["*_metal.*", "*_metallic.*:-r", 0]
roughness-from = "*_normal.*"
"#;

fn materials() -> Folder {
    let folder = Folder::new();
    let maps = [
        "Röck_Roughness.png",
        "RÖCK_AO.tga",
        "Röck_wet_roughness.png",
        "tin/a_roughness.png",
        "tin/a_metallic.png",
    ];
    for (number, name) in (0..).zip(maps) {
        save_grey(&folder, &format!("art/{name}"), 30 * number);
    }
    for name in ["Röck", "Röck_wet", "tin/a"] {
        save_rgb(&folder, &format!("art/{name}_normal.png"), &bumps(16, 16, Format::Rgba8, 0.2));
    }
    fs::write(folder.path("rules.toml"), PACK).unwrap();
    folder
}

const BAKE: &str = "mip art -o out --rules rules.toml --target desktop --quality fast";

#[test]
fn a_rule_packs_each_material_s_own_files() {
    let folder = materials();
    assert!(folder.succeed(BAKE).contains("6 written"));
    assert_eq!(folder.names("out/tin"), ["a_normal.ktx2", "a_orm.ktx2"]);
    for (name, channels) in [
        ("Röck", "--r art/RÖCK_AO.tga --g art/Röck_Roughness.png"),
        ("Röck_wet", "--r 1 --g art/Röck_wet_roughness.png"),
        ("tin/a", "--r 1 --g art/tin/a_roughness.png --b art/tin/a_metallic.png:-r"),
    ] {
        folder.succeed(&format!(
            "pack {channels} -o one.ktx2 --format bc7 --quality fast --roughness-from art/{name}_normal.png"
        ));
        assert_eq!(folder.read("one.ktx2"), folder.read(&format!("out/{name}_orm.ktx2")), "{name}");
    }
    fs::write(folder.path("rules.toml"), format!("{PACK}[[rule]]\nmatch = '*_ao.*'\nskip = false"))
        .unwrap();
    assert!(folder.succeed(BAKE).contains("out/RÖCK_AO.ktx2"));
}

#[test]
fn every_input_counts_towards_what_is_up_to_date() {
    let folder = materials();
    folder.succeed(BAKE);
    let elsewhere = BAKE.replace("mip art", &format!("mip {}", folder.path("art").display()));
    assert!(folder.succeed(&elsewhere).contains("0 written"));
    let only = |report: String, output: &str| {
        assert!(report.starts_with(output) && report.contains("1 written"), "{report}");
    };
    save_grey(&folder, "art/RÖCK_AO.tga", 7);
    only(folder.succeed(BAKE), "out/Röck_orm.ktx2");
    save_grey(&folder, "art/tin/a_ao.png", 7);
    only(folder.succeed(BAKE), "out/tin/a_orm.ktx2");
    save_rgb(&folder, "art/tin/a_normal.png", &bumps(16, 16, Format::Rgba8, 0.1));
    assert!(folder.succeed(BAKE).contains("2 written"));

    fs::remove_file(folder.path("art/tin/a_normal.png")).unwrap();
    let run = folder.run(BAKE);
    assert!(run.code == 1 && run.stderr.contains("art/tin/a_normal.*"), "{}", run.stderr);
    assert!(run.stdout.contains("4 up to date"), "{}", run.stdout);
    save_grey(&folder, "art/tin/a_ao.tga", 7);
    folder.refuse(BAKE, 2, "`*_ao.*` could be art/tin/a_ao.png or art/tin/a_ao.tga");
}

#[test]
fn a_packing_task_crosses_to_another_process_whole() {
    let folder = materials();
    let rules = Rules::open(Operation::Mip, folder.path("rules.toml")).unwrap();
    let batch = Batch::new(Operation::Mip, [folder.path("art/tin")], folder.path("out"));
    let plan = batch.settings(["target=mobile".parse().unwrap()]).rules(rules).plan().unwrap();
    let task = plan.tasks().iter().find(|task| task.operation() == Operation::Pack).unwrap();
    let names = ["a_normal.png", "a_roughness.png", "a_metallic.png"];
    assert_eq!(task.inputs().unwrap(), names.map(|name| folder.path("art/tin").join(name)));
    let sent = Task::from_json(&task.to_json().unwrap()).unwrap();
    assert_eq!(&sent, task);
    assert_eq!(sent.run(&Device::cpu()).unwrap().chain.format(), Format::Astc4x4);
}

#[test]
fn mistakes_in_such_a_rule_are_named() {
    let folder = materials();
    for (line, cause) in [
        ("name = '../*'", "with no folder"),
        ("r = 2", "from 0 to 1"),
        ("slot = 'normalTexture'", "`slot` is for gltf"),
        ("size = '4x4'", "mip has no setting `size`"),
    ] {
        fs::write(folder.path("rules.toml"), format!("[[rule]]\nmatch = '*'\n{line}")).unwrap();
        folder.refuse(BAKE, 2, cause);
    }
}
