//! A drawing: curves joined into subpaths, and the size of their page.

mod cascade;
mod css;
mod left_out;
mod numbers;
mod outlines;
mod preview;
mod random;
mod sheet;
mod survey;
mod text;

use std::fs::File;
use std::io::Read;
use std::panic::resume_unwind;
use std::path::Path;
use std::{fmt, thread};

use flate2::read::MultiGzDecoder;
use glam::Vec2;
use oxel_shared::tessellate::Curve;
use usvg::roxmltree::{Document, Error as XmlError, ParsingOptions};
use usvg::{ImageHrefResolver, Options, Resolvers, Tree};

use self::left_out::LeftOut;
pub use self::text::PolylineFormat;
use crate::base::buffer::zeroed;
use crate::base::threads::cannot_start;
use crate::base::{Error, Result, require};
use crate::types::Polylines;
use crate::types::polylines::require_curves;

/// The maximum size of an SVG in bytes, after decompression.
const MAX_BYTES: u64 = 1 << 30;
/// The parsers recurse into nested elements. In an unoptimised build, the 1024 levels that they allow
/// overflow the 2 MiB stack of an ordinary thread.
const PARSER_STACK_BYTES: usize = 64 << 20;
const GZIP: [u8; 2] = [0x1f, 0x8b];
/// Without this rule, `usvg` would add the background colour as a rectangle.
const NO_BACKGROUND: &str = "svg { background-color: none !important }";

/// The outlines of an SVG's shapes, as curves in pixels, with x to the right and y down.
///
/// ```
/// use oxel::{Device, Drawing, TessellateOptions};
///
/// let svg = br#"<svg xmlns="http://www.w3.org/2000/svg"><circle cx="9" cy="9" r="8"/></svg>"#;
/// let drawing = Drawing::read(&svg[..], 1.0)?;
/// let quarters = Device::auto().tessellate(drawing.curves(), &TessellateOptions::new())?;
/// assert_eq!((quarters.len(), drawing.join(&quarters)?.len()), (4, 1));
/// # Ok::<(), oxel::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Drawing {
    size: Vec2,
    curves: Vec<Curve>,
    /// The first curve of each subpath.
    starts: Vec<usize>,
    left_out: LeftOut,
}

impl Drawing {
    /// The default `side` that `oxel tessellate --random` passes to [`Self::random`].
    pub const DEFAULT_RANDOM_SIDE: f64 = 1024.0;

    /// Reads an SVG or SVGZ file, and multiplies its pixel coordinates by `scale`. It never opens
    /// any other file.
    pub fn open(path: impl AsRef<Path>, scale: f64) -> Result<Self> {
        let path = path.as_ref();
        let read = || Self::read(File::open(path)?, scale);
        read().map_err(|error| error.in_file(path))
    }

