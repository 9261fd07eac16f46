use oxel_std::prelude::*;

#[derive(Clone, Copy)]
struct Padded(u8, u32);

#[kernel]
unsafe fn padded(_value: Padded) {}

#[kernel]
fn shared_output(_out: &mut [f32]) {}

#[kernel]
fn pointer(_in: *const f32, _out: Element<f32>) {}

#[kernel]
unsafe fn unsafe_with_element(_out: Element<f32>) {}

#[oxel_std::address_space(shared)]
static IMMUTABLE: u32 = 0;

fn main() {}
