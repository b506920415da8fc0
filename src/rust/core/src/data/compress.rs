//! A few weighted points that give the same kernel estimate as the sample.

use super::gauss_rule::gauss_rule;
use super::{Cells, Point, Sample};
use crate::kernel::Kernel;
use crate::numerics::parallel;

impl Sample<'_> {
    /// Sorted (value - origin, fraction) pairs whose smooth by `kernel` meets its error tolerance.
    pub fn compress(&self, origin: f64, kernel: &Kernel) -> Vec<Point> {
        let discontinuity_order = kernel
            .0
            .iter()
            .filter_map(|c| c.shape.get_discontinuity_order())
            .min();
        let list_uncompressed = || {
            self.to_table()
                .points()
                .map(|(x, fraction)| (x - origin, fraction))
                .collect()
        };
        // Four Gauss points err by under 4e-7 of a Gaussian's peak in a cell 1.1 deviations wide.
        let mut width = kernel.get_min_scale()
            * [1.0 / 16.0, 1.0 / 8.0, 0.25, 0.5, 1.1][discontinuity_order.unwrap_or(4) as usize];
        loop {
            let unresolvable = width < 1e-7 * (self.high - self.low) && self.is_table();
            if unresolvable
                || discontinuity_order.is_some() && self.is_table() && self.values().len() <= 2048
            {
                return list_uncompressed();
            }
            // With a power of two, cells and offsets are exact however far out they lie.
            let has_large_offset = self.low.abs().max(self.high.abs()) > 1e7 * width;
            let cells = Cells::new(
                self,
                0.0,
                if has_large_offset {
                    width.log2().floor().exp2()
                } else {
                    width
                },
            );
            let (points, max_cell_weight) = cells.compute_gauss_points(origin);
            let Some(order) = discontinuity_order else {
                return points;
            };
            // At a discontinuity, the error is about its size over a fifth of a cell
            // that holds more than four points.
            let relative = cells.width / kernel.get_min_scale();
            let error = max_cell_weight * 0.2 * (0.2 * relative).powi(order)
                / find_peak_weight(&points, kernel);
            let excess = error / (0.5 * kernel.get_error_tolerance());
            if excess <= 1.0 {
                return points;
            }
            let refinement = (1.5 * excess).powf(1.0 / f64::from(order + 1)).max(2.0);
            if refinement * points.len() as f64 > 0.25 * self.values().len() as f64 {
                return list_uncompressed();
            }
            width = cells.width / refinement;
        }
    }
}

impl Cells {
    /// Each cell's Gauss points, measured from `origin`, and the largest fraction of a cell that may
    /// have held more points than it gave.
    pub fn compute_gauss_points(&self, origin: f64) -> (Vec<Point>, f64) {
        let pieces = parallel::map_ranges(self.cells.len(), 100.0, |range| {
            let (mut points, mut max_cell_weight) = (Vec::with_capacity(4 * range.len()), 0f64);
            for cell in &self.cells[range] {
                let (before, centre) = (
                    points.len(),
                    cell.index * self.width + (self.origin - origin),
                );
                gauss_rule(&cell.moments, |(u, fraction)| {
                    points.push((centre + u * self.width, fraction))
                });
                if points.len() - before == 4 {
                    max_cell_weight = max_cell_weight.max(cell.moments[0]);
                }
            }
            (points, max_cell_weight)
        });
        let (points, max_cell_weight): (Vec<Vec<Point>>, Vec<f64>) = pieces.into_iter().unzip();
        (
            points.concat(),
            max_cell_weight.into_iter().fold(0.0, f64::max),
        )
    }
}

/// The largest fraction of the weight within one standard deviation of the kernel of any value.
fn find_peak_weight(points: &[Point], kernel: &Kernel) -> f64 {
    let (mut first, mut fraction, mut largest) = (0, 0.0, 0f64);
    for &(value, weight) in points {
        fraction += weight;
        while value - points[first].0 > 2.0 * kernel.get_min_scale() {
            fraction -= points[first].1;
            first += 1;
        }
        largest = largest.max(fraction);
    }
    largest
}
