//! Checks ETC1S files against KTX-Software, in both directions.

use std::fs;
use std::path::PathBuf;

use oxel::{Chain, Format, Layers};
use oxel_reference::pixels::{assorted, scenery};
use oxel_reference::reference::compress::psnr;

use super::{AAA, GGG, RGB, RRR, channel_ids, variants};
use crate::command::Folder;
use crate::containers::peers::ktx;

/// Asserts that Khronos's transcoder gives the texels that oxel decodes from the file `name`.
fn assert_decodes_like_the_transcoder(folder: &Folder, name: &str) {
    let ours = folder.chain(name);
    // This is the only target that keeps all of a file's channels and adds none.
    let (target, channels) = match channel_ids(&folder.read(name))[..] {
        [RRR] => ("r8", 1),
        [RRR, GGG] => ("rg8", 2),
        _ => ("rgba8", 4),
    };
    let files = [&*folder.path(name), &folder.path("plain.ktx2")];
    assert!(ktx(&format!("transcode --target {target}"), &files), "{ours:?}");
    let theirs = folder.chain("plain.ktx2");
    assert_eq!(ours.info().color(), theirs.info().color());
    for level in 0..ours.levels().len() as u32 {
        for layer in 0..ours.info().layers().count() {
            let [found, expected] =
                [&ours, &theirs].map(|chain| chain.image(level, layer).unwrap());
            let found = found.packed();
            let found = found.chunks(4).flat_map(|texel| &texel[..channels]);
            assert!(found.eq(&*expected.packed()), "{ours:?}: {level}, {layer}");
        }
    }
}

/// Saves `chain`, and checks the file with `ktx validate` and with the transcoder.
pub fn assert_ktx_accepts(chain: &Chain, suits_gltf: bool) {
    let folder = Folder::new();
    let path = folder.path("a.ktx2");
    chain.save(&path).unwrap();
    assert!(ktx("validate --warnings-as-errors", &[&path]), "{chain:?}");
    let is_valid = ktx("validate --warnings-as-errors --gltf-basisu", &[&path]);
    assert_eq!(is_valid, suits_gltf, "{chain:?}");
    assert_decodes_like_the_transcoder(&folder, "a.ktx2");
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_validates_and_transcodes_every_variant() {
    variants().iter().for_each(|(chain, suits_gltf)| assert_ktx_accepts(chain, *suits_gltf));
}

fn create(folder: &Folder, flags: &str, inputs: &[PathBuf]) -> Chain {
    let output = folder.path("theirs.ktx2");
    let files = Vec::from_iter(inputs.iter().chain([&output]).map(AsRef::as_ref));
    let flags = format!("create --encode basis-lz --generate-mipmap --format {flags}");
    assert!(ktx(&flags, &files), "{flags}");
    folder.chain("theirs.ktx2")
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_create_writes_files_that_oxel_reads_and_rewrites_without_loss() {
    let folder = Folder::new();
    let inputs = Vec::from_iter((0..12).map(|seed| {
        let path = folder.path(&format!("{seed}.png"));
        assorted(22, 22, seed).save(&path).unwrap();
        path
    }));
    for (flags, layers, ids) in [
        ("R8G8B8A8_SRGB --assign-tf srgb --qlevel 255", Layers::Single, &[RGB, AAA][..]),
        ("R8G8B8_SRGB --assign-tf srgb --cubemap --qlevel 1", Layers::Cube, &[RGB]),
        ("R8G8B8A8_UNORM --assign-tf linear --layers 3", Layers::Array(3), &[RGB, AAA]),
        ("R8G8B8A8_SRGB --assign-tf srgb --cubemap --layers 2", Layers::CubeArray(2), &[RGB, AAA]),
        ("R8_UNORM --assign-tf linear", Layers::Single, &[RRR]),
        ("R8G8_UNORM --assign-tf linear", Layers::Single, &[RRR, GGG]),
        ("R8G8B8_UNORM --assign-tf linear --normal-mode", Layers::Single, &[RRR, GGG]),
    ] {
        let chain = create(&folder, flags, &inputs[..layers.count() as usize]);
        let format = [Format::Etc1s, Format::Etc1sAlpha][ids.len() - 1];
        assert_eq!((chain.info().format(), chain.info().layers()), (format, layers), "{flags}");
        assert_decodes_like_the_transcoder(&folder, "theirs.ktx2");
        assert_ktx_accepts(&chain, false);
        chain.save(folder.path("ours.ktx2")).unwrap();
        assert_eq!(folder.chain("ours.ktx2"), chain, "{flags}");
        assert_eq!(channel_ids(&folder.read("ours.ktx2")), ids, "{flags}");
    }
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_create_writes_no_smaller_a_file_than_oxel_does_from_the_same_blocks() {
    let folder = Folder::new();
    let source = scenery(256, 256, 1);
    source.save(folder.path("a.png")).unwrap();
    for level in [32, 128, 255] {
        let flags = format!("R8G8B8_SRGB --assign-tf srgb --qlevel {level}");
        let chain = create(&folder, &flags, &[folder.path("a.png")]);
        let found = chain.image(0, 0).unwrap();
        assert!(psnr(found.packed().as_chunks().0, source.packed().as_chunks().0, 3) > 25.0);
        chain.save(folder.path("ours.ktx2")).unwrap();
        let [ours, theirs] =
            ["ours.ktx2", "theirs.ktx2"].map(|name| fs::metadata(folder.path(name)).unwrap().len());
        assert!(ours <= theirs, "q {level}: {ours} bytes against {theirs}");
    }
}
