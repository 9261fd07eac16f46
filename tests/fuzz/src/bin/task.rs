//! Any bytes as a task's JSON.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oxel_fuzz::parsers::task(bytes);
});
