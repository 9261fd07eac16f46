//! Tests the three example kernels.

use oxel::gpu::Gpu;
use oxel_examples::{reduction, stencil, vector_add};
use oxel_reference::reference;
use oxel_std::glam::uvec2;

use super::random_words;

on_both_gpus!(vectors_add, the_stencil_finds_edges, one_launch_sums_any_count);

fn vectors_add(gpu: &Gpu) {
    let sum = vector_add::run(gpu, &[1.0, 2.0, 3.0], &[10.0, 20.0, 30.0]).unwrap();
    assert_eq!(sum, [11.0, 22.0, 33.0]);
    let ramp: Vec<_> = (0..1000_u16).map(f32::from).collect();
    let sum = vector_add::run(gpu, &ramp, &ramp).unwrap();
    assert!(sum.into_iter().eq((0..2000_u16).step_by(2).map(f32::from)));
}

fn the_stencil_finds_edges(gpu: &Gpu) {
    let step = [0, 0, 100, 100].map(|grey| [grey, grey, grey, 255]);
    for size in [uvec2(4, 1), uvec2(1, 4)] {
        assert_eq!(stencil::run(gpu, &step, size).unwrap(), [0, 100, 100, 0]);
    }
    for (width, height) in [(1, 1), (32, 8), (75, 19)] {
        let pixels: Vec<_> =
            random_words(width * height, u32::MAX).into_iter().map(u32::to_le_bytes).collect();
        let found = stencil::run(gpu, &pixels, uvec2(width, height)).unwrap();
        assert_eq!(found, reference::sobel(&pixels, width as usize));
    }
}

fn one_launch_sums_any_count(gpu: &Gpu) {
    for count in [0, 1, 3, 4, 5, 100_003] {
        let values = random_words(count, u32::MAX);
        assert_eq!(
            reduction::run(gpu, &values).unwrap(),
            values.iter().copied().map(u64::from).sum::<u64>()
        );
    }
}
