//! Tests the example kernels.

use oxel::gpu::Gpu;
use oxel_examples::{PTX, PTX_SM_80, histogram, reduction, softmax, stencil};
use oxel_examples::{tensor_gemm, tiled_gemm, vector_add};
use oxel_reference::reference;
use oxel_std::f16;
use oxel_std::glam::uvec2;
use oxel_std::launch::Buffer;

use super::{has_sm_80, random_words};

on_both_gpus!(
    tiles_multiply_matrices_of_any_size,
    tensor_cores_multiply_matrices,
    each_row_becomes_probabilities,
    every_byte_is_counted,
    vectors_add,
    the_stencil_finds_edges,
    one_launch_sums_any_count
);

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

/// Returns two matrices of integers from -3 to 3 and their product, all of which an `f16` holds
/// exactly.
fn product([m, n, k]: [u32; 3]) -> [Vec<f64>; 3] {
    let values = Vec::from_iter(random_words((m + n) * k, 7).iter().map(|&x| f64::from(x) - 3.0));
    let (a, b) = values.split_at((m * k) as usize);
    let [n, k] = [n as usize, k as usize];
    let dot = |i: usize| (0..k).map(|j| a[i / n * k + j] * b[j * n + i % n]).sum();
    [a.to_vec(), b.to_vec(), (0..m as usize * n).map(dot).collect()]
}

fn tiles_multiply_matrices_of_any_size(gpu: &Gpu) {
    for sizes @ [m, n, _] in [[1, 1, 1], [16, 32, 48], [37, 19, 21], [3, 2, 0]] {
        let doubles = product(sizes);
        let [a, b, c] =
            doubles.each_ref().map(|each| Vec::from_iter(each.iter().map(|&x| x as f32)));
        assert_eq!(tiled_gemm::run(gpu, &a, &b, sizes).unwrap(), c);

        let [a, b] = [0, 1].map(|index| Buffer::from_slice(gpu, &doubles[index]).unwrap());
        let kernel = tiled_gemm::dgemm::load(gpu, PTX).unwrap();
        // SAFETY: The matrices have the sizes that `sizes` gives.
        let found = super::output(gpu, m * n, |c| unsafe {
            kernel.launch_over([n, m], (a.global(), b.global(), c, sizes))
        });
        assert_eq!(found, doubles[2]);
    }
}

fn tensor_cores_multiply_matrices(gpu: &Gpu) {
    for ptx in [PTX].into_iter().chain(has_sm_80(gpu).then_some(PTX_SM_80)) {
        for sizes in [[256, 128, 64], [128, 256, 256]] {
            let [a, b, c] = product(sizes)
                .map(|each| Vec::from_iter(each.iter().map(|&x| f16::from_f32(x as f32))));
            assert_eq!(tensor_gemm::run(gpu, ptx, [&a, &b], sizes).unwrap(), c);
        }
    }
}

fn each_row_becomes_probabilities(gpu: &Gpu) {
    for width in [1, 700] {
        let values = random_words(3 * width, 1000);
        let values = Vec::from_iter(values.iter().map(|&x| 500.0 + x as f32 / 64.0));
        let found = softmax::run(gpu, &values, width as usize).unwrap();
        for (row, found) in values.chunks(width as usize).zip(found.chunks(width as usize)) {
            let sum: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
            for (&x, &found) in row.iter().zip(found) {
                assert!((f64::from(found) * sum / f64::from(x).exp() - 1.0).abs() < 1e-5);
            }
        }
    }
}

fn every_byte_is_counted(gpu: &Gpu) {
    for length in [0, 15, 20_003] {
        let bytes = Vec::from_iter(random_words(length, 256).into_iter().map(|x| x as u8));
        let mut expected = [0; 256];
        bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        assert_eq!(histogram::run(gpu, &bytes).unwrap(), expected);
    }
}
