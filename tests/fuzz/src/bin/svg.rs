//! Any bytes as an SVG or SVGZ file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oxel_fuzz::parsers::svg(bytes);
});
