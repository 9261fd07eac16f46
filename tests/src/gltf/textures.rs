//! What the model says about each image.

use std::fs;

use oxel::batch::{Operation, Task};
use oxel::{Chain, DEFAULT_MAX_PIXELS, Device, Format};
use oxel_reference::pixels::scenery;
use serde_json::{Value, json};

use super::{Opened, bake, mip, model, plain_model, with_images, write};
use crate::files::profiles::{DISPLAY_P3, gamma, rgb, tagged};

on_both_gpus!(a_model_has_the_same_bytes_as_on_the_cpu);

const COLOR: &str = "--format etc1s --swizzle rgb1";
const DATA: &str = "--format uastc --rdo --data --swizzle rgb1";
const DATA_IN_ALPHA: &str = "--format uastc --rdo --data";
const NORMALS: &str = "--format uastc --rdo --normal --swizzle rgb1";
const BASE: &str = "/0/pbrMetallicRoughness/baseColorTexture";

/// Returns the object that has `value` at `path`.
fn nested(path: &str, value: Value) -> Value {
    path.rsplit('/').fold(value, |value, key| json!({key: value}))
}

#[test]
fn each_slot_gets_the_bake_that_its_specification_calls_for() {
    let slots = [
        ("pbrMetallicRoughness/baseColorTexture", COLOR),
        ("pbrMetallicRoughness/metallicRoughnessTexture", DATA),
        ("normalTexture", NORMALS),
        ("occlusionTexture", DATA),
        ("emissiveTexture", COLOR),
        ("+anisotropy/anisotropyTexture", DATA),
        ("+clearcoat/clearcoatTexture", DATA),
        ("+clearcoat/clearcoatRoughnessTexture", DATA),
        ("+clearcoat/clearcoatNormalTexture", NORMALS),
        ("+diffuse_transmission/diffuseTransmissionTexture", DATA_IN_ALPHA),
        ("+diffuse_transmission/diffuseTransmissionColorTexture", COLOR),
        ("+iridescence/iridescenceTexture", DATA),
        ("+iridescence/iridescenceThicknessTexture", DATA),
        ("+pbrSpecularGlossiness/diffuseTexture", COLOR),
        ("+pbrSpecularGlossiness/specularGlossinessTexture", "--format etc1s --alpha independent"),
        ("+sheen/sheenColorTexture", COLOR),
        ("+sheen/sheenRoughnessTexture", DATA_IN_ALPHA),
        ("+specular/specularTexture", DATA_IN_ALPHA),
        ("+specular/specularColorTexture", COLOR),
        ("+transmission/transmissionTexture", DATA),
        ("+volume/thicknessTexture", DATA),
    ]
    .map(|(path, flags)| (path.replace('+', "extensions/KHR_materials_"), flags));
    let folder = with_images();
    let material =
        |(index, (path, _)): (usize, &(String, _))| nested(path, json!({"index": index}));
    let materials = slots.iter().enumerate().map(material).collect();
    let baked = bake(&folder, &model(&["leaves.png"; 21], materials), "");
    for (index, (path, flags)) in slots.iter().enumerate() {
        let expected = mip(&folder, &format!("leaves.png {flags}"));
        assert!(baked.ktx2(&format!("/{index}/{path}")) == expected, "{path}");
    }
    assert_eq!(folder.names("out/a_files").len(), 5);
    assert_eq!(baked.json["extensionsUsed"], json!(["KHR_texture_basisu"]));
    assert_eq!(baked.json["extensionsRequired"], json!(["KHR_texture_basisu"]));
}

