//! Characteristic functions of sums of subsets, from those of the observations.
//!
//! With z = exp(i t x), the function for subsets of j is the elementary symmetric polynomial
//! e_j(z) over C(n, j). Newton's identities give it from the power sums, stably for j up to n / 2.
//! A larger subset is the total minus its complement. With replacement it is a plain power.

use std::f64::consts::{PI, TAU};

use multiversion::multiversion;

use crate::data::{Cell, CharacteristicFunction};
use crate::numerics::fft::{self, Complex};
use crate::numerics::parallel;
use crate::numerics::simd::{LANES, Lanes, fma, lanes};

/// Newton's coefficients below this are dropped.
const MIN_COEFFICIENT: f64 = 1e-12;

/// The observations that sums are drawn from: their number, or `None` with replacement.
pub type PopulationSize = Option<f64>;

/// The size of the subset, or of its complement if that is smaller.
pub fn reduce_order(population_size: PopulationSize, order: usize) -> usize {
    population_size.map_or(order, |n| order.min(n as usize - order))
}

/// The coefficients of mean z^k times the function of order j - k, for k = 1, 2, ...
fn list_coefficients(n: f64, j: usize) -> impl Iterator<Item = f64> {
    let rest = n - j as f64;
    let next =
        move |&(k, c): &(usize, f64)| Some((k + 1, -c * (j - k) as f64 / (rest + k as f64 + 1.0)));
    let all = std::iter::successors(Some((1, n / (rest + 1.0))), move |last| {
        next(last).filter(|_| last.0 < j)
    });
    all.map(|(_, c)| c)
        .take_while(|c| c.abs() > MIN_COEFFICIENT)
}

/// How many cells to put in a step of the lattice, so that binning errs by under 1e-7. `weight` is
/// the mean of (t / highest frequency)^8 over the integrand. High powers need finer cells.
pub fn compute_refinement(population_size: PopulationSize, order: usize, weight: f64) -> usize {
    let j = reduce_order(population_size, order).max(1);
    let sensitivity = population_size.map_or(1.0, |n| {
        list_coefficients(n, j)
            .zip(1..)
            .map(|(c, k)| c.abs() * f64::from(k).powi(7))
            .sum()
    });
    let error = j as f64 * sensitivity * weight * (PI / 2.0).powi(8) / 40_320.0;
    fft::choose_fft_size(16 * (error / 1e-7).powf(0.125).ceil().max(1.0) as usize) / 16
}

/// For each of the increasing `orders`, the function at the first `count` harmonics of a period of
/// `size` cells, whose weights sum to 1.
pub fn compute_sum_functions(
    cells: &[Cell],
    size: usize,
    population_size: PopulationSize,
    orders: &[usize],
    count: usize,
) -> Vec<Vec<Complex>> {
    let transform = CharacteristicFunction::from_wrapped_cells(cells, size);
    let Some(n) = population_size else {
        let single = parallel::map_items(count, 20.0, |k| transform.evaluate(k));
        return orders
            .iter()
            .map(|&order| parallel::map_items(count, 20.0, |k| raise_power(single[k], order)))
            .collect();
    };
    let reduced: Vec<usize> = orders
        .iter()
        .map(|&order| reduce_order(population_size, order))
        .collect();
    let mut functions = compute_subset_functions(&transform, n, &reduced, count);
    let total = n * cells
        .iter()
        .map(|cell| cell.index * cell.moments[0] + cell.moments[1])
        .sum::<f64>();
    for index in (0..orders.len()).filter(|&index| reduced[index] < orders[index]) {
        for (k, value) in functions[index].iter_mut().enumerate() {
            *value = Complex::cis(TAU * k as f64 * total / size as f64) * value.conj();
        }
    }
    functions
}

/// The functions for subsets of `n` observations, for `orders` up to n / 2.
fn compute_subset_functions(
    transform: &CharacteristicFunction,
    n: f64,
    orders: &[usize],
    count: usize,
) -> Vec<Vec<Complex>> {
    let mut requested: Vec<(usize, usize)> = orders.iter().copied().zip(0..).collect();
    requested.sort_unstable();
    let max_order = requested.last().map_or(0, |last| last.0);
    let power_count = list_coefficients(n, max_order.max(1)).count();
    let nanos = 20.0 * power_count as f64 + 0.5 * (max_order * power_count.min(40)) as f64;
    let pieces = parallel::map_ranges(count.div_ceil(LANES), nanos * LANES as f64, |blocks| {
        let mut found = vec![[[0.0; LANES]; 2]; blocks.len() * orders.len()];
        let (mut means, mut history) = (
            Vec::new(),
            vec![[[0.0; LANES]; 2]; (power_count + 1).next_power_of_two()],
        );
        for (block, found) in blocks.zip(found.chunks_mut(orders.len())) {
            means.clear();
            means.extend((1..=power_count).map(|k| {
                let z: [Complex; LANES] =
                    std::array::from_fn(|l| transform.evaluate(k * (block * LANES + l)));
                [z.map(|z| z.re), z.map(|z| z.im)]
            }));
            apply_newton_identities(n, &means, &requested, &mut history, found);
        }
        found
    });
    let collect_order = |slot: usize| {
        let blocks = pieces
            .iter()
            .flat_map(|piece| piece[slot..].iter().step_by(orders.len()));
        blocks
            .flat_map(|[re, im]| (0..LANES).map(|l| Complex::new(re[l], im[l])))
            .take(count)
            .collect()
    };
    (0..orders.len()).map(collect_order).collect()
}

/// z^order, or zero where that is far below any accuracy, since subnormal numbers are slow.
pub fn raise_power(z: Complex, order: usize) -> Complex {
    let vanishes = order > 8 && (z.norm_sqr().ln() * order as f64) < -200.0;
    if vanishes {
        Complex::ZERO
    } else {
        z.powu(order as u32)
    }
}

/// Fills `found[slot]` for each (order, slot) in `requested`. `history` is a ring of recent orders.
#[multiversion(targets = "simd")]
fn apply_newton_identities(
    n: f64,
    means: &[[Lanes; 2]],
    requested: &[(usize, usize)],
    history: &mut [[Lanes; 2]],
    found: &mut [[Lanes; 2]],
) {
    let ring = history.len() - 1;
    history[0] = [[1.0; LANES], [0.0; LANES]];
    let (mut j, mut vanished) = (0, 0);
    for &(order, slot) in requested {
        while j < order {
            j += 1;
            if j % 4096 == 0 {
                parallel::checkpoint(None);
            }
            let (mut re, mut im) = ([0.0; LANES], [0.0; LANES]);
            for (k, (c, [p_re, p_im])) in (1..).zip(list_coefficients(n, j).zip(means)) {
                let [e_re, e_im] = history[(j - k) & ring];
                re = lanes(|l| fma(c, p_re[l] * e_re[l] - p_im[l] * e_im[l], re[l]));
                im = lanes(|l| fma(c, p_re[l] * e_im[l] + p_im[l] * e_re[l], im[l]));
            }
            let tiny = |l: usize| re[l].abs() + im[l].abs() < 1e-60;
            history[j & ring] = [re, im].map(|part| lanes(|l| if tiny(l) { 0.0 } else { part[l] }));
            vanished = if (0..LANES).all(tiny) {
                vanished + 1
            } else {
                0
            };
            if vanished >= means.len() {
                return;
            }
        }
        found[slot] = history[j & ring];
    }
}
