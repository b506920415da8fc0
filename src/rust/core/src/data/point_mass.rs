//! Which ties are point masses, such as zero claims and caps, and which samples are discrete.

use super::bin::{Bin, sum_bins};

pub(crate) const MAX_DISCRETE_VALUES: usize = 15;
const MIN_DISCRETE_MULTIPLICITY: f64 = 3.0;
/// This many untied values beside one tie are a continuous part.
const MIN_CONTINUOUS_VALUES: usize = 8;
const MAX_LATTICE_STEPS: u32 = 100;
pub(super) const MIN_INTERIOR_FRACTION: f64 = 0.25;
const MIN_INTERIOR_RATIO: f64 = 10.0;
/// The number of adjacent values that predict the size of a tie.
const NEIGHBOR_COUNT: usize = 20;

/// Whether a few values occur often, or are a probability table on a lattice.
pub(super) fn is_discrete(bins: &[Bin], has_weights: bool) -> bool {
    if bins.len() > MAX_DISCRETE_VALUES || !bins.iter().all(Bin::is_single_value) {
        return false;
    }
    let total = Bin::merge_all(bins);
    let is_lattice = || {
        (1..=MAX_LATTICE_STEPS).any(|step_count| {
            bins.iter().all(|bin| {
                let position = (bin.low - total.low) / total.get_width() * f64::from(step_count);
                (position - position.round()).abs() < 1e-5
            })
        })
    };
    // Many zeros and a few claims have a high mean multiplicity too.
    let is_one_point_mass = || {
        let tie_count = bins.iter().filter(|bin| bin.is_tie()).count();
        tie_count == 1 && bins.len() > MIN_CONTINUOUS_VALUES && !is_lattice()
    };
    bins.len() == 1
        || total.count >= MIN_DISCRETE_MULTIPLICITY * bins.len() as f64 && !is_one_point_mass()
        || has_weights && is_lattice()
}

/// The indices of the point masses, in order: ties that are significantly larger than their
/// neighbours predict, at an extreme or else with a quarter of the weight.
pub(super) fn find_point_masses(bins: &[Bin]) -> Vec<usize> {
    let total_weight = sum_bins(bins, |bin| bin.weight);
    let is_point_mass = |&i: &usize| {
        let (bin, below, above) = (&bins[i], &bins[..i], &bins[i + 1..]);
        let is_candidate = below.is_empty()
            || above.is_empty()
            || bin.weight >= MIN_INTERIOR_FRACTION * total_weight
                && bin.weight >= MIN_INTERIOR_RATIO * get_value_weight(&bins[i - 1])
                && bin.weight >= MIN_INTERIOR_RATIO * get_value_weight(&bins[i + 1]);
        is_candidate
            && bin.is_single_value()
            && exceeds_prediction(bin, below.iter().rev())
            && exceeds_prediction(bin, above.iter())
            && count_heaps(bin, below.iter().rev()) + count_heaps(bin, above.iter()) < 2
    };
    (0..bins.len()).filter(is_point_mass).collect()
}

/// The weight of one of a bin's values.
fn get_value_weight(bin: &Bin) -> f64 {
    bin.weight
        / if bin.is_single_value() {
            1.0
        } else {
            bin.count
        }
}

/// Whether `tie` exceeds 3 times its neighbours' weight by 7 standard deviations. For untied
/// neighbours that takes 5 observations, and for geometric repeats it has probability about 1e-4.
fn exceeds_prediction<'a>(tie: &Bin, neighbors: impl Iterator<Item = &'a Bin>) -> bool {
    let mut neighbors: Vec<&Bin> = neighbors.take(NEIGHBOR_COUNT + 1).collect();
    if neighbors.len() > 1 {
        // The last value may be the point mass at the other extreme.
        neighbors.pop();
    }
    let weights: Vec<f64> = neighbors.iter().map(|bin| get_value_weight(bin)).collect();
    let Some(&nearest) = weights.first() else {
        return true;
    };
    let (mean, sd) = compute_level_and_noise(&weights);
    // With few neighbours `sd` is unreliable.
    let allowance =
        weights.iter().copied().fold(nearest, f64::min) * (1.0 + 8.0 / weights.len() as f64);
    // Sampling weights have a long tail, so a few heavy observations are judged on a log scale too.
    let is_weight_outlier = || {
        let logs: Vec<f64> = neighbors
            .iter()
            .map(|bin| (bin.weight / bin.count).ln())
            .collect();
        let (mean, sd) = compute_level_and_noise(&logs);
        tie.weight.ln() > mean + 4.5 * sd
    };
    tie.weight > 3.0 * mean.max(nearest) + 7.0 * sd + allowance
        && (tie.count >= 5.0 || is_weight_outlier())
}

/// The mean, and a standard deviation from successive differences, which a trend hardly inflates.
fn compute_level_and_noise(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let squares = values.array_windows().map(|[a, b]| (b - a).powi(2));
    (
        values.iter().sum::<f64>() / count,
        (squares.sum::<f64>() / (2.0 * count)).sqrt(),
    )
}

/// The number of spikes of comparable weight near `tie`. Heaping makes many.
fn count_heaps<'a>(tie: &Bin, neighbors: impl Iterator<Item = &'a Bin>) -> usize {
    let mut remaining = 30.0 * tie.weight;
    let nearby = neighbors.take_while(|bin| {
        remaining -= bin.weight;
        remaining > 0.0
    });
    let weights: Vec<f64> = nearby.map(get_value_weight).collect();
    let is_heap = |&&[a, b, c]: &&[f64; 3]| 2.0 * b >= tie.weight && b >= 1.5 * (a + c);
    weights.array_windows().filter(is_heap).count()
}
