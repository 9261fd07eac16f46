//! Reading TIFF in every layout. The files are built here from the specification.

use std::fs;
use std::io::Write;

use flate2::write::ZlibEncoder;
use half::f16;
use oxel::{Alpha, Color, Device, Format, Image, MipOptions};
use oxel_reference::pixels::{hash, patchy};
use weezl::BitOrder;
use weezl::encode::Encoder;

use super::{assert_near, open, values};
use crate::command::Folder;
use crate::support::{data, stored_values};

const SIZE: [u32; 2] = [21, 19];
const EXTRA_SAMPLES: u16 = 338;
const LZW: u16 = 5;
const DEFLATE: u16 = 8;
const UNSPECIFIED: u16 = 0;
const ASSOCIATED: u16 = 1;
const STRAIGHT: u16 = 2;

/// The values of the `SampleFormat` tag.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SampleFormat {
    Unsigned = 1,
    Signed,
    Float,
}

#[derive(Clone, Debug)]
pub struct Tiff {
    pub size: [u32; 2],
    pub photometric: u16,
    pub samples: usize,
    pub sample_format: SampleFormat,
    pub bits: usize,
    pub is_tiled: bool,
    pub is_planar: bool,
    pub compression: u16,
    pub is_big_endian: bool,
    pub is_big_tiff: bool,
    /// Extra tags, which override the default ones.
    pub tags: Vec<(u16, Vec<u16>)>,
}

impl Tiff {
    pub fn new(photometric: u16, samples: usize, sample_format: SampleFormat, bits: usize) -> Self {
        Self {
            size: SIZE,
            photometric,
            samples,
            sample_format,
            bits,
            is_tiled: false,
            is_planar: false,
            compression: 1,
            is_big_endian: false,
            is_big_tiff: false,
            tags: Vec::new(),
        }
    }

    pub fn tag(mut self, tag: u16, values: &[u16]) -> Self {
        self.tags.push((tag, values.into()));
        self
    }

    /// Returns every combination of tiling, planarity, byte order, BigTIFF and compression.
    pub fn layouts(self) -> impl Iterator<Item = Self> {
        (0..48).map(move |choice: usize| Self {
            is_tiled: choice & 1 != 0,
            is_planar: choice & 2 != 0,
            is_big_endian: choice & 4 != 0,
            is_big_tiff: choice & 8 != 0,
            compression: [1, LZW, DEFLATE][choice / 16],
            ..self.clone()
        })
    }

    fn bytes(&self, value: u64, count: usize) -> Vec<u8> {
        let bytes = value.to_le_bytes().into_iter().take(count);
        if self.is_big_endian { bytes.rev().collect() } else { bytes.collect() }
    }

    fn row(&self, values: impl Iterator<Item = f64>) -> Vec<u8> {
        let max_value = |bits: usize| (u64::MAX >> (64 - bits)) as f64;
        let raw = values.map(|value| match (self.sample_format, self.bits) {
            (SampleFormat::Unsigned, bits) => (value * max_value(bits)).round() as u64,
            (SampleFormat::Signed, bits) => (value * max_value(bits - 1)).round() as i64 as u64,
            (SampleFormat::Float, 16) => f16::from_f64(value).to_bits().into(),
            (SampleFormat::Float, 32) => (value as f32).to_bits().into(),
            (SampleFormat::Float, _) => value.to_bits(),
        });
        if self.bits >= 8 {
            return raw.flat_map(|raw| self.bytes(raw, self.bits / 8)).collect();
        }
        let bits = raw.flat_map(|raw| (0..self.bits).rev().map(move |bit| (raw >> bit & 1) as u8));
        let byte = |bits: &[u8]| (0..).zip(bits).map(|(at, bit)| bit << (7 - at)).sum::<u8>();
        Vec::from_iter(bits).chunks(8).map(byte).collect()
    }

