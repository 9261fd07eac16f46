//! Random sizes, formats and parameters.

use oxel::{Alpha, Color, Device, Format, Image, KuwaharaOptions, Wrap};
use oxel_tests::pixels::{self, FORMATS};
use oxel_tests::reference::kuwahara::Parameters;
use proptest::prelude::*;
use proptest::sample::select;

use super::{against_reference, on_cpu, scene};
use crate::support::{ALPHAS, COLORS, WRAPS, for_cases};

on_both_gpus!(the_bytes_are_the_cpus, each_kernel_gives_the_cpus_bytes);

#[derive(Clone, Debug)]
struct Case {
    size: [u32; 2],
    format: Format,
    opaque: bool,
    seed: u64,
    taken_as: (Color, Alpha),
    parameters: Parameters,
}

fn cases(most: u32) -> impl Strategy<Value = Case> {
    let brush =
        (1.0..7.0, 0.25..6.0, select(&[4, 8, 8]), prop_oneof![Just(8.0), 0.0..16.0], 0.0..5.0);
    let scales =
        (1..6_u32, 0.005..0.1, 0.0..2.0, 0.5..2.0, 0.0..0.3, [select(&WRAPS), select(&WRAPS)]);
    let parameters = (brush, scales).prop_map(
        |((r, alpha, n, q, rho), (levels, tau_w, p_s, p_d, tau_v, wrap))| Parameters {
            levels,
            r,
            alpha,
            n,
            q,
            rho,
            tau_w,
            p_s,
            p_d,
            tau_v,
            wrap,
        },
    );
    let format = prop_oneof![Just(Format::Rgba8), select(&FORMATS)];
    let taken_as = (select(&COLORS), select(&ALPHAS));
    ([1..most, 1..most], format, any::<bool>(), 0..1000_u64, taken_as, parameters).prop_map(
        |(size, format, opaque, seed, taken_as, parameters)| Case {
            size,
            format,
            opaque,
            seed,
            taken_as,
            parameters,
        },
    )
}

impl Case {
    fn image(&self) -> Image<'static> {
        scene(self.size, self.format, self.opaque, self.seed)
    }

    fn options(&self) -> KuwaharaOptions {
        self.parameters.options().color(self.taken_as.0).alpha(self.taken_as.1)
    }
}

#[test]
fn the_cpu_agrees_with_the_reference() {
    for_cases(150, cases(70), |mut case| {
        // The comparison needs a result that means what its source does.
        if case.taken_as.1 == Alpha::Premultiply {
            case.taken_as.1 = Alpha::Weighted;
        }
        let bytes = matches!(case.format, Format::R8 | Format::Rg8 | Format::Rgba8);
        let least = if bytes { 48.0 } else { 60.0 };
        let made = on_cpu(&case.image(), &case.options());
        let psnr = against_reference(&made, &case.image(), case.taken_as, &case.parameters);
        assert!(psnr >= least, "{psnr}");
    });
}

fn the_bytes_are_the_cpus(device: &Device) {
    for_cases(
        30,
        (cases(45), select(&FORMATS), select(&COLORS), any::<bool>()),
        |(case, format, color, converts)| {
            let options = if converts {
                case.options().format(format).output_color(color)
            } else {
                case.options()
            };
            let made = device.kuwahara_levels(&case.image(), &options).unwrap();
            assert!(made == Device::cpu().kuwahara_levels(&case.image(), &options).unwrap());
        },
    );
}

/// Radius 10 is the last to fit in shared memory. The image has tiles that are opaque and tiles
/// that are not, and the back ends cut it differently.
fn each_kernel_gives_the_cpus_bytes(device: &Device) {
    let image = pixels::image(150, 18, Format::Rgba32F, |x, y, channel| {
        if channel == 3 && x > 20 { 1.0 } else { pixels::hash(7, x / 3, y / 2, channel) }
    });
    for (radius, sectors) in [(5.0, 8), (10.0, 8), (10.0, 4), (10.5, 8), (10.5, 4)] {
        let options = KuwaharaOptions::new().radius(radius).sectors(sectors).levels(2);
        let options = options.wrap(Wrap::Mirror101, Wrap::Repeat);
        assert_eq!(
            device.kuwahara(&image, &options).unwrap(),
            on_cpu(&image, &options),
            "{radius}"
        );
    }
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let (image, options) = (scene([200, 90], Format::Rgba32F, false, 1), KuwaharaOptions::new());
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| on_cpu(&image, &options))
    };
    assert_eq!(on(1), on(5));
}
