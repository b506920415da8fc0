//! The local minima of a criterion over bandwidths.
//!
//! A criterion is computed in levels, each valid for one interval of bandwidths, and only up to a
//! constant on each. The search scans a starting range, and follows the criterion past either end
//! for as long as it decreases.

use std::collections::VecDeque;

use crate::numerics::optimize::{find_minimum, find_vertex};
use crate::numerics::parallel;
use crate::{Error, Result};

const STEPS_PER_OCTAVE: i32 = 6;

/// Bandwidths `base * 2^(i / STEPS_PER_OCTAVE)`, in levels of `octaves`.
#[derive(Clone, Copy, Debug)]
pub struct LogGrid {
    pub base: f64,
    pub octaves: i32,
}

impl LogGrid {
    pub fn get_bandwidth(self, index: i32) -> f64 {
        self.base * (f64::from(index) / f64::from(STEPS_PER_OCTAVE)).exp2()
    }

    /// The index at which a level starts. Its cost is inversely proportional to its lowest
    /// bandwidth, and a minimum is seldom far below the base, so the next two levels are narrow.
    fn get_first_index(self, level: i32) -> i32 {
        match level {
            0.. => level * self.octaves * STEPS_PER_OCTAVE,
            -1 => -self.octaves * STEPS_PER_OCTAVE / 3,
            _ => (level + 1) * self.octaves * STEPS_PER_OCTAVE,
        }
    }

    fn get_level_at(self, index: i32) -> i32 {
        let level = index.div_euclid(self.octaves * STEPS_PER_OCTAVE);
        if index < self.get_first_index(level) {
            level - 1
        } else {
            level
        }
    }

    pub fn find_level(self, bandwidth: f64) -> i32 {
        self.get_level_at(
            ((bandwidth / self.base).log2() * f64::from(STEPS_PER_OCTAVE)).floor() as i32,
        )
    }

