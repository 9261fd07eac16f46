//! Resizing, convolution and filtered chains, from 4096².

use std::path::Path;

use anyhow::{Result, ensure};
use oxel::gpu::{GpuImage, ResamplePlan};
use oxel::{Alpha, Color, Device, Filter, Format, Image, MipOptions, ResampleOptions, Size, Wrap};
use oxel_report::{Results, Table};
use oxel_tests::pixels;
use oxel_tests::reference::resample::{Exact, correlated, gaussian};

use crate::card::Card;
use crate::peers::{self, SIDE, npp};
use crate::timing::host_seconds;

const CLAMP: [Wrap; 2] = [Wrap::Clamp; 2];
const TABLE: Table = Table::ResampleMicroseconds;

/// What a case does.
#[derive(Clone, Copy)]
pub enum Work {
    Lanczos3(u32, u32),
    /// That many equal weights along each axis.
    Taps(usize),
    Blur(f64),
}

/// How its pixels are taken: as light and coverage, or as the data that the peers take them for.
#[derive(Clone, Copy)]
struct Pixels(Format, Color, Alpha);

const FLOATS: Pixels = Pixels(Format::Rgba32F, Color::Linear, Alpha::Weighted);
const FLOAT_DATA: Pixels = Pixels(Format::Rgba32F, Color::Linear, Alpha::Independent);
const HALVES: Pixels = Pixels(Format::Rgba16F, Color::Linear, Alpha::Weighted);
const SRGB: Pixels = Pixels(Format::Rgba8, Color::Srgb, Alpha::Weighted);
const BYTE_DATA: Pixels = Pixels(Format::Rgba8, Color::Linear, Alpha::Independent);

const CASES: [(Work, Pixels); 14] = [
    (Work::Lanczos3(2048, 2048), FLOATS),
    (Work::Lanczos3(1920, 1080), SRGB),
    (Work::Lanczos3(1920, 1080), HALVES),
    (Work::Lanczos3(1920, 1080), Pixels(Format::R16, Color::Linear, Alpha::Independent)),
    (Work::Lanczos3(6000, 6000), SRGB),
    (Work::Taps(9), FLOATS),
    (Work::Taps(31), FLOATS),
    (Work::Taps(9), SRGB),
    (Work::Taps(31), SRGB),
    (Work::Taps(9), BYTE_DATA),
    (Work::Taps(31), BYTE_DATA),
    (Work::Taps(9), HALVES),
    (Work::Blur(10.0), SRGB),
    (Work::Blur(50.0), SRGB),
];

impl Pixels {
    fn noise(self) -> Image<'static> {
        pixels::noise(SIDE, SIDE, self.0, 1)
    }

    fn name(self) -> String {
        let Self(format, color, alpha) = self;
        if alpha == Alpha::Independent {
            format!("{format} data")
        } else {
            format!("{format} {color}")
        }
    }
}

impl Work {
    fn name(self, pixels: Pixels) -> String {
        match self {
            Self::Lanczos3(width, height) => {
                format!("Lanczos3 to {width}×{height}, {}", pixels.name())
            }
            Self::Taps(taps) => format!("{taps} taps, {}", pixels.name()),
            Self::Blur(sigma) => format!("Blur of σ = {sigma}, {}", pixels.name()),
        }
    }

    pub fn kernel(self) -> Vec<f64> {
        match self {
            Self::Lanczos3(..) => unreachable!("a resize has no one kernel"),
            Self::Taps(taps) => vec![1.0 / taps as f64; taps],
            Self::Blur(sigma) => gaussian(sigma),
        }
    }

    fn options(self, Pixels(_, color, alpha): Pixels) -> ResampleOptions {
        let options = match self {
            Self::Lanczos3(x, y) => ResampleOptions::resize(Size::Exact(x, y), Filter::Lanczos3),
            Self::Taps(_) => ResampleOptions::convolve(&self.kernel(), &self.kernel()),
            Self::Blur(sigma) => ResampleOptions::blur(sigma),
        };
        options.color(color).alpha(alpha)
    }