#[test]
fn the_alpha_mode_and_the_sampler_shape_the_base_colour() {
    let folder = with_images();
    scenery(16, 16, 1).save(folder.path("opaque.png")).unwrap();
    let clamped = json!({"wrapS": 33071, "wrapT": 33648});
    for (image, alpha, factor, sampler, flags) in [
        ("leaves", json!({"alphaMode": "MASK"}), 1.0, json!({}), "--coverage 0.5 --wrap repeat"),
        (
            "leaves",
            json!({"alphaMode": "MASK", "alphaCutoff": 0.2}),
            0.25,
            clamped.clone(),
            "--coverage 0.8 --wrap clamp,mirror",
        ),
        (
            "leaves",
            json!({"alphaMode": "MASK", "alphaCutoff": 0}),
            1.0,
            json!({}),
            "--swizzle rgb1 --wrap repeat",
        ),
        (
            "leaves",
            json!({"alphaMode": "MASK", "alphaCutoff": 2}),
            1.0,
            json!({}),
            "--bleed --wrap repeat",
        ),
        ("leaves", json!({"alphaMode": "BLEND"}), 1.0, clamped, "--bleed --wrap clamp,mirror"),
        (
            "leaves",
            json!({"alphaMode": "OPAQUE", "alphaCutoff": 0.2}),
            1.0,
            json!({}),
            "--swizzle rgb1 --wrap repeat",
        ),
        ("opaque", json!({"alphaMode": "MASK"}), 1.0, json!({}), "--swizzle rgb1 --wrap repeat"),
        ("colour", json!({"alphaMode": "BLEND"}), 0.5, json!({}), "--swizzle rgb1 --wrap repeat"),
    ] {
        let mut model = plain_model(&format!("{image}.png"));
        let material = &mut model["materials"][0];
        material.as_object_mut().unwrap().extend(alpha.as_object().unwrap().clone());
        material["pbrMetallicRoughness"]["baseColorFactor"] = json!([1, 1, 1, factor]);
        (model["samplers"], model["textures"][0]["sampler"]) = (json!([sampler]), json!(0));
        let expected = mip(&folder, &format!("{image}.png --format etc1s --filter kaiser {flags}"));
        assert!(bake(&folder, &model, "--filter kaiser").ktx2(BASE) == expected, "{alpha}");
    }
}

#[test]
fn an_image_is_baked_once_for_each_way_in_which_it_is_used() {
    let folder = with_images();
    let slot = json!({"index": 0, "texCoord": 1});
    let pbr = json!({"baseColorTexture": slot, "metallicRoughnessTexture": slot});
    let mut model = model(
        &["colour.png"],
        json!([
            {"pbrMetallicRoughness": pbr, "occlusionTexture": slot},
            {"emissiveTexture": {"index": 1}, "occlusionTexture": slot},
        ]),
    );
    model["samplers"] = json!([{"wrapS": 33071}]);
    model["textures"] = json!([{"source": 0, "name": "first"}, {"source": 0, "sampler": 0}]);
    let baked = bake(&folder, &model, "");
    assert_eq!(folder.names("out/a_files"), ["colour.ktx2", "colour_2.ktx2"]);
    assert_eq!(baked.images.len(), 2);
    let [colour, data] = [COLOR, DATA].map(|flags| mip(&folder, &format!("colour.png {flags}")));
    assert!([BASE, "/1/emissiveTexture"].iter().all(|slot| baked.ktx2(slot) == colour));
    for slot in [
        "/0/pbrMetallicRoughness/metallicRoughnessTexture",
        "/0/occlusionTexture",
        "/1/occlusionTexture",
    ] {
        assert!(baked.ktx2(slot) == data, "{slot}");
        assert_eq!(baked.texture(slot)["name"], "first");
        assert_eq!(baked.json["materials"].pointer(slot).unwrap()["texCoord"], 1);
    }
    assert_eq!(baked.texture("/1/emissiveTexture")["sampler"], 0);
    assert_eq!(baked.json["textures"].as_array().unwrap().len(), 3);
}

#[test]
fn sizes_are_fitted_and_profiles_are_ignored() {
    let folder = with_images();
    let size = |baked: Opened| {
        let chain = Chain::read(baked.ktx2(BASE), DEFAULT_MAX_PIXELS).unwrap();
        chain.levels().next().map(|level| (level.width, level.height)).unwrap()
    };
    assert_eq!(size(bake(&folder, &plain_model("in.png"), "")), (36, 20));
    assert_eq!(size(bake(&folder, &plain_model("in.png"), "--max-size 18")), (16, 8));

    let colour = image::open(folder.path("colour.png")).unwrap();
    fs::write(folder.path("p3.png"), tagged(&colour, "png", &rgb(DISPLAY_P3, gamma(1.8)))).unwrap();
    assert!(
        bake(&folder, &plain_model("p3.png"), "").ktx2(BASE)
            == mip(&folder, "colour.png --format etc1s")
    );

    colour.to_luma8().save(folder.path("grey.png")).unwrap();
    let grey = bake(&folder, &model(&["grey.png"], json!([{"normalTexture": {"index": 0}}])), "");
    assert!(grey.ktx2("/0/normalTexture") == mip(&folder, &format!("grey.png {DATA}")));
}

