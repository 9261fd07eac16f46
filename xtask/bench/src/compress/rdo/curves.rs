//! Curves of quality against size, for oxel and for a peer.

use std::path::Path;

use anyhow::{Result, anyhow};
use oxel::{Chain, Format};
use oxel_report::{BC7ENC, KTX_CREATE, Results, Table};
use rayon::prelude::*;

use super::compress;
use crate::compress::curve::{Point, at_size, curve};
use crate::compress::measures::Packer;
use crate::compress::textures::Texture;
use crate::peers::bc7enc;
use crate::peers::ktx::Ktx;

const STRENGTHS: &[f32] = &[0.0, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];
/// The sizes at which the curves are compared, as fractions of oxel's size without RDO. The last is
/// the smallest.
const SIZES: [(&str, f64); 3] =
    [("a tenth smaller", 0.9), ("a fifth smaller", 0.8), ("a third smaller", 2.0 / 3.0)];

/// Another encoder with RDO. BC7 and BC1 have the path of `bc7enc`.
#[derive(Clone, Copy)]
pub enum Peer<'a> {
    Bc7(&'a Path),
    Bc1(&'a Path),
    Uastc(Ktx<'a>),
}

impl Peer<'_> {
    pub fn format(self) -> Format {
        match self {
            Self::Bc7(_) => Format::Bc7,
            Self::Bc1(_) => Format::Bc1,
            Self::Uastc(_) => Format::Uastc,
        }
    }

    fn lambdas(self) -> &'static [f32] {
        match self {
            Self::Bc7(_) => &[0.0, 0.1, 0.25, 0.5, 1.0, 2.0],
            Self::Bc1(_) => &[0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0],
            Self::Uastc(_) => &[0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0],
        }
    }

    /// Returns the one of [`Self::lambdas`] that makes the crops about a sixth smaller.
    pub fn timed_lambda(self) -> f32 {
        match self {
            Self::Bc7(_) => 0.25,
            Self::Bc1(_) => 2.0,
            Self::Uastc(_) => 1.0,
        }
    }

    pub fn compress(self, texture: &Texture, lambda: f32) -> Result<Chain> {
        match self {
            Self::Bc7(program) | Self::Bc1(program) => {
                bc7enc::compress(program, texture, self.format(), lambda)
            }
            Self::Uastc(ktx) => ktx.uastc(texture, 2, lambda),
        }
    }
}

/// Both encoders' curves on one set of images. Each starts without RDO.
pub struct Curves<'a> {
    pub peer: Peer<'a>,
    set: &'a str,
    ours: Vec<Point>,
    theirs: Vec<Point>,
}

/// Measures the curves for each peer and named set of images.
pub fn measure<'a>(cases: &[(Peer<'a>, (&'a str, &[Texture]))]) -> Result<Vec<Curves<'a>>> {
    let curves = cases.par_iter().with_max_len(1).map(|&(peer, (set, textures))| {
        let packed =
            |chain: Chain| Packer::Zstandard.bits_per_texel(&chain).map(|bits| (chain, bits));
        let theirs = |texture: &_, lambda| packed(peer.compress(texture, lambda)?);
        let ours = |texture: &_, strength| packed(compress(texture, peer.format(), strength)?);
        let (theirs, ours) = rayon::join(
            || curve(textures, peer.lambdas(), theirs),
            || curve(textures, STRENGTHS, ours),
        );
        Ok(Curves { peer, set, ours: ours?, theirs: theirs? })
    });
    curves.collect()
}

impl Curves<'_> {
    /// Returns the strength at which oxel's size equals the peer's at `lambda`.
    pub fn strength_like(&self, lambda: f32) -> Option<f32> {
        let theirs = self.theirs.iter().find(|point| point.setting == lambda)?;
        Some(at_size(&self.ours, theirs.bits)?.setting)
    }

    /// Records both curves, and oxel's lead at each of [`SIZES`].
    pub fn record(&self, results: &mut Results) {
        let case = &format!("{}, {}", self.peer.format(), self.set);
        let sizes = SIZES.map(|(name, fraction)| (name, fraction * self.ours[0].bits));
        let [.., (_, smallest)] = sizes;
        let peer = if matches!(self.peer, Peer::Uastc(_)) { KTX_CREATE } else { BC7ENC };
        for (encoder, curve) in [("oxel", &self.ours), (peer, &self.theirs)] {
            // A curve ends with its first point beyond the sizes that are compared.
            let within = curve.iter().take_while(|point| point.bits >= smallest).count();
            for point in curve.iter().take(within + 1) {
                point.record(Table::RdoCurves, &format!("{case}, {encoder}"), results);
            }
        }
        for (size, bits) in sizes {
            match [&self.ours, &self.theirs].map(|curve| at_size(curve, bits)) {
                [Some(ours), Some(theirs)] => {
                    results.add(
                        Table::RdoLeadDecibels,
                        case,
                        size,
                        ours.decibels - theirs.decibels,
                    );
                    results.add(Table::RdoLeadScores, case, size, ours.score - theirs.score);
                }
                [ours, _] => {
                    let encoder = if ours.is_none() { "oxel" } else { peer };
                    let reason = anyhow!("the curve of {encoder} does not pass that size");
                    results.skip(&format!("{case}, {size}"), &reason);
                }
            }
        }
    }
}
