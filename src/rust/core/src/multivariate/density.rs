//! The primitives that every estimate of several variables provides.

use crate::Result;
use crate::data::{Dataset, Matrix, Region};

/// With this many draws, the standard error of a region's probability is at most 0.0025.
const HDR_DRAW_COUNT: usize = 40_000;

pub trait MultivariateDensity {
    /// Accurate even where the density underflows. The points are finite.
    fn evaluate_log_pdf(&self, points: &Matrix) -> Vec<f64>;

    /// The same `seed` gives the same rows on any number of threads.
    fn draw_samples(&self, count: usize, seed: u64) -> Result<Matrix<'static>>;

    /// The default limits of a uniform grid.
    fn compute_limits(&self, data: &Dataset) -> Region;

    /// The default axes of a grid in two variables.
    fn build_axes(&self, data: &Dataset) -> [Vec<f64>; 2];

    fn evaluate_pdf(&self, points: &Matrix) -> Vec<f64> {
        self.evaluate_log_pdf(points)
            .into_iter()
            .map(f64::exp)
            .collect()
    }

    /// The density at every pair of values from two increasing axes. The first varies fastest.
    fn evaluate_on_grid(&self, [x, y]: [&[f64]; 2]) -> Vec<f64> {
        let evaluate_lines = |lines: &[f64]| {
            let mut values = x.repeat(lines.len());
            values.extend(
                lines
                    .iter()
                    .flat_map(|&value| std::iter::repeat_n(value, x.len())),
            );
            self.evaluate_pdf(&Matrix::new(values, 2))
        };
        y.chunks((1 << 18) / x.len() + 1)
            .flat_map(evaluate_lines)
            .collect()
    }
}

/// For each level, the density above which that much probability lies (Hyndman 1996).
pub fn compute_hdr_thresholds(
    density: &dyn MultivariateDensity,
    levels: &[f64],
) -> Result<Vec<f64>> {
    let mut heights = density.evaluate_pdf(&density.draw_samples(HDR_DRAW_COUNT, 1)?);
    heights.sort_unstable_by(|a, b| b.total_cmp(a));
    let find_threshold =
        |level: &f64| heights[(level * (HDR_DRAW_COUNT - 1) as f64).round() as usize];
    Ok(levels.iter().map(find_threshold).collect())
}
