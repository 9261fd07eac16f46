//! Everything but the textures is kept.

use std::fs;

use serde_json::{Value, json};

use super::{Opened, bake, data_uri, glb, mip, model, plain_model, with_images, write};
use crate::command::Folder;
use crate::support::data;

const EMISSIVE: &str = "/0/emissiveTexture";

/// Checks that `after` differs from `before` only in its images, and in where its bytes lie.
fn assert_kept(before: &Opened, after: &Opened) {
    let edited =
        ["images", "textures", "buffers", "bufferViews", "extensionsUsed", "extensionsRequired"];
    for (key, value) in before.json.as_object().unwrap() {
        assert!(edited.contains(&&**key) || after.json[key] == *value, "{key}");
    }
    let images = before.json["images"].as_array().unwrap();
    for (index, old) in before.json["bufferViews"].as_array().unwrap().iter().enumerate() {
        if images.iter().any(|image| image["bufferView"] == index) {
            continue;
        }
        let mut views = [old.clone(), after.json["bufferViews"][index].clone()];
        let meshopt = "/extensions/EXT_meshopt_compression";
        let pointer = if old.pointer(meshopt).is_some() { meshopt } else { "" };
        let [old, new] = views.each_mut().map(|view| view.pointer_mut(pointer).unwrap());
        assert!(before.bytes(old) == after.bytes(new), "view {index}");
        let [from, to] = [old, new].map(|view| {
            super::number(&view.as_object_mut().unwrap().remove("byteOffset").unwrap_or_default())
        });
        assert_eq!((from % 8, &views[0]), (to % 8, &views[1]), "view {index}");
    }
}

/// Returns a model whose buffer has geometry on both sides of its images, and that buffer.
pub fn embedded_model(folder: &Folder) -> (Value, Vec<u8>) {
    let mut buffer = Vec::new();
    let mut add = |bytes: &[u8]| {
        buffer.resize(buffer.len().next_multiple_of(4), 0);
        let view = json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len()});
        buffer.extend(bytes);
        view
    };
    let parts = [
        &[1; 36][..],
        &folder.read("colour.png"),
        b"draco data",
        &folder.read("normals.png"),
        b"meshopt",
    ];
    let [positions, colour, draco, normals, mut meshopt] = parts.map(&mut add);
    meshopt["mode"] = json!("ATTRIBUTES");
    let fallback = json!({
        "buffer": 1, "byteOffset": 4000, "byteLength": 96,
        "extensions": {"EXT_meshopt_compression": meshopt},
    });
    let mut model = model(
        &["", ""],
        json!([{"emissiveTexture": {"index": 0}, "normalTexture": {"index": 1, "scale": 0.1}}]),
    );
    model["images"] = json!([
        {"bufferView": 1, "mimeType": "image/png", "name": "glow"},
        {"bufferView": 3, "mimeType": "image/png"},
    ]);
    model["bufferViews"] =
        json!([positions, colour, draco, normals, fallback, {"buffer": 2, "byteLength": 5}]);
    model["buffers"] = json!([
        {"byteLength": buffer.len(), "name": "main"},
        {"byteLength": 4096, "extensions": {"EXT_meshopt_compression": {"fallback": true}}},
        {"byteLength": 5, "uri": "walk%20cycle.bin"},
    ]);
    model["meshes"] = json!([{"primitives": [{"extensions": {"KHR_draco_mesh_compression": {"bufferView": 2}}}]}]);
    model["animations"] = json!([{"channels": [], "extras": {"loop": [true, null]}}]);
    model["extensions"] = json!({"STUDIO_rig": {"view": 2, "image": 1, "deep": [[{"a": {}}]]}});
    model["extensionsUsed"] = json!(["STUDIO_rig"]);
    fs::write(folder.path("walk cycle.bin"), "steps").unwrap();
    (model, buffer)
}

#[test]
fn every_form_of_a_model_keeps_its_geometry_and_loses_its_old_images() {
    let folder = with_images();
    let (mut model, buffer) = embedded_model(&folder);
    fs::write(folder.path("a.glb"), glb(&model, &[(b"BIN\0", &buffer)])).unwrap();
    fs::write(folder.path("main.bin"), &buffer).unwrap();
    for (name, uri) in [("b.gltf", "main.bin".into()), ("c.gltf", data_uri(&buffer))] {
        model["buffers"][0]["uri"] = json!(uri);
        write(&folder, name, &model);
    }
    let colour = mip(&folder, "colour.png --format etc1s");
    for input in ["a.glb", "b.gltf", "c.gltf"] {
        for (output, flags) in
            [("out/é #1.glb", ""), ("out/é #1.gltf", ""), ("out/kept.glb", "--keep-originals")]
        {
            let mut command = std::process::Command::new(Folder::program());
            command.args(["gltf", input, "-q", "-o", output]).args(flags.split_terminator(' '));
            assert!(command.current_dir(folder.path("")).status().unwrap().success());
            let [before, after] = [input, output].map(|name| Opened::new(&folder.path(name)));
            assert_kept(&before, &after);
            assert!(after.ktx2(EMISSIVE) == colour);
            assert_eq!(after.json["images"][0]["name"], "glow");
            assert_eq!(after.json["buffers"][0]["name"], "main");
            assert_eq!(after.json["buffers"][1], before.json["buffers"][1]);
            assert_eq!(after.json["extensionsUsed"], json!(["STUDIO_rig", "KHR_texture_basisu"]));
            if flags.is_empty() {
                // Beside the images are the geometry and a few bytes of padding.
                let rest = after.buffers[0].len() - after.images.concat().len();
                assert!(rest < 53 + 40, "{input} to {output}: {rest}");
            } else {
                assert_eq!(after.images[..2], before.images);
            }
        }
    }
    assert_eq!(folder.names("out/é #1_files"), ["buffer.bin", "main.bin", "walk cycle.bin"]);
}

