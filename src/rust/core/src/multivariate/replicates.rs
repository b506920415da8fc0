//! The sampling error of the adaptive estimate, from fits to random halves of the observations.
//! For a mean, the variance among halves is the sampling variance of the whole. Unlike a bootstrap
//! resample, a half has no new ties.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Binomial;

use super::MultivariateDensity;
use super::adaptive::{AdaptiveDensity, fit_adaptive};
use crate::data::{Dataset, Matrix};
use crate::smoother::adaptive::AdaptiveSettings;
use crate::{Error, Result};

const REPLICATE_COUNT: u64 = 40;
/// Halves of a tiny or nearly constant sample may have no fit. At least this many must.
const MIN_FITTED_COUNT: f64 = 10.0;

/// The fits to halves that depend on neither row order nor the use of counts.
pub fn iterate_replicates(
    data: &Dataset,
    settings: &[AdaptiveSettings],
) -> impl Iterator<Item = AdaptiveDensity> {
    let distinct = data.list_distinct_observations();
    (0..REPLICATE_COUNT).filter_map(move |seed| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let draw = |&(row, count): &(usize, f64)| {
            let kept = rng.sample(Binomial::new(count as u64, 0.5).expect("a probability"));
            (kept > 0).then(|| {
                (
                    row,
                    kept as f64,
                    data.weights.map_or(1.0, |weights| weights[row]),
                )
            })
        };
        let (rows, counts, weights): (Vec<usize>, Vec<f64>, Vec<f64>) =
            distinct.iter().filter_map(draw).collect();
        let half = (!rows.is_empty()).then(|| {
            Dataset::new(
                data.matrix().select_rows(&rows),
                Some(&weights),
                Some(&counts),
            )
        })?;
        Some(fit_adaptive(&half, settings).ok()?.density)
    })
}

/// `dispersion` is that of the fit to all the data.
pub fn compute_standard_errors(
    data: &Dataset,
    settings: &[AdaptiveSettings],
    dispersion: f64,
    points: &Matrix,
) -> Result<Vec<f64>> {
    // Welford's updates, with the root of the sum of squares so that no square overflows.
    let (mut count, mut totals) = (0.0, vec![(0.0, 0f64); points.row_count()]);
    for replicate in iterate_replicates(data, settings) {
        count += 1.0;
        for ((mean, norm), value) in totals.iter_mut().zip(replicate.evaluate_pdf(points)) {
            *norm = norm.hypot((value - *mean) * f64::sqrt(1.0 - 1.0 / count));
            *mean += (value - *mean) / count;
        }
    }
    if count < MIN_FITTED_COUNT {
        return Err(Error::Input(
            "`interval` needs more distinct rows of `x`.".into(),
        ));
    }
    Ok(totals
        .iter()
        .map(|total| total.1 * (dispersion / (count - 1.0)).sqrt())
        .collect())
}