    /// Reads SVG or SVGZ like [`Self::open`], from any reader.
    pub fn read(reader: impl Read, scale: f64) -> Result<Self> {
        require_scale(scale)?;
        let mut bytes = read_within_limit(reader)?;
        if bytes.starts_with(&GZIP) {
            bytes = read_within_limit(MultiGzDecoder::new(&bytes[..]))
                .map_err(|error| Error::Decode(format!("cannot unpack it: {error}")))?;
        }
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let text = css::simplified(&text);
        thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(PARSER_STACK_BYTES);
            let parsing = parser.spawn_scoped(scope, || Self::parse(&text, scale));
            parsing.map_err(cannot_start)?.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    fn parse(text: &str, scale: f64) -> Result<Self> {
        let damaged =
            |cause: &dyn fmt::Display| Error::Decode(format!("cannot read it as SVG: {cause}"));
        let parse = |text| {
            let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
            Document::parse_with_options(text, options).map_err(|error| damaged(&error))
        };
        let document = parse(text)?;
        let left_out = survey::survey(&document)?;
        let inlined = cascade::inlined(&document)?;
        let document = inlined.as_deref().map_or(Ok(document), parse)?;

        let options = Options { style_sheet: Some(NO_BACKGROUND.into()), ..Options::default() };
        let image_href = ImageHrefResolver {
            resolve_data: Box::new(|_, _, _, _| None),
            resolve_string: Box::new(|_, _, _| None),
        };
        // `Resolvers` has another field if any crate in the build enables `usvg`'s text feature.
        #[allow(clippy::needless_update)]
        let resolvers = Resolvers { image_href, ..Resolvers::default() };
        let tree =
            Tree::from_xmltree(&document, &options, &resolvers).map_err(|error| match error {
                usvg::Error::ElementsLimitReached
                | usvg::Error::ParsingFailed(XmlError::NodesLimitReached) => Error::Invalid(
                    "it is over the limit of a million elements, nested 1024 deep".into(),
                ),
                _ => damaged(&error),
            })?;
        Ok(outlines::of(&tree, scale, left_out))
    }

    /// Generates the chain of `count` random quadratics that cuda-samples tessellates, in a square
    /// of `side` pixels. The chain starts at the origin, and is the same on every machine.
    pub fn random(count: usize, side: f64) -> Result<Self> {
        require_scale(side)?;
        require_curves(count)?;
        let mut curves = zeroed(count as u64)?;
        random::fill(&mut curves, side);
        let starts = if count == 0 { vec![] } else { vec![0] };
        Ok(Self { size: Vec2::splat(side as f32), curves, starts, left_out: LeftOut::default() })
    }

    /// Returns the width and height of the page. Curves may lie outside it.
    pub fn size(&self) -> Vec2 {
        self.size
    }

    /// Returns the curves of every subpath, in painting order.
    pub fn curves(&self) -> &[Curve] {
        &self.curves
    }

    /// Returns a phrase, such as `2 images`, for each type of content in the file that the curves
    /// do not represent.
    pub fn left_out(&self) -> Vec<String> {
        self.left_out.phrases()
    }

    /// Returns warnings that name `path`, if content was left out or no shape is visible.
    #[cfg(feature = "cli")]
    pub(crate) fn warnings(&self, path: &Path) -> Vec<String> {
        let (name, left_out) = (path.display(), self.left_out());
        let mut warnings = Vec::new();
        if !left_out.is_empty() {
            warnings.push(format!("{name}: left out {}", left_out.join(", ")));
        }
        if self.curves.is_empty() {
            warnings.push(format!("{name} has no visible shapes"));
        }
        warnings
    }

    /// Joins `polylines`, one per curve, into one polyline per subpath. A closed subpath's polyline
    /// ends on its first vertex.
    pub fn join(&self, polylines: &Polylines) -> Result<Polylines> {
        let count = self.curves.len();
        let given = polylines.len();
        require!(count == given, "expected a polyline for each of {count} curves, not {given}");
        let mut vertices = zeroed((polylines.vertices.len() - count + self.starts.len()) as u64)?;
        let mut offsets = Vec::new();
        let mut starts = self.starts.iter().peekable();
        let mut end = 0;
        for (index, polyline) in polylines.iter().enumerate() {
            match starts.next_if_eq(&&index) {
                Some(_) => offsets.push(end as u32),
                None => end -= 1,
            }
            vertices[end..][..polyline.len()].copy_from_slice(polyline);
            end += polyline.len();
        }
        offsets.push(end as u32);
        Ok(Polylines { vertices, offsets, made_on: polylines.made_on.clone() })
    }
}

impl fmt::Debug for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let curves = self.curves.len();
        let subpaths = self.starts.len();
        write!(f, "Drawing({curves} curves in {subpaths} subpaths, on {})", self.size)
    }
}

fn require_scale(scale: f64) -> Result<()> {
    let is_valid = scale > 0.0 && scale.is_finite();
    require!(is_valid, "a scale must be a finite number above 0, not {scale}");
    Ok(())
}

fn read_within_limit(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let count = reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    require!(count as u64 <= MAX_BYTES, "it is over the limit of 1 GiB of SVG");
    Ok(bytes)
}
