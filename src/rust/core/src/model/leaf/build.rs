//! From rows of data to a [`Leaf`].

use serde::Deserialize;

use super::tail::{MIN_EXCEEDANCE_COUNT, SHAPE_PRECISION, Tail};
use super::{Censoring, Leaf, build_unsmoothed};
use crate::data::atoms::AtomRule;
use crate::data::{MAX_DISCRETE_VALUES, Sample, SampleSummary};
use crate::density::{Density, Side};
use crate::model::censoring::LifeTable;
use crate::smoother::pareto_tail::{Exceedances, Observation};
use crate::spec::{DataSpec, Doubles};
use crate::{Error, Result};

/// Automatic thresholds leave at least this many exceedances, or else half of the sample.
const MIN_CANDIDATE_COUNT: f64 = 25.0;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Threshold {
    Auto,
    Value(f64),
}

#[derive(Clone, Copy, Deserialize)]
pub struct LeafSpec<'a> {
    #[serde(borrow)]
    pub data: DataSpec<'a>,
    /// For each row, 1 if its value is exact and 0 if that is a lower limit.
    pub events: Option<Doubles<'a>>,
    /// For each row, the value below which it would not have been recorded.
    pub entries: Option<Doubles<'a>>,
    pub is_smoothed: bool,
    /// The values of the point masses, or `None` to detect them.
    pub atoms: Option<Doubles<'a>>,
    pub bounds: Option<[f64; 2]>,
    pub adjust: f64,
    pub pareto_threshold: Option<Threshold>,
}

impl LeafSpec<'_> {
    pub fn build_leaf(&self) -> Result<Leaf> {
        let sample = self.data.build_sample(self.data.x.0)?;
        if let Some([low, high]) = self.bounds
            && let Some(value) = [sample.low, sample.high]
                .into_iter()
                .find(|&x| x < low || x > high)
        {
            return Err(Error::Input(format!(
                "`bounds` must hold every value of `g`, so `x` must lie in [{low}, {high}], but it has the value {value:?}."
            )));
        }
        // Weights are scaled to add up to the effective number of observations.
        let unit = sample.total_weight * sample.sum_squared_weights;
        let (summary, censoring) = match self.events {
            None => (self.summarize(&sample)?, None),
            Some(events) => {
                self.summarize_censored(&events, unit, sample.sum_squared_weights.recip())?
            }
        };
        let mut leaf = Leaf {
            summary,
            bounds: self.bounds,
            adjust: self.adjust,
            tail: None,
            censoring,
        };
        if let Some(threshold) = self.pareto_threshold {
            leaf.tail = Some(self.fit_tail(threshold, &leaf, &sample, unit)?);
        }
        if let Some(censoring) = &mut leaf.censoring {
            censoring.table = std::mem::take(&mut censoring.table).merge_groups();
        }
        Ok(leaf)
    }

    fn summarize(&self, sample: &Sample) -> Result<SampleSummary> {
        let mut summary = match self.is_smoothed {
            true => SampleSummary::new(
                sample,
                self.atoms
                    .map_or(AtomRule::Find, |atoms| AtomRule::Named(atoms.0)),
            )?,
            false => tabulate_sample(sample),
        };
        let is_absent = |name: &&f64| {
            !summary
                .atom_values
                .iter()
                .any(|&value| (value - **name).abs() <= 1e-9 * name.abs())
        };
        if let Some(name) = self.atoms.unwrap_or_default().iter().find(is_absent) {
            return Err(Error::Input(format!(
                "`atoms` names {name:?}, which does not occur."
            )));
        }
        if self.data.weights.is_some() && self.events.is_none() && is_probability_table(&summary) {
            summary.effective_size = f64::INFINITY;
        }
        Ok(summary)
    }

    fn list_observations(&self, unit: f64) -> impl Iterator<Item = Observation> {
        let get = |column: Option<Doubles>, index: usize, default: f64| {
            column.map_or(default, |column| column[index])
        };
        self.data
            .x
            .iter()
            .enumerate()
            .map(move |(index, &exit)| Observation {
                entry: get(self.entries, index, f64::NEG_INFINITY),
                exit,
                is_event: get(self.events, index, 1.0) == 1.0,
                weight: get(self.data.weights, index, 1.0) * get(self.data.counts, index, 1.0)
                    / unit,
            })
    }

    fn summarize_censored(
        &self,
        events: &[f64],
        unit: f64,
        size: f64,
    ) -> Result<(SampleSummary, Option<Censoring>)> {
        let select = |column: Doubles| -> Vec<f64> {
            column
                .iter()
                .zip(events)
                .filter(|pair| *pair.1 == 1.0)
                .map(|pair| *pair.0)
                .collect()
        };
        let (values, counts) = (select(self.data.x), self.data.counts.map(select));
        if values.is_empty() {
            return Err(Error::Input(
                "`x` must have at least one uncensored value.".into(),
            ));
        }
        let sample = Sample::new(
            values,
            self.data.weights.map(|weights| select(weights).into()),
            counts.as_deref(),
        );
        let mut summary = self.summarize(&sample)?;
        let min_risk_set = if self.is_smoothed { size.cbrt() } else { 0.0 };
        let table = LifeTable::new(self.list_observations(unit).collect(), min_risk_set);
        if let Some(continuous) = &mut summary.continuous {
            let efficiency = table.compute_efficiency();
            continuous.effective_size *= efficiency;
            continuous
                .points
                .iter_mut()
                .for_each(|point| point.weight *= efficiency);
        }
        let remainder_tail = (table.remainder > 0.0 && summary.continuous.is_some()).then(|| {
            let gather = |threshold| {
                let mut exceedances = Exceedances::new(self.list_observations(unit), threshold);
                exceedances.shape_precision = SHAPE_PRECISION;
                exceedances
            };
            let continuous = summary
                .continuous
                .as_ref()
                .expect("the sample is continuous");
            let points = continuous
                .points
                .iter()
                .map(|point| (point.value, point.weight / continuous.effective_size));
            let thresholds = list_thresholds(
                &Density::from_parts(points, None),
                summary.effective_size,
                0.5,
            );
            Exceedances::select_threshold(&thresholds, gather)
        });
        let first_entry = self
            .entries
            .map(|entries| entries.iter().copied().fold(f64::INFINITY, f64::min));
        let summary = table.reweight(&summary, &table.list_weights(), table.remainder);
        Ok((
            summary,
            Some(Censoring {
                table,
                first_entry,
                remainder_tail,
            }),
        ))
    }

    fn fit_tail(
        &self,
        threshold: Threshold,
        leaf: &Leaf,
        sample: &Sample,
        unit: f64,
    ) -> Result<Tail> {
        // A point mass at the maximum is a cap, so its observations are censored.
        let cap = (leaf.censoring.is_none() && leaf.has_cap(Side::Upper)).then_some(sample.high);
        let censor = move |row: Observation| Observation {
            is_event: row.is_event && Some(row.exit) != cap,
            ..row
        };
        let gather =
            |threshold| Exceedances::new(self.list_observations(unit).map(censor), threshold);
        let exceedances = match threshold {
            Threshold::Value(value) if value >= sample.high => {
                return Err(Error::Input(format!(
                    "`pareto_threshold` is {value}, but must be below the largest value of `x`, which is {}.",
                    sample.high
                )));
            }
            Threshold::Value(value) => gather(value),
            Threshold::Auto => {
                let size = sample.sum_squared_weights.recip();
                let events = build_unsmoothed(&leaf.summary, cap.unwrap_or(f64::INFINITY));
                let fraction = (2.0 * MIN_CANDIDATE_COUNT / size).clamp(0.1, 0.5);
                let mut thresholds = list_thresholds(&events, size, fraction);
                let is_usable =
                    |&threshold: &f64| gather(threshold).event_count >= MIN_EXCEEDANCE_COUNT;
                thresholds.truncate(thresholds.partition_point(is_usable).max(1));
                Exceedances::select_threshold(&thresholds, gather)
            }
        };
        if exceedances.event_count < MIN_EXCEEDANCE_COUNT - 1e-6 {
            return Err(Error::Input(format!(
                "`pareto_threshold` must leave at least {MIN_EXCEEDANCE_COUNT} uncensored values of `x` above it, but {} leaves {:.0}.",
                exceedances.threshold, exceedances.event_count
            )));
        }
        let mass = match &leaf.censoring {
            Some(censoring) => censoring.table.evaluate_sf(exceedances.threshold),
            None => exceedances.count * sample.sum_squared_weights,
        };
        let fitted = exceedances.fit_tail();
        Ok(Tail {
            mass: mass.min(1.0),
            scale: fitted.scale,
            shape: fitted.shape,
            cap,
            exceedances,
        })
    }
}