    /// Encodes the image as strips of five rows, or as tiles of 16×16.
    fn chunks(&self, value: &dyn Fn(u32, u32, usize) -> f64) -> Vec<Vec<u8>> {
        let [width, height] = self.size;
        let [chunk_width, chunk_height] = if self.is_tiled { [16, 16] } else { [width, 5] };
        let samples_per_plane = if self.is_planar { 1 } else { self.samples };
        let mut chunks = Vec::new();
        for first in (0..self.samples).step_by(samples_per_plane) {
            for top in (0..height).step_by(chunk_height as usize) {
                for left in (0..width).step_by(chunk_width as usize) {
                    let rows = (top..top + chunk_height).filter(|&y| self.is_tiled || y < height);
                    let pixel =
                        |x, y| (first..first + samples_per_plane).map(move |at| value(x, y, at));
                    let row = |y| self.row((left..left + chunk_width).flat_map(|x| pixel(x, y)));
                    chunks.push(Vec::from_iter(rows.flat_map(row)));
                }
            }
        }
        for chunk in chunks.iter_mut().filter(|_| self.compression == LZW) {
            *chunk = Encoder::with_tiff_size_switch(BitOrder::Msb, 8).encode(chunk).unwrap();
        }
        for chunk in chunks.iter_mut().filter(|_| self.compression == DEFLATE) {
            let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(chunk).unwrap();
            *chunk = encoder.finish().unwrap();
        }
        chunks
    }

    /// Builds a file whose sample `s` at `x`, `y` is `value(x, y, s)`. For integer samples, 1.0 is
    /// the max value.
    pub fn file(&self, value: impl Fn(u32, u32, usize) -> f64) -> Vec<u8> {
        let mut file = vec![0; 16];
        let mut offsets = Vec::new();
        let mut lengths = Vec::new();
        for chunk in self.chunks(&value) {
            offsets.push(file.len() as u16);
            lengths.push(chunk.len() as u16);
            file.extend(chunk);
        }
        assert!(file.len() < 1 << 16, "every tag here holds 16-bit numbers");
        let mut tags = std::collections::BTreeMap::from([
            (256, vec![self.size[0] as u16]),
            (257, vec![self.size[1] as u16]),
            (258, vec![self.bits as u16; self.samples]),
            (259, vec![self.compression]),
            (262, vec![self.photometric]),
            (277, vec![self.samples as u16]),
            (284, vec![1 + u16::from(self.is_planar)]),
            (339, vec![self.sample_format as u16; self.samples]),
        ]);
        tags.extend(match self.is_tiled {
            true => vec![(322, vec![16]), (323, vec![16]), (324, offsets), (325, lengths)],
            false => vec![(273, offsets), (278, vec![5]), (279, lengths)],
        });
        tags.extend(self.tags.clone());

        let field_bytes = if self.is_big_tiff { 8 } else { 4 };
        let mut directory = self.bytes(tags.len() as u64, if self.is_big_tiff { 8 } else { 2 });
        for (tag, values) in tags {
            let mut field = Vec::from_iter(values.iter().flat_map(|&x| self.bytes(x.into(), 2)));
            if field.len() > field_bytes {
                let offset = self.bytes(file.len() as u64, field_bytes);
                file.extend(std::mem::replace(&mut field, offset));
            }
            field.resize(field_bytes, 0);
            let count = self.bytes(values.len() as u64, field_bytes);
            directory.extend([self.bytes(tag.into(), 2), self.bytes(3, 2), count, field].concat());
        }
        let version: &[u64] = if self.is_big_tiff { &[43, 8, 0] } else { &[42] };
        let mut header = if self.is_big_endian { b"MM" } else { b"II" }.to_vec();
        header.extend(version.iter().flat_map(|&word| self.bytes(word, 2)));
        header.extend(self.bytes(file.len() as u64, field_bytes));
        file[..header.len()].copy_from_slice(&header);
        [file, directory, vec![0; field_bytes]].concat()
    }
}

/// Returns noise in multiples of 1/3, which integer samples of 2 to 16 bits hold exactly and half
/// floats hold closely enough.
fn thirds(x: u32, y: u32, sample: usize) -> f64 {
    (hash(sample as u64, x, y, 0) * 4.0).floor() / 3.0
}

fn every_pixel<const N: usize>(pixel: impl Fn(u32, u32) -> [f64; N]) -> Vec<f64> {
    (0..SIZE[0] * SIZE[1]).flat_map(|at| pixel(at % SIZE[0], at / SIZE[0])).collect()
}

