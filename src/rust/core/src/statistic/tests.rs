use super::spectrum::{Band, Variance};
use super::subsets::Enumeration;
use super::*;
use crate::data::atoms::AtomRule;
use crate::numerics::fft::Complex;
use crate::testing::{Case, NO_ATOMS, assert_near, draw_lognormal, list_tuples};

const BAND: Band = Band {
    frequency: 400.0,
    support_radius: 60.0,
    negligible: 0.0,
    bounds: Bounds::NONE,
};

fn list_phases(values: &[f64], frequency: f64) -> Vec<Complex> {
    values
        .iter()
        .map(|value| Complex::cis(frequency * value))
        .collect()
}

#[test]
fn power_and_range_match_the_enumerated_values() {
    for (seed, (m, replace)) in (0..).zip([(1, false), (2, true), (3, false), (8, false)]) {
        let (x, tuples) = (draw_lognormal(10, 0.15, seed), Tuples { m, replace });
        for case in &Case::ALL[..4] {
            let (values, statistic) = (
                case.list_values(&x, tuples),
                case.build_statistic(&x, tuples, NO_ATOMS),
            );
            let spectrum = statistic
                .compute_spectrum(&BAND, Variance::Independent)
                .unwrap();
            for k in [0, 1, 30, 200] {
                let mean = list_phases(&values, k as f64 * spectrum.step)
                    .iter()
                    .sum::<Complex>()
                    / values.len() as f64;
                assert_near(spectrum.power[k], mean.norm_sqr(), 1e-7);
            }
            assert_near(spectrum.noise_floor, (values.len() as f64).recip(), 1e-12);
            let range = statistic.find_range(Bounds::EMPTY);
            assert_near(
                range.low,
                values.iter().copied().fold(f64::MAX, f64::min),
                1e-12,
            );
            assert_near(
                range.high,
                values.iter().copied().fold(f64::MIN, f64::max),
                1e-12,
            );
        }
    }
}

#[test]
fn the_disjoint_variance_omits_pairs_that_share_an_observation() {
    let (x, tuples) = (
        draw_lognormal(9, 0.3, 7),
        Tuples {
            m: 3,
            replace: false,
        },
    );
    let members = list_tuples(x.len(), tuples);
    let pairs = (0..members.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let disjoint: Vec<_> = pairs
        .filter(|&(a, b)| !members[a].iter().any(|index| members[b].contains(index)))
        .collect();
    for case in [Case::Sum, Case::Product(Enumeration::Increasing)] {
        let spectrum = case
            .build_statistic(&x, tuples, NO_ATOMS)
            .compute_spectrum(&BAND, Variance::Disjoint)
            .unwrap();
        let phases = list_phases(&case.list_values(&x, tuples), 20.0 * spectrum.step);
        let expected = disjoint
            .iter()
            .map(|&(a, b)| (phases[a] * phases[b].conj()).re)
            .sum::<f64>()
            / disjoint.len() as f64;
        assert_near(spectrum.power[20] - spectrum.variance[20], expected, 1e-4);
    }
}

#[test]
fn enumerating_distinct_values_gives_the_variance_of_enumerating_observations() {
    let x = draw_lognormal(6, 0.3, 8).repeat(7);
    for replace in [false, true] {
        let [expected, multisets, ordered] = [2, 3, 4].map(|index| {
            let statistic =
                Case::ALL[index].build_statistic(&x, Tuples { m: 2, replace }, NO_ATOMS);
            statistic
                .compute_spectrum(&BAND, Variance::Jackknife)
                .unwrap()
                .variance[40]
        });
        assert_near(multisets, expected, 1e-3 * expected);
        assert_near(ordered, expected, 1e-3 * expected);
    }
}

#[test]
fn sums_of_point_masses_are_point_masses() {
    let x = [0.0, 0.0, 0.0, 5.0, 5.0, 1.3, 2.1, 3.4];
    let statistic = Case::Sum.build_statistic(
        &x,
        Tuples {
            m: 2,
            replace: false,
        },
        AtomRule::Named(&[0.0, 5.0]),
    );
    let atoms = statistic.list_atoms();
    assert_eq!(
        Vec::from_iter(atoms.iter().map(|atom| atom.0)),
        [0.0, 5.0, 10.0]
    );
    atoms
        .iter()
        .zip([3.0, 6.0, 1.0])
        .for_each(|(atom, count)| assert_near(atom.1, count / 28.0, 1e-12));
}
