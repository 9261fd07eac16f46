//! Tests the `skeleton` kernel on the emulator and on a GPU.

use oxel::gpu::Gpu;

on_both_gpus!(it_scales_each_value);

fn it_scales_each_value(gpu: &Gpu) {
    assert_eq!(gpu.skeleton(&[1.0, 2.0, 3.0], 10.0).unwrap(), [10.0, 20.0, 30.0]);
}