#[test]
fn every_layout_of_every_sample_format_is_read_correctly() {
    use SampleFormat::*;
    for (sample_format, bits) in [
        (Unsigned, 2),
        (Unsigned, 4),
        (Unsigned, 8),
        (Unsigned, 16),
        (Unsigned, 32),
        (Signed, 16),
        (Signed, 32),
        (Float, 16),
        (Float, 32),
        (Float, 64),
    ] {
        let value = |x, y, at| thirds(x, y, at) - if sample_format == Unsigned { 0.0 } else { 0.5 };
        // The last column gives the sample that red, green, blue and alpha each come from.
        let cases: [(_, _, &[u16], _); 6] = [
            (1, 1, &[], [Some(0), Some(0), Some(0), None]),
            (1, 2, &[STRAIGHT], [Some(0), Some(0), Some(0), Some(1)]),
            (2, 3, &[], [Some(0), Some(1), Some(2), None]),
            (2, 4, &[STRAIGHT], [Some(0), Some(1), Some(2), Some(3)]),
            (2, 4, &[UNSPECIFIED], [Some(0), Some(1), Some(2), None]),
            (2, 6, &[UNSPECIFIED, STRAIGHT, UNSPECIFIED], [Some(0), Some(1), Some(2), Some(4)]),
        ];
        for (photometric, samples, extras, sample_indices) in cases {
            let mut tiff = Tiff::new(photometric, samples, sample_format, bits);
            tiff.tags.extend((!extras.is_empty()).then(|| (EXTRA_SAMPLES, extras.into())));
            let rgba =
                every_pixel(|x, y| sample_indices.map(|at| at.map_or(1.0, |at| value(x, y, at))));
            let step = if samples == 1 && bits > 8 { 4 } else { 1 };
            let expected = Vec::from_iter(rgba.into_iter().step_by(step));
            for tiff in tiff.layouts() {
                let image = open("a.tif", &tiff.file(value));
                let image = image.unwrap_or_else(|error| panic!("{tiff:?}: {error}"));
                assert_near(&values(&image), &expected, 3e-4, &tiff);
                let drops_a_sample = extras.contains(&UNSPECIFIED);
                assert_eq!(image.warnings().len(), usize::from(drops_a_sample), "{tiff:?}");
            }
        }
    }
}

#[test]
fn floats_of_one_or_two_channels_are_data_and_keep_their_precision() {
    for (samples, bits, format) in [
        (1, 16, Format::R16F),
        (1, 32, Format::R32F),
        (2, 16, Format::Rg16F),
        (2, 32, Format::Rg32F),
    ] {
        let mut tiff = Tiff::new(1, samples, SampleFormat::Float, bits);
        tiff.tags.extend((samples == 2).then(|| (EXTRA_SAMPLES, vec![UNSPECIFIED])));
        let image = open("a.tif", &tiff.file(|_, _, at| [-1500.0, 0.25][at])).unwrap();
        let chain = Device::cpu().mip(&image, &MipOptions::new()).unwrap();
        assert_eq!((chain.info().format(), chain.info().color()), (format, Color::Linear));
        assert_near(
            stored_values(&chain).last().unwrap(),
            &[-1500.0, 0.25][..samples],
            1e-3,
            format,
        );
    }
}

#[test]
fn palette_cmyk_and_white_is_zero_images_become_rgb() {
    let colors = [[0, 0, 0], [255, 10, 0], [30, 200, 90], [7, 7, 250]];
    let map = Vec::from_iter((0..12).map(|at| colors[at % 4][at / 4] * 257));
    let looked_up = every_pixel(|x, y| {
        let [red, green, blue] = colors[(3.0 * thirds(x, y, 0)).round() as usize];
        [red, green, blue, 255].map(|value| f64::from(value) / 255.0)
    });
    let inverted = every_pixel(|x, y| {
        let grey = 1.0 - thirds(x, y, 0);
        [grey, grey, grey, 1.0]
    });
    let from_cmyk = every_pixel(|x, y| {
        let ink = |at| (1.0 - thirds(x, y, at)) * (1.0 - thirds(x, y, 3));
        [ink(0), ink(1), ink(2), 1.0]
    });
    for (tiff, expected) in [
        (Tiff::new(3, 1, SampleFormat::Unsigned, 2).tag(320, &map), looked_up),
        (Tiff::new(0, 1, SampleFormat::Unsigned, 8), inverted),
        (Tiff::new(5, 4, SampleFormat::Unsigned, 8), from_cmyk),
    ] {
        for tiff in tiff.layouts() {
            let image = open("a.tif", &tiff.file(thirds)).unwrap();
            assert_near(&values(&image), &expected, 0.5 / 255.0, &tiff);
        }
    }
}

