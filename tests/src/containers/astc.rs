//! The `.astc` container, and ASTC that other tools write.

use std::fs;

use oxel::{Chain, Color, DEFAULT_MAX_PIXELS, FileInfo, Format};
use oxel_reference::pixels::ASTC;

use super::foreign::{Ktx2, dds, read};
use super::ktx2;
use crate::command::Folder;

const MAGENTA: [u8; 4] = [255, 0, 255, 255];

/// Builds a `.astc` file.
fn file(block: [u8; 3], size: [u32; 3], blocks: &[u8]) -> Vec<u8> {
    let sides = size.map(|side| [0, 8, 16].map(|shift| (side >> shift) as u8));
    [&0x5ca1_ab13_u32.to_le_bytes()[..], &block, sides.as_flattened(), blocks].concat()
}

/// Returns a void-extent block of one LDR colour.
fn solid(color: [u8; 4]) -> Vec<u8> {
    [&0xffff_ffff_ffff_fdfc_u64.to_le_bytes(), color.map(|value| [value; 2]).as_flattened()]
        .concat()
}

/// Returns a void-extent block of HDR white.
fn hdr() -> Vec<u8> {
    [0xffff_ffff_ffff_fffc_u64, 0x3c00_3c00_3c00_3c00].map(u64::to_le_bytes).concat()
}

fn texels(chain: &Chain) -> Vec<[u8; 4]> {
    chain.image(0, 0).unwrap().packed().as_chunks().0.to_vec()
}

#[test]
fn every_block_size_is_read_from_each_container_and_written_back() {
    let colors = [[1, 2, 3, 4], [50, 60, 70, 80], [255, 0, 9, 255], [7, 7, 7, 0]];
    let blocks = colors.map(solid).concat();
    for (index, format) in (0..).zip(ASTC) {
        let [width, height] = format.block_size();
        // Two blocks each way, of which only one column and one row lie in the image.
        let size = [width + 1, height + 1];
        let astc = file([width as u8, height as u8, 1], [size[0], size[1], 1], &blocks);
        let chain = read(&astc);
        assert_eq!((chain.info().format(), chain.info().color()), (format, Color::Srgb));
        let color = |at: u32| colors[(at / size[0] / height * 2 + at % size[0] / width) as usize];
        assert_eq!(texels(&chain), Vec::from_iter((0..size[0] * size[1]).map(color)), "{format}");

        let mut written = Vec::new();
        chain.write_astc(&mut written).unwrap();
        assert_eq!(written, astc);
        let foreign = Ktx2 { size: [size[0], size[1], 0], ..Ktx2::new(158 + 2 * index) };
        assert_eq!(read(&foreign.file(&blocks)), chain);
        assert_eq!(read(&ktx2(&chain)), chain);
        assert_eq!(read(&dds(4, &[134 + 4 * index], &blocks[..16])).info().format(), format);
    }
}

/// The `texture2ddecoder` crate rounds differently, so it may be one code off. It does not detect
/// illegal blocks.
#[test]
fn random_blocks_are_within_a_code_of_an_independent_decoder_or_are_magenta() {
    let mut random = fastrand::Rng::with_seed(4);
    for (index, format) in (0..).zip(ASTC) {
        let [width, height] = format.block_size();
        let blocks = Vec::from_iter((0..4000).map(|_| random.u128(..).to_le_bytes()));
        let column = Ktx2 { size: [width, 4000 * height, 0], ..Ktx2::new(157 + 2 * index) };
        let chain = read(&column.file(blocks.as_flattened()));
        assert!(chain.warnings()[0].contains("read as magenta"));
        let texels = texels(&chain);
        let decoded = blocks.iter().zip(texels.chunks((width * height) as usize));
        let legal = Vec::from_iter(decoded.filter(|(_, texels)| !texels.contains(&MAGENTA)));
        assert!(legal.len() > 40, "{format}: {}", legal.len());
        for (block, ours) in legal {
            let mut theirs = [0; 144];
            texture2ddecoder::decode_astc_block(
                block,
                width as usize,
                height as usize,
                &mut theirs,
            );
            for (ours, [blue, green, red, alpha]) in ours.iter().zip(theirs.map(u32::to_le_bytes)) {
                let is_near =
                    ours.iter().zip([red, green, blue, alpha]).all(|(a, b)| a.abs_diff(b) <= 1);
                assert!(is_near, "{format}: {block:?}");
            }
        }
    }
}