    /// The bandwidths at which a level may be asked for its criterion.
    pub fn get_range(self, level: i32) -> (f64, f64) {
        (
            self.get_bandwidth(self.get_first_index(level) - 1),
            self.get_bandwidth(self.get_first_index(level + 1) + 1),
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Knot {
    index: i32,
    pub bandwidth: f64,
    pub value: f64,
    /// The next knot's value minus this one's, to more digits than the values hold.
    pub forward_difference: f64,
}

pub struct Search<C> {
    scale: LogGrid,
    /// The criterion on a level at a bandwidth.
    criterion: C,
    floor: f64,
    pub knots: VecDeque<Knot>,
}

impl<C: Fn(i32, f64) -> Result<f64>> Search<C> {
    /// Scans from the scale's base to `top`, and on up while the criterion decreases. Values are those
    /// of level zero. No bandwidth below `floor` is tried.
    pub fn new(scale: LogGrid, floor: f64, top: f64, ceiling: f64, criterion: C) -> Result<Self> {
        let bandwidth = scale.base.max(floor);
        let first = Knot {
            index: 0,
            bandwidth,
            value: criterion(0, bandwidth)?,
            forward_difference: 0.0,
        };
        let mut search = Self {
            scale,
            criterion,
            floor,
            knots: VecDeque::from([first]),
        };
        search.ascend(top, ceiling)?;
        Ok(search)
    }

    fn ascend(&mut self, top: f64, ceiling: f64) -> Result<()> {
        let (mut level_value, mut is_decreasing) = (self.knots[0].value, true);
        while let Some(&last) = self.knots.back()
            && last.bandwidth
                < if is_decreasing {
                    ceiling
                } else {
                    top * (1.0 - 1e-9)
                }
        {
            let (index, level) = (last.index + 1, self.scale.get_level_at(last.index));
            if last.index > 0 && last.index == self.scale.get_first_index(level) {
                level_value = self.evaluate(level, last.bandwidth)?;
            }
            let bandwidth = self.scale.get_bandwidth(index);
            let next_value = self.evaluate(level, bandwidth)?;
            let difference = next_value - level_value;
            (level_value, is_decreasing) = (next_value, difference < 0.0);
            self.knots[last.index as usize].forward_difference = difference;
            self.knots.push_back(Knot {
                index,
                bandwidth,
                value: last.value + difference,
                forward_difference: 0.0,
            });
        }
        Ok(())
    }

    fn evaluate(&self, level: i32, bandwidth: f64) -> Result<f64> {
        parallel::checkpoint(None);
        (self.criterion)(level, bandwidth)
    }

    /// Whether the criterion decreases towards smaller bandwidths at the first knot.
    pub fn is_increasing_at_start(&self) -> bool {
        self.knots[0].forward_difference > 0.0
    }

    /// Scans one level further down. Returns false at the floor or where the data are too finely
    /// spread for another level.
    pub fn descend(&mut self) -> Result<bool> {
        let first = self.knots[0];
        let level = self.scale.get_level_at(first.index - 1);
        if first.bandwidth <= self.floor {
            return Ok(false);
        }
        let mut above = match self.evaluate(level, first.bandwidth) {
            Err(Error::Limit(_)) => return Ok(false),
            value => value?,
        };
        for index in (self.scale.get_first_index(level)..first.index).rev() {
            let bandwidth = self.scale.get_bandwidth(index).max(self.floor);
            let level_value = self.evaluate(level, bandwidth)?;
            let forward_difference = std::mem::replace(&mut above, level_value) - level_value;
            self.knots.push_front(Knot {
                index,
                bandwidth,
                value: self.knots[0].value - forward_difference,
                forward_difference,
            });
            if bandwidth == self.floor {
                break;
            }
        }
        Ok(true)
    }

    /// Descends for as long as the criterion decreases.
    pub fn descend_while_decreasing(mut self) -> Result<Self> {
        while self.is_increasing_at_start() && self.descend()? {}
        Ok(self)
    }

    /// The positions of the knots that are lower than both neighbours.
    pub fn find_local_minima(&self) -> Vec<usize> {
        let is_minimum = |&k: &usize| {
            self.knots[k - 1].forward_difference < 0.0 && self.knots[k].forward_difference >= 0.0
        };
        (1..self.knots.len() - 1).filter(is_minimum).collect()
    }

    /// The criterion near the knot at `position`, against the log of the bandwidth over the knot's.
    fn get_local_criterion(&self, position: usize) -> impl Fn(f64) -> f64 {
        let knot = self.knots[position];
        let level = self.scale.get_level_at(knot.index);
        // The level is already built, so it cannot fail.
        move |ln_ratio| {
            self.evaluate(level, knot.bandwidth * ln_ratio.exp())
                .unwrap_or(f64::NAN)
        }
    }

    /// The bandwidth and value of the local minimum near the knot at `position`.
    pub fn refine(&self, position: usize) -> (f64, f64) {
        let (knot, criterion) = (self.knots[position], self.get_local_criterion(position));
        let ln_ratio = |k: usize| (self.knots[k].bandwidth / knot.bandwidth).ln();
        let best = find_precise_minimum(
            &criterion,
            [ln_ratio(position - 1), 0.0, ln_ratio(position + 1)],
        );
        (
            knot.bandwidth * best.exp(),
            knot.value + (criterion(best) - criterion(0.0)),
        )
    }

    /// The lowest of these local minima, refined.
    pub fn find_lowest_minimum(&self, mut positions: Vec<usize>) -> Option<(f64, f64)> {
        positions.sort_by(|&a, &b| self.knots[a].value.total_cmp(&self.knots[b].value));
        positions
            .into_iter()
            .take(3)
            .map(|position| self.refine(position))
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The bandwidth of the lowest value anywhere, ends included.
    pub fn find_global_minimum(&self) -> f64 {
        let ends = [self.knots[0], self.knots[self.knots.len() - 1]]
            .map(|knot| (knot.bandwidth, knot.value));
        let all = self
            .find_lowest_minimum(self.find_local_minima())
            .into_iter()
            .chain(ends);
        all.min_by(|a, b| a.1.total_cmp(&b.1))
            .expect("there are ends")
            .0
    }

    pub fn get_curve(&self) -> Vec<(f64, f64)> {
        self.knots
            .iter()
            .map(|knot| (knot.bandwidth, knot.value))
            .collect()
    }
}

/// A minimum that rounding error does not perturb. Comparing values finds one only to the square root
/// of their precision, so the last step fits a parabola through three points that are well separated.
pub fn find_precise_minimum(criterion: &impl Fn(f64) -> f64, bracket: [f64; 3]) -> f64 {
    const SPACING: f64 = 1e-3;
    let coarse = find_minimum(criterion, bracket, 1e-4);
    let [a, b, c] = [coarse - SPACING, coarse, coarse + SPACING].map(|x| (x, criterion(x)));
    let fine = find_vertex(b, a, c);
    if (fine - coarse).abs() < 3e-4 {
        fine
    } else {
        coarse
    }
}
