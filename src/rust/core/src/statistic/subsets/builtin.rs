//! The functions g that have no fast path, but are evaluated here rather than by the caller.

/// A symmetric function of a tuple, which may reorder its argument.
pub type Builtin<'a> = &'a (dyn Fn(&mut [f64]) -> f64 + Sync);

pub fn compute_product(values: &mut [f64]) -> f64 {
    values.iter().product()
}

pub fn compute_variance(values: &mut [f64]) -> f64 {
    compute_sd(values).powi(2)
}

pub fn compute_sd(values: &mut [f64]) -> f64 {
    // Differences from one member are exact for ties, and their scale keeps squares finite.
    let (first, m) = (values[0], values.len() as f64);
    let scale = values
        .iter()
        .map(|v| (v - first).abs())
        .fold(f64::MIN_POSITIVE, f64::max);
    let inverse = scale.recip();
    let scaled = values.iter().map(|v| (v - first) * inverse);
    let mean = scaled.clone().sum::<f64>() / m;
    scale * (scaled.map(|v| (v - mean).powi(2)).sum::<f64>() / (m - 1.0)).sqrt()
}

/// The `rank`-th smallest value, or the mean of two neighbours for a rank such as 2.5.
pub fn select_order(values: &mut [f64], rank: f64) -> f64 {
    let (lower, &mut value, _) =
        values.select_nth_unstable_by(rank.ceil() as usize - 1, f64::total_cmp);
    match rank.fract() {
        0.0 => value,
        _ => value.midpoint(lower.iter().copied().fold(f64::NEG_INFINITY, f64::max)),
    }
}
