//! Tests safe kernels, and what their launches refuse.

use oxel::gpu::Gpu;
use oxel::{Format, MipOptions};
use oxel_probes::safe::*;
use oxel_std::launch::Buffer;

use super::{error_of, is_emulator, ptx};
use crate::support::texture;

on_both_gpus!(
    each_thread_writes_its_own_elements,
    tiles_are_clipped_at_the_edges,
    one_buffer_can_be_input_and_output,
    outputs_that_do_not_fit_are_refused,
    a_kernel_reads_one_level_and_writes_another,
);

const LINE: Line = Line { scale: 10, offset: 1 };

fn each_thread_writes_its_own_elements(gpu: &Gpu) {
    let kernel = gather::load(gpu, ptx(gpu)).unwrap();
    let values = Buffer::from_slice(gpu, &[5, -6, 7]).unwrap();
    for count in [0, 1, 257] {
        let indices = Buffer::from_slice(gpu, &Vec::from_iter((0..count).map(|i| i % 3))).unwrap();
        let mut out = Buffer::new(gpu, indices.len()).unwrap();
        let mut totals = Buffer::zeroed(gpu, indices.len()).unwrap();
        for _ in 0..2 {
            kernel.launch((&values, &indices, LINE, &mut out, &mut totals)).unwrap();
        }
        assert!(
            out.to_vec()
                .unwrap()
                .into_iter()
                .eq([51, -59, 71].into_iter().cycle().take(count as _))
        );
        assert!(
            totals
                .to_vec()
                .unwrap()
                .into_iter()
                .eq([10, -12, 14].into_iter().cycle().take(count as _))
        );
    }
}

fn tiles_are_clipped_at_the_edges(gpu: &Gpu) {
    let mut bytes = Buffer::from_slice(gpu, &[1, 2, 3, 4, 5, 6]).unwrap();
    scale_bytes::load(gpu, ptx(gpu)).unwrap().launch((bytes.slice_mut(1..5), 10)).unwrap();
    assert_eq!(bytes.to_vec().unwrap(), [1, 20, 30, 40, 50, 6]);
    let mut doubles = Buffer::from_slice(gpu, &[1.0, 3.0]).unwrap();
    scale_doubles::load(gpu, ptx(gpu)).unwrap().launch((&mut doubles, 0.5)).unwrap();
    assert_eq!(doubles.to_vec().unwrap(), [0.5, 1.5]);

    let image = Buffer::from_slice(gpu, &Vec::from_iter(0..19 * 100)).unwrap();
    let mut out = Buffer::new(gpu, image.len()).unwrap();
    let arguments = (image.as_slice().rows(19), out.as_mut_slice().rows(100));
    transpose::load(gpu, ptx(gpu)).unwrap().launch(arguments).unwrap();
    assert!(out.to_vec().unwrap().into_iter().eq((0..1900).map(|i| i % 100 * 19 + i / 100)));
}

fn one_buffer_can_be_input_and_output(gpu: &Gpu) {
    let mut values = Buffer::from_slice(gpu, &[1, 2, 3, 4, 0, 0, 0, 0]).unwrap();
    let (input, output) = values.as_mut_slice().split_at(4);
    let arguments = (input.into_slice().rows(2), output.rows(2));
    transpose::load(gpu, ptx(gpu)).unwrap().launch(arguments).unwrap();
    assert_eq!(values.to_vec().unwrap(), [1, 2, 3, 4, 1, 3, 2, 4]);
}

fn outputs_that_do_not_fit_are_refused(gpu: &Gpu) {
    let kernel = gather::load(gpu, ptx(gpu)).unwrap();
    let other = if is_emulator(gpu) { Gpu::emulator(0) } else { gpu.with_new_stream().unwrap() };
    let values = Buffer::zeroed(gpu, 4).unwrap();
    let mut out = Buffer::zeroed(gpu, 4).unwrap();
    let mut totals = Buffer::zeroed(gpu, 5).unwrap();
    let [mut indices, elsewhere] = [gpu, &other].map(|gpu| Buffer::zeroed(gpu, 5).unwrap());
    assert_eq!(
        error_of(kernel.launch((&values, &indices, LINE, &mut out, &mut totals))),
        "cannot launch `gather`: argument 4 needs 4×1 threads and argument 5 needs 5×1: each thread \
         must have a part of every output"
    );
    let error =
        error_of(kernel.launch((&values, &elsewhere, LINE, &mut out, totals.slice_mut(1..))));
    assert!(error.contains("argument 2 is on another stream"), "{error}");
    let error = error_of(two_dimensional::load(gpu, ptx(gpu)).unwrap().launch((&mut indices,)));
    assert!(error.contains("more dimensions than its outputs"), "{error}");

    let mut column = Buffer::new(gpu, 2 * 8 * 65535 + 1).unwrap();
    let image = Buffer::zeroed(gpu, 1).unwrap();
    let arguments = (image.as_slice().rows(1), column.as_mut_slice().rows(1));
    let error = error_of(transpose::load(gpu, ptx(gpu)).unwrap().launch(arguments));
    assert!(error.contains("1×524281 threads need more than"), "{error}");
}

