//! Checks ASTC with the reference decoder, astcenc, and with KTX-Software. These tests are ignored
//! by default. `.ci/run` installs the tools that they need.

use std::env;

use oxel::{Color, Fit, Format, Layers, MipOptions, Normal, Quality, SaveOptions};
use oxel_reference::astcenc::Astcenc;
use oxel_reference::pixels::{ASTC, assorted};
use oxel_reference::reference::compress::{angular_error, psnr};

use super::normals::bumps;
use super::{both_colors, decoded, every_size_and_quality, hard, options_for, solids};
use crate::command::Folder;
use crate::compress::{on_cpu, texels};
use crate::containers::foreign::{Ktx2, read};
use crate::containers::peers::ktx;

fn astcenc() -> Astcenc {
    let path = env::var_os("OXEL_ASTCENC").expect("OXEL_ASTCENC must name astcenc's library");
    Astcenc::load(path.as_ref()).unwrap()
}

/// Returns the largest difference, in codes, between a 16-bit decode and 8-bit texels.
fn distance(floats: &[[f32; 4]], texels: &[[u8; 4]]) -> f32 {
    let pairs = floats.as_flattened().iter().zip(texels.as_flattened());
    let distances = pairs.map(|(float, &code)| (255.0 * float - f32::from(code)).abs());
    distances.max_by(f32::total_cmp).unwrap()
}

#[test]
#[ignore = "needs astcenc's library"]
fn astcenc_decodes_random_blocks_exactly_as_oxel_does() {
    const SIDE: u32 = 128;
    let mut random = fastrand::Rng::with_seed(3);
    for (format, is_srgb) in ASTC.into_iter().flat_map(|format| [(format, false), (format, true)]) {
        // Few random blocks are void-extent blocks, so every 32nd is made one.
        let void_extent = |number| if number % 32 == 0 { (!0x1ff, 0x1fc) } else { (!0, 0) };
        let bits =
            (0..SIDE * SIDE).map(void_extent).map(|(kept, set)| random.u128(..) & kept | set);
        let blocks = Vec::from_iter(bits.flat_map(u128::to_le_bytes));
        let [width, height] = format.block_size().map(|side| SIDE * side - 1);
        let vulkan = format.vulkan(if is_srgb { Color::Srgb } else { Color::Linear }).unwrap();
        let chain = read(&Ktx2 { size: [width, height, 0], ..Ktx2::new(vulkan) }.file(&blocks));
        let decoder = astcenc().decoder(format, is_srgb);
        assert!(decoded(&chain)[0] == decoder.decode(&blocks, width, height), "{format}");

        let errors = decoder.count_errors(&blocks);
        let counts = chain.warnings()[0].split(' ').filter_map(|word| word.parse::<usize>().ok());
        assert_eq!(counts.sum::<usize>(), errors, "{format}");
        assert!(blocks.len() / 16 - errors > 200, "{format}: too few blocks are legal");
    }
}

#[test]
#[ignore = "needs astcenc's library"]
fn astcenc_finds_no_error_block_and_its_16_bit_decode_is_within_a_code() {
    let astcenc = astcenc();
    for format in ASTC {
        let decoders = [false, true].map(|is_srgb| astcenc.decoder(format, is_srgb));
        for (seed, (_, quality)) in
            (0..).zip(every_size_and_quality()).filter(|case| case.1.0 == format)
        {
            let options = options_for(format).quality(quality);
            let others = [
                options.clone().data(),
                options.clone().coverage(0.5),
                options.clone().normal(Normal::Xy),
            ];
            for options in both_colors(options).into_iter().chain(others) {
                for image in [hard(format, 16, seed), assorted(61, 37, seed)] {
                    let chain = on_cpu(&image, &options);
                    let is_srgb = chain.info().color() == Color::Srgb;
                    let is_normal = chain.info().swizzle() != Default::default();
                    let decoder = &decoders[usize::from(is_srgb)];
                    for (level, ours) in chain.levels().zip(decoded(&chain)) {
                        assert_eq!(decoder.count_errors(level.bytes), 0, "{options:?}");
                        let theirs = decoder.decode(level.bytes, level.width, level.height);
                        let swizzled = |&texel: &[u8; 4]| {
                            if is_normal { [texel[0], texel[3], 0, 255] } else { texel }
                        };
                        assert!(theirs.iter().map(swizzled).eq(ours), "{options:?}");
                        if !is_srgb && level.width == image.info().width() {
                            let floats =
                                decoder.decode_floats(level.bytes, level.width, level.height);
                            assert!(distance(&floats, &theirs) <= 1.0, "{options:?}");
                        }
                    }
                }
            }
        }
    }
}

