//! Ensembles of one variable as the terms of a [`crate::density::KernelMixture`].

use super::product::ProductEstimate;
use super::quadrature::{Accuracy, SparseLattice};
use crate::Result;
use crate::data::{Dataset, Matrix, Sample, WeightedPoints, Weights};
use crate::density::Term;
use crate::kernel::Kernel;
use crate::multivariate::{Component, KernelEstimate, MultivariateDensity};
use crate::numerics::parallel;

/// Searches over larger samples of one variable run on compressed data.
pub(super) fn is_compressed(data: &Dataset) -> bool {
    data.dimension() == 1 && data.n > 20_000.0
}

/// Terms whose sum is `mass` times the estimate.
pub fn convert_mixture(estimate: &KernelEstimate, mass: f64) -> Vec<Term<'static>> {
    let build_term = |component: &Component| {
        parallel::checkpoint(None);
        let kernel = component
            .kernel
            .univariate
            .scale_by(component.kernel.bandwidths[0]);
        Term::from_sample(
            &convert_to_sample(&component.get_points()),
            &kernel,
            mass * component.weight,
        )
    };
    estimate.components.iter().map(build_term).collect()
}

pub fn convert_product(product: &ProductEstimate, mass: f64) -> Result<Term<'static>> {
    let lattice = SparseLattice::new(product, 0.25, Accuracy::Final)?;
    let points = lattice
        .indices
        .iter()
        .zip(product.evaluate_pdf(&lattice.build_nodes()));
    let values: Vec<(f64, f64)> = points.map(|(index, y)| (index[0] as f64, y)).collect();
    Ok(Term::interpolate(
        lattice.origin[0],
        lattice.steps[0],
        &values,
        mass,
    ))
}

fn convert_to_sample<'a>(points: &'a WeightedPoints) -> Sample<'a> {
    let values = points.matrix.get_column(0);
    match &points.weights {
        Weights::Equal(_) => Sample::unweighted(values),
        Weights::PerRow(weights) => Sample::new(values, Some(weights[..].into()), None),
    }
}

/// Runs `work` on the data or, for a large sample of one variable, on points with fractional counts
/// that give the same sums of any function as smooth as a Gaussian with standard deviation `scale`.
pub(super) fn with_compressed_data<T>(
    data: &Dataset,
    scale: f64,
    work: impl FnOnce(&Dataset) -> T,
) -> T {
    if !is_compressed(data) {
        return work(data);
    }
    let points = data
        .get_marginal(0)
        .compress(0.0, &Kernel::gaussian().scale_by(scale));
    let kept = points.into_iter().filter(|point| point.1 > 0.0);
    let (values, counts): (Vec<f64>, Vec<f64>) =
        kept.map(|(value, weight)| (value, weight * data.n)).unzip();
    work(&Dataset::new(Matrix::new(values, 1), None, Some(&counts)))
}
