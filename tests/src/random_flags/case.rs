//! One case's folder and random numbers, and the inputs that it generates.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use oxel::{Format, Image};
use oxel_reference::pixels::{self, ChannelType, FORMATS, hash, layout};
use tempfile::TempDir;

pub type Size = (u32, u32);

pub struct Case {
    folder: TempDir,
    pub random: Rng,
    /// The factor on the range of the inputs' sides.
    scale: u32,
}

impl Case {
    pub fn new(seed: u64, max_scale: u32) -> Self {
        let random = Rng::with_seed(Rng::with_seed(seed).u64(..));
        let scale = if seed.is_multiple_of(3) { max_scale } else { 1 };
        Self { folder: tempfile::tempdir().unwrap(), random, scale }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn keep(self) -> PathBuf {
        self.folder.keep()
    }

    /// Runs a command line in which `./` stands for the case's folder. It runs in this process,
    /// because a new one would take far longer to open a GPU than to do the work.
    pub fn run(&self, command: &str, device: &str) -> Result<(), String> {
        let words = ["oxel", "--quiet", "--device", device].into_iter();
        let words =
            words.chain(command.split_whitespace()).map(|word| match word.strip_prefix("./") {
                Some(name) => self.path(name).into(),
                None => OsString::from(word),
            });
        oxel::cli::run(words).map_err(|error| format!("{error:#}"))
    }

    pub fn remove_outputs(&self) {
        if self.path("out").exists() {
            fs::remove_dir_all(self.path("out")).unwrap();
        }
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.random.f64() < probability
    }

    /// Returns one of the `words`, which spaces separate.
    pub fn pick<'a>(&mut self, words: &'a str) -> &'a str {
        self.random.choice(Vec::from_iter(words.split(' '))).unwrap()
    }

    /// Returns each of the `flags` with that `probability`. A flag is written as its name and then
    /// the values to pick from, if it takes one.
    pub fn flags(&mut self, probability: f64, flags: &[impl Display]) -> String {
        let mut chosen = String::new();
        for flag in flags.iter().map(ToString::to_string) {
            if self.chance(probability) {
                chosen += &match flag.split_once(' ') {
                    Some((name, values)) => format!(" --{name}={}", self.pick(values)),
                    None => format!(" --{flag}"),
                };
            }
        }
        chosen
    }

    /// Returns a side that is shorter than `limit` times the scale.
    pub fn side(&mut self, limit: u32) -> u32 {
        self.random.u32(1..limit * self.scale)
    }

    /// Returns a small size. A few are long enough to span several of a kernel's tiles.
    pub fn size(&mut self) -> Size {
        let random = &mut self.random;
        match random.u32(..10) {
            0 => (random.u32(1..4), random.u32(1..4)),
            1 => (random.u32(60..140), random.u32(1..5)),
            2 => (random.u32(1..5), random.u32(60..140)),
            3 | 4 => (4 * self.side(6), 4 * self.side(6)),
            _ => (self.side(24), self.side(24)),
        }
    }

    /// Returns a type of image file, and a format for the pixels to save in it.
    pub fn image_type(&mut self) -> (&'static str, Format) {
        let extension = self.pick("png png png png png png jpg tga bmp webp tif hdr exr ktx2 dds");
        let formats = match extension {
            "png" if self.chance(0.7) => &FORMATS[2..3],
            "png" => &FORMATS[..6],
            "hdr" | "exr" => &FORMATS[6..],
            "tif" | "ktx2" | "dds" => &FORMATS[..],
            _ => &FORMATS[2..3],
        };
        (extension, *self.random.choice(formats).unwrap())
    }

    /// Saves an image of any type, and returns its path.
    pub fn image(&mut self, stem: &str, size: Size) -> String {
        let image_type = self.image_type();
        self.image_as(stem, size, image_type)
    }

    pub fn image_as(&mut self, stem: &str, size: Size, image_type: (&str, Format)) -> String {
        let (extension, format) = image_type;
        let name = format!("{stem}.{extension}");
        self.pixels(size, format).save(self.path(&name)).unwrap();
        format!("./{name}")
    }

    fn pixels(&mut self, (width, height): Size, format: Format) -> Image<'static> {
        const EXTREMES: [f64; 8] =
            [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.5, 3e38, 65504.0, 1e-40, -0.0];
        let seed = self.random.u64(..);
        let channel_type = layout(format).0;
        let is_float = matches!(channel_type, ChannelType::F16 | ChannelType::F32);
        let image = |value: &(dyn Fn(f64, usize) -> f64 + Sync)| {
            pixels::image(width, height, format, |x, y, channel| {
                channel_type.one() * value(hash(seed, x, y, channel), channel)
            })
        };
        match self.random.u32(..8) {
            0 => image(&|_, channel| (2.0 * hash(seed, 0, 0, channel)).round() / 2.0),
            1 => image(&|noise, channel| if channel == 3 { 1.0 } else { noise }),
            2 | 3 if is_float => {
                image(&|noise, channel| if channel == 3 { 1.0 } else { 500.0 * noise.powi(9) })
            }
            4 if is_float => {
                image(&|noise, _| *EXTREMES.get((200.0 * noise) as usize).unwrap_or(&noise))
            }
            2 if format == Format::Rgba8 => pixels::scenery(width, height, seed),
            3 | 4 if format == Format::Rgba8 => pixels::assorted(width, height, seed >> 8),
            _ => pixels::patchy(width, height, format, seed),
        }
    }
}
