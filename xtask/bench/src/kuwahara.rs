//! Times the Kuwahara filter on a photograph.

use std::f64::consts::PI;
use std::io::{self, Read, Write};
use std::iter::{repeat_n, successors};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use oxel::{Device, Format, Image};
use oxel_reference::pixels;
use oxel_reference::reference::kuwahara::{DEFAULTS, Number, Parameters, Plane};
use oxel_report::{Results, Table};
use rayon::ThreadPoolBuilder;

use crate::gpu::GpuBench;
use crate::peers::plain_kuwahara;
use crate::timing::host_seconds;

const FULL_HD: [u32; 2] = [1920, 1080];
const UHD: [u32; 2] = [3840, 2160];
/// FP32 operations per pair of opaque neighbours with 8 sectors: 75 FMAs, 3 additions and 10
/// multiplications.
const PAIR_FLOPS: f64 = 163.0;
const FRAMES: usize = 60;

/// Mirrors `photo`, without scaling it, to fill `width` × `height`. Enlarging it would soften its
/// edges and make the job easier.
fn tiled(photo: &Image, [width, height]: [u32; 2], opaque: bool) -> Result<Image<'static>> {
    let info = photo.info();
    let bytes = photo.packed();
    ensure!(
        info.format() == Format::Rgba8,
        "--photo is {}: use an 8-bit colour image",
        info.format()
    );
    let mirror = |index: u32, side: u32| {
        (index % (2 * side)).min(2 * side - 1 - index % (2 * side)) as usize
    };
    Ok(pixels::image(width, height, Format::Rgba8, |x, y, channel| {
        let texel = mirror(y, info.height()) * info.width() as usize + mirror(x, info.width());
        match channel {
            3 if opaque => 255.0,
            3 => 128.0 + 120.0 * f64::from(x) / f64::from(width),
            _ => bytes[4 * texel + channel].into(),
        }
    }))
}

fn require_close<F: Number>(filtered: &Plane<F, 4>, made: &Image) -> Result<()> {
    let psnr = filtered.psnr(&Plane::srgb(made), 3, 1.0);
    ensure!(psnr >= 45.0, "oxel's PSNR against the plain version is {psnr:.1} dB, below 45 dB");
    Ok(())
}

pub fn on_cpu(photo: &Image, results: &mut Results) -> Result<()> {
    let image = tiled(photo, FULL_HD, true)?;
    let options = DEFAULTS.options();
    let mut add = |subject: &str, seconds: f64| {
        results.add(Table::KuwaharaMilliseconds, "1920×1080", subject, 1e3 * seconds)
    };
    let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build();
    let make = || Device::cpu().kuwahara(&image, &options);
    let start = Instant::now();
    let plain = pool(1)?.install(|| Plane::<f32, 4>::srgb(&image).paint(&DEFAULTS));
    add("plain scalar", start.elapsed().as_secs_f64());
    require_close(&plain, &make()?)?;
    let all = rayon::current_num_threads();
    for threads in successors(Some(1), |&threads| (threads < all).then(|| all.min(2 * threads))) {
        let seconds = pool(threads)?.install(|| host_seconds(5, || Ok(make().map(drop)?)))?;
        add(&format!("{threads} thread{}", if threads > 1 { "s" } else { "" }), seconds);
    }
    Ok(())
}

