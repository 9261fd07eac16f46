//! Targets, which choose a texture's settings from its role.

use std::fs;

use image::{ImageBuffer, Luma};
use oxel::batch::{Operation, Role, Setting, Target, Task};
use oxel::{Color, Format};
use oxel_reference::pixels::{self, scenery};
use serde_json::Value;

use super::{bumps, save_grey, save_rgb, texels};
use crate::command::Folder;
use crate::support::data;

/// Saves a 16×16 image of the `kind` under `name`.
fn save(folder: &Folder, kind: &str, name: &str) {
    let path = folder.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let colour = scenery(16, 16, 1);
    let with_alpha = |alpha: fn(u32) -> f64| {
        let value = |x: u32, y: u32, channel| {
            f64::from(colour.packed()[4 * (16 * y + x) as usize + channel])
        };
        pixels::image(16, 16, Format::Rgba8, |x, y, channel| {
            if channel == 3 { alpha(x) } else { value(x, y, channel) }
        })
    };
    let floats = |scale: f64| {
        pixels::image(16, 16, Format::Rgba32F, |x, _, channel| {
            [scale * f64::from(x) / 16.0, 0.1, 0.3, 1.0][channel]
        })
    };
    match kind {
        "colour" => save_rgb(folder, name, &colour),
        "normals" => save_rgb(folder, name, &bumps(16, 16, Format::Rgba8, 0.2)),
        "grey" => save_grey(folder, name, 90),
        "deep" => ImageBuffer::<Luma<u16>, _>::from_fn(16, 16, |x, _| [999 * x as u16].into())
            .save(path)
            .unwrap(),
        "opaque" => with_alpha(|_| 255.0).save(path).unwrap(),
        "cut-out" => with_alpha(|x| if x < 7 { 0.0 } else { 255.0 }).save(path).unwrap(),
        "smoke" => with_alpha(|x| 12.0 * f64::from(x)).save(path).unwrap(),
        "premultiplied" => {
            let glow = |x, _, channel| if x < 7 { 0.0 } else { [3.0, 0.1, 0.3, 1.0][channel] };
            pixels::image(16, 16, Format::Rgba32F, glow).save(path).unwrap();
        }
        "bright" => floats(9.0).save(path).unwrap(),
        "dim" => floats(1.0).save(path).unwrap(),
        _ => bumps(16, 16, Format::Rgba32F, 0.2).save(path).unwrap(),
    }
}

#[test]
fn the_role_follows_from_the_name_and_the_pixels() {
    use Role::*;
    let agreeing: &[(&str, Role, &str)] = &[
        (
            "colour",
            Color,
            "T_Rock_D T_Rock_BC Rock_BaseColor rock_diff_1k Rock058_1K-JPG_Color normal_map_albedo",
        ),
        ("colour", Color, "Rock_AlbedoTransparency Rock_Emissive photo n r"),
        (
            "normals",
            Normal,
            "T_Rock_N Rock_Normal rock_nor_gl_1k Rock058_2K-JPG_NormalGL Rock_Normal_OpenGL.1001",
        ),
        ("normals", Normal, "Rock_Normal_DirectX normal_chair IMG_0042"),
        (
            "colour",
            Mask,
            "T_Rock_ORM Rock_OcclusionRoughnessMetallic rock_arm_4k Rock_MaskMap Rock_MetallicSmoothness T_Rock_M",
        ),
        (
            "grey",
            Mask,
            "Rock_Roughness rock_rough_1k Rock058_1K-JPG_Metalness Rock_Mixed_AO Rock_AmbientOcclusion ao T_Rock_R",
        ),
        ("grey", Height, "Rock_Height rock_disp_1k Rock058_1K-JPG_Displacement rock_bump T_Rock_H"),
        ("grey", Color, "concrete concrete_albedo"),
        ("deep", Height, "terrain"),
        ("deep", Mask, "rock_rough_2k"),
        ("cut-out", Cutout, "leaves leaves_basecolor"),
        ("smoke", Color, "smoke"),
        ("bright", Hdr, "sky.exr lamp_emissive.exr"),
        ("dim", Hdr, "night.exr"),
        ("dim", Color, "rock_diff_1k.exr"),
        ("float normals", Normal, "rock_nor_gl_1k.exr"),
    ];
    let disagreeing: &[(&str, Role, &str)] = &[
        ("colour", Color, "button_normal letter_n arrow_r rusty_metal metallic_paint"),
        ("grey", Color, "grey_button_normal"),
        ("colour", Mask, "Rock_Roughness Rock_Height"),
        ("normals", Color, "lavender_albedo"),
        ("normals", Mask, "Rock_ORM"),
        ("cut-out", Cutout, "robot_arm"),
    ];
    let folder = Folder::new();
    for (cases, warns) in [(agreeing, false), (disagreeing, true)] {
        for &(kind, role, names) in cases {
            for name in names.split(' ') {
                let name = if name.ends_with(".exr") { name.into() } else { format!("{name}.png") };
                save(&folder, kind, &name);
                let settings = [Setting::Target(Target::Desktop)];
                let task =
                    Task::new(Operation::Mip, &settings, folder.path(&name), "out.ktx2").unwrap();
                let task = task.previewed().unwrap();
                let [choice] = task.choices() else { panic!("{name}: {task:?}") };
                assert_eq!(
                    (choice.role, choice.warning.is_some()),
                    (role, warns),
                    "{name}: {choice:?}"
                );
            }
        }
    }
}