#[test]
fn illegal_and_hdr_blocks_in_an_ldr_texture_are_magenta_with_a_warning() {
    let blocks = [vec![0; 32], hdr(), solid([9; 4])].concat();
    let chain = read(&Ktx2 { size: [16, 1, 0], ..Ktx2::new(157) }.file(&blocks));
    assert_eq!(texels(&chain), [&[MAGENTA; 12][..], &[[9; 4]; 4]].concat());
    assert!(chain.warnings()[0].ends_with("2 illegal and 1 HDR"), "{:?}", chain.warnings());
}

#[test]
fn two_channels_in_luminance_and_alpha_keep_their_blocks_and_decode_to_red_and_green() {
    let block = solid([30, 30, 30, 200]);
    let swizzled = |swizzle| read(&Ktx2 { swizzle: Some(swizzle), ..Ktx2::new(157) }.file(&block));
    let chain = swizzled("ra01");
    assert_eq!(
        (chain.info().format(), chain.info().swizzle()),
        (Format::Astc4x4, "ra01".parse().unwrap())
    );
    assert_eq!(texels(&chain), [[30, 200, 0, 255]]);
    assert_eq!(read(&ktx2(&chain)), chain);
    assert_ne!(swizzled("rgba"), chain);
    let other = swizzled("ar01");
    assert_eq!((other.info().format(), texels(&other)), (Format::Rgba8, vec![[200, 30, 0, 255]]));
}

#[test]
fn a_file_that_is_damaged_3d_or_hdr_is_refused() {
    let block = solid([9; 4]);
    let longest = (1 << 24) - 1;
    for (file, cause) in [
        (file([4, 4, 1], [4, 4, 1], &[])[..9].to_vec(), "header is cut short"),
        (file([4, 4, 1], [5, 4, 1], &block), "cut short"),
        (file([0, 4, 1], [4, 4, 1], &block), "a size of 0"),
        (file([4, 4, 1], [4, 4, 0], &block), "a size of 0"),
        (file([4, 5, 1], [4, 4, 1], &block), "ASTC with blocks of 4x5"),
        (file([4, 4, 4], [4, 4, 4], &block), "ASTC with blocks of 4x4x4"),
        (file([4, 4, 1], [4, 4, 2], &block.repeat(2)), "ASTC with a 3D texture"),
        (file([4, 4, 1], [4, 4, 1], &hdr()), "ASTC with HDR blocks"),
        (file([4, 4, 1], [longest, longest, 1], &block), "over the limit"),
        (file([1, 1, 1], [longest; 3], &block), "blocks of 1x1"),
    ] {
        let error = Chain::read(&file[..], DEFAULT_MAX_PIXELS).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn every_command_reads_an_astc_file() {
    let folder = Folder::new();
    fs::create_dir(folder.path("art")).unwrap();
    let blocks = solid([10, 20, 30, 255]).repeat(2);
    fs::write(folder.path("art/a.astc"), file([8, 5, 1], [9, 5, 1], &blocks)).unwrap();
    let info = folder.succeed("info art/a.astc");
    assert!(
        info.contains("ASTC, 9x5, 1 level, astc8x5 srgb") && info.contains("32 bytes"),
        "{info}"
    );
    folder.succeed("extract art/a.astc -o a.png");
    assert!(folder.succeed("compare art/a.astc a.png").contains("the same"));
    folder.succeed("resize art/a.astc -o small.png --width 2");
    assert_eq!(texels(&folder.chain("small.png")), [[10, 20, 30, 255]; 2]);
    assert!(folder.succeed("mip art -o baked").contains("1 written"));
    assert!(folder.succeed("resize art -o small --width 2 --container png").contains("1 written"));
    folder.refuse("resize art -o smaller --width 2", 1, "1 passed over (1 .astc)");
    folder.refuse("extract art/a.astc -o b.astc", 2, "must be a folder");

    fs::write(folder.path("volume.astc"), file([3, 3, 3], [3, 3, 6], &blocks)).unwrap();
    let volume = FileInfo::open(folder.path("volume.astc")).unwrap();
    assert_eq!((volume.format, volume.levels[0].depth), (None, Some(6)));
    assert_eq!(volume.stored_format.unwrap(), "astc3x3x3");
}

#[test]
fn hdr_blocks_are_not_converted_to_an_ldr_texture() {
    let folder = Folder::new();
    fs::write(folder.path("sky.astc"), file([4, 4, 1], [4, 4, 1], &hdr())).unwrap();
    folder.refuse("convert sky.astc -o sky.ktx2", 1, "ASTC with HDR blocks");
}
