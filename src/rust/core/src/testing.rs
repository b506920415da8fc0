//! Seeded samples and brute-force references for the tests of the kernel estimator.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::data::Sample;
use crate::data::atoms::AtomRule;
use crate::statistic::subsets::builtin::{Builtin, compute_product};
use crate::statistic::subsets::{Design, Enumeration, Subsets};
use crate::statistic::{Points, Statistic, Sums, Tuples};

pub const NO_ATOMS: AtomRule = AtomRule::Named(&[]);

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        actual == expected || (actual - expected).abs() <= tolerance,
        "actual {actual}, expected {expected}, tolerance {tolerance}"
    );
}

pub fn draw_lognormal(n: usize, sdlog: f64, seed: u64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..n)
        .map(|_| (sdlog * rng.sample::<f64, _>(StandardNormal)).exp())
        .collect()
}

/// The indices of every subset or, with replacement, of every ordered tuple.
pub fn list_tuples(n: usize, tuples: Tuples) -> Vec<Vec<usize>> {
    let extend = |prefix: Vec<usize>| {
        let start = prefix
            .last()
            .filter(|_| !tuples.replace)
            .map_or(0, |last| last + 1);
        (start..n).map(move |next| [&prefix[..], &[next]].concat())
    };
    (0..tuples.m).fold(vec![vec![]], |prefixes, _| {
        prefixes.into_iter().flat_map(extend).collect()
    })
}

/// A function g with the algorithm that computes its statistic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    Sum,
    Maximum,
    Product(Enumeration),
}

impl Case {
    pub const ALL: [Self; 5] = [
        Self::Sum,
        Self::Maximum,
        Self::Product(Enumeration::Increasing),
        Self::Product(Enumeration::ValueMultisets),
        Self::Product(Enumeration::ValueTuples),
    ];

    /// g on each tuple of [`list_tuples`].
    pub fn list_values(self, x: &[f64], tuples: Tuples) -> Vec<f64> {
        let apply = |tuple: Vec<usize>| {
            let members = tuple.into_iter().map(|index| x[index]);
            match self {
                Self::Sum => members.sum(),
                Self::Maximum => members.fold(f64::MIN, f64::max),
                Self::Product(_) => members.product(),
            }
        };
        list_tuples(x.len(), tuples)
            .into_iter()
            .map(apply)
            .collect()
    }

    pub fn build_statistic<'a>(
        self,
        x: &'a [f64],
        tuples: Tuples,
        rule: AtomRule,
    ) -> Statistic<'a> {
        let sample = Sample::unweighted(x);
        let points = match self {
            _ if tuples.m == 1 => Points::from_observations(sample, rule),
            Self::Sum => return Statistic::Sums(Sums::new(sample, tuples, rule).unwrap()),
            Self::Maximum => Points::from_order(&sample, tuples, tuples.m, rule),
            Self::Product(enumeration) => {
                let design = Design::new(&sample, tuples, enumeration);
                let values = design.evaluate(&compute_product as Builtin).unwrap();
                Points::from_subsets(Subsets::new(design, values.into()), rule)
            }
        };
        Statistic::Points(points.unwrap())
    }
}