/// The table of the manual: each input, and its flags for desktop, mobile and web.
const TABLE: [(&str, &str, [&str; 3]); 10] = [
    ("colour", "a_diff.png", ["bc7", "astc4x4 --zstd", "etc1s"]),
    ("smoke", "smoke.png", ["bc7 --bleed", "astc4x4 --bleed --zstd", "etc1s --bleed"]),
    (
        "cut-out",
        "leaves.png",
        ["bc7 --coverage 0.5", "astc4x4 --coverage 0.5 --zstd", "etc1s --coverage 0.5"],
    ),
    ("normals", "a_n.png", ["bc5 --normal", "eac-rg --normal --zstd", "uastc --normal --rdo"]),
    (
        "float normals",
        "b_n.exr",
        ["bc5 --normal --clamp", "eac-rg --normal --zstd --clamp", "uastc --normal --rdo --clamp"],
    ),
    ("grey", "a_roughness.png", ["bc7 --data", "astc4x4 --data --zstd", "uastc --data --rdo"]),
    ("colour", "a_orm.png", ["bc7 --data", "astc4x4 --data --zstd", "uastc --data --rdo"]),
    ("grey", "a_height.png", ["bc4", "eac-r --zstd", "uastc --data"]),
    ("deep", "terrain.png", ["r32f --data", "r16f --data --zstd", "r16f --data --zstd"]),
    ("bright", "sky.exr", ["bc6h", "rgba16f --zstd", "rgba16f --zstd"]),
];

fn art() -> Folder {
    let folder = Folder::new();
    TABLE.iter().for_each(|(kind, name, _)| save(&folder, kind, &format!("art/{name}")));
    folder
}

#[test]
fn each_target_gives_the_files_of_the_flags_in_its_table() {
    let folder = art();
    for (column, target) in ["desktop", "mobile", "web"].into_iter().enumerate() {
        let bake = format!("mip art -o out --target {target}");
        let preview = folder.succeed(&format!("{bake} --dry-run --json"));
        assert!(folder.succeed(&bake).contains("10 written"));
        assert!(folder.succeed(&bake).contains("10 up to date"));
        for (_, name, flags) in TABLE {
            let baked = folder.read(&format!("out/{}.ktx2", &name[..name.len() - 4]));
            let line = preview.lines().find(|line| line.contains(&format!("art/{name}"))).unwrap();
            let line: Value = serde_json::from_str(line).unwrap();
            let chosen: Vec<String> = serde_json::from_value(line["chosen_flags"].clone()).unwrap();
            for flags in [format!("--format {}", flags[column]), chosen.join(" ")] {
                folder.succeed(&format!("mip art/{name} -o one.ktx2 -q {flags}"));
                assert!(folder.read("one.ktx2") == baked, "{name} for {target} is not {flags}");
            }
        }
        // three.js reads roughness from green, and metalness from blue.
        let roughness = folder.chain("out/a_roughness.ktx2");
        assert_eq!(roughness.info().color(), Color::Linear);
        for (index, texel) in texels(&roughness.image(0, 0).unwrap()).iter().enumerate() {
            let expected = (90 + index % 16 + 2 * (index / 16)) as f64;
            assert!(
                texel[..3].iter().all(|value| (255.0 * value - expected).abs() < 5.0),
                "{target}: {texel:?}"
            );
        }
    }
}

