//! Tests argument passing, global memory and shared memory.

use oxel::gpu::Gpu;
use oxel_probes::memory::*;
use oxel_std::glam::{uvec2, vec4};
use oxel_std::launch::Buffer;

use super::{output, probe, ptx, random_words};

on_both_gpus!(
    each_instance_has_its_own_shared_array,
    arguments_of_every_alignment_arrive_intact,
    shared_arrays_do_not_overlap,
    values_of_any_size_load_and_store_intact,
    bytes_multiply_and_add,
    slices_compare,
);

fn arguments_of_every_alignment_arrive_intact(gpu: &Gpu) {
    let kernel = arguments::load(gpu, ptx(gpu)).unwrap().with_threads(1).unwrap();
    let empty = nothing::load(gpu, ptx(gpu)).unwrap();
    let b = Aligned([2, 3, 4, 5]);
    let d = uvec2(7, 8);
    let f = vec4(10.0, 11.0, 12.0, 13.0);
    // SAFETY: `arguments` runs one thread, which writes the one output element. `nothing` accesses
    // no memory.
    let found = output(gpu, 1, |out| unsafe {
        empty.launch(1, ())?;
        kernel.launch(1, (1, b, 6, d, -9, f, [14, 0, 15], 16.0, out))
    });
    assert_eq!(found, [[1, 2, 3, 4, 5, 6, 7, 8, -9, 10, 11, 12, 13, 14, 15, 16].map(f64::from)]);
}

fn shared_arrays_do_not_overlap(gpu: &Gpu) {
    // The first size exceeds the default limit of 48 KiB, so loading raises the limit. Loading the
    // second must not lower it again.
    let kernels = [15_000, 256].map(|words| {
        (words, arrays::load(gpu, ptx(gpu)).unwrap().with_shared_bytes(4 * words).unwrap())
    });
    for (words, kernel) in kernels {
        // SAFETY: The output has an element for each thread, and the dynamic shared memory has
        // `words` elements.
        let found = output(gpu, 256, |out| unsafe { kernel.launch(1, (out, words)) });
        let expected: Vec<_> = (0..256).map(|t| [1255, 2255 - t, 2999 + words - t]).collect();
        assert_eq!(found, expected);
    }
}

fn values_of_any_size_load_and_store_intact(gpu: &Gpu) {
    let bytes: Vec<u8> = bytemuck::cast_slice(&random_words(2048, u32::MAX)).to_vec();
    let source = Buffer::from_slice(gpu, &bytes).unwrap();
    let out = Buffer::from_slice(gpu, &[0; 8192]).unwrap();
    // SAFETY: Both buffers have 1024 bytes for each of the eight element sizes.
    unsafe { sizes::load(gpu, ptx(gpu)).unwrap().launch(1, (out.global(), source.global())) }
        .unwrap();
    let found = out.to_vec().unwrap();
    for ((size, bytes), found) in
        [1, 2, 3, 4, 8, 12, 16, 32].into_iter().zip(bytes.chunks(1024)).zip(found.chunks(1024))
    {
        let mut expected: Vec<_> =
            bytes[..32 * size].chunks(size).rev().flatten().copied().collect();
        expected.resize(1024, 0);
        assert_eq!(found, expected, "{size} bytes");
    }
}

fn bytes_multiply_and_add(gpu: &Gpu) {
    assert_eq!(probe!(gpu, dot, 1, 1, 0x0102_03ff, 0x0a0a_0a02), [1000 + 60 + 510]);
}

fn slices_compare(gpu: &Gpu) {
    assert_eq!(probe!(gpu, compare_slices, 1, 5, [1, 2, 200, 0], [1, 2, 3, 9]), [0, 0, 0, 1, 1]);
    assert_eq!(probe!(gpu, compare_slices, 1, 5, [0, 2, 2, 2], [1, 1, 1, 1]), [0, -1, -1, -1, -1]);
}

fn each_instance_has_its_own_shared_array(gpu: &Gpu) {
    use oxel_probes::generic::{mirror_2, mirror_8};
    let expected = |count| Vec::from_iter((0..count).rev().map(|rank: i32| [rank, -rank]));
    assert_eq!(super::probe!(gpu, mirror_2, 1, [2, 2]), expected(4));
    assert_eq!(super::probe!(gpu, mirror_8, 1, [8, 8]), expected(64));
}
