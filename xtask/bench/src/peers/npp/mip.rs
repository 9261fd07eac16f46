//! Times a mip chain made with NPP's super-sampling resize, one call per level.

use anyhow::Result;
use oxel_cuda::cust::prelude::DeviceBuffer;

use super::{NppImage, resizer};
use crate::gpu::{GpuBench, duplicate};
use crate::peers::{BASE_BYTES, CHAIN_BYTES, SIDE, check_level_1, plain_mean};

const NPPI_INTER_SUPER: i32 = 8;

pub fn time(bench: &GpuBench, pixels: &[u8]) -> Result<f64> {
    let resize = resizer(bench, "8u", NPPI_INTER_SUPER)?;
    let make_chain = |chain: &DeviceBuffer<u8>| {
        let address = chain.as_device_ptr().as_raw();
        let mut from = NppImage { address, size: [SIDE as i32; 2], texel_bytes: 4 };
        while let side @ 2.. = from.size[0] {
            let address = from.address + 4 * (side * side) as u64;
            let to = NppImage { address, size: [side / 2; 2], ..from };
            resize(from, to)?;
            from = to;
        }
        Ok(())
    };
    let base = DeviceBuffer::from_slice(pixels)?;
    let chain = duplicate(&base, CHAIN_BYTES)?;
    make_chain(&chain)?;
    check_level_1(pixels, &chain.as_host_vec()?[BASE_BYTES..], 1.0, plain_mean)?;
    bench.time(CHAIN_BYTES, || duplicate(&base, CHAIN_BYTES), make_chain)
}
