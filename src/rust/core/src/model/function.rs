//! The distribution of a g without a closed form, from its values on a design of tuples.

use std::borrow::Cow;

use super::{Leaf, Statistic};
use crate::data::Sample;
use crate::data::atoms::AtomRule;
use crate::density::{Bounds, Density, Function, Side};
use crate::limits::MAX_MAGNITUDE;
use crate::numerics::sort::sort_by_value;
use crate::numerics::{Point, parallel};
use crate::spec::FunctionName;
use crate::statistic::independent::{Approximation, Count, TupleDesign, TupleList};
use crate::statistic::subsets::builtin;
use crate::{Error, Result};

/// Continuous values do not tie, apart from an occasional pair through rounding.
const MIN_TIE_SIZE: usize = 3;
/// With more ties than this, g rounds its result, and its values are smoothed as data would be.
const MAX_TIE_COUNT: usize = 100;
/// Fewer untied values than this are the rare values of a discrete g.
const MIN_UNTIED_COUNT: usize = 16;
/// Replicates reweight the arguments of g in this many intervals of equal probability, and in
/// smaller ones in the tails.
const CELL_COUNT: u32 = 128;
const MIN_EFFECTIVE_TUPLE_COUNT: f64 = 10.0;

pub(super) fn estimate_distribution(
    statistic: &Statistic,
    design: &TupleDesign,
    source: &Density,
) -> Result<Approximation> {
    let values = list_values(statistic, design, source, design.tuple_count)?;
    let probabilities = design.list_probabilities(source);
    let build = |values| {
        build_density(
            statistic,
            source,
            values,
            probabilities.as_deref(),
            statistic.count,
        )
    };
    let density = build(&values)?;
    let error = match design.tuple_count / design.block_size.max(1) {
        0 | 1 => 0.0,
        block_count => {
            let difference = measure_difference(&density, &build(&values[..design.block_size])?);
            difference / (block_count as f64 - 1.0).sqrt()
        }
    };
    Ok(Approximation { density, error })
}

/// The values of g on the first `tuple_count` tuples.
fn list_values<'a>(
    statistic: &Statistic<'a>,
    design: &TupleDesign,
    source: &Density,
    tuple_count: usize,
) -> Result<Cow<'a, [f64]>> {
    if let Some(values) = statistic.values {
        return Ok(values.0[..tuple_count].into());
    }
    let TupleList {
        mut arguments,
        sizes,
    } = design.list_tuples(source, tuple_count);
    let (mut values, mut rest) = (Vec::with_capacity(sizes.len()), &mut arguments[..]);
    for size in sizes {
        let tuple = rest
            .split_off_mut(..size)
            .expect("the sizes add up to the arguments");
        let value = match statistic.g {
            FunctionName::Mean => tuple.iter().map(|x| x / size as f64).sum(),
            FunctionName::Var | FunctionName::Sd if size == 1 => 0.0,
            FunctionName::Var => builtin::compute_variance(tuple),
            FunctionName::Sd => builtin::compute_sd(tuple),
            FunctionName::Prod => builtin::compute_product(tuple),
            _ => builtin::select_order(tuple, 0.5 * (size + 1) as f64),
        };
        if value.is_nan() || value.abs() > MAX_MAGNITUDE {
            let given = &tuple[..size.min(10)];
            return Err(Error::Input(format!(
                "`g` overflows when given {given:?}. Rescale `x`."
            )));
        }
        values.push(value);
    }
    Ok(values.into())
}