pub fn on_gpu(bench: &GpuBench, photo: &Image, results: &mut Results) -> Result<()> {
    const TABLE: Table = Table::KuwaharaMicroseconds;
    for (size, remark, opaque, parameters) in [
        (UHD, "", true, DEFAULTS),
        (UHD, ", 1 level", true, Parameters { levels: 1, ..DEFAULTS }),
        (UHD, ", translucent", false, DEFAULTS),
        (UHD, ", 4 sectors", true, Parameters { n: 4, ..DEFAULTS }),
        (UHD, ", radius 10", true, Parameters { r: 10.0, ..DEFAULTS }),
        (FULL_HD, "", true, DEFAULTS),
        (FULL_HD, ", radius 32", true, Parameters { r: 32.0, ..DEFAULTS }),
    ] {
        let case = format!("{}×{}{remark}", size[0], size[1]);
        let image = tiled(photo, size, opaque)?;
        let options = parameters.options();
        let expected = Device::cpu().kuwahara(&image, &options)?;
        if (size, remark) == (UHD, "") {
            require_close(&Plane::<f64, 4>::srgb(&image).paint(&parameters), &expected)?;
        }
        let plan = bench.gpu.plan_kuwahara(image.info(), &options)?;
        let make_buffers = || Ok((bench.gpu.upload(&image)?, plan.alloc_image()?));
        let (source, target) = make_buffers()?;
        plan.run(&source, &target)?;
        ensure!(target.download()? == expected, "{case}: the GPU's output differs from the CPU's");

        let bytes = 2 * image.packed().len();
        let time =
            bench.time(bytes, make_buffers, |(source, target)| Ok(plan.run(source, target)?))?;
        results.add(TABLE, &case, "oxel", time);
        let Parameters { levels, r, n, .. } = parameters;
        if size == UHD && (r, n) == (DEFAULTS.r, DEFAULTS.n) {
            let plain = plain_kuwahara::time(bench, &image, levels as usize, &expected);
            results.add_peer(TABLE, &case, "plain CUDA C", plain)?;
        }
        if opaque && n == 8 {
            let pixels: u32 = (0..levels).map(|k| (size[0] >> k) * (size[1] >> k)).sum();
            let flops = f64::from(pixels) * (PI * r * r - 1.0) / 2.0 * PAIR_FLOPS / (1e-6 * time);
            results.add(TABLE, &case, "% of the FP32 peak", 100.0 * flops / bench.peak_flops());
        }
        if remark.is_empty() {
            let one_by_one = host_seconds(9, || {
                source.write(&image)?;
                plan.run(&source, &target)?;
                Ok(target.download().map(drop)?)
            })?;
            let mut add = |subject, seconds: f64| {
                results.add(Table::VideoFramesPerSecond, &case, subject, 1.0 / seconds)
            };
            add("one frame at a time", one_by_one);
            add("`kuwahara_frames`", overlapped(bench, &image, &expected)?);
            let mut oxel = Command::new(std::env::current_exe()?.with_file_name("oxel"));
            oxel.args(["kuwahara", "-", "-o", "-", "-q", "--device", "cuda", "--raw"]);
            oxel.arg(format!("{}x{}", size[0], size[1]));
            add("`--raw`, through pipes", through_pipes(oxel, &image, &expected)?);
            add("`cat`, through pipes", through_pipes(Command::new("cat"), &image, &image)?);
        }
    }
    Ok(())
}

/// Returns the seconds per frame of `kuwahara_frames`, not counting the first frame.
fn overlapped(bench: &GpuBench, image: &Image<'static>, expected: &Image) -> Result<f64> {
    let device = Device::from(bench.gpu.clone());
    let frames = repeat_n(image.clone(), 1 + FRAMES);
    let mut filtered = device.kuwahara_frames(image.info(), frames.map(Ok), &DEFAULTS.options())?;
    ensure!(
        filtered.next().transpose()?.as_ref() == Some(expected),
        "the GPU's first frame differs from the CPU's"
    );
    let start = Instant::now();
    filtered.try_for_each(|frame| frame.map(drop))?;
    Ok(start.elapsed().as_secs_f64() / FRAMES as f64)
}

/// Pipes frames through `filter`, and returns the seconds per frame, not counting the first frame.
fn through_pipes(mut filter: Command, image: &Image, expected: &Image) -> Result<f64> {
    let mut child = filter.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) =
        child.stdin.take().zip(child.stdout.take()).context("the child process has no pipes")?;
    let pixels = image.packed();
    let mut frame = vec![0; expected.packed().len()];
    let seconds = thread::scope(|scope| {
        scope.spawn(move || (0..=FRAMES).try_for_each(|_| input.write_all(&pixels)));
        output.read_exact(&mut frame)?;
        let start = Instant::now();
        (0..FRAMES).try_for_each(|_| output.read_exact(&mut frame))?;
        io::Result::Ok(start.elapsed().as_secs_f64() / FRAMES as f64)
    })?;
    ensure!(
        child.wait()?.success() && frame == *expected.packed(),
        "{filter:?} failed or wrote a wrong frame"
    );
    Ok(seconds)
}
