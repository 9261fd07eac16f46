//! Checks the tensor cores against plain matrix products.

use bytemuck::{Pod, cast_slice};
use oxel::gpu::Gpu;
use oxel_probes::matrix::*;
use oxel_std::launch::{Buffer, Kernel, NoGrid, Plain};
use oxel_std::{Global, f16};

use super::{every_ptx, random_words};

on_both_gpus!(products_have_the_documented_layout);

/// `elements` holds 16 rows and then 8 columns. Every product and sum must be exact.
fn check<K, E: Pod, W: Pod, S: Pod + From<i16> + Into<f64>>(
    gpu: &Gpu,
    elements: &[E],
    value: fn(E) -> f64,
) where
    K: Kernel<Grid = NoGrid, Args = (Global<S>, Global<W>, Global<W>)>,
{
    let vectors = Vec::from_iter(elements.chunks(elements.len() / 24));
    let dot = |i: usize| {
        vectors[i / 8].iter().zip(vectors[16 + i % 8]).map(|(&a, &b)| value(a) * value(b))
    };
    let expected = Vec::from_iter((0..128).map(|i| dot(i).sum::<f64>() + i as f64));
    let words = Buffer::<u8, _>::from_slice(gpu, cast_slice(elements)).unwrap();
    let a = words.global().cast();
    for ptx in every_ptx(gpu) {
        let sums = Buffer::from_slice(gpu, &Vec::from_iter((0..128).map(S::from))).unwrap();
        let kernel = Plain::<K, _>::new(gpu, ptx).unwrap();
        // SAFETY: There are 128 sums, 128 words of `a`, and 64 words of `b` after those.
        unsafe { kernel.launch(1, (sums.global(), a, a.offset(128))) }.unwrap();
        assert_eq!(Vec::from_iter(sums.to_vec().unwrap().into_iter().map(S::into)), expected);
    }
}

fn products_have_the_documented_layout(gpu: &Gpu) {
    let bytes = Vec::from_iter(random_words(24 * 32, 256).into_iter().map(|x| x as u8));
    check::<unsigned, _, _, _>(gpu, &bytes, f64::from);
    check::<signed, i8, _, _>(gpu, cast_slice(&bytes), f64::from);
    let values =
        Vec::from_iter(bytes[..24 * 16].iter().map(|&x| f16::from_f32(f32::from(x as i8) / 4.0)));
    check::<halves, _, _, _>(gpu, &values, |x| x.to_f32().into());
}
