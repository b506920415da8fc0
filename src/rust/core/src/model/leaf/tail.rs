//! Generalised Pareto tails that replace part of an estimate.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use crate::data::ContinuousSample;
use crate::density::{Bounds, Density, ParetoTail, PiecewiseDensity, Side};
use crate::smoother::pareto_tail::{Exceedances, Observation};

/// Where the user has not asked for a tail model, the shape has a prior standard deviation of 1/2,
/// since the fit must work on a few values too.
pub(super) const SHAPE_PRECISION: f64 = 4.0;
pub(super) const MIN_EXCEEDANCE_COUNT: f64 = 5.0;

/// The tail above the user's threshold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tail {
    pub mass: f64,
    pub scale: f64,
    pub shape: f64,
    /// The value at which the observations, and so the tail, are capped.
    pub cap: Option<f64>,
    pub exceedances: Exceedances,
}

impl Tail {
    /// `density` up to the threshold, rescaled, and then `tail`.
    pub fn splice(&self, density: &Density, tail: ParetoTail) -> Density<'static> {
        let threshold = self.exceedances.threshold;
        let body = density.truncate(bound_above(threshold), 1.0 - tail.mass);
        let mass = if body.is_some() { tail.mass } else { 1.0 };
        let part = body.as_ref().and_then(Density::get_piecewise);
        let continuous = append_tail(part.as_deref(), threshold, ParetoTail { mass, ..tail });
        let spliced = Density::from_parts(
            body.iter().flat_map(|body| body.atoms.points()),
            Some(continuous),
        );
        match self.cap {
            Some(cap) => spliced.clamp_values(bound_above(cap)),
            None => spliced,
        }
    }
}

pub(super) fn bound_above(high: f64) -> Bounds {
    Bounds {
        high,
        ..Bounds::NONE
    }
}

fn append_tail(
    body: Option<&PiecewiseDensity>,
    threshold: f64,
    tail: ParetoTail,
) -> PiecewiseDensity {
    let tail = PiecewiseDensity::from_panels(vec![threshold], Vec::new(), [None, Some(tail)]);
    match body {
        Some(body) => PiecewiseDensity::from_mixture(&[(1.0, body), (1.0, &tail)]),
        None => tail,
    }
}

/// The 2 sqrt(n) most extreme values of a sample on one side, with that side turned upwards.
///
/// The smoother extrapolates from the bulk, so its posterior is too narrow beyond the sample if the
/// tail is heavy. Replicates for risk measures therefore average it with a fit to these values alone.
pub(super) struct Extremes(Side, Exceedances);

impl Extremes {
    pub fn new(sample: &ContinuousSample, side: Side) -> Option<Self> {
        let mut rows: Vec<Observation> = (sample.points.iter())
            .map(|point| Observation {
                entry: f64::NEG_INFINITY,
                exit: side.sign() * point.value,
                is_event: true,
                weight: point.weight,
            })
            .collect();
        rows.sort_by(|a, b| b.exit.total_cmp(&a.exit));
        let mut remaining = (2.0 * sample.effective_size.sqrt()).min(0.5 * sample.effective_size);
        let boundary = rows.array_windows().find(|[row, _]| {
            remaining -= row.weight;
            remaining <= 0.0
        });
        let threshold = boundary.map(|[outer, inner]| outer.exit.midpoint(inner.exit))?;
        let mut exceedances = Exceedances::new(rows.into_iter(), threshold);
        exceedances.shape_precision = SHAPE_PRECISION;
        (exceedances.count >= MIN_EXCEEDANCE_COUNT).then_some(Self(side, exceedances))
    }

    /// A function that, with probability 1/2, replaces an unbounded tail by a posterior draw.
    pub fn build_sampler(
        &self,
    ) -> impl Fn(PiecewiseDensity, &mut Xoshiro256PlusPlus) -> PiecewiseDensity + Sync + use<> {
        let (side, threshold, draw_tail) = (self.0, self.1.threshold, self.1.build_sampler());
        move |density, rng| {
            if density.get_support().get_end(side).is_finite() || rng.random() {
                return density;
            }
            let oriented = density.map_linear(side.sign(), 0.0);
            let tail = ParetoTail {
                mass: oriented.evaluate_tail(threshold, Side::Upper),
                ..draw_tail(rng)
            };
            append_tail(
                oriented.truncate(bound_above(threshold)).as_ref(),
                threshold,
                tail,
            )
            .map_linear(side.sign(), 0.0)
        }
    }
}
