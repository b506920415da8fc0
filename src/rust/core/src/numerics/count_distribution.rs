//! How many of several draws come from one part of a population.

use std::f64::consts::TAU;

use statrs::function::factorial::ln_factorial;

/// The hypergeometric distribution, or the binomial one with replacement.
#[derive(Clone, Copy, Debug)]
pub struct CountDistribution {
    pub draws: usize,
    /// The sizes of the part and of the rest: counts, or any masses with replacement.
    pub successes: f64,
    pub failures: f64,
    pub replace: bool,
}

impl CountDistribution {
    /// The fewest and the most draws that can come from the part.
    pub fn get_support(&self) -> (usize, usize) {
        let get_max_count = |size: f64| match self.replace {
            true if size > 0.0 => self.draws,
            _ => self.draws.min(size as usize),
        };
        (
            self.draws - get_max_count(self.failures),
            get_max_count(self.successes),
        )
    }

    /// The probability that exactly `k` draws come from the part.
    pub fn evaluate_pmf(&self, k: usize) -> f64 {
        let (min_count, max_count) = self.get_support();
        if k < min_count || k > max_count {
            return 0.0;
        }
        let (m, k, total) = (self.draws as f64, k as f64, self.successes + self.failures);
        let ln_ordered = |size: f64, draws: f64| match draws {
            0.0 => 0.0,
            _ if self.replace => draws * (size / total).ln(),
            _ => compute_ln_falling_factorial(size, draws, total),
        };
        let ln_orders = ln_choose(m, k);
        (ln_orders + ln_ordered(self.successes, k) + ln_ordered(self.failures, m - k)
            - ln_ordered(total, m))
        .exp()
    }

    /// The pmf at k + 1 over the pmf at k.
    fn compute_pmf_ratio(&self, k: usize) -> f64 {
        let (m, k) = (self.draws as f64, k as f64);
        let used = if self.replace { 0.0 } else { 1.0 };
        (m - k) * (self.successes - used * k) / ((k + 1.0) * (self.failures - used * (m - k - 1.0)))
    }

    fn locate_mode(&self) -> usize {
        let (min_count, max_count) = self.get_support();
        let mean = self.draws as f64 * self.successes / (self.successes + self.failures);
        (mean.round() as usize).clamp(min_count, max_count)
    }

    /// Every (k, probability) with a probability above `negligible`, in order of k.
    pub fn list_support(&self, negligible: f64) -> Vec<(usize, f64)> {
        let ((min_count, max_count), mode) = (self.get_support(), self.locate_mode());
        let entry = |k| {
            Some((k, self.evaluate_pmf(k))).filter(|&(_, probability)| probability > negligible)
        };
        let mut support: Vec<_> = (min_count..mode).rev().map_while(entry).collect();
        support.reverse();
        support.extend((mode..=max_count).map_while(entry));
        support
    }

    /// The probabilities of fewer than `k` and of at least `k`. The smaller has full relative accuracy.
    pub fn compute_tails(&self, k: usize) -> (f64, f64) {
        let (min_count, max_count) = self.get_support();
        if k <= min_count {
            return (0.0, 1.0);
        }
        if k > max_count {
            return (1.0, 0.0);
        }
        let upwards = k > self.locate_mode();
        let (mut j, last) = if upwards {
            (k, max_count)
        } else {
            (k - 1, min_count)
        };
        let mut term = self.evaluate_pmf(j);
        let mut sum = term;
        while j != last && term > 1e-17 * sum {
            term *= if upwards {
                self.compute_pmf_ratio(j)
            } else {
                1.0 / self.compute_pmf_ratio(j - 1)
            };
            j = if upwards { j + 1 } else { j - 1 };
            sum += term;
        }
        if upwards {
            (1.0 - sum, sum)
        } else {
            (sum, 1.0 - sum)
        }
    }
}

/// The log of the binomial coefficient, accurate for n in the billions.
pub fn ln_choose(n: f64, k: f64) -> f64 {
    let k = k.min(n - k);
    if k < 0.0 {
        return f64::NEG_INFINITY;
    }
    compute_ln_falling_factorial(n, k, 1.0) - ln_factorial(k as u64)
}

/// The log of n (n - 1) ... (n - k + 1) / unit^k. A difference of log gammas would lose six digits
/// at n = 1e9, so this subtracts the two Stirling series term by term.
fn compute_ln_falling_factorial(n: f64, k: f64, unit: f64) -> f64 {
    let left = n - k;
    let stirling_error = |x: f64| match x {
        ..30.0 => ln_factorial(x as u64) - (x + 0.5) * x.ln() + x - 0.5 * TAU.ln(),
        _ => (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * x * x)) / (x * x)) / x,
    };
    match (k, left) {
        (0.0, _) => 0.0,
        (_, ..1.0) => libm::lgamma(n + 1.0) - k * unit.ln(),
        _ => {
            k * (n / unit).ln() - (left + 0.5) * (-k / n).ln_1p() - k + stirling_error(n)
                - stirling_error(left)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_distribution(draws: usize, part: f64, rest: f64, replace: bool) -> CountDistribution {
        CountDistribution {
            draws,
            successes: part,
            failures: rest,
            replace,
        }
    }

    #[test]
    fn probabilities_match_counting() {
        // Three of 4 + 6: C(4, 2) C(6, 1) / C(10, 3), and 3 (0.4)^2 (0.6).
        assert!((build_distribution(3, 4.0, 6.0, false).evaluate_pmf(2) - 0.3).abs() < 1e-13);
        assert!((build_distribution(3, 4.0, 6.0, true).evaluate_pmf(2) - 0.288).abs() < 1e-13);
        let both = 3e8 * (3e8 - 1.0) / (1e9 * (1e9 - 1.0));
        assert!(
            (build_distribution(2, 3e8, 7e8, false).evaluate_pmf(2) / both - 1.0).abs() < 1e-13
        );
    }

    #[test]
    fn tails_sum_the_probabilities() {
        for replace in [false, true] {
            let distribution = build_distribution(40, 30.0, 25.0, replace);
            let all: f64 = distribution
                .list_support(0.0)
                .iter()
                .map(|&(_, probability)| probability)
                .sum();
            assert!((all - 1.0).abs() < 1e-12);
            for k in 0..=41 {
                let above: f64 = (k..=40).map(|j| distribution.evaluate_pmf(j)).sum();
                assert!((distribution.compute_tails(k).1 - above).abs() <= 1e-11 * above);
            }
        }
    }
}
