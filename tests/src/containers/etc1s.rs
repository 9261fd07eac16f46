//! ETC1S in KTX2: its descriptor, BasisLZ, and damaged files.

pub mod peers;

use std::fs;

use oxel::{
    Alpha, Chain, Color, Container, Device, FileInfo, Fit, Format, Image, Layers, MipOptions,
    Normal, Round, SaveOptions,
};
use oxel_reference::pixels::{self, patchy, scenery};

use super::{ktx2, saved, u32_at};
use crate::command::Folder;

const RGB: u8 = 0;
const RRR: u8 = 3;
const GGG: u8 = 4;
const AAA: u8 = 15;
const MAX_PIXELS: u64 = 1 << 22;
/// The offsets of the supercompression scheme, and of the global data's offset.
const SCHEME: usize = 44;
const GLOBAL: usize = 64;

fn etc1s() -> MipOptions {
    MipOptions::new().format(Format::Etc1s)
}

/// Bakes as the command does, with a second slice if the image needs one.
pub fn bake(image: &Image, options: MipOptions) -> Chain {
    let options = options.adapted_to(image, Container::Ktx2, SaveOptions::new()).unwrap();
    Device::cpu().mip(image, &options).unwrap()
}

fn read(file: &[u8]) -> oxel::Result<Chain> {
    Chain::read(file, MAX_PIXELS)
}

/// Returns the descriptor, from its colour model onwards.
fn descriptor(file: &[u8]) -> &[u8] {
    &file[u32_at(file, 48)..][12..u32_at(file, 52)]
}

fn channel_ids(file: &[u8]) -> Vec<u8> {
    descriptor(file)[16..].chunks(16).map(|sample| sample[3]).collect()
}

fn with_u32(file: &[u8], at: usize, value: u32) -> Vec<u8> {
    [&file[..at], &value.to_le_bytes(), &file[at + 4..]].concat()
}

fn with_alpha(side: u32, layers: Layers, options: MipOptions) -> Chain {
    bake(&patchy(side, side * layers.count(), Format::Rgba8, 1), options.layers(layers))
}

/// Returns chains with every tag and arrangement of layers, and whether glTF allows each.
fn variants() -> Vec<(Chain, bool)> {
    let opaque = scenery(16, 8, 1);
    vec![
        (bake(&opaque, etc1s()), true),
        (bake(&opaque, etc1s().data().rdo(0.0)), true),
        (bake(&opaque, etc1s().normal(Normal::Xy).levels(1)), true),
        (bake(&pixels::noise(8, 8, Format::R8, 1), etc1s().data()), true),
        (bake(&pixels::noise(8, 8, Format::Rg8, 1), etc1s().data()), true),
        (bake(&scenery(8, 48, 1), etc1s().layers(Layers::Cube)), false),
        (with_alpha(12, Layers::Single, etc1s()), true),
        (with_alpha(8, Layers::Single, etc1s().coverage(0.5).rdo(4.0)), true),
        (with_alpha(8, Layers::Single, etc1s().data()), true),
        (with_alpha(4, Layers::Single, etc1s().alpha(Alpha::Premultiply).flip_y(true)), false),
        (with_alpha(7, Layers::Single, etc1s().fit(Fit::Keep)), false),
        (with_alpha(8, Layers::Cube, etc1s()), false),
        (with_alpha(4, Layers::Array(3), etc1s().data()), false),
        (with_alpha(4, Layers::CubeArray(2), etc1s()), false),
    ]
}

#[test]
fn the_descriptor_has_the_fields_in_the_specification() {
    let file = ktx2(&with_alpha(8, Layers::Single, etc1s()));
    assert_eq!([12, 16, SCHEME].map(|at| u32_at(&file, at)), [0, 1, 1]);
    let model_and_tags = [163, 1, 2, 0];
    let block = [3, 3, 0, 0, 8, 8, 0, 0, 0, 0, 0, 0];
    let sample = |offset, id| [offset, 0, 63, id, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255];
    let expected = [&model_and_tags[..], &block, &sample(0, RGB), &sample(64, AAA)].concat();
    assert_eq!(descriptor(&file), expected);

    for (format, ids) in
        [(Format::R8, &[RGB][..]), (Format::Rg8, &[RRR, GGG]), (Format::Rgba8, &[RGB, AAA])]
    {
        let file = ktx2(&bake(&pixels::noise(8, 8, format, 1), etc1s().data()));
        assert_eq!((&descriptor(&file)[1..3], &*channel_ids(&file)), (&[0, 1][..], ids));
    }
}

