//! Packing channels.

use image::{ImageBuffer, Luma};
use oxel::{Channel, ChannelSource, Device, Filter, Format, Image, ResampleOptions, Size};
use oxel_reference::pixels::{self, FORMATS, layout};

use super::{save_grey, texels};
use crate::command::Folder;
use crate::files::profiles::{DISPLAY_P3, gamma, rgb, tagged};

#[test]
fn every_pair_of_formats_keeps_its_values() {
    for (a, b) in FORMATS.into_iter().flat_map(|a| FORMATS.map(|b| (a, b))) {
        let [first, second] =
            [(a, 1), (b, 2)].map(|(format, seed)| pixels::noise(19, 3, format, seed));
        let sources = [
            ChannelSource::Image(&second, Channel::GREEN),
            ChannelSource::Constant(1.0),
            ChannelSource::Image(&first, Channel::RED),
            ChannelSource::Image(&second, Channel::ALPHA),
        ];
        let packed = Image::from_channels(19, 3, sources).unwrap();
        if layout(a).0 == layout(b).0 {
            assert_eq!(layout(packed.info().format()), (layout(a).0, 4));
        }
        for ((found, first), second) in
            texels(&packed).iter().zip(texels(&first)).zip(texels(&second))
        {
            let expected = [
                *second.get(1).unwrap_or(&second[0]),
                1.0,
                first[0],
                *second.get(3).unwrap_or(&1.0),
            ];
            assert!(
                found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7),
                "{a}, {b}: {found:?}"
            );
        }
    }
}

#[test]
fn inversion_is_exact_and_a_wrong_size_or_constant_is_named() {
    for (format, one) in [(Format::R8, 255), (Format::R16, 65535)] {
        let image = |value: &(dyn Fn(u32) -> u32 + Sync), format| {
            pixels::image(one + 1, 1, format, |x, _, _| value(x).into())
        };
        let ramp = image(&|x| x, format);
        let packed = Image::from_channels(
            one + 1,
            1,
            [ChannelSource::Image(&ramp, Channel::RED.inverted()); 4],
        )
        .unwrap();
        assert_eq!(packed.packed(), image(&|x| one - x, packed.info().format()).packed());
    }
    let small = pixels::noise(2, 3, Format::R8, 1);
    let mut sources = [ChannelSource::Constant(0.0); 4];
    sources[2] = ChannelSource::Image(&small, Channel::RED);
    let error = |width, sources| Image::from_channels(width, 3, sources).unwrap_err().to_string();
    assert_eq!(error(4, sources), "the image for blue is 2x3, not 4x3");
    sources[0] = ChannelSource::Constant(f32::NAN);
    assert!(error(2, sources).contains("from 0 to 1"));
}

#[test]
fn the_command_packs_stored_values_whatever_the_profile_or_the_alpha() {
    let folder = Folder::new();
    save_grey(&folder, "ao.png", 100);
    let source = image::open(folder.path("in.png")).unwrap().crop_imm(0, 0, 16, 16);
    std::fs::write(folder.path("p3.png"), tagged(&source, "png", &rgb(DISPLAY_P3, gamma(1.8))))
        .unwrap();
    let channels = "--r ao.png --g p3.png:-b --b 0.2 --a p3.png:a";
    folder.succeed(&format!("pack {channels} -o orm.png"));
    let source = source.to_rgba8();
    assert!(source.pixels().any(|texel| texel[3] == 0));
    for (x, y, texel) in image::open(folder.path("orm.png")).unwrap().to_rgba8().enumerate_pixels()
    {
        let [_, _, blue, alpha] = source[(x, y)].0;
        assert_eq!(texel.0, [100 + (x + 2 * y) as u8, 255 - blue, 51, alpha]);
    }
    for flags in ["--levels 3", "--format bc7", "--target web"] {
        folder.succeed(&format!("pack {channels} -o a.ktx2 {flags}"));
        folder.succeed(&format!("mip orm.png -o b.ktx2 --data {flags}"));
        assert_eq!(folder.read("a.ktx2"), folder.read("b.ktx2"), "{flags}");
    }
    folder.succeed(&format!("pack {channels} -o a.ktx2 --color srgb --coverage 0.5"));
    folder.succeed("mip orm.png -o b.ktx2 --color srgb --coverage 0.5");
    assert_eq!(folder.read("a.ktx2"), folder.read("b.ktx2"));
}

#[test]
fn sizes_must_agree_unless_one_is_given() {
    let folder = Folder::new();
    save_grey(&folder, "ao.png", 100);
    let deep = ImageBuffer::<Luma<u16>, _>::from_fn(8, 4, |x, y| [(1001 * x + y) as u16].into());
    deep.save(folder.path("deep.png")).unwrap();
    let pack = "pack --r ao.png --g deep.png -o out.png";
    folder.refuse(pack, 1, "ao.png is 16x16, deep.png is 8x4");
    folder.succeed(&format!("{pack} --size 8x4"));
    let resize = ResampleOptions::resize(Size::Exact(8, 4), Filter::Auto).data();
    let small =
        Device::cpu().resample(&Image::open(folder.path("ao.png")).unwrap(), &resize).unwrap();
    let packed = image::open(folder.path("out.png")).unwrap().to_rgba16();
    for ((texel, small), deep) in packed.pixels().zip(texels(&small)).zip(deep.pixels()) {
        assert_eq!(texel.0, [(65535.0 * small[0]).round() as u16, deep[0], 0, 65535]);
    }
    assert!(folder.warn("pack --r deep.png -o out.tga").contains("cannot hold the values exactly"));
    folder.succeed("pack --g 1 --size 2x1 -o green.png");
    assert_eq!(
        *Image::open(folder.path("green.png")).unwrap().packed(),
        [0, 255, 0, 255].repeat(2)
    );
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    for (arguments, code, cause) in [
        ("-o a.png", 2, "at least one of"),
        ("--r 255 -o a.png", 2, "from 0 to 1, not 255"),
        ("--r 1 -o a.png", 1, "set `size`"),
        ("--r 1 --size 0x4 -o a.png", 1, "no pixels"),
        ("--r 1 --size 99999x99999 -o a.png", 1, "over the limit"),
        ("--r in.png -o a.png", 1, "name one, as in in.png:g"),
        ("--r in.png:x -o a.png", 1, "in.png:x"),
        ("--r in.png:r -o a.png --format bc7", 2, "`format` is for a texture"),
        ("--r in.png:r -o a.psd", 2, "cannot write an image there"),
        ("--r in.png:r -o in.png", 2, "would be overwritten"),
    ] {
        folder.refuse(&format!("pack {arguments}"), code, cause);
    }
}
