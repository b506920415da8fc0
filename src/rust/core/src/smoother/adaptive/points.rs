//! Sorted, weighted values, with the order statistics that the estimator needs.

use std::ops::Range;

use crate::density::{Bounds, Side};

#[derive(Clone, Debug)]
pub struct Points {
    pub values: Vec<f64>,
    /// In effective observations.
    pub weights: Vec<f64>,
    /// The weight below each value, plus half of its own.
    ranks: Vec<f64>,
    pub size: f64,
}

impl Points {
    /// `values` must not decrease, nor be empty.
    pub fn new(values: Vec<f64>, weights: Vec<f64>) -> Self {
        let mut size = 0.0;
        let accumulate = |&weight: &f64| {
            size += weight;
            size - 0.5 * weight
        };
        let ranks = weights.iter().map(accumulate).collect();
        Self {
            values,
            weights,
            ranks,
            size,
        }
    }

    pub fn select_range(&self, range: Range<usize>) -> Self {
        Self::new(
            self.values[range.clone()].to_vec(),
            self.weights[range].to_vec(),
        )
    }

    /// Whether there are enough values to estimate more than a location and a scale.
    pub fn has_shape(&self) -> bool {
        self.values.len() >= 4
    }

    pub fn get_extreme(&self, side: Side) -> f64 {
        self.values[side as usize * (self.values.len() - 1)]
    }

    pub fn get_extreme_weight(&self, side: Side) -> f64 {
        self.weights[side as usize * (self.weights.len() - 1)]
    }

    pub fn compute_range(&self) -> f64 {
        self.get_extreme(Side::Upper) - self.get_extreme(Side::Lower)
    }

    pub fn compute_mean(&self) -> f64 {
        let center = self.find_quantile(0.5);
        let terms = self.values.iter().zip(&self.weights);
        center
            + terms
                .map(|(value, weight)| (value - center) * (weight / self.size))
                .sum::<f64>()
    }

    pub fn find_index(&self, probability: f64) -> usize {
        let index = self
            .ranks
            .partition_point(|&rank| rank < probability * self.size);
        index.min(self.values.len() - 1)
    }

    pub fn find_quantile(&self, probability: f64) -> f64 {
        self.interpolate_rank(probability * self.size)
    }

    pub fn compute_iqr(&self) -> f64 {
        self.find_quantile(0.75) - self.find_quantile(0.25)
    }

    /// The value that lies `gap_count` observations inside the extreme on `side`.
    pub fn find_inner_value(&self, side: Side, gap_count: f64) -> f64 {
        let extreme = self.ranks[side as usize * (self.ranks.len() - 1)];
        self.interpolate_rank(extreme - side.sign() * gap_count)
    }

    fn interpolate_rank(&self, rank: f64) -> f64 {
        match self.ranks.partition_point(|&other| other < rank) {
            0 => self.values[0],
            index if index == self.ranks.len() => self.values[index - 1],
            index => {
                let (below, above) = (self.values[index - 1], self.values[index]);
                let fraction =
                    (rank - self.ranks[index - 1]) / (self.ranks[index] - self.ranks[index - 1]);
                below + fraction * (above - below)
            }
        }
    }

    /// The middle and the length of the shortest interval that holds this `fraction` of the weight.
    pub fn find_shortest_interval(&self, fraction: f64) -> (f64, f64) {
        let (mut shortest, mut middle, mut end) = (f64::INFINITY, self.find_quantile(0.5), 0);
        for (&rank, &value) in self.ranks.iter().zip(&self.values) {
            while end < self.ranks.len() && self.ranks[end] < rank + fraction * self.size {
                end += 1;
            }
            // The margin resolves ties between lengths in the same way for any unit.
            if let Some(length) = self.values.get(end).map(|last| last - value)
                && length < shortest * (1.0 - 1e-6)
            {
                (shortest, middle) = (length, value + 0.5 * length);
            }
        }
        (middle, shortest)
    }

    /// Moves every value strictly inside `limits`. Ties that were spread past a limit are reflected.
    pub fn fold_inside(self, limits: Bounds) -> Self {
        let Bounds { low, high } = limits;
        let is_inside =
            |value: f64| low + compute_margin(low) < value && value < high - compute_margin(high);
        if is_inside(self.get_extreme(Side::Lower)) && is_inside(self.get_extreme(Side::Upper)) {
            return self;
        }
        let reflect = |&value: &f64| {
            value
                .max(2.0 * low - value)
                .min(2.0 * high - value)
                .clamp(low, high)
        };
        let mut pairs: Vec<_> = self.values.iter().map(reflect).zip(self.weights).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut values, weights): (Vec<_>, _) = pairs.into_iter().unzip();
        let middle = 0.5 * (values[0] + values[values.len() - 1]);
        let first = values
            .iter()
            .copied()
            .find(|&value| is_inside(value))
            .unwrap_or(middle);
        let last = values
            .iter()
            .copied()
            .rfind(|&value| is_inside(value))
            .unwrap_or(middle);
        for value in values.iter_mut().filter(|value| !is_inside(**value)) {
            *value = if *value < first {
                low.midpoint(first)
            } else {
                high.midpoint(last)
            };
        }
        Self::new(values, weights)
    }
}

/// The distance from `limit` within which floating-point numbers cannot resolve a density.
pub fn compute_margin(limit: f64) -> f64 {
    if limit.is_finite() {
        (4.0 * f64::EPSILON * limit.abs()).max(1e-295)
    } else {
        0.0
    }
}
