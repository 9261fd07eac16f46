//! The flags for the library's settings. The library supplies their names, values and defaults, and
//! this file adds the help text.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgGroup, ArgMatches};

use crate::batch::setting::Key;
use crate::batch::{Operation, Setting};

const LEVELS: &str = "Levels";
const CONTENT: &str = "Cut-outs and normal maps";
const STORAGE: &str = "Storage";
const BLOCKS: &str = "Compressed formats (other formats ignore these)";
const PIXELS: &str = "Pixel options";
const STROKES: &str = "Strokes, with the symbols of Kyprianidis (2011)";

/// Returns the flags of `operation`.
pub fn of(operation: Operation) -> Vec<Arg> {
    among(operation, &operation.keys())
}

/// Returns the flags of `operation` for some of its keys.
pub fn among(operation: Operation, keys: &[Key]) -> Vec<Arg> {
    let defaults = operation.defaults();
    let flag = |&key: &Key| {
        let (heading, value_name, help) = help(operation, key);
        let excluded = keys.iter().filter(|other| key.excludes(**other)).map(|other| other.name());
        let flag = Arg::new(key.name()).long(key.name()).help(help).help_heading(heading);
        let flag = flag.conflicts_with_all(excluded);
        if key.switch().is_some() {
            return flag.action(ArgAction::SetTrue);
        }
        let default = defaults.iter().find(|default| default.key() == key);
        with_parser(flag, operation, key)
            .value_name(value_name)
            .default_values(default.and_then(Setting::value))
    };
    keys.iter().map(flag).collect()
}

fn with_parser(flag: Arg, operation: Operation, key: Key) -> Arg {
    let choices = key.choices().into_iter();
    let choices =
        Vec::from_iter(choices.map(|name| PossibleValue::new(&name).help(choice_help(key, &name))));
    let flag = match choices.is_empty() {
        true if operation == Operation::Kuwahara && [Key::Levels, Key::Sectors].contains(&key) => {
            let expected = "levels must be from 1 to 16, and sectors must be 4 or 8";
            flag.value_parser(move |text: &str| key.parse(text).map_err(|_| expected))
        }
        true => flag.value_parser(move |text: &str| key.parse(text)),
        false => flag
            .ignore_case(true)
            .value_parser(PossibleValuesParser::new(choices).try_map(move |text| key.parse(&text))),
    };
    let flag = match key.alone().and_then(|setting| setting.value()) {
        Some(value) => flag.num_args(0..=1).require_equals(true).default_missing_value(value),
        None => flag,
    };
    let may_start_with_minus = [Key::Coverage, Key::Swizzle, Key::Sigma, Key::Kernel, Key::KernelY];
    flag.allow_hyphen_values(may_start_with_minus.contains(&key))
        .required([Key::Sigma, Key::Kernel].contains(&key))
}

/// Returns the group of size flags. `oxel resize` requires at least one of them.
pub fn sizes() -> ArgGroup {
    let keys = [Key::Size, Key::Width, Key::Height, Key::Scale];
    ArgGroup::new("to").args(keys.map(Key::name)).required(true).multiple(true)
}

/// Converts the parsed flags of `operation` to settings.
pub fn settings(operation: Operation, flags: &ArgMatches) -> Vec<Setting> {
    settings_among(&operation.keys(), flags)
}

/// Converts the parsed flags for `keys` to settings.
pub fn settings_among(keys: &[Key], flags: &ArgMatches) -> Vec<Setting> {
    let setting = |&key: &Key| match key.switch() {
        Some(switch) => flags.get_flag(key.name()).then_some(switch),
        None => flags.get_one(key.name()).cloned(),
    };
    keys.iter().filter_map(setting).collect()
}

