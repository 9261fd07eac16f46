//! Models in batches.

use std::fs;

use oxel::batch::{FileRule, Operation, Rules, Setting, Task};
use oxel::{Device, Format};
use oxel_reference::pixels::scenery;
use serde_json::{Value, json};

use super::{plain_model, with_images, write};
use crate::material::save_rgb;

#[test]
fn a_model_is_up_to_date_until_any_of_its_files_changes() {
    let folder = with_images();
    for name in ["a", "b"] {
        let mut model = plain_model("maps/colour.png");
        model["buffers"] = json!([{"uri": "mesh.bin", "byteLength": 4}]);
        write(&folder, &format!("models/{name}/{name}.gltf"), &model);
        save_rgb(&folder, &format!("models/{name}/maps/colour.png"), &scenery(8, 8, 1));
        fs::write(folder.path(&format!("models/{name}/mesh.bin")), "mesh").unwrap();
    }
    let bake = |flags: &str| folder.succeed(format!("gltf models -o web {flags}").trim());
    assert!(
        bake("--dry-run")
            .contains("images[0] (colour.png) in baseColorTexture, as color: --format=etc1s")
    );
    assert!(!folder.path("web").exists());
    assert!(bake("").contains("2 written, 0 up to date"));
    assert!(bake("--target web").contains("0 written, 2 up to date"));
    let changes: [&dyn Fn(); 4] = [
        &|| save_rgb(&folder, "models/b/maps/colour.png", &scenery(8, 8, 2)),
        &|| fs::write(folder.path("models/b/mesh.bin"), "MESH").unwrap(),
        &|| fs::remove_file(folder.path("web/b/b_files/colour.ktx2")).unwrap(),
        &|| fs::write(folder.path("web/b/b_files/mesh.bin"), "oops").unwrap(),
    ];
    for change in changes {
        change();
        let report = bake("");
        assert!(
            report.starts_with("web/b/b.gltf") && report.contains("1 written, 1 up to date"),
            "{report}"
        );
    }
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = 'a.*'\nslot = 'base*'\nrdo = 2")
        .unwrap();
    assert!(bake("--rules rules.toml").contains("1 written, 1 up to date"));

    fs::remove_file(folder.path("models/a/mesh.bin")).unwrap();
    let run = folder.run("gltf models -o binary --container glb --json");
    assert!(run.code == 1 && run.stderr.contains("models/a/mesh.bin"), "{}", run.stderr);
    let line = run.stdout.lines().find(|line| line.contains("\"written\"")).unwrap();
    let line: Value = serde_json::from_str(line).unwrap();
    assert_eq!(line["bytes"], folder.read("binary/b/b.glb").len());
    assert_eq!(
        (&line["textures"][0]["role"], &line["textures"][0]["format"]),
        (&json!("color"), &json!("etc1s"))
    );
}

#[test]
fn a_task_with_rules_by_slot_crosses_to_another_process_whole() {
    let folder = with_images();
    write(&folder, "in.gltf", &plain_model("colour.png"));
    let rules = vec![
        FileRule::matching(["*"]).slots(["baseColorTexture"]).set(Setting::Format(Format::Uastc)),
        FileRule::matching(["*"]).slots(["normalTexture"]).skip(true),
    ];
    let rules = Rules::new(Operation::Gltf, rules, folder.path("")).unwrap();
    let task = rules.task(&[], folder.path("in.gltf"), folder.path("a.glb")).unwrap().unwrap();
    assert_eq!(task.cache_key(), "gltf [baseColorTexture format=uastc] [normalTexture skip]");
    assert_eq!(task.inputs().unwrap(), ["in.gltf", "colour.png"].map(|name| folder.path(name)));
    let sent = Task::from_json(&task.to_json().unwrap()).unwrap();
    assert_eq!(sent, task);
    let report = sent.run(&Device::cpu()).unwrap();
    assert_eq!(report.choices[0].stored.unwrap().0.format(), Format::Uastc);
}