/// The distribution of the weighted `values`, with the point mass at zero of no draws.
fn build_density(
    statistic: &Statistic,
    source: &Density,
    values: &[f64],
    weights: Option<&[f64]>,
    count: Count,
) -> Result<Density<'static>> {
    let bounds = statistic
        .bounds
        .map_or(Bounds::NONE, |[low, high]| Bounds { low, high });
    let empty_atom = (0.0, count.evaluate_pmf(0));
    let mut possible_values = values.iter().chain((empty_atom.1 > 0.0).then_some(&0.0));
    if let Some(value) = possible_values.find(|&&value| !bounds.contains(value)) {
        return Err(Error::Input(format!(
            "`bounds` must hold every value of `g`, but one is {value:?}."
        )));
    }
    let get_point = |index: usize| (values[index], weights.map_or(1.0, |weights| weights[index]));
    let mut points: Vec<Point> = (0..values.len())
        .map(get_point)
        .filter(|point| point.1 > 0.0)
        .collect();
    sort_by_value(&mut points, |point| point.0);
    let factor = (1.0 - empty_atom.1) / points.iter().map(|point| point.1).sum::<f64>();
    let (atoms, rest) = split_ties(points, source.continuous.is_none(), statistic.keeps_atoms);
    let mut atoms: Vec<Point> = atoms
        .iter()
        .map(|&(value, weight)| (value, weight * factor))
        .collect();
    let mut continuous = None;
    if !rest.is_empty() {
        let sample = Sample::from_points(rest);
        let rule = match statistic.keeps_atoms {
            true => AtomRule::Find,
            false => AtomRule::Named(&[]),
        };
        let smoothed = Leaf::smooth_values(&sample, rule, statistic.bounds, &atoms)?;
        let mass = sample.total_weight * factor;
        atoms.extend(
            smoothed
                .atoms
                .points()
                .map(|(value, weight)| (value, weight * mass)),
        );
        continuous = smoothed
            .get_piecewise()
            .map(|part| part.into_owned().scale_mass(mass));
    }
    atoms.push(empty_atom);
    Ok(Density::from_parts(atoms, continuous))
}

/// Divides sorted `points` into point masses and values to smooth.
fn split_ties(
    points: Vec<Point>,
    is_discrete: bool,
    keeps_atoms: bool,
) -> (Vec<Point>, Vec<Point>) {
    let list_groups = || points.chunk_by(|a, b| a.0 == b.0);
    let tie_count = list_groups()
        .filter(|group| group.len() >= MIN_TIE_SIZE)
        .count();
    let untied_count = list_groups().count() - tie_count;
    if is_discrete || list_groups().count() == 1 || keeps_atoms && untied_count < MIN_UNTIED_COUNT {
        return (points, Vec::new());
    } else if !keeps_atoms || tie_count > MAX_TIE_COUNT {
        return (Vec::new(), points);
    }
    let (mut atoms, mut rest) = (Vec::new(), Vec::new());
    for group in list_groups() {
        match group.len() >= MIN_TIE_SIZE {
            true => atoms.push((group[0].0, group.iter().map(|point| point.1).sum())),
            false => rest.extend(group),
        }
    }
    (atoms, rest)
}

/// The largest difference at the percentiles between the distribution functions, or between the
/// densities as a fraction of the peak.
fn measure_difference(density: &Density, other: &Density) -> f64 {
    let levels: Vec<f64> = (1..100).map(|percent| f64::from(percent) / 100.0).collect();
    let points = density.compute_quantiles(&levels, Side::Lower);
    let measure = |function: Function| {
        let pairs = points
            .iter()
            .map(|&t| [density, other].map(|d| d.evaluate(t, function)));
        let (difference, peak) = (pairs.filter(|[a, b]| (a + b).is_finite()))
            .fold((0.0, f64::MIN_POSITIVE), |(difference, peak), [a, b]| {
                ((a - b).abs().max(difference), peak.max(a).max(b))
            });
        difference / peak
    };
    measure(Function::Pdf).max(measure(Function::Tail(Side::Lower)))
}

