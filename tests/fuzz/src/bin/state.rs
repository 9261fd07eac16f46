//! Any bytes as the state file of a batch.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oxel_fuzz::parsers::state(bytes);
});