#[test]
fn flags_and_rules_by_slot_override_the_formats() {
    let folder = with_images();
    let mut model = model(
        &["colour.png", "normals.png"],
        json!([{
            "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
            "emissiveTexture": {"index": 0},
            "normalTexture": {"index": 1},
        }]),
    );
    let rules = "[[rule]]\nslot = '*colorTexture'\nformat = 'uastc'\nrdo = false\n\
        [[rule]]\nmatch = 'in.gltf'\nmax-size = 8\n\
        [[rule]]\nmatch = '*'\nslot = 'emissiveTexture'\nskip = true";
    fs::write(folder.path("rules.toml"), rules).unwrap();
    let baked = bake(&folder, &model, "--rules rules.toml --rdo=3");
    assert!(baked.ktx2(BASE) == mip(&folder, "colour.png --format uastc --max-size 8"));
    assert!(
        baked.ktx2("/0/normalTexture")
            == mip(
                &folder,
                "normals.png --format uastc --normal --rdo=3 --max-size 8 --swizzle rgb1"
            )
    );
    assert_eq!(baked.texture("/0/emissiveTexture"), &json!({"source": 0}));
    assert_eq!(baked.images[0], folder.read("colour.png"));

    model["materials"][0].as_object_mut().unwrap().remove("emissiveTexture");
    write(&folder, "in.gltf", &model);
    let warning = folder.warn("gltf in.gltf -o b.glb --format etc1s");
    assert!(
        warning.contains("normals.png") && warning.contains("uastc suits normal maps better"),
        "{warning}"
    );
    let normals = Opened::new(&folder.path("b.glb")).images.remove(1);
    assert_eq!(
        Chain::read(&normals[..], DEFAULT_MAX_PIXELS).unwrap().info().format(),
        Format::Etc1s
    );
}

#[test]
fn originals_stay_as_a_fallback_only_if_asked() {
    let folder = with_images();
    image::open(folder.path("colour.png")).unwrap().save(folder.path("colour.webp")).unwrap();
    let mut model = plain_model("colour.png");
    model["images"] = json!([{"uri": "colour.png"}, {"uri": "colour.webp"}]);
    model["textures"][0]["extensions"] = json!({"EXT_texture_webp": {"source": 1}});
    model["extensionsUsed"] = json!(["EXT_texture_webp"]);
    let expected = mip(&folder, "colour.png --format etc1s");

    let kept = bake(&folder, &model, "--keep-originals");
    assert_eq!(
        kept.images,
        [folder.read("colour.png"), folder.read("colour.webp"), expected.clone()]
    );
    let extensions =
        json!({"EXT_texture_webp": {"source": 1}, "KHR_texture_basisu": {"source": 2}});
    assert_eq!(kept.json["textures"], json!([{"source": 0, "extensions": extensions}]));
    assert_eq!(kept.json["extensionsUsed"], json!(["EXT_texture_webp", "KHR_texture_basisu"]));
    assert_eq!(kept.json.get("extensionsRequired"), None);

    let replaced = bake(&folder, &model, "");
    assert_eq!(replaced.images, [expected.clone(), expected.clone()]);
    assert_eq!(
        replaced.json["textures"],
        json!([{"extensions": {"KHR_texture_basisu": {"source": 0}}}])
    );
    assert_eq!(replaced.json["extensionsUsed"], json!(["KHR_texture_basisu"]));

    model["textures"][0].as_object_mut().unwrap().remove("source");
    model["extensionsRequired"] = json!(["EXT_texture_webp"]);
    let from_webp = bake(&folder, &model, "");
    assert!(from_webp.ktx2(BASE) == expected);
    assert_eq!(from_webp.json["extensionsRequired"], json!(["KHR_texture_basisu"]));

    assert!(folder.warn("gltf out/a.gltf -o again.glb").contains("already has a KTX2 image"));
    assert_eq!(Opened::new(&folder.path("again.glb")).images, from_webp.images);
}

fn a_model_has_the_same_bytes_as_on_the_cpu(device: &Device) {
    let folder = with_images();
    let pbr = json!({"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}});
    let material =
        json!([{"alphaMode": "MASK", "pbrMetallicRoughness": pbr, "normalTexture": {"index": 2}}]);
    write(&folder, "in.gltf", &model(&["leaves.png", "colour.png", "normals.png"], material));
    let settings = ["quality=fast".parse().unwrap(), "max-size=8".parse().unwrap()];
    let task = Task::new(Operation::Gltf, &settings, folder.path("in.gltf"), folder.path("a.glb"))
        .unwrap();
    let [cpu, ours] = [&Device::cpu(), device]
        .map(|device| (task.run(device).unwrap().made_on, folder.read("a.glb")));
    assert!(cpu.0 != ours.0 && cpu.1 == ours.1);
}
