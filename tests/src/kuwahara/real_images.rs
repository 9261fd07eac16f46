//! Filtering real photographs from the test data.

use oxel::{Alpha, Color, Image, KuwaharaOptions};
use oxel_reference::reference::kuwahara::{DEFAULTS, Parameters, Plane};

use super::{on_cpu, psnr, psnr_against_reference, remap};
use crate::support::data;

fn crops() -> [Image<'static>; 3] {
    let crop = |name, [left, top]: [u32; 2], size| {
        remap(&Image::open(data(name)).unwrap(), size, |x, y| [left + x, top + y])
    };
    [
        crop("photos/Landscape_1.jpg", [700, 380], [320, 256]),
        crop("photos/Landscape_1.jpg", [1250, 760], [251, 199]),
        crop("photos/Portrait_6.jpg", [450, 1100], [222, 301]),
    ]
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_photographs_match_the_reference() {
    for (crop, levels) in crops().iter().flat_map(|crop| [1, 3, 5].map(|levels| (crop, levels))) {
        let parameters = Parameters { levels, ..DEFAULTS };
        let result = on_cpu(crop, &parameters.options());
        let decibels = Plane::<f64, 4>::srgb(&result).psnr(
            &Plane::<f64, 4>::srgb(crop).paint(&parameters),
            3,
            1.0,
        );
        // Rounding to 8 bits alone limits the PSNR to 58.9 dB.
        assert!(decibels > 58.5, "{levels} levels: {decibels}");
        assert!(psnr(&result, crop) < 40.0, "the filter hardly changed the image");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_transposing_the_input_transposes_the_output() {
    let transpose =
        |image: &Image| remap(image, [image.info().height(), image.info().width()], |x, y| [y, x]);
    for (crop, levels) in crops().iter().zip([5, 1, 5]) {
        let options = KuwaharaOptions::new().levels(levels);
        let decibels =
            psnr(&transpose(&on_cpu(crop, &options)), &on_cpu(&transpose(crop), &options));
        assert!(decibels > 60.0, "{decibels}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_an_hdr_photograph_matches_the_reference() {
    let whole = Image::open(data("textures/arboretum.exr")).unwrap();
    let crop = remap(&whole, [256, 256], |x, y| [256 + x, y]);
    let color_and_alpha = (Color::Linear, Alpha::Premultiplied);
    let brightest = |image: &Image| {
        bytemuck::pod_collect_to_vec::<u8, f32>(&image.packed()).into_iter().max_by(f32::total_cmp)
    };
    let result = on_cpu(&crop, &DEFAULTS.options().alpha(color_and_alpha.1));
    assert!(psnr_against_reference(&result, &crop, color_and_alpha, &DEFAULTS) > 60.0);
    assert!(brightest(&result) > Some(1.0));
}
