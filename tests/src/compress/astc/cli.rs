//! The command's flags, containers and batches, with ASTC.

use std::fs;

use image::{ImageBuffer, Rgb};
use oxel::{Fit, Format, Image, MipOptions, Quality};

use super::decoded;
use crate::command::Folder;
use crate::compress::on_cpu;

#[test]
fn ktx2_gets_the_chain_and_an_astc_file_gets_level_0() {
    let folder = Folder::new();
    let image = Image::open(folder.path("in.png")).unwrap();
    let options = MipOptions::new().format(Format::Astc10x6).fit(Fit::Pad).quality(Quality::Fast);
    let flags = "--format astc10x6 --fit pad --quality fast";
    folder.succeed(&format!("mip in.png -o a.ktx2 {flags} --zstd"));
    assert_eq!(folder.chain("a.ktx2"), on_cpu(&image, &options));
    assert!(folder.succeed(&format!("mip in.png -o a.astc {flags}")).contains("40x24, 1 level"));
    assert_eq!(folder.chain("a.astc"), on_cpu(&image, &options.levels(1)));
    assert_eq!(folder.read("a.astc").len(), 16 + 16 * 16);

    let error = folder.chain("a.ktx2").save(folder.path("b.astc")).unwrap_err();
    assert!(error.to_string().contains("holds one level, not 6"), "{error}");
    let error = folder.chain("a.ktx2").save(folder.path("b.dds")).unwrap_err();
    assert!(error.to_string().contains("DDS cannot hold astc10x6: use KTX2"), "{error}");
}

#[test]
fn an_error_says_how_to_fix_it() {
    let folder = Folder::new();
    ImageBuffer::from_pixel(4, 4, Rgb([2.0_f32; 3])).save(folder.path("sky.exr")).unwrap();
    for format in ["astc4x4", "etc2-rgb", "etc2-rgba1", "etc2-rgba", "eac-r", "eac-rg"] {
        for (arguments, code, cause) in [
            ("mip in.png -o a.dds", 2, "use KTX2"),
            ("env sky.exr -o a.dds", 2, "use KTX2"),
            ("mip in.png -o a.ktx2", 1, "--fit resize, pad or keep"),
            ("mip sky.exr -o a.ktx2", 1, "pass --clamp, or --format bc6h"),
        ] {
            folder.refuse(&format!("{arguments} --format {format}"), code, cause);
        }
    }
    for (arguments, cause) in [
        ("mip in.png -o a.astc", "needs an ASTC format, such as astc6x6"),
        ("mip in.png -o a.astc --format bc7", "use KTX2 for bc7"),
        ("mip in.png -o a.astc --format astc4x4 --levels 2", "one level, not 2: use KTX2"),
        ("mip in.png in.png -o a.astc --format astc4x4 --array", "cannot hold an array of 2"),
        ("mip in.png -o a.astc --format astc4x4 --zstd", "`zstd` is for KTX2"),
        ("env sky.exr -o a.astc --format astc4x4", "cannot hold a cube"),
        ("pyramid in.png -o a.astc", "a pyramid is a folder"),
    ] {
        folder.refuse(arguments, 2, cause);
    }
    folder.warn("mip sky.exr -o a.ktx2 --format astc4x4 --clamp");
    assert_eq!(decoded(&folder.chain("a.ktx2"))[0], [[255; 4]; 16]);
}

#[test]
fn a_batch_writes_astc_files_with_each_rules_block_size() {
    let folder = Folder::new();
    fs::create_dir(folder.path("art")).unwrap();
    for name in ["art/rock.png", "art/sky.png"] {
        fs::copy(folder.path("in.png"), folder.path(name)).unwrap();
    }
    let rules = "[[rule]]\nmatch = \"sky.*\"\nformat = \"astc12x10\"\n";
    fs::write(folder.path("rules.toml"), rules).unwrap();
    let bake = "mip art -o out --rules rules.toml --container astc --format astc5x5 --fit keep";
    assert!(folder.succeed(bake).contains("2 written"));
    assert!(folder.succeed(bake).contains("2 up to date"));
    let formats = ["out/rock.astc", "out/sky.astc"].map(|name| folder.chain(name).info().format());
    assert_eq!(formats, [Format::Astc5x5, Format::Astc12x10]);
}
