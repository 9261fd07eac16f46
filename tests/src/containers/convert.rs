//! `oxel convert`.

use std::fs;

use oxel::batch::{Operation, Setting, Task};
use oxel::{
    Chain, Color, CompressOptions, Device, FileInfo, Format, Layers, MipOptions, Normal, Quality,
    SaveOptions,
};
use oxel_reference::pixels::{self, hash};
use oxel_reference::reference::bake::values;
use oxel_reference::reference::srgb_to_light;

use super::every_variant;
use super::foreign::{Ktx2, dds};
use crate::command::Folder;
use crate::material::bumps;
use crate::support::{data, texture};

on_every_back_end!(another_format_keeps_the_authored_levels);

fn convert(
    folder: &Folder,
    input: &str,
    output: &str,
    settings: &[Setting],
) -> oxel::Result<Vec<u8>> {
    let task = Task::new(Operation::Convert, settings, folder.path(input), folder.path(output))?;
    task.run(&Device::cpu()).map(|_| folder.read(output))
}

fn random_bytes(count: u32) -> Vec<u8> {
    (0..count).map(|at| (256.0 * hash(1, at, 0, 0)) as u8).collect()
}

/// Returns the stored bytes of level 0 of a KTX2 file.
fn base_level(file: &[u8]) -> Vec<u8> {
    let word = |at: usize| u64::from_le_bytes(file[at..][..8].try_into().unwrap()) as usize;
    file[word(80)..][..word(88)].into()
}

#[test]
fn every_variant_converts_to_the_file_that_saving_it_gives() {
    let folder = Folder::new();
    let mut crossed = 0;
    for chain in every_variant() {
        let info = chain.info();
        let [plain, packed] = [0, 3].map(|level| {
            chain
                .save_with(folder.path(&format!("{level}.ktx2")), SaveOptions::new().zstd(level))
                .unwrap();
            folder.read(&format!("{level}.ktx2"))
        });
        let same_format = Setting::Format(info.format());
        assert!(
            convert(&folder, "0.ktx2", "a.ktx2", &[Setting::Zstd(3)]).unwrap() == packed,
            "{chain:?}"
        );
        assert!(
            convert(&folder, "3.ktx2", "a.ktx2", &[Setting::Zstd(0), same_format]).unwrap()
                == plain,
            "{chain:?}"
        );
        assert!(convert(&folder, "3.ktx2", "a.ktx2", &[]).unwrap() == packed, "{chain:?}");

        let converted = convert(&folder, "3.ktx2", "a.dds", &[]);
        let has_lost_tag =
            info.is_bottom_up() || matches!(info.layers(), Layers::Array(1) | Layers::CubeArray(1));
        if folder.chain("0.ktx2").save(folder.path("saved.dds")).is_err() || has_lost_tag {
            assert!(converted.unwrap_err().to_string().contains("DDS"), "{chain:?}");
            continue;
        }
        assert!(converted.unwrap() == folder.read("saved.dds"), "{chain:?}");
        assert!(convert(&folder, "a.dds", "a.ktx2", &[]).unwrap() == plain, "{chain:?}");
        crossed += 1;
    }
    assert!(crossed > 40, "{crossed}");
}