#[test]
fn numbers_and_text_keep_their_exact_form() {
    let folder = with_images();
    let exact = [
        r#"{"z":18446744073709551617, "a":"\ud83d\u00e9"}"#,
        "0.10000000000000000555",
        "1E+400",
        "-0.0",
    ];
    let [extras, x, y, z] = exact;
    let rest = plain_model("colour.png").to_string().replace(r#""index":0"#, r#""index":0.0"#);
    let text = format!(
        "\u{feff}{{\r\n\"extras\":{extras},\"nodes\":[{{\"scale\":[{x},{y},{z}]}}],{}",
        &rest[1..]
    );
    fs::write(folder.path("in.gltf"), text).unwrap();
    for output in ["a.gltf", "a.glb"] {
        folder.succeed(&format!("gltf in.gltf -o {output}"));
        let written = String::from_utf8_lossy(&folder.read(output)).into_owned();
        assert!(exact.iter().all(|text| written.contains(text)), "{written}");
    }
}

#[test]
fn an_image_stays_a_data_uri_or_a_file_except_in_a_glb() {
    let folder = with_images();
    let images = [&*data_uri(&folder.read("colour.png")), "normals.png", "leaves.png"];
    let model =
        model(&images, json!([{"emissiveTexture": {"index": 0}, "normalTexture": {"index": 1}}]));
    let baked = bake(&folder, &model, "");
    assert!(
        baked.json["images"][0]["uri"].as_str().unwrap().starts_with("data:image/ktx2;base64,")
    );
    assert_eq!(folder.names("out/a_files"), ["leaves.png", "normals.ktx2"]);
    assert_eq!(baked.images[2], folder.read("leaves.png"));

    folder.succeed("gltf in.gltf -o alone/a.glb");
    assert_eq!(folder.names("alone"), ["a.glb"]);
    let binary = Opened::new(&folder.path("alone/a.glb"));
    assert_eq!(binary.images, baked.images);
    assert_eq!(binary.json["images"][2], json!({"bufferView": 2, "mimeType": "image/png"}));
}

#[test]
fn what_oxel_does_not_know_is_kept_and_named() {
    let folder = with_images();
    let mut model = plain_model("leaves.png");
    model["materials"][0]["extensions"] = json!({"STUDIO_toon": {"rimTexture": {"index": 0}}});
    write(&folder, "in.gltf", &model);
    assert!(
        folder
            .warn("gltf in.gltf -o a.glb")
            .contains("STUDIO_toon.rimTexture is a slot that oxel does not know")
    );
    let baked = Opened::new(&folder.path("a.glb"));
    assert_eq!(baked.texture("/0/extensions/STUDIO_toon/rimTexture"), &json!({"source": 0}));
    assert_eq!(baked.images[0], folder.read("leaves.png"));
    assert!(baked.ktx2("/0/pbrMetallicRoughness/baseColorTexture").starts_with(b"\xabKTX"));

    let silent =
        json!({"asset": {"version": "2.0"}, "extensions": {"STUDIO_audio": {"uri": "hum.ogg"}}});
    fs::write(folder.path("in.glb"), glb(&silent, &[(b"NOTE", b"mine")])).unwrap();
    assert!(folder.warn("gltf in.glb -o b.glb").contains("\"hum.ogg\", which is not copied"));
    assert_eq!(folder.read("b.glb"), folder.read("in.glb"));
    folder.refuse("gltf in.glb -o b.gltf", 1, "cannot hold the chunk \"NOTE\"");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_the_sample_models_keep_all_else() {
    let folder = Folder::new();
    for (name, count) in
        [("gltf/ClearCoatTest.glb", 6), ("gltf/chair/plastic_monobloc_chair_01_1k.gltf", 3)]
    {
        for output in ["a.gltf", "a.glb"] {
            folder.succeed(&format!("gltf {} -o {output} --max-size 32", data(name).display()));
            let after = Opened::new(&folder.path(output));
            assert_kept(&Opened::new(&data(name)), &after);
            assert_eq!(
                after.images.iter().filter(|file| file.starts_with(b"\xabKTX")).count(),
                count
            );
        }
    }
}
