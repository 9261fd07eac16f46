//! Checks that `--json` still prints every released key, with a value of the same type.

use std::fs;

use serde_json::{Value, json};

use crate::command::Folder;

/// Asserts that `found` has the keys and the values of `released`. An empty string, or -1, stands
/// for any value of its type.
fn assert_holds(found: &Value, released: &Value, place: &str) {
    match released {
        Value::Object(keys) => {
            for (key, value) in keys {
                let place = format!("{place}: {key}");
                assert_holds(found.get(key).expect(&place), value, &place);
            }
        }
        Value::Array(items) if !items.is_empty() => assert_holds(&found[0], &items[0], place),
        _ if *released == "" => assert!(found.is_string(), "{place} is {found}"),
        _ if *released == -1 => assert!(found.is_number(), "{place} is {found}"),
        _ => assert_eq!(found, released, "{place}"),
    }
}

#[test]
fn every_report_has_the_released_keys() {
    let folder = Folder::new();
    fs::write(folder.path("in.rgba"), [9; 128]).unwrap();
    fs::create_dir_all(folder.path("art")).unwrap();
    fs::copy(folder.path("in.png"), folder.path("art/a.png")).unwrap();
    fs::create_dir_all(folder.path("broken")).unwrap();
    fs::write(folder.path("broken/a.png"), "no image").unwrap();

    let none = json!({});
    let chain = json!({
        "input": "", "output": "", "width": 37, "height": 20, "levels": -1, "layers": 1,
        "array": false, "cube": false, "format": "rgba8", "color": "srgb", "alpha": "",
        "bottom_up": false,
    });
    let image = json!({
        "output": "", "width": -1, "height": -1, "format": "rgba8", "color": "srgb", "alpha": "",
        "device": "cpu",
    });
    let input = || json!({"input": "in.png"});
    let level = json!({"level": 0, "width": 37, "height": 20, "psnr": -1, "max_error": -1});
    for (command, common, own) in [
        ("mip in.png -o a.ktx2", &chain, json!({"device": "cpu", "levels": 6})),
        ("pyramid in.png -o levels", &chain, json!({"device": "cpu", "levels": 5})),
        ("extract a.ktx2 -o sheet.png", &chain, json!({"pictures": 6})),
        ("mip art -o baked", &chain, json!({"status": "written", "device": "cpu"})),
        ("mip art -o baked", &none, json!({"status": "up to date", "input": "", "output": ""})),
        (
            "mip broken -o b",
            &none,
            json!({"status": "failed", "input": "", "output": "", "error": ""}),
        ),
        ("resize in.png -o a.png --width 9", &image, input()),
        ("convolve in.png -o a.png --kernel 1", &image, input()),
        ("kuwahara in.png -o a.png --levels 1", &image, input()),
        ("blur in.png -o soft.png --sigma 1", &image, input()),
        ("kuwahara in.rgba -o a.rgba --raw 4x4", &image, json!({"frames": 2})),
        (
            "fractal julia -o a.png --size 4x4",
            &image,
            json!({"precision": "f32", "iterations": 1000}),
        ),
        ("fractal julia -o a.png --size 4x4 --frames 2 --zoom 2", &image, json!({"frames": 2})),
        (
            "compare in.png soft.png",
            &none,
            json!({"a": "in.png", "b": "soft.png", "peak": 255.0, "levels": [level]}),
        ),
        (
            "tessellate --random 3 -o a.svg",
            &none,
            json!({"input": null, "output": "a.svg", "curves": 3, "device": "cpu"}),
        ),
        (
            "tessellate a.svg -o a.json",
            &none,
            json!({
                "input": "a.svg", "polylines": 1, "vertices": -1, "segments": -1, "left_out": [],
            }),
        ),
    ] {
        let run = folder.run(&format!("{command} --json --device cpu"));
        let report = serde_json::from_str(run.stdout.lines().next().expect(command)).unwrap();
        assert_holds(&report, common, command);
        assert_holds(&report, &own, command);
    }
}

#[test]
fn the_list_of_devices_has_the_released_keys() {
    let report: Value = serde_json::from_str(&Folder::new().succeed("devices --json")).unwrap();
    assert!(report["threads"].is_u64() && report.get("no_cuda").is_some(), "{report}");
    for card in report["cards"].as_array().unwrap() {
        let keys =
            json!({"device": "", "name": "", "capability": [-1], "memory": -1, "bandwidth": -1});
        assert_holds(card, &keys, "devices");
        assert!(card["fastest"].is_boolean() && card.get("problem").is_some(), "{card}");
    }
}