/// Returns a flag's heading, the name of its value, and its help.
#[rustfmt::skip]
fn help(operation: Operation, key: Key) -> (Option<&'static str>, &'static str, &'static str) {
    let (heading, value_name, help) = match key {
        Key::Filter if operation == Operation::Resize => ("", "FILTER", "The resampling filter"),
        Key::Filter if operation == Operation::Mip => (LEVELS, "FILTER",
            "The filter that makes each level from the one above \
            [default: box, but triangle for a cube, which reaches across the faces' edges]"),
        Key::Filter => (LEVELS, "FILTER", "The filter that makes each level from the one above"),
        Key::Levels if operation == Operation::Kuwahara => (STROKES, "N",
            "Number of stroke sizes, each twice the last (the pyramid's levels): 1 to 16"),
        Key::Levels if operation == Operation::Pyramid => (LEVELS, "N",
            "Maximum number of levels, including level 0"),
        Key::Levels => (LEVELS, "N",
            "Maximum number of levels, including level 0 [default: down to 1x1, but 1 for a .astc file]"),
        Key::Round => (LEVELS, "ROUND",
            "How to round when halving an odd side; `up` needs a folder as the output"),
        Key::MaxSize => (LEVELS, "N", "First shrink the image if a side is longer than this"),
        Key::TintLevels => (LEVELS, "", "Tint each level differently, to see which is sampled"),
        Key::Coverage => (CONTENT, "T",
            "Keep the same fraction of texels passing an alpha test at T on every level; \
            T is above 0 and at most 1; implies --bleed"),
        Key::Bleed => (CONTENT, "", "Give transparent texels the colour of visible ones nearby"),
        Key::Normal => (CONTENT, "KIND",
            "Filter the image as a normal map, and renormalise each texel; implies --data; \
            ASTC stores x in red, green and blue, and y in alpha"),
        Key::FlipGreen => (CONTENT, "",
            "Invert green, to convert normals between OpenGL's convention and Direct3D's"),
        Key::Format => (STORAGE, "FMT",
            "The texture's format: BC for desktops, ASTC for phones, ETC2 and EAC for older phones, \
            uastc and the much smaller etc1s for glTF and the web; \
            r8, rg8, bc4, bc5, eac-r and eac-rg imply --data; \
            bc6h becomes bc6h-signed if the input has negative values, \
            and etc1s becomes etc1s-alpha if it has alpha or two channels \
            [default: one that engines sample correctly]"),
        Key::Swizzle => (STORAGE, "RGBA",
            "Source of each output channel: four of r, g, b, a, 0 and 1, \
            where a leading - inverts that channel"),
        Key::FlipY => (STORAGE, "", "Store the bottom row first; green is not inverted"),
        Key::Zstd => (STORAGE, "LEVEL",
            "Supercompress KTX2 with Zstandard, at a level from 1 to 22, or 0 for none; \
            --zstd alone is 9 [default: 9 for uastc and with --rdo, otherwise none]"),
        Key::DdsHeader => (STORAGE, "HEADER", "Which DDS header to write [default: dx10]"),
        Key::Quality => (BLOCKS, "QUALITY", "How hard the encoder searches"),
        Key::Rdo => (BLOCKS, "STRENGTH",
            "Give up a little quality for blocks that Zstandard, Deflate and LZ4 compress better, \
            in bc1, bc3, bc4, bc5, bc7 and uastc; --rdo alone is 1, 0.25 to 10 are useful, \
            and 0 is off; implies --zstd in KTX2; \
            in etc1s it chooses the size, from 0 for the best to 4 for a very small file, \
            and the default is 1"),
        Key::Fit => (BLOCKS, "FIT",
            "What to do if a side is not a multiple of the block size [default: refuse the image]"),
        Key::Clamp => (BLOCKS, "",
            "Clamp HDR values to the format's range, instead of refusing them \
            or choosing bc6h-signed"),
        Key::Color => (PIXELS, "COLOR",
            "Transfer function of the input: srgb, linear or gamma=G \
            [default: srgb, but linear for 16-bit grey and floats]"),
        Key::OutputColor => (PIXELS, "COLOR",
            "Transfer function of the output: srgb, linear or gamma=G \
            [default: the input's, if the output's format suits it]"),
        Key::Alpha => (PIXELS, "MODE",
            "How alpha relates to colour [default: weighted, but premultiplied for EXR]"),
        Key::Data => (PIXELS, "",
            "Treat the channels as data, such as a mask: --color linear --alpha independent"),
        Key::Wrap => (PIXELS, "MODE[,MODE]",
            "Wrap mode at the edges: clamp, repeat, mirror or mirror101; \
            or one for x and one for y"),
        Key::Size => ("", "WxH", "The new size"),
        Key::Width => ("", "W", "The new width; without --height, the aspect ratio is kept"),
        Key::Height => ("", "H", "The new height; without --width, the aspect ratio is kept"),
        Key::Scale => ("", "S", "The factor to multiply both sides by"),
        Key::Sigma => ("", "S", "The standard deviation, in pixels: 0 to 100000"),
        Key::Kernel => ("", "A,B,C", "The weights from left to right; they are not normalised"),
        Key::KernelY => ("", "A,B,C",
            "The weights from top to bottom [default: those of --kernel]"),
        Key::Decimate => ("", "", "Keep every second texel along each axis"),
        Key::Radius => (STROKES, "R", "Stroke size on each level, in pixels (r): 1 to 64"),
        Key::Sharpness => (STROKES, "Q",
            "Sharpness of stroke borders (q): 0 to 32, where 0 only blurs"),
        Key::Eccentricity => (STROKES, "E",
            "How far strokes stretch along edges (1/α): 0 to 4, where 0 keeps them round"),
        Key::Sectors => (STROKES, "N",
            "Number of directions in which a pixel looks for uniform colour (N): 4 or 8"),
        Key::Smoothing => (STROKES, "S", "Blur of the stroke directions, in pixels (ρ): 0 to 32"),
        Key::Noise => (STROKES, "T",
            "How much colour may vary and still count as uniform (τw): 0.0001 to 1"),
        Key::Detail => (STROKES, "D",
            "How readily small strokes are painted over large ones (ps): 0 to 100"),
        Key::DetailGrowth => (STROKES, "G",
            "Factor on --detail for each larger stroke size (pd): 0.1 to 10"),
        Key::DetailThreshold => (STROKES, "T",
            "How much detail an area needs before it gets small strokes (τv): 0 to 10"),
    };
    (Some(heading).filter(|heading| !heading.is_empty()), value_name, help)
}