/// Every distinct value as a point mass.
fn tabulate_sample(sample: &Sample) -> SampleSummary {
    let table = sample.to_table();
    let (atom_values, atom_probabilities) = table.points().unzip();
    SampleSummary {
        atom_values,
        atom_probabilities,
        atom_counts: table.rows().map(|row| row.count).collect(),
        continuous: None,
        continuous_fraction: 0.0,
        effective_size: sample.sum_squared_weights.recip(),
    }
}

/// Whether weighted values are known probabilities: distinct, and few or equally spaced.
fn is_probability_table(summary: &SampleSummary) -> bool {
    let values = &summary.atom_values;
    let is_equally_spaced = |[a, b, c]: &[f64; 3]| ((c - b) / (b - a) - 1.0).abs() < 1e-6;
    summary.continuous.is_none()
        && summary.atom_counts.iter().all(|&count| count == 1.0)
        && (values.len() <= MAX_DISCRETE_VALUES || values.array_windows().all(is_equally_spaced))
}

/// Increasing thresholds that leave `fraction` of the `size` observations above them, then half of
/// that, and so on. They are rounded down, to a hundredth of the spread above them or less.
fn list_thresholds(events: &Density, size: f64, fraction: f64) -> Vec<f64> {
    let is_supported = |&level: &f64| level == fraction || level * size >= MIN_CANDIDATE_COUNT;
    let levels = (0..16)
        .map(|power| fraction * 0.5f64.powi(power))
        .take_while(is_supported);
    let locate = |level: f64| {
        let quantiles = events.compute_quantiles(&[level, 0.5 * level], Side::Upper);
        let scale = 10f64.powf(1.0 - (quantiles[1] - quantiles[0]).log10().floor());
        let rounded = (quantiles[0] * scale).floor() / scale;
        if rounded.is_finite() {
            rounded
        } else {
            quantiles[0]
        }
    };
    let high = events.get_support().high;
    let mut thresholds: Vec<f64> = levels
        .map(locate)
        .filter(|&threshold| threshold < high)
        .collect();
    thresholds.sort_by(f64::total_cmp);
    thresholds.dedup();
    if thresholds.is_empty() {
        thresholds.push(events.get_support().low);
    }
    thresholds
}