/// Gives the distribution of g under a replicate of X by importance sampling, since a caller's g
/// cannot be evaluated again.
pub(super) struct Reweighting<'a> {
    values: Cow<'a, [f64]>,
    sizes: Vec<usize>,
    probabilities: Option<Vec<f64>>,
    /// The upper ends of the cells, their probabilities, and the cell of each argument.
    cell_ends: Vec<f64>,
    cell_masses: Vec<f64>,
    cell_indices: Vec<u32>,
}

impl<'a> Reweighting<'a> {
    pub fn new(statistic: &Statistic<'a>, design: &TupleDesign, source: &Density) -> Result<Self> {
        let levels: Vec<f64> = (1..CELL_COUNT)
            .map(|k| f64::from(k) / f64::from(CELL_COUNT))
            .collect();
        let mut cell_ends = source.compute_quantiles(&levels, Side::Lower);
        for side in Side::BOTH {
            cell_ends.extend(
                source.compute_quantiles(&[8, 9, 10, 11].map(|power| 0.5f64.powi(power)), side),
            );
        }
        cell_ends.extend(
            source
                .atoms
                .points()
                .flat_map(|atom| [atom.0.next_down(), atom.0]),
        );
        cell_ends.push(f64::INFINITY);
        cell_ends.sort_by(f64::total_cmp);
        cell_ends.dedup();
        let TupleList { arguments, sizes } = design.list_tuples(source, design.block_size);
        let find_cell =
            |index: usize| cell_ends.partition_point(|&end| end < arguments[index]) as u32;
        Ok(Self {
            values: list_values(statistic, design, source, design.block_size)?,
            sizes,
            probabilities: design.list_probabilities(source),
            cell_masses: compute_cell_masses(source, &cell_ends),
            cell_indices: parallel::map_items(arguments.len(), 20.0, find_cell),
            cell_ends,
        })
    }

    /// The distribution of g for `count` draws from `source`.
    pub fn apply(
        &self,
        statistic: &Statistic,
        source: &Density,
        count: Count,
    ) -> Result<Density<'static>> {
        let masses = compute_cell_masses(source, &self.cell_ends);
        let divide = |new: f64, old: f64| if old > 1e-14 { new.max(0.0) / old } else { 1.0 };
        let ratios: Vec<f64> = masses
            .iter()
            .zip(&self.cell_masses)
            .map(|(&new, &old)| divide(new, old))
            .collect();
        let (mut weights, mut rest) =
            (Vec::with_capacity(self.sizes.len()), &self.cell_indices[..]);
        for (index, &size) in self.sizes.iter().enumerate() {
            let cells = rest
                .split_off(..size)
                .expect("the sizes add up to the arguments");
            let mut weight = self.probabilities.as_ref().map_or(1.0, |all| all[index]);
            if count != statistic.count {
                weight *= divide(count.evaluate_pmf(size), statistic.count.evaluate_pmf(size));
            }
            weights.push(
                cells
                    .iter()
                    .fold(weight, |weight, &cell| weight * ratios[cell as usize]),
            );
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let effective_count = weights
            .iter()
            .map(|weight| weight * weight)
            .sum::<f64>()
            .recip();
        if self.probabilities.is_none()
            && (effective_count.is_nan() || effective_count < MIN_EFFECTIVE_TUPLE_COUNT)
        {
            return Err(Error::Limit(
                "An `interval` for this `g` needs more observations, or a smaller `m`.".into(),
            ));
        }
        build_density(statistic, source, &self.values, Some(&weights), count)
    }
}

fn compute_cell_masses(density: &Density, cell_ends: &[f64]) -> Vec<f64> {
    let (part, mut previous) = (density.get_piecewise(), 0.0);
    let compute_mass = |&end: &f64| {
        let continuous = part
            .as_ref()
            .map_or(0.0, |part| part.evaluate_tail(end, Side::Lower));
        let cumulative = continuous + density.atoms.compute_tail(end, Side::Lower);
        cumulative - std::mem::replace(&mut previous, cumulative)
    };
    cell_ends.iter().map(compute_mass).collect()
}