/// Returns the help for one value of a flag, if its name is not enough.
fn choice_help(key: Key, name: &str) -> Option<&'static str> {
    Some(match (key, name) {
        (Key::Filter, "auto") => "lanczos3, but for HDR colour a filter that does not ring",
        (Key::Filter, "nearest") => "The source texel under the new texel's centre, for pixel art",
        (Key::Filter, "box") => "The exact average of the area that a texel covers",
        (Key::Filter, "triangle") => "Bilinear",
        (Key::Filter, "mitchell") => "A soft cubic, with little ringing",
        (Key::Filter, "catmull-rom") => "Bicubic",
        (Key::Filter, "lanczos3") => "The sharpest filter",
        (Key::Filter, "kaiser") => "Nearly as sharp as lanczos3, and the usual choice for mips",
        (Key::Filter, "min") => "The minimum of the source texels, for depth pyramids; mips only",
        (Key::Filter, "max") => "The maximum of the source texels, for depth pyramids; mips only",
        (Key::Alpha, "weighted") => {
            "Straight alpha in and out; colour is weighted by alpha when filtered"
        }
        (Key::Alpha, "premultiply") => "Straight alpha in, premultiplied out",
        (Key::Alpha, "premultiplied") => "Premultiplied alpha in and out",
        (Key::Alpha, "independent") => "Alpha is a fourth data channel, and does not affect colour",
        (Key::Fit, "resize") => "Resize to the nearest multiples of the block size",
        (Key::Fit, "pad") => "Repeat the last column and row",
        (Key::Fit, "keep") => {
            "Keep the size, which WebGPU rejects, as Unity does for BC and glTF for uastc"
        }
        (Key::Normal, "xyz") => "Three channels, unless blue is all zero or the format has two",
        (Key::Normal, "xy") => "Two channels: blue is ignored",
        (Key::DdsHeader, "dx10") => "Direct3D 10's header",
        (Key::DdsHeader, "legacy") => "For old readers and three.js: no arrays, and no sRGB tag",
        _ => return None,
    })
}
