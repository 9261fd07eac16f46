//! Checks that every released flag is still accepted, with each of its values.

use std::fs;

use crate::command::Folder;
use crate::support::texture;

const PIXEL_FLAGS: &str = "--color srgb|linear|gamma=2.2; --output-color srgb|linear; --data; \
    --alpha weighted|premultiply|premultiplied|independent; \
    --wrap clamp|repeat|mirror|mirror101|repeat,clamp; --rules rules.toml";
const FILTERS: &str = "--filter nearest|box|triangle|mitchell|catmull-rom|lanczos3|kaiser";

/// Runs `command` once per flag and value, and expects success. In `flags`, `;` separates flags and
/// `|` separates a flag's values.
fn assert_accepts(command: &str, flags: &[&str]) {
    let folder = Folder::new();
    texture(4, 4, 1).save(folder.path("square.png")).unwrap();
    fs::write(folder.path("frame.rgba"), [9; 64]).unwrap();
    fs::write(folder.path("rules.toml"), "[[rule]]\nmatch = '*'").unwrap();
    for flag in flags.iter().flat_map(|flags| flags.split("; ")) {
        let (name, values) = flag.rsplit_once(' ').unwrap_or(("", flag));
        for value in values.split('|') {
            let line = format!("{command} {name} {value}").replace("  ", " ");
            let run = folder.run(&line);
            assert_eq!(run.code, 0, "{line}: {}", run.stderr);
        }
    }
}

#[test]
fn mip_accepts_the_released_flags() {
    let specific = "--filter min|max; --levels 2; --round down; --max-size 8; --tint-levels; \
        --array; --coverage 0.5; --bleed; --normal|--normal=xyz|--normal=xy; --flip-green; \
        --flip-y; --swizzle r-gb1; --zstd|--zstd=3; --quality fast|normal|best; \
        --fit resize|pad|keep; --clamp; --fit pad --format r8|rg8|rgba8|bgra8|r16|rg16|rgba16|\
        r16f|rg16f|rgba16f|r32f|rg32f|rgba32f|rgb9e5|bc1|bc3|bc4|bc5|bc7|BC7|uastc|etc1s; \
        --zstd=0; --fit pad --format bc7 --rdo|--rdo=0|--rdo=2.5";
    assert_accepts("mip in.png -o out.ktx2", &[specific, FILTERS, PIXEL_FLAGS]);
    assert_accepts("mip in.png --output out.dds", &["--dds-header dx10|legacy"]);
    assert_accepts("mip in.png -o out/", &["--round up; --force --container dds"]);
    assert_accepts(
        &format!("mip {}-o out.ktx2", "square.png ".repeat(6)),
        &["--cube; --cube --array"],
    );
}

#[test]
fn env_accepts_its_flags() {
    let specific = "--prefilter none|ggx|charlie|lambert; --levels 2; --rotate 90|-12.5; --panorama; \
        --sh out.json; --color srgb|linear|gamma=2.2; --zstd|--zstd=3; --quality fast|normal|best; \
        --clamp; --format rgba8|rgba16f|rgba32f|rgb9e5|r11g11b10|bc6h|bc7";
    let command = format!("env {}--size 4", "square.png ".repeat(6));
    assert_accepts(&format!("{command} -o out.ktx2"), &[specific]);
    assert_accepts(
        &command,
        &["--output out/|out.dds|out.exr; -o out.dds --dds-header dx10|legacy"],
    );
    assert_accepts("env --brdf --size 4", &["-o out.ktx2|out.png"]);
}

#[test]
fn the_filter_commands_accept_the_released_flags() {
    let batch = "--force --container png";
    assert_accepts("resize in.png -o out.png", &["--size 5x4; --width 5; --height 4; --scale 0.5"]);
    assert_accepts("resize in.png -o out/ --scale 2", &[FILTERS, PIXEL_FLAGS, batch]);
    assert_accepts("pyramid in.png -o out", &["--levels 2; --round down|up", FILTERS, PIXEL_FLAGS]);
    assert_accepts("blur in.png -o out/ --sigma 1", &[PIXEL_FLAGS, batch]);
    let specific = "--kernel-y 1,2,1; --decimate";
    assert_accepts("convolve in.png -o out/ --kernel -1,0,1", &[specific, PIXEL_FLAGS, batch]);
    let specific = "--radius 2; --levels 2; --sharpness 4; --eccentricity 2; --sectors 4|8; \
        --smoothing 1; --noise 0.1; --detail 1; --detail-growth 2; --detail-threshold 0.2";
    assert_accepts("kuwahara in.png -o out/", &[specific, PIXEL_FLAGS, batch]);
    assert_accepts("kuwahara in.png -o out.png", &["--dump levels"]);
    assert_accepts("kuwahara frame.rgba -o out.rgba", &["--raw 4x4"]);
}

#[test]
fn the_other_commands_accept_the_released_flags() {
    let specific = "--center -0.5,0.1; --width 2; --iterations 50; --precision auto|f32|f64; \
        --palette ocean|fire|forest|dusk|grey|gray|classic; --colors 3,5,7; --offset 9; \
        --passes 2 --tolerance 4; --frames 2 --fps 10 --zoom 2; --frames 2 --cycle 1";
    assert_accepts("fractal mandelbrot -o out.png --size 8x4", &[specific]);
    let specific = "--c -0.8,0.2; --frames 2 --c-to 0,1; --frames 2 --c-turns 1";
    assert_accepts("fractal julia -o out.png --size 8x4", &[specific]);
    let specific = "--tolerance 1; --rule tolerance|curvature; --scale 0.1; --show-vertices; \
        --max-vertices 9999";
    assert_accepts("tessellate --random 3 -o out.png", &[specific]);
    let common =
        "--device auto|cpu; --threads 1; --max-pixels 9999; --json|-q|--quiet|-v|--verbose";
    for command in ["info in.png", "extract in.png -o out", "compare in.png in.png", "devices"] {
        assert_accepts(command, &[common]);
    }
    assert_accepts("completions", &["bash|zsh|fish|elvish|powershell"]);
    assert_accepts("man", &["-o pages"]);
}
