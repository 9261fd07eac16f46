//! Real photographs.

use oxel::{Alpha, Color, Image, KuwaharaOptions};
use oxel_tests::reference::kuwahara::{DEFAULTS, Parameters, Plane};

use super::{against_reference, moved, on_cpu, psnr};
use crate::support::data;

fn crops() -> [Image<'static>; 3] {
    let crop = |name, [left, top]: [u32; 2], size| {
        moved(&Image::open(data(name)).unwrap(), size, |x, y| [left + x, top + y])
    };
    [
        crop("photos/Landscape_1.jpg", [700, 380], [320, 256]),
        crop("photos/Landscape_1.jpg", [1250, 760], [251, 199]),
        crop("photos/Portrait_6.jpg", [450, 1100], [222, 301]),
    ]
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_photographs_agree_with_the_reference() {
    for (crop, levels) in crops().iter().flat_map(|crop| [1, 3, 5].map(|levels| (crop, levels))) {
        let parameters = Parameters { levels, ..DEFAULTS };
        let made = on_cpu(crop, &parameters.options());
        let close =
            Plane::<f64, 4>::srgb(&made).psnr(&Plane::srgb(crop).paint(&parameters), 3, 1.0);
        // Rounding to 8 bits alone leaves 58.9 dB.
        assert!(close > 58.5, "{levels} levels: {close}");
        assert!(psnr(&made, crop) < 40.0, "it has hardly changed");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_transposing_the_input_transposes_the_output() {
    let transpose =
        |image: &Image| moved(image, [image.info().height(), image.info().width()], |x, y| [y, x]);
    for (crop, levels) in crops().iter().zip([5, 1, 5]) {
        let options = KuwaharaOptions::new().levels(levels);
        let close = psnr(&transpose(&on_cpu(crop, &options)), &on_cpu(&transpose(crop), &options));
        assert!(close > 60.0, "{close}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_an_hdr_photograph_agrees_with_the_reference() {
    let whole = Image::open(data("textures/arboretum.exr")).unwrap();
    let crop = moved(&whole, [256, 256], |x, y| [256 + x, y]);
    let (taken_as, brightest) = ((Color::Linear, Alpha::Premultiplied), |image: &Image| {
        bytemuck::pod_collect_to_vec::<u8, f32>(&image.packed()).into_iter().max_by(f32::total_cmp)
    });
    let made = on_cpu(&crop, &DEFAULTS.options().alpha(taken_as.1));
    assert!(against_reference(&made, &crop, taken_as, &DEFAULTS) > 60.0);
    assert!(brightest(&made) > Some(1.0));
}
