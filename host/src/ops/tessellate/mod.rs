//! Tessellates Bézier curves into polylines.

pub mod cpu;
pub mod gpu;
pub mod memory;

use glam::Vec2;
use oxel_shared::tessellate::Curve;
use oxel_shared::tessellate::{self as shared, MAX_COORDINATE};

use crate::base::{Error, Result, require};
use crate::types::polylines::MAX_TOTAL_VERTICES;

/// An estimate of the number of vertices per curve, for use before they are counted.
const TYPICAL_VERTICES: usize = 24;

/// The rule that decides how many vertices a curve gets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rule {
    /// Uses enough vertices that every point of the curve is within this distance of the polyline,
    /// and every point of the polyline is within it of the curve.
    Tolerance(f32),
    /// Uses the rule from cuda-samples: the vertex count is 16 times the curvature, clamped to
    /// between 4 and 32, and the vertices are evenly spaced in the parameter. This gives no bound
    /// on the error.
    ///
    /// The curvature is a quarter of the maximum second derivative, divided by the chord's length.
    /// For a quadratic, that is the distance from the control point to the chord's midpoint, in
    /// chord lengths. A line gets only its two endpoints.
    Curvature,
}

/// The options of tessellation. The default is a tolerance of 0.25.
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
    /// Returns the default options.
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

    /// Sets the maximum total number of vertices, up to 2³¹. Curves that need more are rejected
    /// before any vertex is computed. The default is 2²⁸.
    pub fn max_vertices(self, max_vertices: u32) -> Self {
        Self { max_vertices, ..self }
    }

    /// Checks that the options are in range, so that errors can be reported before any curve is
    /// read. Tessellating also checks them.
    pub fn check(&self) -> Result<()> {
        self.check_count(0)
    }

    /// Checks the options like [`Self::check`], and also that the endpoints of `curves` curves do
    /// not already exceed the vertex limit.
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
                let is_valid = tolerance > 0.0 && tolerance.is_finite();
                require!(
                    is_valid,
                    "the tolerance must be a finite number above 0, not {tolerance}"
                );
                shared::VertexRule::with_tolerance(tolerance)
            }
        };
        let limit = options.max_vertices;
        require!(limit <= MAX_TOTAL_VERTICES, "the vertex limit must be at most 2^31, not {limit}");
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

/// Returns the error that explains why `rule` rejects `curve`.
pub fn invalid_curve_error(index: usize, curve: &Curve, rule: shared::VertexRule) -> Error {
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
        _ => format!("the {curve:?} is not a line, a quadratic or a cubic"),
    };
    Error::Curve { index, reason }
}