#[test]
#[ignore = "needs astcenc's library"]
fn astcenc_decodes_a_solid_colour_exactly() {
    for format in ASTC {
        let image = solids(format);
        let [width, height] = [image.info().width(), image.info().height()];
        for (options, is_srgb) in
            both_colors(options_for(format).levels(1)).into_iter().zip([false, true])
        {
            let chain = on_cpu(&image, &options);
            let blocks = chain.levels().next().unwrap().bytes;
            let decoder = astcenc().decoder(format, is_srgb);
            assert!(decoder.decode(blocks, width, height) == texels(&image), "{options:?}");
            // A half float just under 1 is truncated by up to an eighth of a code.
            let floats = decoder.decode_floats(blocks, width, height);
            assert!(is_srgb || distance(&floats, &texels(&image)) < 0.13, "{options:?}");
        }
    }
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_validate_accepts_astc_etc2_and_eac_with_no_warning() {
    use Format::{EacR, EacRg, Etc2Rgb, Etc2Rgba, Etc2Rgba1};
    let folder = Folder::new();
    let path = folder.path("a.ktx2");
    let image = assorted(13, 6 * 13, 1);
    for format in ASTC.into_iter().chain([Etc2Rgb, Etc2Rgba1, Etc2Rgba, EacR, EacRg]) {
        let new = || MipOptions::new().format(format).fit(Fit::Keep).quality(Quality::Fast);
        let normals = new().normal(Normal::Xyz).flip_y(true);
        let variants = [
            (new(), SaveOptions::new()),
            (new().data().layers(Layers::Array(3)), SaveOptions::new().zstd(3)),
            (new().alpha(oxel::Alpha::Premultiply).layers(Layers::Cube), SaveOptions::new()),
        ];
        for (options, save) in
            variants.into_iter().chain((format != EacR).then_some((normals, SaveOptions::new())))
        {
            on_cpu(&image, &options).save_with(&path, save).unwrap();
            assert!(ktx("validate --warnings-as-errors", &[&path]), "{options:?}");
        }
    }
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_create_writes_colour_and_normals_that_oxel_reads() {
    let folder = Folder::new();
    let image = bumps(30, 22);
    let [input, output] = ["bumps.png", "a.ktx2"].map(|name| folder.path(name));
    image::RgbaImage::from_raw(30, 22, image.packed().into()).unwrap().save(&input).unwrap();
    let create = |flags: &str| {
        assert!(ktx(&format!("create --generate-mipmap {flags}"), &[&input, &output]));
        folder.chain("a.ktx2")
    };
    let color = create("--format ASTC_5x4_SRGB_BLOCK --assign-tf srgb");
    assert_eq!((color.info().format(), color.levels().len()), (Format::Astc5x4, 5));
    assert!(psnr(&decoded(&color)[0], &texels(&image), 3) > 28.0);
    let normals = create("--format ASTC_5x4_UNORM_BLOCK --assign-tf linear --normal-mode");
    assert_eq!(normals.info().swizzle().to_string(), "ra01");
    assert!(angular_error(&decoded(&normals)[0], &texels(&image)) < 3.0);
}
