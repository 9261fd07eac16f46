//! Runs kernels that are written as they would be for rust-cuda.

use std::sync::LazyLock;

use bytemuck::Pod;
use oxel::gpu::Gpu;
use oxel_builder::CudaBuilder;
use oxel_cuda::cust::{self, prelude::*};
use oxel_rust_cuda_probes::*;
use oxel_std::launch::Buffer;

use super::{bundled_or, error_of, is_emulator, output, workspace};

on_both_gpus!(
    slices_pointers_and_references_are_arguments,
    each_block_has_its_own_shared_statics,
    statics_are_read_in_their_spaces,
    atomics_work_through_pointers,
    wide_integers_divide,
    each_thread_can_allocate,
);

static PTX: LazyLock<String> = LazyLock::new(|| {
    bundled_or("rust_cuda", || {
        CudaBuilder::new(workspace().join("tests/rust_cuda"))
            .target_dir(workspace().join("target/ptx"))
            .build()
            .unwrap()
    })
});

fn ptx(gpu: &Gpu) -> &'static str {
    if is_emulator(gpu) { "" } else { &PTX }
}

fn upload<T: Pod>(gpu: &Gpu, values: impl IntoIterator<Item = T>) -> Buffer<T, Gpu> {
    Buffer::from_slice(gpu, &Vec::from_iter(values)).unwrap()
}

fn slices_pointers_and_references_are_arguments(gpu: &Gpu) {
    let [a, x, y] = [[2.0, 0.0, 0.0], [1.0, 2.0, 3.0], [10.0, 20.0, 30.0]].map(|v| upload(gpu, v));
    let arguments = (a.global(), x.slice(1..).span(), y.global(), 2);
    // SAFETY: `y` has at least two elements.
    unsafe { saxpy(gpu, ptx(gpu)).unwrap().launch(1, arguments) }.unwrap();
    assert_eq!(y.to_vec().unwrap(), [14.0, 26.0, 30.0]);
}

fn each_block_has_its_own_shared_statics(gpu: &Gpu) {
    let values = upload(gpu, 0..5 * 64);
    let kernel = rotate_blocks(gpu, ptx(gpu)).unwrap().with_threads(64).unwrap();
    // SAFETY: There is a value for each thread.
    unsafe { kernel.launch(5, (values.global(),)) }.unwrap();
    assert_eq!(
        values.to_vec().unwrap(),
        Vec::from_iter((0..320).map(|i| i / 64 * 64 + (i + 1) % 64 + 64))
    );
}

fn statics_are_read_in_their_spaces(gpu: &Gpu) {
    let values = upload(gpu, 0..128);
    let sums = block_sums(gpu, ptx(gpu)).unwrap().with_threads(64).unwrap().with_shared_bytes(256);
    // SAFETY: There is a value and a word of shared memory for each thread, and a sum for each
    // block.
    let found = output(gpu, 2, |out| unsafe { sums?.launch(2, (values.span(), out)) });
    assert_eq!(found, [2016, 6112]);

    let kernel = polynomial(gpu, ptx(gpu)).unwrap().with_threads(3).unwrap();
    // SAFETY: The output has an element for each thread.
    assert_eq!(output(gpu, 3, |out| unsafe { kernel.launch(1, (out, 4)) }), [3, 9, 29]);

    let kernel = either_space(gpu, ptx(gpu)).unwrap().with_threads(64).unwrap();
    // SAFETY: The output has an element for each thread.
    let found = output(gpu, 64, |out| unsafe { kernel.launch(1, (out,)) });
    assert_eq!(found, Vec::from_iter((0..64).map(|i| 2 * i + i % 2 * 1000)));
}

