//! The tuples on which a g without a closed form is evaluated: all of them if X is discrete and
//! they are few, and otherwise a fixed low-discrepancy set.

use super::Count;
use crate::density::{Density, Side};
use crate::limits::{MAX_ARGUMENT_COUNT, MIN_TUPLE_COUNT};
use crate::numerics::random::generate_sobol_point;
use crate::numerics::{Point, accumulate, parallel};
use crate::{Error, Result};

/// The length of one scrambled Sobol' sequence.
const MAX_BLOCK_SIZE: usize = 1 << 16;

/// Tuples of any positive sizes, one after another.
#[derive(Default)]
pub struct TupleList {
    pub arguments: Vec<f64>,
    pub sizes: Vec<usize>,
}

pub struct TupleDesign {
    /// Each positive size with its probability, given that there is a draw.
    sizes: Vec<(usize, f64)>,
    pub is_exhaustive: bool,
    pub tuple_count: usize,
    /// The tuples come in independent blocks of this size, each of which is a design itself.
    pub block_size: usize,
}

impl TupleDesign {
    pub fn new(source: &Density, count: Count, max_tuple_count: usize) -> Result<Self> {
        let sizes = list_sizes(count)?;
        let mean_size: f64 = sizes.iter().map(|&(size, mass)| size as f64 * mass).sum();
        let atom_count = source.atoms.points().count() as f64;
        let count_tuples = |power: i32| -> f64 {
            let count_of_size = |size: f64| size.powi(power) * atom_count.powf(size);
            sizes.iter().map(|size| count_of_size(size.0 as f64)).sum()
        };
        let is_exhaustive = sizes.is_empty()
            || source.continuous.is_none()
                && count_tuples(0) <= max_tuple_count as f64
                && count_tuples(1) <= MAX_ARGUMENT_COUNT;
        let (block_size, block_count) = if is_exhaustive {
            (count_tuples(0) as usize, 1)
        } else {
            let affordable = max_tuple_count.min((MAX_ARGUMENT_COUNT / mean_size) as usize);
            let block_size = MAX_BLOCK_SIZE.min(1 << (affordable / 2).max(1).ilog2());
            (block_size, (affordable / block_size).max(2))
        };
        Ok(Self {
            sizes,
            is_exhaustive,
            tuple_count: block_size * block_count,
            block_size,
        })
    }

    /// The first `tuple_count` tuples of a sampled design, or every tuple of an exhaustive one.
    pub fn list_tuples(&self, source: &Density, tuple_count: usize) -> TupleList {
        let mut list = TupleList::default();
        if self.is_exhaustive {
            self.visit_all_tuples(source, |tuple, _| {
                list.arguments.extend(tuple.iter().map(|atom| atom.0));
                list.sizes.push(tuple.len());
            });
            return list;
        }
        let cumulative = accumulate(self.sizes.iter().map(|size| size.1));
        let cumulative = &cumulative[..self.sizes.len() - 1];
        let nanos = 100.0 * self.sizes[self.sizes.len() / 2].0 as f64;
        let pieces = parallel::map_ranges(tuple_count, nanos, |indices| {
            let (mut levels, mut sizes) = (Vec::new(), Vec::new());
            for index in indices {
                let mut coordinates = generate_sobol_point(index, self.block_size);
                let level = match cumulative.is_empty() {
                    true => 0.0,
                    false => coordinates.next().expect("coordinates are unlimited"),
                };
                let size = self.sizes[cumulative.partition_point(|&sum| sum < level)].0;
                levels.extend(coordinates.take(size));
                sizes.push(size);
            }
            (source.compute_quantiles(&levels, Side::Lower), sizes)
        });
        for (arguments, sizes) in pieces {
            list.arguments.extend(arguments);
            list.sizes.extend(sizes);
        }
        list
    }

    /// The probability of each tuple of an exhaustive design, given that there is a draw.
    pub fn list_probabilities(&self, source: &Density) -> Option<Vec<f64>> {
        self.is_exhaustive.then(|| {
            let mut probabilities = Vec::with_capacity(self.tuple_count);
            self.visit_all_tuples(source, |tuple, size_probability| {
                probabilities.push(tuple.iter().fold(size_probability, |p, atom| p * atom.1));
            });
            probabilities
        })
    }

    fn visit_all_tuples(&self, source: &Density, mut visit: impl FnMut(&[Point], f64)) {
        let atoms: Vec<Point> = source.atoms.points().collect();
        for &(size, probability) in &self.sizes {
            let mut tuple = vec![atoms[0]; size];
            for index in 0..atoms.len().pow(size as u32) {
                let mut digits = index;
                for member in &mut tuple {
                    *member = atoms[digits % atoms.len()];
                    digits /= atoms.len();
                }
                visit(&tuple, probability);
            }
        }
    }
}

fn list_sizes(count: Count) -> Result<Vec<(usize, f64)>> {
    let (mean, max_mean) = (count.compute_mean(), MAX_ARGUMENT_COUNT / MIN_TUPLE_COUNT);
    if mean + count.compute_overdispersion().max(0.0) > max_mean {
        return Err(Error::Limit(
            "`m` must be at most 250,000 on average for a `g` other than `sum`, `max` or `min`."
                .into(),
        ));
    }
    let (mut sizes, mut total) = (Vec::new(), 0.0);
    for size in count.get_minimum().max(1).. {
        let probability = count.evaluate_pmf(size);
        if size as f64 > mean && probability <= 1e-14 * total {
            break;
        } else if probability > 0.0 {
            sizes.push((size, probability));
            total += probability;
        }
    }
    sizes.iter_mut().for_each(|size| size.1 /= total);
    Ok(sizes)
}
