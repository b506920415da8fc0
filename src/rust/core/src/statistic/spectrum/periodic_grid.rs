//! Maps a sample onto a short period for the FFT. Criteria depend only on pairs within a radius,
//! so longer gaps are shortened to that radius, and outliers cost almost nothing.

use std::f64::consts::TAU;

use super::{Band, Spectrum};
use crate::data::{Cell, Cells, CharacteristicFunction, Sample};
use crate::limits::MAX_POINT_SPECTRUM_CELLS;
use crate::numerics::fft::{self, Complex};
use crate::numerics::simd::Lanes;
use crate::{Error, Result};

/// The cells with indices from `first` to `last`, which start at `offset` in the period.
struct Run {
    first: f64,
    last: f64,
    offset: f64,
}

pub struct PeriodicGrid {
    origin: f64,
    inverse_width: f64,
    runs: Vec<Run>,
    /// The cells in a period.
    pub size: usize,
    /// The frequency of one cycle in a period.
    step: f64,
    /// The characteristic function of the cells in the period.
    function: Vec<Complex>,
    /// The power of the omitted cells.
    isolated: f64,
    /// The positions in the period of the bounds that are near the data, in the data's units.
    mirrors: Vec<f64>,
}

impl PeriodicGrid {
    /// With `keep_isolated`, a value without neighbours is omitted only if its weight is negligible.
    pub fn new(sample: &Sample, band: &Band, keep_isolated: bool) -> Result<Self> {
        let (origin, width) = (sample.get_quartiles()[1], band.get_cell_width());
        let (dense, trimmed) =
            Cells::from_dense_range(sample, origin, width, band.support_radius, band.negligible);
        let radius = (band.support_radius / width).ceil();
        let (kept, omitted) = select_cells(&dense.cells, radius, band.negligible, keep_isolated);
        let [first, last] =
            [kept.first(), kept.last()].map(|cell| cell.map_or(0.0, |cell| cell.index));
        let gaps = [
            first - (band.bounds.low - origin) / width,
            (band.bounds.high - origin) / width - last,
        ];
        let [lower_gap, upper_gap] = gaps.map(|gap| Some(gap).filter(|&gap| gap < 0.5 * radius));
        let start = lower_gap.map_or(0.0, f64::ceil);
        let (runs, positioned) = close_gaps(
            &kept,
            Run {
                first,
                last: first,
                offset: start,
            },
            radius,
        );
        let end = positioned.last().map_or(0.0, |cell| cell.0 as f64) + upper_gap.unwrap_or(0.0);
        let mirrors = [lower_gap.map(|gap| start - gap), upper_gap.map(|_| end)];
        let mirrors: Vec<f64> = mirrors
            .iter()
            .flatten()
            .map(|position| position * width)
            .collect();
        let cell_count = if mirrors.is_empty() { 1.0 } else { 2.0 } * (end + 1.0) + radius;
        if cell_count > MAX_POINT_SPECTRUM_CELLS {
            return Err(build_resolution_error());
        }
        let size = fft::choose_fft_size(cell_count as usize);
        let transform = CharacteristicFunction::new(&positioned, size);
        let function = (0..=size / 2).map(|k| transform.evaluate(k)).collect();
        let step = TAU / (size as f64 * width);
        Ok(Self {
            origin,
            inverse_width: width.recip(),
            runs,
            size,
            step,
            function,
            isolated: trimmed + omitted,
            mirrors,
        })
    }

    pub fn get_cell_width(&self) -> f64 {
        self.inverse_width.recip()
    }

    /// The squared characteristic function, without mirror images.
    pub fn list_power(&self) -> impl Iterator<Item = f64> {
        self.function
            .iter()
            .map(|value| value.norm_sqr() + self.isolated)
    }

    /// The spectrum, if the values are independent.
    pub fn build_spectrum(&self, sum_squared_weights: f64) -> Spectrum {
        let mut spectrum =
            Spectrum::from_independent(self.step, self.list_power().collect(), sum_squared_weights);
        self.mirrors
            .iter()
            .for_each(|&mirror| spectrum.reflect(&self.function, mirror));
        spectrum
    }

    /// A value's position in the period, in cells plus one so that it is positive, if it has one.
    #[inline]
    pub fn locate(&self, value: f64) -> Option<f64> {
        let index = (value - self.origin) * self.inverse_width;
        let run = self
            .runs
            .get(self.runs.partition_point(|run| run.last + 0.5 < index))?;
        (index >= run.first - 0.5).then_some(index - run.first + run.offset + 1.0)
    }
}

pub fn build_resolution_error() -> Error {
    Error::Limit("The values of `x` spread over too many bandwidths for this `method`.".into())
}

/// The runs of cells between gaps wider than `radius`, and each cell's position and moments.
fn close_gaps<'a>(
    cells: &[&'a Cell],
    first_run: Run,
    radius: f64,
) -> (Vec<Run>, Vec<(usize, &'a Lanes)>) {
    let (mut runs, mut positioned) = (vec![first_run], Vec::with_capacity(cells.len()));
    for cell in cells {
        let mut run = runs.last_mut().expect("there is a first run");
        if cell.index - run.last > radius {
            let offset = run.offset + (run.last - run.first) + radius;
            run = runs.push_mut(Run {
                first: cell.index,
                last: cell.index,
                offset,
            });
        }
        run.last = cell.index;
        positioned.push((
            (run.offset + (cell.index - run.first)) as usize,
            &cell.moments,
        ));
    }
    (runs, positioned)
}

/// The cells that are in enough close pairs, and the sum of the squared weights of the others.
fn select_cells(
    cells: &[Cell],
    radius: f64,
    negligible: f64,
    keep_isolated: bool,
) -> (Vec<&Cell>, f64) {
    let inverse = radius.recip();
    let get_block = |cell: &Cell| (cell.index * inverse + 0.5f64.copysign(cell.index)) as i64;
    let blocks: Vec<&[Cell]> = cells
        .chunk_by(|a, b| get_block(a) == get_block(b) && b.index - a.index <= radius)
        .collect();
    let masses: Vec<f64> = blocks
        .iter()
        .map(|block| block.iter().map(|cell| cell.moments[0]).sum())
        .collect();
    // The mass of the pairs from blocks k and k + 1, if they are close.
    let pair_blocks = |k: usize| match blocks.get(k + 1) {
        Some(next) if next[0].index - blocks[k][blocks[k].len() - 1].index <= radius => {
            masses[k] * masses[k + 1]
        }
        _ => 0.0,
    };
    let threshold = negligible * masses.iter().map(|mass| mass * mass).sum::<f64>();
    let (mut kept, mut isolated) = (Vec::with_capacity(cells.len()), 0.0);
    for (k, &block) in blocks.iter().enumerate() {
        // An omitted cell still counts as one point, which is exact if its variance is zero.
        let dispersion = match block {
            [cell] if !keep_isolated => (100.0 * Cells::compute_mean_and_variance(cell).1).min(1.0),
            _ => 1.0,
        };
        if k.checked_sub(1).map_or(0.0, pair_blocks)
            + dispersion * masses[k] * masses[k]
            + pair_blocks(k)
            >= threshold
        {
            kept.extend(block);
        } else {
            isolated += block
                .iter()
                .map(|cell| cell.moments[0].powi(2))
                .sum::<f64>();
        }
    }
    (kept, isolated)
}
