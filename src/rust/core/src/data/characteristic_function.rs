//! The characteristic function of binned points, from eight real FFTs of the cells' moments.

use std::f64::consts::TAU;

use crate::numerics::fft::{self, Complex};
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes};

use super::cell_grid::Cell;
use super::unsorted_binning::Extent;
use super::{Cells, Sample};

pub struct CharacteristicFunction {
    size: usize,
    /// The FFT of each moment.
    moments: Vec<Vec<Complex>>,
}

impl CharacteristicFunction {
    /// The function of the values minus `origin`, with a period of `size` cells of this `width`.
    pub fn from_sample(sample: &Sample, origin: f64, width: f64, size: usize) -> Self {
        Self::from_wrapped_cells(
            &Cells::from_extent(sample, origin, width, Extent::Period(size as f64)).cells,
            size,
        )
    }

    /// Cells wrap round a period of `size` cells, which changes nothing at its harmonics.
    pub fn from_wrapped_cells(cells: &[Cell], size: usize) -> Self {
        let place = |cell: &Cell| match cell.index.abs() < 1e18 {
            true => (cell.index as i64).rem_euclid(size as i64) as usize,
            false => cell.index.rem_euclid(size as f64) as usize,
        };
        Self::new(
            &cells
                .iter()
                .map(|cell| (place(cell), &cell.moments))
                .collect::<Vec<_>>(),
            size,
        )
    }

    /// Moments placed at positions below `size`.
    pub fn new(placed: &[(usize, &Lanes)], size: usize) -> Self {
        let moments = parallel::map(LANES, 3.0 * size as f64, |r| {
            let mut values = vec![0.0; size];
            for &(position, moments) in placed {
                values[position] += moments[r];
            }
            fft::transform_forward(&mut values)
        });
        Self { size, moments }
    }

    /// The sum of weight times exp(i t x), for t of `harmonic` cycles in a period. With theta the
    /// angle that a cell spans, the error is at most (theta / 2)^8 / 8!.
    #[inline]
    pub fn evaluate(&self, harmonic: usize) -> Complex {
        let theta = TAU / self.size as f64 * harmonic as f64;
        let bin = if harmonic < self.size {
            harmonic
        } else {
            harmonic % self.size
        };
        let (bin, sign) = if bin <= self.size / 2 {
            (bin, -1.0)
        } else {
            (self.size - bin, 1.0)
        };
        let mut sum = Complex::ZERO;
        for r in (0..LANES).rev() {
            let (term, turn) = (self.moments[r][bin], theta * (1.0 / (r + 1) as f64));
            sum = Complex::new(term.re - turn * sum.im, sign * term.im + turn * sum.re);
        }
        sum
    }
}
