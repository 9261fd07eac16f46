//! Any text as the values of flags. The first byte picks a command, and the first of each line a
//! flag.
//!
//! No flag here takes a path, or asks for work that is long by right.

#![no_main]

const COMMANDS: [(&str, &str); 9] = [
    ("resize in/a.png -o out.png", "size width height scale filter color output-color wrap"),
    ("blur in/a.png -o out.exr", "sigma color alpha wrap"),
    ("convolve in/a.png -o out.png", "kernel kernel-y wrap"),
    ("convolve in/a.png -o out.exr --decimate", "kernel kernel-y wrap"),
    ("mip in/a.png -o out.ktx2", "levels max-size coverage swizzle zstd format fit filter color"),
    ("kuwahara in/a.png -o out.png", "radius levels sharpness eccentricity smoothing noise detail"),
    ("kuwahara in/a.png -o out.rgba", "raw"),
    ("fractal julia -o out.png --iterations=20", "size center width c colors offset precision"),
    ("tessellate -o out.json --max-vertices=9999", "random scale tolerance rule"),
];

libfuzzer_sys::fuzz_target!(init: oxel_fuzz::enter_folder(), |bytes: &[u8]| {
    let Some((&command, lines)) = bytes.split_first() else { return };
    let (command, flags) = COMMANDS[usize::from(command) % COMMANDS.len()];
    let flags = Vec::from_iter(flags.split(' '));
    let word = |(&flag, value): (&u8, &[u8])| {
        format!("--{}={}", flags[usize::from(flag) % flags.len()], String::from_utf8_lossy(value))
    };
    let lines = lines.split(|&byte| byte == b'\n');
    oxel_fuzz::run(command, lines.filter_map(<[u8]>::split_first).map(word));
});