#[test]
fn formats_that_oxel_cannot_decode_or_encode_are_copied_bit_for_bit() {
    let folder = Folder::new();
    // The numbers are those of Direct3D and Vulkan, for a texture of 8×8.
    let formats = [
        (42, 98, 256),
        (30, 41, 256),
        (6, 106, 768),
        (75, 136, 64),
        (84, 142, 64),
        (85, 4, 128),
        (86, 8, 128),
        (115, 1_000_340_000, 128),
        (24, 64, 256),
    ];
    for (dxgi, vulkan, bytes) in formats {
        let texels = random_bytes(bytes);
        let texels = if dxgi == 6 { vec![0x3c; texels.len()] } else { texels };
        fs::write(folder.path("in.dds"), dds(8, &[dxgi], &texels)).unwrap();
        let file = convert(&folder, "in.dds", "a.ktx2", &[]).unwrap();
        assert_eq!(
            (&file[12..16], base_level(&file)),
            (&u32::to_le_bytes(vulkan)[..], texels.clone())
        );
        convert(&folder, "a.ktx2", "b.ktx2", &[Setting::Zstd(1)]).unwrap();
        let back = convert(&folder, "b.ktx2", "a.dds", &[]).unwrap();
        assert_eq!((&back[128..132], &back[148..]), (&dxgi.to_le_bytes()[..], &texels[..]));
        // Two decoders agree that both numbers mean the same channels.
        if let Ok(theirs) = Chain::open(folder.path("in.dds")) {
            let [theirs, ours] =
                [theirs, folder.chain("a.ktx2")].map(|chain| values(&chain).concat().concat());
            assert!(theirs.iter().zip(ours).all(|(a, b)| (a - b).abs() < 0.005), "{dxgi}");
        } else {
            folder.refuse("convert in.dds -o x.ktx2 --format bc7", 1, "does not read");
        }
    }

    let voxels = random_bytes(4 * 24);
    fs::write(
        folder.path("3d.ktx2"),
        Ktx2 { size: [4, 3, 2], has_zlib: true, ..Ktx2::new(37) }.file(&voxels),
    )
    .unwrap();
    assert!(folder.succeed("convert 3d.ktx2 -o 3d.dds").contains("4x3x2"));
    let volume = ddsfile::Dds::read(&folder.read("3d.dds")[..]).unwrap();
    assert_eq!((volume.get_depth(), &volume.data), (2, &voxels));
    assert_eq!(base_level(&convert(&folder, "3d.dds", "a.ktx2", &[]).unwrap()), voxels);
    assert_eq!(FileInfo::open(folder.path("a.ktx2")).unwrap().levels[0].depth, Some(2));
}

