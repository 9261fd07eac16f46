//! The flags that say how pixels are taken, filtered and written.

use clap::ValueEnum;
use oxel::{Alpha, Color, Filter, Wrap};

#[derive(clap::Args)]
#[command(next_help_heading = "Pixel options")]
pub struct PixelFlags {
    /// What the colour values stand for: srgb, linear or gamma=G [default: srgb, but linear for
    /// 16-bit grey and floats]
    #[arg(long, value_parser = color)]
    pub color: Option<Color>,
    /// What the output's stand for [default: the same, where its format suits that]
    #[arg(long, value_name = "COLOR", value_parser = color)]
    pub output_color: Option<Color>,
    /// What alpha means [default: weighted, but premultiplied for EXR]
    #[arg(long, value_name = "MODE")]
    pub alpha: Option<AlphaFlag>,
    /// The channels are data, such as a mask: --color linear --alpha independent
    #[arg(long, conflicts_with_all = ["color", "alpha"])]
    pub data: bool,
    /// What lies past the edges: clamp, repeat, mirror or mirror101; or one for x and one for y
    #[arg(long, value_name = "MODE[,MODE]", default_value = "clamp", value_parser = wraps)]
    pub wrap: (Wrap, Wrap),
}

/// Sets `$flags` on any operation's options.
macro_rules! with_pixel_flags {
    ($options:expr, $flags:expr) => {{
        let PixelFlags { color, output_color, alpha, data, wrap: (x, y) } = $flags;
        let mut options = $options.wrap(x, y);
        if data {
            options = options.data();
        }
        if let Some(color) = color {
            options = options.color(color);
        }
        if let Some(color) = output_color {
            options = options.output_color(color);
        }
        if let Some(alpha) = alpha {
            options = options.alpha(alpha.into());
        }
        options
    }};
}
pub(crate) use with_pixel_flags;

/// Declares a flag's values, each named as a variant of the library's own enum.
macro_rules! values {
    ($flag:ident for $library:ident { $($(#[$help:meta])* $value:ident,)* }) => {
        #[derive(Clone, Copy, ValueEnum)]
        pub enum $flag {
            $($(#[$help])* $value,)*
        }

        impl From<$flag> for $library {
            fn from(flag: $flag) -> Self {
                match flag {
                    $($flag::$value => Self::$value,)*
                }
            }
        }
    };
}

pub(crate) use values;

values!(AlphaFlag for Alpha {
    /// Straight in and out; colour is weighted by alpha
    Weighted,
    /// Straight in, premultiplied out
    Premultiply,
    /// Premultiplied in and out
    Premultiplied,
    /// A fourth channel of data
    Independent,
});

values!(FilterFlag for Filter {
    /// lanczos3, but for HDR colour a filter that draws no ring around a highlight
    Auto,
    /// The texel under the new one's centre, for pixel art
    Nearest,
    /// The exact average of the area that a texel covers
    Box,
    /// Bilinear
    Triangle,
    /// A soft cubic, with little ringing
    Mitchell,
    /// Bicubic
    CatmullRom,
    /// The sharpest
    Lanczos3,
    /// Nearly as sharp, and the usual one for mips
    Kaiser,
    /// The least of the texels under one, for depth pyramids; mip chains only
    Min,
    /// The greatest, likewise
    Max,
});

values!(WrapFlag for Wrap { Clamp, Repeat, Mirror, Mirror101, });

fn color(text: &str) -> Result<Color, &'static str> {
    match (text, text.strip_prefix("gamma=").map(str::parse)) {
        ("srgb", _) => Ok(Color::Srgb),
        ("linear", _) | (_, Some(Ok(1.0))) => Ok(Color::Linear),
        (_, Some(Ok(gamma))) => Ok(Color::Gamma(gamma)),
        _ => Err("expected srgb, linear or gamma=G, such as gamma=2.2"),
    }
}

fn wraps(text: &str) -> Result<(Wrap, Wrap), &'static str> {
    let (x, y) = text.split_once(',').unwrap_or((text, text));
    let mode = |name: &str| WrapFlag::from_str(name.trim(), false).map(Wrap::from).ok();
    mode(x).zip(mode(y)).ok_or("expected clamp, repeat, mirror or mirror101, or two with a comma")
}
