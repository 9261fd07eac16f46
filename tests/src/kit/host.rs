//! Tests slices, copies, pinned memory and events.

use std::time::Duration;

use oxel::gpu::Gpu;
use oxel_std::launch::{Buffer, Pinned, Stream};

use super::error_of;

on_both_gpus!(
    slices_are_zeroed_copied_and_read,
    pinned_memory_passes_values_between_streams,
    events_time_the_work_between_them,
);

fn slices_are_zeroed_copied_and_read(gpu: &Gpu) {
    let values = Buffer::from_slice(gpu, &[1_u16, 2, 3, 4, 5, 6, 7]).unwrap();
    values.slice(5..).copy_from(values.slice(..=1)).unwrap();
    values.slice(1..4).slice(1..).zero().unwrap();
    values.slice(..1).write(&[9]).unwrap();
    values.slice(7..).zero().unwrap();
    assert_eq!(values.to_vec().unwrap(), [9, 2, 0, 0, 5, 1, 2]);
    assert_eq!(values.slice(4..6).to_vec().unwrap(), [5, 1]);
    assert_eq!(Buffer::<u8, _>::zeroed(gpu, 3).unwrap().to_vec().unwrap(), [0; 3]);

    assert!(error_of(values.slice(..3).copy_from(values.slice(2..5))).contains("overlap"));
    assert!(
        error_of(values.slice(..3).copy_from(values.slice(5..))).contains("lengths must match")
    );
}

fn pinned_memory_passes_values_between_streams(gpu: &Gpu) {
    let values = Vec::from_iter(0..1 << 18);
    let other = gpu.with_new_stream().unwrap();
    let [first, second] =
        [gpu, &other].map(|gpu| Buffer::<u32, _>::new(gpu, values.len()).unwrap());
    let mut source = Pinned::from_slice(gpu, &values).unwrap();
    let mut relay = Pinned::zeroed(gpu, values.len()).unwrap();
    first.as_slice().write_async(&mut source).unwrap();
    first.as_slice().read_async(&mut relay).unwrap();
    second.as_slice().write_async(&mut relay).unwrap();
    source.wait().unwrap().fill(0);
    second.as_slice().read_async(&mut source).unwrap();
    assert!(source.wait().unwrap() == values);
    assert!(error_of(first.slice(1..).read_async(&mut relay)).contains("lengths must match"));
}

fn events_time_the_work_between_them(gpu: &Gpu) {
    let values = Buffer::<u8, _>::new(gpu, 1 << 22).unwrap();
    let start = gpu.record().unwrap();
    let inner = gpu.time(|| values.as_slice().zero()).unwrap();
    let end = gpu.record().unwrap();
    assert!(Duration::ZERO < inner && inner <= end.since(&start).unwrap());
    assert_eq!(start.since(&end).unwrap(), Duration::ZERO);
}

#[test]
#[should_panic = "out of range"]
fn a_slice_must_lie_in_its_buffer() {
    Buffer::<u8, _>::new(&Gpu::emulator(0), 4).unwrap().slice(2..5);
}