    /// The CPU's result, which has been checked against the reference.
    fn checked(self, image: &Image, pixels: Pixels) -> Result<Image<'static>> {
        let made = Device::cpu().resample(image, &self.options(pixels))?;
        let source = Exact::new(image, pixels.1);
        let exact = match self {
            Self::Lanczos3(x, y) => source.resize([x, y], Filter::Lanczos3, CLAMP),
            _ => source.filter([0, 1].map(|_| correlated(&self.kernel(), 1, SIDE)), CLAMP),
        };
        exact.check(&made, pixels.2);
        Ok(made)
    }
}

pub fn on_cpu(results: &mut Results) -> Result<()> {
    let (width, height) = (1920, 1080);
    let (work, one_thread) =
        (Work::Lanczos3(width, height), rayon::ThreadPoolBuilder::new().num_threads(1).build()?);
    for pixels in [SRGB, Pixels(Format::Rgba8, Color::Linear, Alpha::Weighted)] {
        let (case, image) = (work.name(pixels), pixels.noise());
        let expected = work.checked(&image, pixels)?;
        let time = || {
            host_seconds(7, || {
                Ok(Device::cpu().resample(&image, &work.options(pixels)).map(drop)?)
            })
        };
        let mut add = |subject, seconds: f64| {
            results.add(Table::ResizeMilliseconds, &case, subject, 1e3 * seconds)
        };
        add("oxel, all threads", time()?);
        add("oxel", one_thread.install(time)?);
        add("fast_image_resize", peers::fast_image_resize::seconds(&image, &expected)?);
    }
    Ok(())
}

pub fn on_gpu(card: &Card, hip_pyramid: Option<&Path>, results: &mut Results) -> Result<()> {
    for (work, pixels) in CASES {
        let (case, image) = (work.name(pixels), pixels.noise());
        let expected = work.checked(&image, pixels)?;
        let plan = card.gpu.plan_resample(image.info(), &work.options(pixels))?;
        let (source, target) = ends(card, &plan, &image)?;
        plan.run(&source, &target)?;
        ensure!(target.download()? == expected, "{case}: the GPU's bytes are not the CPU's");

        let bytes = image.packed().len() + expected.packed().len();
        let run = |(source, target): &_| Ok(plan.run(source, target)?);
        results.add(TABLE, &case, "oxel", card.time(bytes, || ends(card, &plan, &image), run)?);
        let larger = std::cmp::max_by_key(image.packed(), expected.packed(), |bytes| bytes.len());
        results.add(TABLE, &case, "copy floor", card.copy_floor(bytes, &larger)?);
        if matches!(pixels.0, Format::Rgba8 | Format::Rgba32F) && !matches!(work, Work::Blur(_)) {
            results.add_peer(TABLE, &case, "NPP", npp::resample::time(card, &image, work))?;
        }
        if pixels.0 == Format::Rgba32F {
            results.add_peer(TABLE, &case, "PyTorch", peers::pytorch::time(card, work))?;
        }
    }

    for pixels in [FLOAT_DATA, FLOATS] {
        let case = format!("Lanczos3 pyramid, 5 levels, {}", pixels.name());
        chain(card, &case, pixels, Filter::Lanczos3, 5, results)?;
        results.add_peer(
            TABLE,
            &case,
            "HIP pyramid",
            peers::hip_pyramid::time(card, hip_pyramid),
        )?;
    }
    let case = format!("Kaiser chain, {}", SRGB.name());
    chain(card, &case, SRGB, Filter::Kaiser, u32::MAX, results)?;
    results.add_peer(TABLE, &case, "OpenGL", peers::opengl::time(&SRGB.noise().packed())).map(drop)
}

fn ends(card: &Card, plan: &ResamplePlan, image: &Image) -> Result<(GpuImage, GpuImage)> {
    Ok((card.gpu.upload(image)?, plan.alloc_image()?))
}

fn chain(
    card: &Card,
    case: &str,
    pixels: Pixels,
    filter: Filter,
    levels: u32,
    results: &mut Results,
) -> Result<()> {
    let (image, Pixels(_, color, alpha)) = (pixels.noise(), pixels);
    let options = MipOptions::new().filter(filter).levels(levels).color(color).alpha(alpha);
    let expected = Device::cpu().mip(&image, &options)?;
    Exact::new(&image, color).check_chain(&expected, filter, CLAMP, alpha);
    crate::mip::time(card, &image, &options, &expected, (TABLE, case), results).map(drop)
}
