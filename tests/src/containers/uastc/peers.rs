//! Checks UASTC files against KTX-Software, in both directions.

use oxel::{Chain, Format, Layers, SaveOptions};
use oxel_reference::pixels::assorted;

use super::{RGBA, RRR, RRRG, foreign, read, solid, variants};
use crate::command::Folder;
use crate::containers::peers::ktx;

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_validate_accepts_every_variant_and_those_for_gltf() {
    let folder = Folder::new();
    let path = folder.path("a.ktx2");
    let resaved = |id| read(&foreign(id, None, &[solid([9, 9, 9, 255])])).unwrap();
    for (chain, suits_gltf) in
        variants().into_iter().chain([(resaved(RRR), true), (resaved(RRRG), false)])
    {
        for options in [SaveOptions::new(), SaveOptions::new().zstd(0)] {
            chain.save_with(&path, options).unwrap();
            assert!(ktx("validate --warnings-as-errors", &[&path]), "{chain:?} with {options:?}");
            let is_valid = ktx("validate --warnings-as-errors --gltf-basisu", &[&path]);
            assert_eq!(is_valid, suits_gltf, "{chain:?} with {options:?}");
        }
    }
}

/// Asserts that oxel decodes every image of `a.ktx2` as Khronos's transcoder does.
fn assert_decodes_like_the_transcoder(folder: &Folder) -> Chain {
    assert!(ktx("transcode --target rgba8", &[&folder.path("a.ktx2"), &folder.path("b.ktx2")]));
    let [ours, theirs] = ["a.ktx2", "b.ktx2"].map(|name| folder.chain(name));
    assert_eq!((ours.info().format(), ours.info().color()), (Format::Uastc, theirs.info().color()));
    for level in 0..theirs.levels().len() as u32 {
        for layer in 0..theirs.info().layers().count() {
            let [found, expected] =
                [&ours, &theirs].map(|chain| chain.image(level, layer).unwrap());
            assert!(found.packed() == expected.packed(), "{ours:?}: {level}, {layer}");
        }
    }
    ours
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_transcodes_oxels_files_to_the_texels_that_oxel_decodes() {
    let folder = Folder::new();
    for (chain, _) in variants() {
        chain.save(folder.path("a.ktx2")).unwrap();
        assert_decodes_like_the_transcoder(&folder);
    }
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_decodes_random_legal_blocks_as_oxel_does() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(2);
    let is_legal =
        |&block: &u128| read(&foreign(RGBA, None, &[block])).unwrap().warnings().is_empty();
    let blocks = Vec::from_iter((0..4000).map(|_| random.u128(..)).filter(is_legal));
    assert!(blocks.len() > 3800);
    read(&foreign(RGBA, None, &blocks)).unwrap().save(folder.path("a.ktx2")).unwrap();
    assert_decodes_like_the_transcoder(&folder);
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_create_writes_files_that_oxel_reads() {
    let folder = Folder::new();
    let inputs = Vec::from_iter((0..6).map(|seed| {
        let path = folder.path(&format!("{seed}.png"));
        assorted(22, 22, seed).save(&path).unwrap();
        path
    }));
    let create = |flags: &str, layers: Layers| {
        let output = folder.path("a.ktx2");
        let files = inputs.iter().take(layers.count() as usize).chain([&output]);
        let flags = format!("create --generate-mipmap --format {flags}");
        assert!(ktx(&flags, &Vec::from_iter(files.map(AsRef::as_ref))), "{flags}");
    };
    for (flags, layers) in [
        ("R8G8B8A8_SRGB --assign-tf srgb --uastc-quality 3", Layers::Single),
        ("R8G8B8_SRGB --assign-tf srgb --zstd 5 --uastc-rdo --cubemap", Layers::Cube),
        ("R8G8B8A8_UNORM --assign-tf linear --zlib 5 --layers 3", Layers::Array(3)),
        ("R8G8_UNORM --assign-tf linear", Layers::Single),
        ("R8G8B8_UNORM --assign-tf linear --normal-mode", Layers::Single),
    ] {
        create(&format!("{flags} --encode uastc"), layers);
        assert_eq!(assert_decodes_like_the_transcoder(&folder).info().layers(), layers);
    }
}
