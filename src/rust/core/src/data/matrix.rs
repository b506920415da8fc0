//! Rows of one to six numbers, and boxes around them.

use std::borrow::Cow;

use crate::numerics::scan::ValueSummary;
use crate::numerics::simd::{LANES, Lanes, lanes};

/// One value for each variable, then zeros.
pub type Vector = Lanes;

/// A matrix stored by column, as R stores it.
#[derive(Clone, Debug)]
pub struct Matrix<'a> {
    values: Cow<'a, [f64]>,
    rows: usize,
    dimension: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(values: impl Into<Cow<'a, [f64]>>, dimension: usize) -> Self {
        let values = values.into();
        assert!((1..=LANES).contains(&dimension) && values.len().is_multiple_of(dimension));
        Self {
            rows: values.len() / dimension,
            values,
            dimension,
        }
    }

    pub fn from_points(points: &[Vector], dimension: usize) -> Self {
        let values = (0..dimension).flat_map(|k| points.iter().map(move |point| point[k]));
        Self::new(values.collect::<Vec<_>>(), dimension)
    }

    pub fn row_count(&self) -> usize {
        self.rows
    }

    pub fn dimension(&self) -> usize {
        self.dimension
    }

    pub fn get_values(&self) -> &[f64] {
        &self.values
    }

    #[inline(always)]
    pub fn get_column(&self, k: usize) -> &[f64] {
        &self.values[k * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub fn get_point(&self, row: usize) -> Vector {
        lanes(|k| {
            if k < self.dimension {
                self.values[k * self.rows + row]
            } else {
                0.0
            }
        })
    }

    pub fn select_rows(&self, rows: &[usize]) -> Matrix<'static> {
        let mut values = Vec::with_capacity(rows.len() * self.dimension);
        for column in (0..self.dimension).map(|k| self.get_column(k)) {
            values.extend(rows.iter().map(|&row| column[row]));
        }
        Matrix::new(values, self.dimension)
    }

    /// `transform` of each row.
    pub fn map_points(&self, transform: impl Fn(Vector) -> Vector) -> Matrix<'static> {
        let mut values = vec![0.0; self.values.len()];
        for row in 0..self.rows {
            let point = transform(self.get_point(row));
            (0..self.dimension).for_each(|k| values[k * self.rows + row] = point[k]);
        }
        Matrix::new(values, self.dimension)
    }

    pub fn to_borrowed(&self) -> Matrix<'_> {
        Matrix::new(self.get_values(), self.dimension)
    }

    pub fn compute_region(&self) -> Region {
        let mut region = Region::from_point([0.0; LANES]);
        for k in 0..self.dimension {
            let scan = ValueSummary::from_values(self.get_column(k));
            (region.low[k], region.high[k]) = (scan.low, scan.high);
        }
        region
    }
}

/// Points with a weight each.
#[derive(Clone, Debug)]
pub struct WeightedPoints<'a> {
    pub matrix: Matrix<'a>,
    pub weights: Weights<'a>,
}

#[derive(Clone, Debug)]
pub enum Weights<'a> {
    Equal(f64),
    PerRow(Cow<'a, [f64]>),
}

impl Weights<'_> {
    #[inline(always)]
    pub fn get(&self, row: usize) -> f64 {
        match self {
            Self::Equal(weight) => *weight,
            Self::PerRow(weights) => weights[row],
        }
    }

    pub fn to_vec(&self, row_count: usize) -> Vec<f64> {
        (0..row_count).map(|row| self.get(row)).collect()
    }
}

impl<'a> WeightedPoints<'a> {
    pub fn new(matrix: &'a Matrix, weights: &'a [f64]) -> Self {
        assert_eq!(matrix.row_count(), weights.len());
        Self {
            matrix: matrix.to_borrowed(),
            weights: Weights::PerRow(weights.into()),
        }
    }

    pub fn to_borrowed(&self) -> WeightedPoints<'_> {
        match &self.weights {
            Weights::PerRow(weights) => WeightedPoints::new(&self.matrix, weights),
            &Weights::Equal(weight) => WeightedPoints {
                matrix: self.matrix.to_borrowed(),
                weights: Weights::Equal(weight),
            },
        }
    }

    pub fn select_rows(&self, rows: &[usize]) -> WeightedPoints<'static> {
        WeightedPoints {
            matrix: self.matrix.select_rows(rows),
            weights: match &self.weights {
                Weights::Equal(weight) => Weights::Equal(*weight),
                Weights::PerRow(weights) => {
                    Weights::PerRow(rows.iter().map(|&i| weights[i]).collect())
                }
            },
        }
    }

    pub fn compute_total_weight(&self) -> f64 {
        match &self.weights {
            Weights::Equal(weight) => weight * self.matrix.row_count() as f64,
            Weights::PerRow(weights) => weights.iter().sum(),
        }
    }
}

/// A closed box with sides along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub low: Vector,
    pub high: Vector,
}

impl Region {
    pub fn from_point(point: Vector) -> Self {
        Self {
            low: point,
            high: point,
        }
    }

    /// Wider on each side by `multiple` times `unit`.
    pub fn widen_by(&self, unit: Vector, multiple: f64) -> Self {
        Self {
            low: lanes(|k| self.low[k] - multiple * unit[k]),
            high: lanes(|k| self.high[k] + multiple * unit[k]),
        }
    }

    #[inline(always)]
    pub fn unite(&self, other: &Self) -> Self {
        Self {
            low: lanes(|k| self.low[k].min(other.low[k])),
            high: lanes(|k| self.high[k].max(other.high[k])),
        }
    }

    pub fn intersect(&self, other: &Self) -> Option<Self> {
        let low = lanes(|k| self.low[k].max(other.low[k]));
        let high = lanes(|k| self.high[k].min(other.high[k]));
        (0..LANES)
            .all(|k| low[k] <= high[k])
            .then_some(Self { low, high })
    }

    pub fn get_width(&self, k: usize) -> f64 {
        self.high[k] - self.low[k]
    }

    #[inline(always)]
    pub fn contains_coordinate(&self, k: usize, value: f64) -> bool {
        (self.low[k] <= value) & (value <= self.high[k])
    }

    #[inline(always)]
    pub fn contains(&self, point: Vector) -> bool {
        (0..LANES).fold(true, |inside, k| {
            inside & self.contains_coordinate(k, point[k])
        })
    }

    /// How far `point` lies outside, along each axis.
    #[inline(always)]
    pub fn compute_distances(&self, point: Vector) -> Vector {
        lanes(|k| {
            let (below, above) = (self.low[k] - point[k], point[k] - self.high[k]);
            let gap = if below > above { below } else { above };
            if gap > 0.0 { gap } else { 0.0 }
        })
    }
}
