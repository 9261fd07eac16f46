//! The help text of each setting's flag.

use crate::batch::Operation;
use crate::batch::setting::Key;

const LEVELS: &str = "Levels";
const CONTENT: &str = "Cut-outs, normal maps and roughness";
const TARGET: &str = "Targets";
const STORAGE: &str = "Storage";
const BLOCKS: &str = "Compressed formats (other formats ignore these)";
const PIXELS: &str = "Pixel options";
const STROKES: &str = "Strokes, with the symbols of Kyprianidis (2011)";

/// Returns a flag's heading, the name of its value, and its help.
#[rustfmt::skip]
pub fn help(operation: Operation, key: Key) -> (Option<&'static str>, &'static str, &'static str) {
    let (heading, value_name, help) = match key {
        Key::Filter if operation == Operation::Resize => ("", "FILTER", "The resampling filter"),
        Key::Filter if operation == Operation::Pack => (LEVELS, "FILTER",
            "The filter for --size [default: auto], and for a texture's levels [default: box]"),
        Key::Filter if [Operation::Normal, Operation::Gltf].contains(&operation) => (LEVELS, "FILTER",
            "The filter that makes each level from the one above [default: box]"),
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
        Key::Coverage if operation == Operation::Convert => (BLOCKS, "T",
            "Keep each texel's alpha on its side of an alpha test at T"),
        Key::Normal if operation == Operation::Convert => (BLOCKS, "KIND",
            "Encode the texture as a normal map; one of two channels gets its z if the format needs it"),
        Key::FlipGreen if operation == Operation::Normal => ("", "",
            "Make green point down, as Direct3D and Unreal expect [default: up, as OpenGL, glTF, \
            Unity and Godot expect]"),
        Key::Format if operation == Operation::Convert => (STORAGE, "FMT",
            "The new format; with the texture's own, or with none, the blocks are copied bit for bit"),
        Key::Format if operation == Operation::Gltf => (STORAGE, "FMT",
            "etc1s or uastc, for every texture [default: etc1s for colour, uastc for normals and data]"),
        Key::Format if operation == Operation::Normal => (STORAGE, "FMT",
            "The texture's format, such as bc5 for desktops, astc4x4 or eac-rg for phones, \
            or uastc for the web [default: one that engines sample correctly]"),
        Key::OutputSwizzle if operation == Operation::Normal => (STORAGE, "RGBA",
            "Source of each stored channel: four of r, g, b, a, 0 and 1, where a leading - inverts \
            that channel; 1g1r gives the DXT5nm layout"),
        Key::Data if operation == Operation::Convert => (PIXELS, "",
            "Treat the channels as data, such as a mask: linear, with independent alpha"),
        Key::Zstd if operation == Operation::Convert => (STORAGE, "LEVEL",
            "Supercompress KTX2 with Zstandard, at a level from 1 to 22, or 0 for none; \
            --zstd alone is 9 [default: as the input is, but 9 when encoding uastc or with --rdo]"),
        Key::DdsHeader if operation == Operation::Convert => (STORAGE, "HEADER",
            "Which DDS header to write [default: the input's, or else dx10]"),
        Key::Color if operation == Operation::Convert => (PIXELS, "COLOR",
            "srgb or linear, for a DDS or .astc file that does not record it"),
        Key::Rdo if operation == Operation::Gltf => (BLOCKS, "STRENGTH",
            "How much quality to give up for a smaller file: 0 for the best, up to about 4 [default: 1]"),
        Key::Size if operation == Operation::Pack => ("", "WxH",
            "Resize the inputs to this size [default: refuse inputs of different sizes]"),
        Key::Target if operation == Operation::Gltf => (TARGET, "TARGET",
            "The platform; glTF holds only the formats of web"),
        Key::Target => (TARGET, "TARGET",
            "Choose each texture's format, fit and supercompression for a platform, from the role \
            that its name and pixels suggest; other flags override it, and --dry-run shows each choice"),
        Key::Role => (TARGET, "ROLE", "What the texture holds, in place of the target's guess"),
        Key::Omit => (TARGET, "FLAG,...", "Flags that must not be chosen, such as coverage or rdo"),
        Key::OutputSwizzle => (STORAGE, "RGBA",
            "Like --swizzle, but after filtering; 1g1r gives a normal map the DXT5nm layout"),
        Key::RoughnessFrom => (CONTENT, "NORMAL_MAP",
            "Raise each level's roughness by the variance of the normals under it, so that \
            highlights do not sparkle; implies --data"),
        Key::RoughnessChannel => (CONTENT, "CHANNEL",
            "The channel that holds roughness: r, g, b or a, with a leading - for smoothness \
            [default: g, or every channel of a grey image]"),
        Key::R => ("", "SOURCE",
            "Red: a grey FILE, FILE:CHANNEL with r, g, b or a, FILE:-CHANNEL to invert it, \
            or a number from 0 to 1 [default: 0]"),
        Key::G => ("", "SOURCE", "Green [default: 0]"),
        Key::B => ("", "SOURCE", "Blue [default: 0]"),
        Key::A => ("", "SOURCE", "Alpha [default: 1]"),
        Key::Strength => ("", "S",
            "How far white is above black, in texels; a negative one reads the map as depths"),
        Key::KeepOriginals => ("", "", "Keep the old images, as a fallback for readers without KTX2"),
        Key::AllowFolder => ("", "DIR",
            "Let the model read buffers and images from this folder, as well as from its own"),
        Key::DropTags => (STORAGE, "",
            "Leave out the tags that the new container cannot hold, instead of refusing"),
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
pub fn choice_help(key: Key, name: &str) -> Option<&'static str> {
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
        (Key::Target, "desktop") => "BC formats",
        (Key::Target, "mobile") => "ASTC and EAC",
        (Key::Target, "web") => "ETC1S and UASTC",
        (Key::DdsHeader, "dx10") => "Direct3D 10's header",
        (Key::DdsHeader, "legacy") => "For old readers and three.js: no arrays, and no sRGB tag",
        _ => return None,
    })
}
