//! Heaping: some values are rounded to a coarser step than the rest, such as ages to fives.

use super::bin::Bin;

/// The heaviest ties that must lie on a lattice, and those that may.
const HEAP_COUNTS: std::ops::RangeInclusive<usize> = 4..=8;

/// The bins merged into one for each heap, with the step between heaps, for each lattice that the
/// heaviest ties lie on and that is coarser than `resolution`. Finer lattices come first.
pub(super) fn list_heap_roundings(
    bins: &[Bin],
    resolution: f64,
) -> impl Iterator<Item = (Vec<Bin>, f64)> {
    let mut ties: Vec<&Bin> = bins.iter().filter(|bin| bin.count > 1.0).collect();
    ties.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let heaps: Vec<f64> = ties
        .iter()
        .take(*HEAP_COUNTS.end())
        .map(|bin| bin.mean)
        .collect();
    let find_step = |count: usize| {
        let mut values = heaps.get(..count)?.to_vec();
        values.sort_by(f64::total_cmp);
        let gap = values
            .array_windows()
            .map(|[a, b]| b - a)
            .reduce(f64::min)?;
        let range = values[count - 1] - values[0];
        let step = range / (range / gap).round();
        let is_on_lattice =
            |value: &f64| (((value - values[0]) / step + 0.5).fract() - 0.5).abs() < 0.01;
        (step > 1.5 * resolution && values.iter().all(is_on_lattice)).then_some(step)
    };
    let mut steps: Vec<f64> = HEAP_COUNTS.rev().filter_map(find_step).collect();
    steps.dedup_by(|a, b| *a < 1.5 * *b);
    steps
        .into_iter()
        .map(move |step| (merge_into_cells(bins, heaps[0], step), step))
}

/// A bin for each occupied interval of width `step` around `origin` plus a multiple of it.
fn merge_into_cells(bins: &[Bin], origin: f64, step: f64) -> Vec<Bin> {
    // The excess sends a value that is halfway to the same side in any unit.
    let find_cell = |bin: &Bin| ((bin.mean - origin) / step + 0.51).floor();
    let (low, high) = (bins[0].low, bins[bins.len() - 1].high);
    let merge = |members: &[Bin]| {
        let (bin, center) = (
            Bin::merge_all(members),
            origin + step * find_cell(&members[0]),
        );
        let [start, end] = [-0.499, 0.499].map(|side| (center + side * step).clamp(low, high));
        Bin {
            low: start,
            high: end,
            mean: bin.mean.clamp(start, end),
            ..bin
        }
    };
    bins.chunk_by(|a, b| find_cell(a) == find_cell(b))
        .map(merge)
        .collect()
}