fn a_kernel_reads_one_level_and_writes_another(gpu: &Gpu) {
    let image = texture(21, 10, 1);
    let uploaded = gpu.upload(&image).unwrap();
    let plan = gpu.plan_mip(uploaded.info(), &MipOptions::new()).unwrap();
    let chain = plan.alloc_chain().unwrap();
    plan.run(&uploaded, &chain).unwrap();
    let kernel = decimate::load(gpu, ptx(gpu)).unwrap();
    kernel.launch((uploaded.view().unwrap(), chain.view_mut(1).unwrap())).unwrap();
    kernel.launch((chain.view(1).unwrap(), chain.view_mut(2).unwrap())).unwrap();
    let downloaded = chain.download().unwrap();
    let pixels = image.packed();
    let pixel = |i: usize| &pixels[(i / 5 * 21 + i % 5) * 16..][..4];
    assert!(downloaded.levels().nth(2).unwrap().bytes.chunks(4).eq((0..10).map(pixel)));

    let error = error_of(kernel.launch((chain.view(1).unwrap(), chain.view_mut(1).unwrap())));
    assert!(error.ends_with("argument 2 is an output, and overlaps argument 1"), "{error}");
    let refusal = |view: oxel::Result<()>| view.unwrap_err().to_string();
    assert!(refusal(chain.view::<u32>(5).map(drop)).contains("there is no level 5"));
    assert!(refusal(chain.view::<u16>(0).map(drop)).contains("of 4 bytes as `u16`"));

    let options = MipOptions::new().format(Format::Bc1);
    let compressed =
        gpu.plan_mip(texture(24, 12, 1).info(), &options).unwrap().alloc_chain().unwrap();
    let blocks = compressed.view::<u64>(0).unwrap().region();
    assert_eq!([blocks.width(), blocks.height()], [6, 3]);
}

#[test]
fn an_index_outside_a_slice_a_view_or_a_tile_fails_the_launch() {
    let gpu = &Gpu::emulator(0);
    let mut words = Buffer::from_slice(gpu, &[3]).unwrap();
    let values = Buffer::zeroed(gpu, 3).unwrap();
    let arguments = (
        &values,
        &words,
        LINE,
        &mut Buffer::new(gpu, 1).unwrap(),
        &mut Buffer::new(gpu, 1).unwrap(),
    );
    let error = error_of(gather::load(gpu, "").unwrap().launch(arguments));
    assert!(error.ends_with("the len is 3 but the index is 3"), "{error}");

    let error = error_of(trespass::load(gpu, "").unwrap().launch((&mut words,)));
    assert!(
        error.ends_with("[1, 0] is outside this thread's tile, which is [0..1, 0..1]"),
        "{error}"
    );

    let [image, mut out] = [(); 2].map(|()| Buffer::zeroed(gpu, 2).unwrap());
    let error =
        error_of(transpose::load(gpu, "").unwrap().launch((image.as_slice().rows(2), &mut out)));
    assert!(error.ends_with("[0, 1] is outside a view of 2×1"), "{error}");
}

#[test]
fn loading_checks_the_signature() {
    let gpu = &Gpu::emulator(0);
    let load = |ptx| scale_doubles::load(gpu, ptx);
    assert!(load("// scale_doubles: fn(Tile<f64>: 8 B, f64: 8 B)\n").is_ok());
    assert_eq!(
        error_of(load("// scale_doubles: fn(Tile<f32>: 4 B, f32: 4 B)\n")),
        "cannot load `scale_doubles`: it is `fn(Tile<f64>: 8 B, f64: 8 B)` on the host, but \
         `fn(Tile<f32>: 4 B, f32: 4 B)` in the PTX; rebuild the PTX from this source, with the cargo \
         features that the host uses"
    );
    assert!(error_of(load(".version 7.0\n")).contains("has no safe kernel of that name"));
    // PTX from before signatures were recorded still loads.
    assert!(oxel_probes::memory::nothing::load(gpu, ".version 6.3\n").is_ok());
}
