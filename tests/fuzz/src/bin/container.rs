//! Any bytes as KTX2, DDS or ASTC. What is read must decode, and come back whole from KTX2 and DDS.

#![no_main]

use oxel::{Alpha, Chain, SaveOptions};

const MAX_PIXELS: u64 = 1 << 14;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(chain) = Chain::read(bytes, MAX_PIXELS) else { return };
    chain.image(0, 0).unwrap();
    chain.compare(&chain).unwrap();

    let (mut ktx2, mut dds) = (Vec::new(), Vec::new());
    chain.write_ktx2(&mut ktx2, SaveOptions::new()).unwrap();
    let read = Chain::read(&ktx2[..], MAX_PIXELS).unwrap();
    assert!(read.levels().eq(chain.levels()));
    let tags = [read.info(), chain.info()]
        .map(|info| (info.format(), info.color(), info.layers(), info.is_bottom_up()));
    assert_eq!(tags[0], tags[1]);
    // KTX2 has no tag for independent alpha.
    assert!(read == chain || chain.info().alpha() == Alpha::Independent);
    if chain.write_dds(&mut dds, SaveOptions::new()).is_ok() {
        // DDS has no tags for other primaries or transfer functions, so those are converted.
        let descriptor = u32::from_le_bytes(ktx2[48..52].try_into().unwrap()) as usize;
        let is_converted = ktx2[descriptor + 13] > 1 || ktx2[descriptor + 14] > 2;
        let read = Chain::read(&dds[..], MAX_PIXELS).unwrap();
        assert!(is_converted || read.levels().eq(chain.levels()));
    }
});
