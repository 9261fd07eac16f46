//! The record of an environment map's prefilter.

use std::fs;

use oxel::{
    Chain, CompressOptions, DEFAULT_MAX_PIXELS, DdsHeader, Device, FileInfo, Format, Layers,
    MipOptions, Prefilter, SaveOptions,
};
use serde_json::Value;

use super::{dds, ktx2, texture};
use crate::command::Folder;

fn plain_cube() -> Chain {
    texture(4, 4, Layers::Cube, Format::Rgba8, MipOptions::new())
}

/// Returns a DDS cube with `record` in words 4 to 6 of `dwReserved1`.
fn dds_with(record: &str) -> Vec<u8> {
    let mut file = dds(&plain_cube());
    file[48..][..record.len()].copy_from_slice(record.as_bytes());
    file
}

fn read(file: &[u8]) -> Chain {
    Chain::read(file, DEFAULT_MAX_PIXELS).unwrap()
}

#[test]
fn both_containers_and_compression_keep_the_prefilter() {
    for (prefilter, value) in [
        (Prefilter::Ggx, "ggx: perceptual roughness = level / (levels - 1)\0"),
        (Prefilter::Charlie, "charlie: perceptual roughness = level / (levels - 1)\0"),
        (Prefilter::Lambert, "lambert: texel = irradiance / pi\0"),
    ] {
        let file = dds_with(&format!("oxel{prefilter}"));
        let chain = read(&file);
        assert_eq!(chain.info().prefilter(), prefilter);
        assert_ne!(chain, plain_cube());
        assert_eq!(dds(&chain), file);
        let mut legacy = Vec::new();
        chain.write_dds(&mut legacy, SaveOptions::new().dds_header(DdsHeader::Legacy)).unwrap();
        assert_eq!(read(&legacy).info().prefilter(), prefilter);

        let reader = ::ktx2::Reader::new(ktx2(&chain)).unwrap();
        let pairs = Vec::from_iter(reader.key_value_data());
        assert_eq!(pairs, [("KTXwriter", format!("oxel, prefiltered with {value}").as_bytes())]);
        assert_eq!(read(&ktx2(&chain)), chain);

        let blocks = Device::cpu().compress(&chain, &CompressOptions::new(Format::Bc1)).unwrap();
        assert_eq!(blocks.info().prefilter(), prefilter);
    }
}

#[test]
fn a_record_that_is_not_known_means_no_prefilter() {
    for record in ["", "oxel", "oxelggx2", "oxelfuture12", "NVTTggx"] {
        assert_eq!(read(&dds_with(record)), plain_cube(), "{record}");
    }
}

#[test]
fn info_shows_the_prefilter_and_mip_drops_it_with_a_warning() {
    let folder = Folder::new();
    fs::write(folder.path("a.dds"), dds_with("oxelggx")).unwrap();
    folder.chain("a.dds").save(folder.path("a.ktx2")).unwrap();
    let shown = |name: &str| {
        let json = folder.succeed(&format!("info {name} --json"));
        serde_json::from_str::<Value>(&json).unwrap()["prefilter"].clone()
    };
    for name in ["a.dds", "a.ktx2"] {
        assert_eq!(FileInfo::open(folder.path(name)).unwrap().prefilter, Prefilter::Ggx);
        assert!(folder.succeed(&format!("info {name}")).contains(", prefiltered with ggx\n"));
        assert_eq!(shown(name), "ggx");
        let warning = folder.warn(&format!("mip {name} -o b.ktx2"));
        assert!(warning.contains("prefiltered with ggx: its levels are replaced"), "{warning}");
        assert_eq!(shown("b.ktx2"), "none");
    }
}
