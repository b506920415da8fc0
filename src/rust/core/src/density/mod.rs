//! A univariate distribution as a value, and the queries on it. Nothing here depends on the
//! statistic, the smoother or the data that produced it.

mod bounds;
mod continuous;
mod draw;
mod evaluate;
mod grid;
mod highest_density;
mod mixture;
mod modes;
mod moments;
mod nodes;
pub mod piecewise;
mod quantile;
mod transform;

pub use bounds::{Bounds, Side};
pub use continuous::{Continuous, ContinuousDistribution, Function, Moments, Resolution};
pub use highest_density::HighestDensityRegion;
pub use mixture::{ExactEvaluator, KernelMixture, Term};
pub use moments::Risk;
pub use nodes::Nodes;
pub use piecewise::{ParetoTail, PiecewiseDensity};
pub use transform::INTERPOLATION_TOLERANCE;

/// Point masses and a continuous part, whose masses sum to 1.
#[derive(Clone, Debug)]
pub struct Density<'a> {
    pub atoms: Nodes<'a>,
    pub continuous: Option<Continuous<'a>>,
}

impl<'a> Density<'a> {
    /// `atoms` are (value, probability) pairs in increasing order of value.
    pub fn new(
        atoms: impl IntoIterator<Item = (f64, f64)>,
        continuous: Option<Continuous<'a>>,
    ) -> Self {
        Self {
            atoms: atoms.into_iter().filter(|atom| atom.1 > 0.0).collect(),
            continuous,
        }
    }

    pub fn get_continuous_mass(&self) -> f64 {
        self.continuous
            .as_deref()
            .map_or(0.0, |part| part.get_mass())
    }

    /// The smallest closed interval with probability 1.
    pub fn get_support(&self) -> Bounds {
        let continuous = self
            .continuous
            .as_deref()
            .map_or(Bounds::EMPTY, |part| part.get_support());
        continuous.unite(self.atoms.get_range())
    }

    /// Lets a kernel mixture compute its small values from the data. Other parts are exact already.
    pub fn with_exact_evaluator(mut self, evaluator: ExactEvaluator<'a>) -> Self {
        if let Some(Continuous::Kernel(mixture)) = &mut self.continuous {
            mixture.exact = Some(evaluator);
        }
        self
    }
}

impl From<PiecewiseDensity> for Density<'_> {
    fn from(piecewise: PiecewiseDensity) -> Self {
        Self::new([], Some(Continuous::Piecewise(piecewise)))
    }
}

#[cfg(test)]
mod tests;