#[test]
fn flags_and_rules_override_a_target() {
    let folder = art();
    save(&folder, "opaque", "art/opaque.png");
    save(&folder, "premultiplied", "art/glow.exr");
    let chosen = |name: &str, flags: &str, rule: &str| {
        fs::write(folder.path("rules.toml"), format!("[[rule]]\nmatch = '*'\n{rule}")).unwrap();
        let mip = format!("mip art/{name} -o a.ktx2 --rules rules.toml {flags}");
        folder.succeed(&mip);
        folder.succeed(&format!("{mip} --dry-run")).lines().last().unwrap().trim().to_owned()
    };
    for (name, flags, rule, expected) in [
        (
            "a_n.png",
            "--target desktop --format bc7",
            "",
            "normal: --normal --format=bc7 --fit=resize",
        ),
        (
            "a_n.png",
            "--target desktop --coverage 0.3 --alpha premultiply",
            "",
            "normal: --normal --format=bc5 --fit=resize",
        ),
        (
            "leaves.png",
            "--target desktop --coverage 0.3",
            "",
            "cutout: --coverage=0.3 --format=bc7 --fit=resize",
        ),
        (
            "leaves.png",
            "--target desktop --alpha premultiply",
            "",
            "cutout: --format=bc7 --fit=resize --alpha=premultiply",
        ),
        (
            "opaque.png",
            "--target web --coverage 0.3",
            "",
            "color: --coverage=0.3 --format=etc1s --fit=resize",
        ),
        (
            "a_orm.png",
            "--target web --rdo=0 --zstd=0",
            "",
            "mask: --format=uastc --zstd=0 --rdo=0 --fit=resize --data",
        ),
        (
            "a_orm.png",
            "--target web --color srgb",
            "",
            "color: --format=etc1s --fit=resize --color=srgb",
        ),
        (
            "a_diff.png",
            "--target web --data --omit rdo,fit",
            "",
            "mask: --format=uastc --zstd --data",
        ),
        (
            "a_diff.png",
            "--target mobile --role height --fit pad",
            "",
            "height: --format=eac-r --zstd --fit=pad --data",
        ),
        ("leaves.png", "--target desktop", "coverage = false", "cutout: --format=bc7 --fit=resize"),
        (
            "leaves.png",
            "--target desktop",
            "role = 'color'",
            "color: --format=bc7 --fit=resize --bleed",
        ),
        ("a_n.png", "--target desktop", "normal = false", "color: --format=bc7 --fit=resize"),
        ("a_n.png", "--target desktop", "format = false", "normal: --normal"),
        ("glow.exr", "--target desktop", "", "hdr: --format=rgba16f"),
        ("a_diff.png", "--target desktop", "target = 'web'", "color: --format=etc1s --fit=resize"),
        (
            "leaves.png",
            "--target web --coverage 0.2",
            "format = 'etc1s'",
            "cutout: --coverage=0.2 --format=etc1s --fit=resize",
        ),
    ] {
        assert_eq!(chosen(name, flags, rule), expected, "{name} with {flags} and {rule}");
    }
}

#[test]
fn a_target_fits_odd_sizes_and_names_what_it_cannot_do() {
    let folder = art();
    for (flags, size) in [
        ("desktop", "36x20"),
        ("mobile", "36x20"),
        ("web", "36x20"),
        ("mobile --format astc6x6", "36x18"),
        ("mobile --format astc6x6 --fit keep", "37x20"),
    ] {
        assert!(folder.succeed(&format!("mip in.png -o a.ktx2 --target {flags}")).contains(size));
    }
    save(&folder, "normals", "a_nor_dx_1k.png");
    assert!(folder.warn("mip a_nor_dx_1k.png -o a.ktx2 --target web").contains("flip-green"));
    folder.succeed("mip a_nor_dx_1k.png -o a.ktx2 --target web --flip-green");
    save(&folder, "colour", "ok_normal.png");
    for flags in ["", " --dry-run"] {
        assert!(
            folder
                .warn(&format!("mip ok_normal.png -o a.ktx2 --target web{flags}"))
                .contains("its role is color")
        );
    }
    folder.refuse("mip art -o out --target mobile --container dds", 2, "DDS cannot hold astc4x4");
    folder.refuse("mip art -o out --role normal", 2, "`role` needs a `target`");
    folder.refuse("mip art -o out --target web --omit levels", 2, "not `levels`");
    fs::write(folder.path("art/broken.png"), "no image").unwrap();
    folder.refuse("mip art -o out --target web --dry-run", 1, "1 of 11 files failed");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_real_maps_get_their_roles_with_no_warning() {
    use Role::*;
    let chair = |kind| format!("gltf/chair/textures/plastic_monobloc_chair_01_{kind}_1k.jpg");
    let mut cases = Vec::from(
        [("diff", Color), ("nor_gl", Normal), ("arm", Mask)]
            .map(|(kind, role)| (chair(kind), role)),
    );
    for material in ["rock", "rustymetal"] {
        let maps =
            [("albedo", Color), ("normal", Normal), ("roughness", Mask), ("displacement", Height)];
        cases.extend(maps.map(|(name, role)| (format!("pbr/{material}/{name}.jpg"), role)));
    }
    let textures = [
        ("foliage_leaves.png", Cutout),
        ("normal_chair_gl.jpg", Normal),
        ("height_terrain_16.png", Height),
        ("tiling_rock.jpg", Color),
        ("env_venice.hdr", Hdr),
        ("arboretum.exr", Hdr),
    ];
    cases.extend(textures.map(|(name, role)| (format!("textures/{name}"), role)));
    for (name, role) in cases {
        let task =
            Task::new(Operation::Mip, &[Setting::Target(Target::Web)], data(&name), "a.ktx2");
        let choice = task.unwrap().previewed().unwrap().choices()[0].clone();
        assert_eq!((choice.role, choice.warning), (role, None), "{name}");
    }
}
