//! Swizzles after filtering.

use oxel::{Alpha, Chain, CompressOptions, Device, Format, MipOptions, Normal, Quality, Swizzle};
use oxel_reference::pixels;

use super::bumps;
use crate::command::Folder;
use crate::support::{stored_values, texture};

on_every_back_end!(each_filtered_level_is_rearranged, dxt5nm_holds_the_filtered_normals);

fn swizzle(text: &str) -> Swizzle {
    text.parse().unwrap()
}

/// Returns the 8-bit values of an RGBA8 chain, after `change` has rearranged each texel.
fn rearranged<const N: usize>(chain: &Chain, change: impl Fn(&[f64]) -> [f64; N]) -> Vec<Vec<f64>> {
    stored_values(chain).iter().map(|level| level.chunks(4).flat_map(&change).collect()).collect()
}

fn each_filtered_level_is_rearranged(device: &Device) {
    let image = texture(37, 20, 1);
    let mip = |options: MipOptions| device.mip(&image, &options).unwrap();
    // Colour is weighted by the alpha that it had before the swizzle.
    let colour = mip(MipOptions::new());
    let moved = mip(MipOptions::new().output_swizzle(swizzle("a-b0g")));
    assert_eq!(
        stored_values(&moved),
        rearranged(&colour, |texel| [texel[3], 255.0 - texel[2], 0.0, texel[1]])
    );
    assert_eq!(moved.info().alpha(), Alpha::Independent);

    let blue_first = mip(MipOptions::new().format(Format::Bgra8).output_swizzle(swizzle("bgra")));
    assert!(
        blue_first.levels().map(|level| level.bytes).eq(colour.levels().map(|level| level.bytes))
    );

    let pair = mip(MipOptions::new().format(Format::Rg8).output_swizzle(swizzle("ab01")));
    assert_eq!(
        stored_values(&pair),
        rearranged(&mip(MipOptions::new().data()), |texel| [texel[3], texel[2]])
    );

    let grey = pixels::image(2, 1, Format::R8, |x, _, _| [10.0, 30.0][x as usize]);
    let widened = device.mip(&grey, &MipOptions::new().output_swizzle(swizzle("1r01"))).unwrap();
    assert_eq!(widened.levels().last().unwrap().bytes, [255, 20, 0, 255]);
}

fn dxt5nm_holds_the_filtered_normals(device: &Device) {
    let image = bumps(16, 16, Format::Rgba8, 0.4);
    let normals = MipOptions::new().normal(Normal::Xyz).quality(Quality::Fast);
    let packed = normals.clone().output_swizzle(swizzle("1g1r"));
    let plain = device.mip(&image, &packed).unwrap();
    let expected = rearranged(&device.mip(&image, &normals).unwrap(), |texel| {
        [255.0, texel[1], 255.0, texel[0]]
    });
    assert_eq!(stored_values(&plain), expected);
    for format in [Format::Bc3, Format::Astc4x4] {
        let options = CompressOptions::new(format).quality(Quality::Fast);
        let blocks = device.mip(&image, &packed.clone().format(format)).unwrap();
        assert_eq!(blocks, Device::cpu().compress(&plain, &options).unwrap(), "{format}");
    }
}

#[test]
fn etc1s_gets_a_second_slice_for_what_the_swizzle_puts_in_alpha() {
    let folder = Folder::new();
    super::save_rgb(&folder, "n.png", &bumps(8, 8, Format::Rgba8, 0.4));
    let mip = |arguments: &str| {
        folder.succeed(&format!("mip {arguments} -o a.ktx2 --format etc1s --fit pad"))
    };
    assert!(mip("n.png --data --output-swizzle rrrg").contains("etc1s-alpha"));
    assert!(mip("in.png --bleed --output-swizzle rgb1").contains("etc1s srgb"));
}
