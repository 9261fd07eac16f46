//! Any bytes as an image file, with its colour profile.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oxel_fuzz::parsers::image(bytes);
});