fn another_format_keeps_the_authored_levels(device: &Device) {
    // No filter would make these levels from level 0.
    let options =
        MipOptions::new().tint_levels(true).layers(Layers::Array(2)).flip_y(true).levels(3);
    let chain = Device::cpu().mip(&texture(12, 24, 1), &options).unwrap();
    let to = |format| {
        device.convert(&chain, &CompressOptions::new(format).quality(Quality::Fast)).unwrap()
    };
    let floats = to(Format::Rgba32F);
    assert_eq!((floats.info().color(), floats.info().layers()), (Color::Linear, Layers::Array(2)));
    assert!(floats.info().is_bottom_up());
    let [stored, decoded, red] =
        [&chain, &floats, &to(Format::R8)].map(|chain| values(chain).concat());
    assert_eq!(stored.len(), decoded.len());
    for ((stored, decoded), red) in stored.iter().zip(decoded).zip(red) {
        let expected = [
            srgb_to_light(stored[0]),
            srgb_to_light(stored[1]),
            srgb_to_light(stored[2]),
            stored[3],
        ];
        assert!(decoded.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{decoded:?}");
        assert_eq!(red, stored[..1]);
    }
    let bc3 = CompressOptions::new(Format::Bc3).quality(Quality::Fast);
    assert_eq!(to(Format::Bc3), Device::cpu().compress(&chain, &bc3).unwrap());
    assert_eq!(
        device.convert(&to(Format::Bgra8), &CompressOptions::new(Format::Rgba8)).unwrap(),
        chain
    );
}

#[test]
fn the_pixels_decide_slices_signs_and_a_normal_s_z() {
    let device = Device::cpu();
    let format = |chain: &Chain, format| {
        device.convert(chain, &CompressOptions::new(format)).map(|chain| chain.info().format())
    };
    assert_eq!(format(&Chain::from(&texture(8, 8, 1)), Format::Etc1s).unwrap(), Format::Etc1sAlpha);
    assert_eq!(
        format(&Chain::from(&pixels::scenery(8, 8, 1)), Format::Etc1s).unwrap(),
        Format::Etc1s
    );
    let signed = Chain::from(&pixels::image(4, 4, Format::Rgba32F, |x, _, _| f64::from(x) - 1.0));
    assert_eq!(format(&signed, Format::Bc6h).unwrap(), Format::Bc6hSigned);
    assert!(format(&signed, Format::Rgba8).unwrap_err().to_string().contains("cannot hold HDR"));

    let normals = bumps(8, 8, Format::Rgba8, 0.2);
    let pairs =
        device.mip(&normals, &MipOptions::new().normal(Normal::Xyz).format(Format::Rg8)).unwrap();
    let whole = device.convert(&pairs, &CompressOptions::new(Format::Rgba8).normal(true)).unwrap();
    let found = whole.image(0, 0).unwrap();
    assert!(found.packed().iter().zip(&*normals.packed()).all(|(a, &b)| a.abs_diff(b) <= 1));
}

#[test]
fn what_the_new_container_cannot_hold_is_named() {
    let folder = Folder::new();
    for (flags, output, cause, can_drop) in [
        ("--flip-y", "a.dds", "the bottom row comes first", true),
        ("--data --format bc3", "a.dds --dds-header legacy", "the values are linear", true),
        (
            "--alpha premultiply --format bc3",
            "a.dds --dds-header legacy",
            "premultiplied alpha",
            true,
        ),
        ("--normal --format astc4x4 --levels 1", "a.astc", "the swizzle ra01", true),
        ("--format bc7", "a.dds --dds-header legacy", "legacy DDS header cannot hold bc7", false),
        ("--format uastc", "a.dds", "DDS cannot hold UASTC", false),
        ("--format etc2-rgba", "a.dds", "DDS cannot hold ETC2", false),
        ("--format astc4x4", "a.astc", "one level, not 6", false),
        ("--format bc7 --levels 1", "a.astc", "needs an ASTC format", false),
    ] {
        folder.succeed(&format!("mip in.png -o in.ktx2 --fit pad --quality fast {flags}"));
        folder.refuse(&format!("convert in.ktx2 -o {output}"), 1, cause);
        let run = folder.run(&format!("convert in.ktx2 -o out/{output} --drop-tags"));
        assert_eq!(run.code == 0, can_drop, "{flags}: {}", run.stderr);
    }
    fs::write(
        folder.path("p3.ktx2"),
        Ktx2 { primaries: 10, transfer: 2, ..Ktx2::new(43) }.file(&[1; 4]),
    )
    .unwrap();
    folder.refuse("convert p3.ktx2 -o a.dds", 1, "primaries");
    folder.refuse("convert in.png -o a.dds", 1, "`mip` makes one");
    folder.refuse("convert in.ktx2 -o a.png", 2, "`oxel extract` writes images");
    folder.refuse("convert in.ktx2 -o a.ktx2 --rdo", 2, "needs a `format`");
    folder.refuse("convert in.ktx2 -o a.ktx2 --data", 1, "records its colour as srgb");
    folder.refuse("convert in.ktx2 -o a.ktx2 --max-pixels 9", 1, "over the limit");
}

#[test]
fn keys_and_supercompression_outlast_a_change_of_format() {
    let folder = Folder::new();
    let mut file = Ktx2 { size: [4, 4, 0], swizzle: Some("1234"), has_zlib: true, ..Ktx2::new(37) }
        .file(&random_bytes(64));
    let key = file.windows(10).position(|text| text == b"KTXswizzle").unwrap();
    file[key..][..10].copy_from_slice(b"studioNote");
    fs::write(folder.path("in.ktx2"), file).unwrap();
    for (flags, container) in [
        ("--zstd=0", "KTX2"),
        ("--format bc7", "KTX2 with Zstandard"),
        ("--format etc1s", "KTX2 with BasisLZ"),
    ] {
        folder.succeed(&format!("convert in.ktx2 -o a.ktx2 {flags}"));
        assert!(
            folder.read("a.ktx2").windows(16).any(|text| text == b"studioNote\x001234\0"),
            "{flags}"
        );
        assert_eq!(folder.chain("a.ktx2").read_from(), Some(container));
    }
    folder.refuse("convert in.ktx2 -o a.dds", 1, "the key \"studioNote\"");
    assert!(
        folder.warn("convert in.ktx2 -o a.ktx2 --format bc4").contains("cannot hold the alpha")
    );
}

#[test]
fn a_file_without_tags_takes_them_from_flags_and_a_folder_is_a_batch() {
    let folder = Folder::new();
    let mip = "mip in.png --fit pad --quality fast --data --levels 1";
    for (format, output) in [("bc3", "old/a.dds --dds-header legacy"), ("astc6x6", "old/b.astc")] {
        folder.succeed(&format!("{mip} --format {format} -o {output}"));
        folder.succeed(&format!("{mip} --format {format} -o {format}.ktx2"));
    }
    fs::copy(folder.path("in.png"), folder.path("old/c.png")).unwrap();
    let batch = "convert old -o new --container ktx2 --data";
    assert!(folder.succeed(batch).contains("2 written, 0 up to date, 1 passed over"));
    assert!(folder.succeed(batch).contains("2 up to date"));
    assert_eq!(folder.read("new/a.ktx2"), folder.read("bc3.ktx2"));
    assert_eq!(folder.read("new/b.ktx2"), folder.read("astc6x6.ktx2"));
    folder.succeed("convert new/b.ktx2 -o b.astc --drop-tags");
    assert_eq!(folder.read("b.astc"), folder.read("old/b.astc"));
}

#[test]
fn damaged_files_get_an_error_and_no_panic() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(5);
    for (name, flags) in [
        ("a.ktx2", "--zstd"),
        ("a.ktx2", "in.png --array --format bc1"),
        ("a.dds", "in.png --array --format bc1"),
        ("a.dds", "--dds-header legacy"),
    ] {
        folder.succeed(&format!("mip in.png {flags} -o {name} --max-size 8"));
        let sound = folder.read(name);
        let mut refused = 0;
        for _ in 0..300 {
            let mut file = sound.clone();
            for _ in 0..random.usize(1..4) {
                file[random.usize(..200.min(sound.len()))] =
                    [0, 1, 2, 6, 255, random.u8(..)][random.usize(..6)];
            }
            fs::write(folder.path("damaged"), file).unwrap();
            for (output, settings) in [("b.dds", &[][..]), ("b.ktx2", &[Setting::Zstd(0)])] {
                refused += usize::from(convert(&folder, "damaged", output, settings).is_err());
            }
        }
        assert!(refused > 50, "{name} {flags}: {refused}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_other_writers_files_keep_their_texels_in_the_other_container() {
    let folder = Folder::new();
    let files =
        ["containers", "wild"].into_iter().flat_map(|name| fs::read_dir(data(name)).unwrap());
    let mut count = 0;
    for path in files.map(|entry| entry.unwrap().path()) {
        let output = match path.extension().unwrap().to_str() {
            Some("dds") => "a.ktx2",
            Some("ktx2") if !path.ends_with("luminance_alpha_reference_u.ktx2") => "a.dds",
            _ => continue,
        };
        convert(&folder, path.to_str().unwrap(), output, &[]).unwrap();
        let [before, after] = [Chain::open(&path).unwrap(), folder.chain(output)];
        assert!(before.levels().eq(after.levels()), "{path:?}");
        assert_eq!(before.info().layers(), after.info().layers(), "{path:?}");
        count += 1;
    }
    assert!(count >= 16, "{count}");
}

#[test]
fn encoding_a_size_that_is_not_whole_blocks_warns() {
    let folder = Folder::new();
    folder.succeed("mip in.png -o odd.ktx2");
    let warning = folder.warn("convert odd.ktx2 -o blocks.ktx2 --format bc3");
    assert!(warning.contains("37x20 is not in whole blocks of 4x4"), "{warning}");
    folder.succeed("convert blocks.ktx2 -o blocks.dds");
}