#[test]
fn every_variant_is_read_back_and_written_again_unchanged() {
    for (chain, _) in variants() {
        let file = ktx2(&chain);
        let found = read(&file).unwrap();
        assert_eq!((&found, found.read_from()), (&chain, Some("KTX2 with BasisLZ")));
        assert!(ktx2(&found) == file, "{chain:?}");
        assert!(saved(&chain, ".ktx2", SaveOptions::new().zstd(5)) == Some(file), "{chain:?}");
    }
}

#[test]
fn a_chain_that_a_container_cannot_hold_is_rejected() {
    let bake = |options| Device::cpu().mip(&scenery(12, 12, 1), &options).unwrap();
    let write = |options| bake(options).write_ktx2(Vec::new(), SaveOptions::new());
    for (outcome, cause) in [
        (write(etc1s().round(Round::Up)), "rounded up"),
        (write(etc1s().color(Color::Gamma(1.8))), "no format for etc1s with gamma=1.8"),
        (bake(etc1s()).write_dds(Vec::new(), SaveOptions::new()), "DDS cannot hold etc1s"),
    ] {
        assert!(outcome.unwrap_err().to_string().contains(cause), "{cause}");
    }
}

#[test]
fn what_oxel_cannot_decode_is_described_and_refused() {
    let folder = Folder::new();
    let file = ktx2(&with_alpha(4, Layers::Array(2), etc1s()));
    let second_image = u32_at(&file, GLOBAL) + 40;
    for (file, cause) in [
        (with_u32(&file, second_image, 2), "ETC1S video"),
        (with_u32(&file, u32_at(&file, 48) + 28, 9 << 24), "ETC1S with the channel ids [9, 15]"),
        (with_u32(&file, SCHEME, 0), "ETC1S without BasisLZ"),
    ] {
        fs::write(folder.path("a.ktx2"), file).unwrap();
        assert_eq!(FileInfo::open(folder.path("a.ktx2")).unwrap().layers, Layers::Array(2));
        folder.refuse("extract a.ktx2 -o levels", 1, cause);
    }
}

#[test]
fn a_file_with_a_false_size_count_or_length_is_an_error() {
    let file = ktx2(&with_alpha(32, Layers::Single, etc1s().levels(1)));
    assert!((0..file.len()).all(|length| read(&file[..length]).is_err()));
    let global = u32_at(&file, GLOBAL);
    let halved = |at| (at, u32_at(&file, at) as u32 / 2);
    // The width, the height and the layers; the codebooks' counts; each section; and each slice.
    let mut changes = vec![(20, 1 << 17), (24, 1 << 17), (32, 1000), (global, 0), (global, !0)];
    for at in [4, 8, 12, 28, 36].map(|offset| global + offset) {
        changes.extend([(at, 0), halved(at), (at, !0)]);
    }
    for (at, value) in changes {
        let error = read(&with_u32(&file, at, value)).unwrap_err().to_string();
        assert!(error.contains("BasisLZ data is damaged"), "{value} at {at}: {error}");
    }
}

#[test]
fn no_mutation_panics_and_what_is_read_can_be_written() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for chain in [bake(&scenery(32, 16, 1), etc1s()), with_alpha(8, Layers::Array(2), etc1s())] {
        let file = ktx2(&chain);
        for trial in 0..2000 {
            let mut file = file.clone();
            let start = if trial % 4 == 0 { 12 } else { u32_at(&file, GLOBAL) };
            for _ in 0..random.u32(1..4) {
                let at = random.usize(start..file.len());
                file[at] =
                    [file[at] ^ 1 << random.u8(..8), random.u8(..), 0, 255][random.usize(..4)];
            }
            match read(&file) {
                Err(_) => refused += 1,
                Ok(found) if trial % 16 == 1 => assert_eq!(read(&ktx2(&found)).unwrap(), found),
                Ok(found) => drop(found.image(0, 0).unwrap()),
            }
        }
    }
    // BasisLZ has no checksum, so some damage gives other blocks.
    assert!((1000..4000).contains(&refused), "{refused}");
}