#[test]
fn associated_alpha_gives_the_same_texture_as_straight_alpha() {
    let straight = |at: usize| [0.8, 0.4, 0.2, 0.6][at];
    let associated = |_, _, at| straight(at) * if at < 3 { straight(3) } else { 1.0 };
    let rgba = Tiff::new(2, 4, SampleFormat::Unsigned, 8);
    let files = [
        rgba.clone().tag(EXTRA_SAMPLES, &[STRAIGHT]).file(|_, _, at| straight(at)),
        rgba.tag(EXTRA_SAMPLES, &[ASSOCIATED]).file(associated),
    ];
    for options in [MipOptions::new(), MipOptions::new().alpha(Alpha::Premultiply)] {
        let [straight, associated] = files
            .each_ref()
            .map(|file| Device::cpu().mip(&open("a.tif", file).unwrap(), &options).unwrap());
        assert_eq!(straight.info().alpha(), associated.info().alpha());
        assert_near(
            &stored_values(&associated).concat(),
            &stored_values(&straight).concat(),
            1.0,
            options,
        );
    }
}

#[test]
fn a_second_entry_for_the_height_is_reported_as_damage() {
    // An unknown entry is turned into a second ImageLength, which the `tiff` crate prefers.
    let tiff = Tiff { is_tiled: true, size: [5, 3], ..Tiff::new(1, 2, SampleFormat::Unsigned, 4) };
    let mut file = Tiff { is_planar: true, ..tiff }
        .tag(EXTRA_SAMPLES, &[STRAIGHT])
        .tag(0xfedc, &[3])
        .file(thirds);
    let at = file.windows(4).rposition(|bytes| bytes == [0xdc, 0xfe, 3, 0]).unwrap();
    file[at..][..2].copy_from_slice(&257_u16.to_le_bytes());
    let error = open("a.tif", &file).unwrap_err().to_string();
    assert!(error.contains("contradict each other"), "{error}");
}

#[test]
fn an_unsupported_feature_is_named_in_the_error() {
    let rgb = || Tiff::new(2, 3, SampleFormat::Unsigned, 8);
    for (tiff, feature) in [
        (rgb().tag(259, &[34712]), "JPEG 2000 compression"),
        (rgb().tag(262, &[8]), "L*a*b* colour"),
        (rgb().tag(262, &[6]), "subsampled YCbCr that is not JPEG"),
        (rgb().tag(258, &[12; 3]), "12 bits a sample"),
        (rgb().tag(339, &[6; 3]), "complex samples"),
    ] {
        let error = open("a.tif", &tiff.file(thirds)).unwrap_err().to_string();
        assert!(error.ends_with(&format!("oxel does not read TIFF with {feature}")), "{error}");
    }
}

/// Returns the first value of a tag in a little-endian file.
fn tag(file: &[u8], tag: u16) -> Option<u16> {
    let short = |bytes: &[u8], at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
    let directory = &file[u32::from_le_bytes(file[4..8].try_into().unwrap()) as usize..];
    let mut entries = directory[2..].chunks(12).take(short(directory, 0).into());
    entries.find(|entry| short(entry, 0) == tag).map(|entry| short(entry, 8))
}

#[test]
fn a_written_file_records_straight_or_associated_alpha() {
    let folder = Folder::new();
    patchy(9, 5, Format::Rgba16, 1).save(folder.path("deep.png")).unwrap();
    patchy(9, 5, Format::Rgba32F, 1).save(folder.path("float.exr")).unwrap();
    for input in ["in.png", "deep.png", "float.exr"] {
        for (flag, alpha_type) in [("", STRAIGHT), (" --alpha premultiplied", ASSOCIATED)] {
            folder.succeed(&format!("resize {input} -o a.tif --scale 1 --filter nearest{flag}"));
            assert_eq!(
                tag(&folder.read("a.tif"), EXTRA_SAMPLES),
                Some(alpha_type),
                "{input}{flag}"
            );
        }
    }
    fs::write(folder.path("rgb.tif"), Tiff::new(2, 3, SampleFormat::Unsigned, 8).file(thirds))
        .unwrap();
    folder.succeed("resize rgb.tif -o a.tif --scale 1");
    assert_eq!(tag(&folder.read("a.tif"), EXTRA_SAMPLES), None);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_an_extra_channel_with_lzw_does_not_affect_the_colour() {
    let [tiff, png] = ["tif", "png"].map(|extension| {
        Image::open(data(&format!("made/extra_channel_lzw.{extension}"))).unwrap()
    });
    assert!(tiff.packed() == png.packed());
}
