//! Bézier curves as polylines.

pub mod cpu;
pub mod gpu;
pub mod memory;

use glam::Vec2;
use oxel_shared::tessellate::Curve;
use oxel_shared::tessellate::{self as shared, MAX_COORDINATE};

use crate::base::{Error, Result, require};
use crate::types::polylines::MOST_VERTICES_IN_ALL;

/// A guess at the vertices of a curve, before they are counted.
const TYPICAL_VERTICES: usize = 24;

/// How many vertices a curve gets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// Enough that no point of the curve is farther than this from the polyline, nor any of the
    /// polyline from the curve.
    Tolerance(f32),
    /// As in cuda-samples: 16 times the curvature, from 4 to 32, evenly spaced in the parameter. It
    /// bounds no distance.
    ///
    /// The curvature is a quarter of the greatest second derivative, over the chord's length. For a
    /// quadratic, that is how many chords its control point lies from the middle of its chord. A
    /// line has its two ends.
    Curvature,
}

/// How to tessellate. The default is a tolerance of 0.25.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct TessellateOptions {
    rule: Rule,
    max_vertices: u32,
}

impl Default for TessellateOptions {
    fn default() -> Self {
        Self { rule: Rule::Tolerance(0.25), max_vertices: 1 << 28 }
    }
}

impl TessellateOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the rule.
    pub fn rule(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// Sets the rule to [`Rule::Tolerance`].
    pub fn tolerance(self, tolerance: f32) -> Self {
        self.rule(Rule::Tolerance(tolerance))
    }

    /// Refuses curves that need more vertices than this, before any is made. The default is 2²⁸,
    /// and the most 2³¹.
    pub fn max_vertices(self, max_vertices: u32) -> Self {
        Self { max_vertices, ..self }
    }

    /// Refuses what is out of range, so that no curve has to be read first. Running the options
    /// checks them too.
    pub fn check(&self) -> Result<()> {
        self.check_count(0)
    }

    /// As [`Self::check`], and refuses as many as `curves` if their ends alone are too many.
    pub fn check_count(&self, curves: usize) -> Result<()> {
        Recipe::new(curves, self).map(drop)
    }
}

/// Options that have been checked, for a number of curves.
pub struct Recipe {
    count: u32,
    rule: shared::VertexRule,
    limit: u32,
}

impl Recipe {
    pub fn new(curves: usize, options: &TessellateOptions) -> Result<Self> {
        let rule = match options.rule {
            Rule::Curvature => shared::VertexRule::CURVATURE,
            Rule::Tolerance(tolerance) => {
                let is_sound = tolerance > 0.0 && tolerance.is_finite();
                require!(is_sound, "a tolerance is a finite number over 0, not {tolerance}");
                shared::VertexRule::with_tolerance(tolerance)
            }
        };
        let limit = options.max_vertices;
        require!(
            limit <= MOST_VERTICES_IN_ALL,
            "the limit on vertices is at most 2^31, not {limit}"
        );
        require_vertices((curves as u64).saturating_mul(2), limit)?;
        Ok(Self { count: curves as u32, rule, limit })
    }

    pub fn transfer_bytes(&self) -> usize {
        self.count as usize * (size_of::<Curve>() + TYPICAL_VERTICES * size_of::<Vec2>())
    }
}

pub fn require_vertices(needed: u64, limit: u32) -> Result<()> {
    if needed > limit.into() { Err(Error::TooManyVertices { needed, limit }) } else { Ok(()) }
}

/// Why `rule` does not accept `curve`.
pub fn refusal(index: usize, curve: &Curve, rule: shared::VertexRule) -> Error {
    let coordinates = || curve.points().iter().flat_map(Vec2::to_array);
    let reason = match rule.tolerance() {
        Some(tolerance) if shared::VertexRule::CURVATURE.accepts(curve) => format!(
            "a tolerance of {tolerance:?} is under the {:?} that f32 can hold for the {curve:?}",
            curve.least_tolerance()
        ),
        _ if !coordinates().all(f32::is_finite) => format!("the {curve:?} is not finite"),
        _ if coordinates().any(|value| value.abs() > MAX_COORDINATE) => {
            format!("the {curve:?} is past the limit of ±{MAX_COORDINATE:e}")
        }
        _ => format!("the {curve:?} is no line, quadratic or cubic"),
    };
    Error::Curve { index, reason }
}
