//! Models that are damaged, or that reach outside their folder.

use std::fs;

use oxel::Device;
use oxel::batch::{Operation, Task};
use serde_json::{Value, json};

use super::layout::embedded_model;
use super::{glb, plain_model, with_images, write};

#[test]
fn a_uri_is_a_relative_path_inside_the_model_s_folder() {
    let folder = with_images();
    fs::create_dir_all(folder.path("model/my maps")).unwrap();
    fs::copy(folder.path("colour.png"), folder.path("model/my maps/100% é.png")).unwrap();
    let run = |uri: &str, flags: &str| {
        write(&folder, "model/in.gltf", &plain_model(uri));
        format!("gltf model/in.gltf -o out.glb{flags}")
    };
    let absolute = folder.path("colour.png").display().to_string();
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut allowable = vec![
        ("../colour.png", "is outside the model's folder"),
        ("my%20maps/%2e%2e/%2E%2E/colour.png", "is outside the model's folder"),
        ("..\\colour.png", "is outside the model's folder"),
        (&*absolute, "is an absolute path"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&absolute, folder.path("model/link.png")).unwrap();
        allowable.push(("link.png", "is outside the model's folder"));
    }
    for (uri, cause) in &allowable {
        folder.refuse(&run(uri, ""), 1, cause);
        folder.refuse(&run(uri, " --allow-folder model"), 1, cause);
    }
    for (uri, cause) in [
        ("https://example.invalid/a.png", "is a URL"),
        ("//example.invalid/a.png", "is a URL"),
        (&format!("file://{absolute}"), "is a URL"),
        ("../../none.png", "is outside the model's folder"),
        ("my%20maps", "is not a file"),
        ("%ff.png", "is not percent-encoded UTF-8"),
        ("none.png", "images[0]: model/none.png"),
        ("data:image/png;base64,!", "not valid base64"),
        ("data:image/png;base64,AAAA", "images[0]"),
    ] {
        folder.refuse(&run(uri, " --allow-folder ."), 1, cause);
    }
    for (uri, _) in allowable {
        folder.succeed(&run(uri, " --allow-folder ."));
    }
    for uri in ["my%20maps/100%25%20%C3%A9.png", "./my maps/100% é.png", "my maps\\100% é.png"] {
        folder.succeed(&run(uri, ""));
    }
}

#[test]
fn a_bad_index_or_length_is_named_and_nothing_is_written() {
    let folder = with_images();
    let (sound, buffer) = embedded_model(&folder);
    for (pointer, value, cause) in [
        (
            "/materials/0/normalTexture/index",
            json!(2),
            "materials[0].normalTexture.index is 2, but the model has 2 textures",
        ),
        ("/materials/0/normalTexture", json!({}), "materials[0].normalTexture has no index"),
        ("/textures/1/source", json!(-1), "textures[1].source is not a whole number"),
        (
            "/textures/1",
            json!({"source": 0, "sampler": 0}),
            "textures[1].sampler is 0, but the model has 0 samplers",
        ),
        ("/images/0/bufferView", json!(6), "images[0].bufferView is 6"),
        ("/images/0", json!({}), "images[0] has neither a uri nor a bufferView"),
        ("/images/0/bufferView", json!(2), "images[0] (glow)"),
        ("/images/0/bufferView", json!(4), "bufferViews[4] reaches beyond the data of buffers[1]"),
        ("/bufferViews/0/buffer", json!(3), "bufferViews[0].buffer is 3"),
        ("/bufferViews/3/byteLength", json!(1 << 30), "bufferViews[3] reaches beyond"),
        ("/buffers/2/byteLength", json!(6), "buffers[2] has 5 bytes"),
        ("/buffers/2/uri", json!("gone.bin"), "buffers[2]: gone.bin"),
        ("/asset/version", json!("1.0"), "version 1.0"),
    ] {
        let mut model = sound.clone();
        *model.pointer_mut(pointer).unwrap() = value;
        fs::write(folder.path("in.glb"), glb(&model, &[(b"BIN\0", &buffer)])).unwrap();
        folder.refuse("gltf in.glb -o a.gltf", 1, cause);
    }
    let file = glb(&sound, &[(b"BIN\0", &buffer)]);
    fs::write(folder.path("in.glb"), &file[..file.len() - 9]).unwrap();
    folder.refuse("gltf in.glb -o a.gltf", 1, "cut short");
    folder.refuse("gltf in.png -o a.gltf", 1, "not a glTF model");
    fs::write(folder.path("deep.gltf"), "[".repeat(100_000) + &"]".repeat(100_000)).unwrap();
    folder.refuse("gltf deep.gltf -o a.gltf", 1, "not a glTF model");
}

#[test]
fn settings_that_gltf_cannot_hold_and_outputs_over_inputs_are_refused() {
    let folder = with_images();
    fs::create_dir(folder.path("a_files")).unwrap();
    fs::copy(folder.path("colour.png"), folder.path("a_files/colour.png")).unwrap();
    write(&folder, "in.gltf", &plain_model("a_files/colour.png"));
    fs::write(folder.path("rules.toml"), "[[rule]]\nslot = 'albedo'\nrdo = 2").unwrap();
    for (arguments, code, cause) in [
        ("a.glb --format bc7", 2, "only etc1s and uastc"),
        ("a.glb --target mobile", 2, "its only target is web"),
        ("a.glb --omit fit", 2, "cannot be left out"),
        ("a.glb --max-size 2", 2, "at least 4"),
        ("a.glb --rules rules.toml", 2, "'albedo' for `slot`: expected one of baseColor"),
        ("a.ktx2", 2, "use a .gltf or .glb file"),
        ("in.gltf", 2, "would be overwritten"),
        ("a.gltf --keep-originals", 1, "colour.png: it is an input"),
        ("a.glb --max-pixels 9", 1, "--max-pixels raises it"),
    ] {
        folder.refuse(&format!("gltf in.gltf -o {arguments}"), code, cause);
    }
}

/// Returns the pointer of every value in `json`.
fn pointers(json: &Value, prefix: &str) -> Vec<String> {
    let members = json.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value));
    let items = json
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, value)| (index.to_string(), value));
    let below =
        members.chain(items).flat_map(|(key, value)| pointers(value, &format!("{prefix}/{key}")));
    below.chain([prefix.into()]).collect()
}

#[test]
fn any_wrong_value_gives_a_model_or_an_error_and_no_panic() {
    let folder = with_images();
    let (sound, buffer) = embedded_model(&folder);
    let pointers = pointers(&sound, "");
    let values = [
        json!(0),
        json!(1),
        json!(3),
        json!(40),
        json!(1e14),
        json!(null),
        json!("a"),
        json!([]),
        json!({}),
    ];
    let mut random = fastrand::Rng::with_seed(3);
    let mut written = 0;
    for round in 0..400 {
        let mut model = sound.clone();
        for _ in 0..2 {
            let place = model.pointer_mut(random.choice(&pointers).unwrap());
            place.into_iter().for_each(|place| *place = random.choice(&values).unwrap().clone());
        }
        fs::write(folder.path("in.glb"), glb(&model, &[(b"BIN\0", &buffer)])).unwrap();
        let settings = ["max-size=4".parse().unwrap(), "quality=fast".parse().unwrap()];
        let output = folder.path(["a.glb", "a.gltf"][round % 2]);
        let task = Task::new(Operation::Gltf, &settings, folder.path("in.glb"), output).unwrap();
        written += usize::from(task.run(&Device::cpu()).is_ok());
    }
    assert!((40..360).contains(&written), "{written}");
}