fn atomics_work_through_pointers(gpu: &Gpu) {
    let values = upload(gpu, (0..300_u16).map(f32::from));
    let sum = upload(gpu, [0_f32]);
    let last = upload(gpu, [0]);
    let arguments = (values.span(), sum.global().cast(), last.global());
    // SAFETY: An `AtomicF32` has the layout of an `f32`, and both results are initialised.
    unsafe { accumulate(gpu, ptx(gpu)).unwrap().launch(2, arguments) }.unwrap();
    assert_eq!((sum.to_vec().unwrap()[0], last.to_vec().unwrap()[0]), (44850.0, 299));
}

fn wide_integers_divide(gpu: &Gpu) {
    let operands = upload(gpu, [u128::MAX - (5 << 100), 1 << 70]);
    let kernel = wide_division(gpu, ptx(gpu)).unwrap().with_threads(1).unwrap();
    // SAFETY: There are two operands, and one thread to write the one output.
    let found = output(gpu, 1, |out| unsafe { kernel.launch(1, (operands.span(), out)) });
    assert_eq!(found, [[(1 << 58) - (5 << 30) - 1, (1 << 70) - 1, (-5_i128 << 30) as u128]]);
}

fn each_thread_can_allocate(gpu: &Gpu) {
    let digits = upload(gpu, [3, 1, 4, 1, 5, 9, 2, 6]);
    let kernel = sorted(gpu, ptx(gpu)).unwrap().with_threads(3).unwrap();
    // SAFETY: The output has an element for each thread.
    let found = output(gpu, 3, |out| unsafe { kernel.launch(1, (digits.span(), out)) });
    assert_eq!(found, [11_234_569, 234_569, 34_569]);
}

#[test]
fn the_emulator_catches_a_stray_pointer_and_an_uninitialised_slice() {
    let gpu = &Gpu::emulator(0);
    let [x, y] = [3, 2].map(|length| Buffer::zeroed(gpu, length).unwrap());
    x.write(&[1e30; 3]).unwrap();
    let kernel = saxpy(gpu, "").unwrap();
    // SAFETY: On the emulator, the element past the end of `y` lies in the allocation's margin.
    let error = error_of(unsafe { kernel.launch(1, (x.global(), x.span(), y.global(), 3)) });
    assert_eq!(
        error,
        "kernel `saxpy`, out-of-bounds write through a raw pointer at offset 8 of a 8-byte allocation"
    );
    let unwritten = Buffer::new(gpu, 2).unwrap();
    // SAFETY: `y` has two elements.
    let error =
        error_of(unsafe { kernel.launch(1, (x.global(), unwritten.span(), y.global(), 2)) });
    assert!(error.contains("a slice argument has uninitialised global memory"), "{error}");
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_launches_through_cust() {
    #[derive(Clone, Copy)]
    #[repr(transparent)]
    struct Fields(Padded);
    // SAFETY: The struct holds only integers.
    unsafe impl cust::memory::DeviceCopy for Fields {}

    let _context = cust::quick_init().unwrap();
    let module = Module::from_ptx(&*PTX, &[]).unwrap();
    let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    let [a, x, y] =
        [[2.0_f32, 0.0], [1.0, 2.0], [10.0, 20.0]].map(|v| DeviceBuffer::from_slice(&v).unwrap());
    let sum = DeviceBuffer::from_slice(&[0_u64]).unwrap();
    // SAFETY: The arguments match the kernels', with an address and a length for the slice.
    unsafe {
        let [a, x, y] = [&a, &x, &y].map(|buffer| buffer.as_device_ptr());
        cust::launch!(module.saxpy<<<1, 32, 0, stream>>>(a, x, 2_usize, y, 2_usize)).unwrap();
        let fields = Fields(Padded { small: 3, large: 1 << 40 });
        cust::launch!(module.padded<<<1, 1, 0, stream>>>(fields, sum.as_device_ptr())).unwrap();
    }
    stream.synchronize().unwrap();
    assert_eq!(y.as_host_vec().unwrap(), [12.0, 24.0]);
    assert_eq!(sum.as_host_vec().unwrap(), [(1 << 40) + 3]);
}
