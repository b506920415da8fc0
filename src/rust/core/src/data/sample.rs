//! The weighted observations of one variable.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::bin::Bin;
use super::reduction::{scan_values, sum_terms};
use crate::numerics::Point;

/// A sample with at most this many distinct values is always a table.
pub(super) const MAX_TABLE_LENGTH: usize = 2048;

/// Finite values, at least one. Those with few distinct values are held as a sorted table.
#[derive(Clone)]
pub struct Sample<'a> {
    pub(super) values: Cow<'a, [f64]>,
    /// Each row's total weight, observations, and sum of squared weights. `None` means one, one,
    /// and that a row's observations have equal weights.
    pub(super) weights: Option<Cow<'a, [f64]>>,
    pub(super) counts: Option<Cow<'a, [f64]>>,
    pub(super) squared_weights: Option<Vec<f64>>,
    /// Whether the values are strictly increasing.
    pub(super) is_table: bool,
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    /// Whether sampling weights were given, even equal ones.
    pub has_weights: bool,
    /// The sum of the weights.
    pub total_weight: f64,
    /// The number of observations.
    pub n: f64,
    /// The sum of the observations' squared weight fractions: one over the effective sample size.
    pub sum_squared_weights: f64,
    pub(super) subsample: OnceLock<Vec<(f64, usize)>>,
    pub(super) quartiles: OnceLock<[f64; 3]>,
    pub(super) bins: OnceLock<Vec<Bin>>,
}

/// One row of a sample.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Row {
    pub value: f64,
    pub weight: f64,
    pub count: f64,
    pub squared_weight: f64,
}

impl<'a> Sample<'a> {
    /// Weights are positive and counts are positive whole numbers. If a value is not finite, `mean`
    /// is NaN and the caller must discard the sample.
    pub fn new(
        values: impl Into<Cow<'a, [f64]>>,
        weights: Option<Cow<'a, [f64]>>,
        counts: Option<&'a [f64]>,
    ) -> Self {
        let has_weights = weights.is_some();
        let weights = match (weights, counts) {
            (Some(w), Some(c)) => Some(w.iter().zip(c).map(|(w, c)| w * c).collect()),
            (weights, _) => weights.or(counts.map(Cow::from)),
        };
        let rows = Self::assemble(values.into(), weights, counts.map(Cow::from), None, false);
        if rows.mean.is_nan() {
            return rows;
        }
        Self {
            has_weights,
            ..rows.tabulate_if_few()
        }
    }

    pub fn unweighted(values: impl Into<Cow<'a, [f64]>>) -> Self {
        Self::new(values, None, None)
    }

    pub fn from_points(points: impl IntoIterator<Item = Point>) -> Self {
        let (values, weights): (Vec<f64>, Vec<f64>) = points.into_iter().unzip();
        Self::new(values, Some(weights.into()), None)
    }

    /// These rows, in their order.
    pub fn from_rows(rows: impl Iterator<Item = Row>, is_table: bool) -> Sample<'static> {
        let (values, weights, counts, squares): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = rows
            .map(|r| (r.value, r.weight, r.count, r.squared_weight))
            .collect();
        let (weights, counts) = (Some(weights.into()), Some(counts.into()));
        Sample::assemble(values.into(), weights, counts, Some(squares), is_table)
    }

    pub(super) fn assemble(
        values: Cow<'a, [f64]>,
        weights: Option<Cow<'a, [f64]>>,
        counts: Option<Cow<'a, [f64]>>,
        squares: Option<Vec<f64>>,
        is_table: bool,
    ) -> Self {
        let rows = values.len();
        let sum =
            |column: Option<&[f64]>| column.map_or(rows as f64, |c| sum_terms(c, None, |v, _| v));
        let total = sum(weights.as_deref());
        let (low, high, mean) = scan_values(&values, weights.as_deref(), total);
        let square = match (&squares, &weights) {
            (None, Some(weights)) => {
                sum_terms(weights, counts.as_deref(), |m, count| m * m / count)
            }
            _ => sum(squares.as_deref()),
        };
        Self {
            n: sum(counts.as_deref()),
            sum_squared_weights: square / total / total,
            values,
            weights,
            counts,
            squared_weights: squares,
            is_table,
            low,
            high,
            mean,
            has_weights: false,
            total_weight: total,
            subsample: OnceLock::new(),
            quartiles: OnceLock::new(),
            bins: OnceLock::new(),
        }
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    pub fn is_table(&self) -> bool {
        self.is_table
    }

    #[inline(always)]
    pub fn get_row(&self, i: usize) -> Row {
        let weight = self.weights.as_ref().map_or(1.0, |weights| weights[i]);
        let count = self.counts.as_ref().map_or(1.0, |counts| counts[i]);
        let square = match (&self.squared_weights, &self.counts) {
            (Some(squares), _) => squares[i],
            (None, Some(_)) => weight * weight / count,
            (None, None) => weight * weight,
        };
        Row {
            value: self.values[i],
            weight,
            count,
            squared_weight: square,
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.values.len()).map(|i| self.get_row(i))
    }

    /// Each row's value and fraction of the weight.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.rows()
            .map(|row| (row.value, row.weight / self.total_weight))
    }

    /// The same values, each weighted by the squares of its observations' weights.
    pub fn with_squared_weights(&self) -> Sample<'static> {
        Sample::from_points(
            self.rows()
                .map(|r| (r.value, r.squared_weight))
                .filter(|&(_, weight)| weight > 0.0),
        )
    }

    /// The weighted mean of `f(value)`. Keep `f` free of branches, so that it vectorises.
    pub fn compute_mean_of(&self, f: impl Fn(f64) -> f64 + Sync) -> f64 {
        sum_terms(&self.values, self.weights(), |value, weight| {
            weight * f(value)
        }) / self.total_weight
    }

    /// The standard deviation, with the effective sample size in Bessel's correction.
    pub fn compute_sd(&self) -> f64 {
        let range = self.high - self.low;
        if range == 0.0 {
            return 0.0;
        }
        // In units of the range, squares neither overflow nor vanish.
        let (mean, inverse) = (self.mean, range.recip());
        let variance = self.compute_mean_of(|x| ((x - mean) * inverse).powi(2));
        range * (variance / (1.0 - self.sum_squared_weights).max(f64::EPSILON)).sqrt()
    }
}
