//! Risk measures of a statistic without smoothing. Sums that are too many to enumerate use an
//! estimate whose bandwidth is far below the error tolerance.

use super::FixedSmoother;
use crate::Result;
use crate::data::Sample;
use crate::density::{Bounds, Density, Risk, Side};
use crate::kernel::Kernel;
use crate::statistic::sums::enumeration;
use crate::statistic::{Statistic, Sums};

const MAX_ENUMERATED_COUNT: f64 = 500_000.0;
/// The bandwidth relative to a quantile, which smoothing moves by at most a few bandwidths.
const RELATIVE_BANDWIDTH: f64 = 2.5e-4;

/// As [`Density::compute_risk`].
pub fn compute_unsmoothed_risk(
    statistic: &Statistic,
    levels: &[f64],
    side: Side,
) -> Result<Vec<Risk>> {
    let from_sample = |sample: &Sample| {
        levels
            .iter()
            .map(|&level| compute_sample_risk(sample, level, side))
            .collect()
    };
    match statistic {
        Statistic::Points(points) => Ok(from_sample(&points.partition.whole)),
        Statistic::Sums(sums)
            if enumeration::count_sums(sums.get_whole(), sums.tuples) <= MAX_ENUMERATED_COUNT =>
        {
            Ok(from_sample(&enumeration::collect_sums(
                sums.get_whole(),
                sums.tuples,
            )?))
        }
        Statistic::Sums(sums) => compute_sum_risk(statistic, sums, levels, side),
    }
}

fn compute_sample_risk(sample: &Sample, level: f64, side: Side) -> Risk {
    let (quantile, sign) = (sample.compute_quantile(level), side.sign());
    let stop_loss = sample.compute_mean_of(|value| (sign * (value - quantile)).max(0.0));
    Risk::new(
        level,
        quantile,
        stop_loss,
        side,
        Bounds {
            low: sample.low,
            high: sample.high,
        },
    )
}

fn compute_sum_risk(
    statistic: &Statistic,
    sums: &Sums,
    levels: &[f64],
    side: Side,
) -> Result<Vec<Risk>> {
    let (density, bandwidth, quantiles) = refine_bandwidth(statistic, levels)?;
    let range = sums.compute_range();
    let lattice_step = sums
        .get_whole()
        .find_lattice_step()
        .filter(|&step| step > bandwidth);
    let origin = sums.tuples.m as f64 * sums.get_whole().low;
    let compute = |(&level, quantile): (&f64, f64)| {
        let smoothed = Risk::new(
            level,
            quantile,
            density.compute_stop_loss(quantile, side),
            side,
            range,
        );
        let rounded = lattice_step.map_or(quantile, |step| {
            origin + ((quantile - origin) / step).round() * step
        });
        let value_at_risk = range.clamp(rounded);
        let excess = (side.sign() * (smoothed.tail_value_at_risk - value_at_risk)).max(0.0);
        Risk {
            value_at_risk,
            tail_value_at_risk: value_at_risk + side.sign() * excess,
        }
    };
    Ok(levels.iter().zip(quantiles).map(compute).collect())
}

/// An estimate whose bandwidth is small relative to its quantiles, that bandwidth, and the quantiles.
fn refine_bandwidth(
    statistic: &Statistic,
    levels: &[f64],
) -> Result<(Density<'static>, f64, Vec<f64>)> {
    // The offset keeps rounding error from stepping past a jump that ends exactly at a level.
    let levels: Vec<f64> = levels
        .iter()
        .map(|level| level - 1e-6 * level.min(1.0 - level))
        .collect();
    let spread = statistic.summarize().compute_robust_scale();
    let mut bandwidth = 0.25 * spread;
    loop {
        let (density, _) =
            FixedSmoother::new(Kernel::gaussian().scale_by(bandwidth), Bounds::NONE)?
                .build_density(statistic)?;
        let quantiles = density.compute_quantiles(&levels, Side::Lower);
        let median = density.compute_quantiles(&[0.5], Side::Lower)[0];
        // The distance from zero or, if the sums have a large offset, from their median.
        let measure = |value: &f64| {
            value
                .abs()
                .min(4.0 * (spread + (value - median).abs()))
                .max(0.1 * spread)
        };
        let required =
            RELATIVE_BANDWIDTH * quantiles.iter().map(measure).fold(f64::INFINITY, f64::min);
        if bandwidth <= 1.25 * required {
            return Ok((density, bandwidth, quantiles));
        }
        bandwidth = required;
    }
}
