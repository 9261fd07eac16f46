//! Compares oxel's reading and writing of image files with Pillow and its libtiff, which `.ci/run`
//! installs.

use std::path::Path;
use std::process::Command;

use oxel::{Format, Image};
use oxel_reference::pixels;

use super::{assert_near, values};
use crate::support::data;

/// Prints each sample as a little-endian `f32`. 8-bit images become RGBA from 0 to 255, and an
/// image with one deeper channel keeps its values.
const SCRIPT: &str = "
import sys
from array import array
from PIL import Image
image = Image.open(sys.argv[1])
wide = image.mode[0] in 'IF'
samples = image.convert('F').tobytes() if wide else array('f', list(image.convert('RGBA').tobytes()))
sys.stdout.buffer.write(samples)
";

fn read_with_pillow(path: &Path) -> Vec<f64> {
    let output = Command::new("python3").args(["-c", SCRIPT]).arg(path).output().unwrap();
    assert!(output.status.success(), "{path:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout.as_chunks().0.iter().map(|&bytes| f64::from(f32::from_le_bytes(bytes))).collect()
}

#[test]
#[ignore = "needs Python with Pillow"]
fn pillow_reads_each_lossless_format_that_oxel_writes() {
    let folder = tempfile::tempdir().unwrap();
    // Runs of one colour go on past the ends of the rows.
    let image = pixels::image(7, 6, Format::Rgba8, |x, y, channel| {
        f64::from((7 * y + x) / 10 * 40 + 9 + channel as u32)
    });
    let expected = Vec::from_iter(image.packed().iter().map(|&value| f64::from(value)));
    for name in ["a.png", "a.tga", "a.bmp", "a.tif", "a.webp"] {
        image.save(folder.path().join(name)).unwrap();
        assert_near(&read_with_pillow(&folder.path().join(name)), &expected, 0.0, name);
    }
}

#[test]
#[ignore = "needs Python with Pillow, and the test data"]
fn pillow_reads_the_same_pixels() {
    // Each row has a file, the value that represents 1.0, and the max difference allowed.
    for (name, one, tolerance) in [
        ("wild/tiff_tiled_planar_lzw.tiff", 255.0, 0.0),
        ("made/tiled_lzw.tif", 255.0, 0.0),
        ("wild/hopper_bigtiff.tif", 255.0, 0.0),
        ("wild/multipage.tiff", 255.0, 0.0),
        ("made/grey_float.tif", 1.0, 0.0),
        ("wild/16bit.s.tif", 32767.0, 0.0),
        // JPEG lets each decoder choose its own rounding and chroma upsampling filter.
        ("wild/tiff_strip_ycbcr_jpeg_2x2_sampling.tif", 255.0, 4.0),
        ("wild/bc1_typeless.dds", 255.0, 1.0),
        ("wild/DX9_BC2_UNORM.dds", 255.0, 1.0),
    ] {
        let theirs = read_with_pillow(&data(name));
        let ours = values(&Image::open(data(name)).unwrap());
        let ours = Vec::from_iter(ours.into_iter().map(|value| value * one));
        assert_near(&ours, &theirs, tolerance + 1e-7 * one, name);
    }
}
