//! Parts of a sample.

use multiversion::multiversion;

use super::Sample;
use crate::numerics::parallel;
use crate::numerics::simd::{build_mask, iterate_set_bits};

impl Sample<'_> {
    /// The rows whose values pass `keep`, unless there are none. Keep the test free of branches.
    pub fn filter(&self, keep: impl Fn(f64) -> bool + Sync) -> Option<Sample<'static>> {
        self.exclude(&[()], |(), value| !keep(value))
    }

    /// The rows whose values lie in none of `sets`, unless there are none.
    pub fn exclude<S: Sync>(
        &self,
        sets: &[S],
        contains: impl Fn(&S, f64) -> bool + Sync,
    ) -> Option<Sample<'static>> {
        let piece = |rows: std::ops::Range<usize>| build_masks(&self.values[rows], sets, &contains);
        let masks = parallel::map_pieces(self.values.len(), 1 << 16, 0.2, piece).concat();
        let count = masks.iter().map(|mask| mask.count_ones() as usize).sum();
        let select_kept = |column: &[f64]| {
            let mut kept = Vec::with_capacity(count);
            for (block, &mask) in column.chunks(64).zip(&masks) {
                match mask {
                    u64::MAX => kept.extend_from_slice(block),
                    _ => kept.extend(iterate_set_bits(mask).map(|i| block[i])),
                }
            }
            kept
        };
        (count > 0).then(|| {
            let weights = self
                .weights
                .as_deref()
                .map(|weights| select_kept(weights).into());
            let counts = self
                .counts
                .as_deref()
                .map(|counts| select_kept(counts).into());
            let squares = self.squared_weights.as_deref().map(select_kept);
            Sample::assemble(
                select_kept(&self.values).into(),
                weights,
                counts,
                squares,
                self.is_table,
            )
            .tabulate_if_few()
        })
    }
}

/// For each 64 values, which lie in none of the sets.
#[multiversion(targets = "simd")]
fn build_masks<S>(values: &[f64], sets: &[S], contains: &impl Fn(&S, f64) -> bool) -> Vec<u64> {
    let mut masks = Vec::with_capacity(values.len().div_ceil(64));
    for block in values.chunks(64) {
        let mut kept = u64::MAX >> (64 - block.len());
        for set in sets {
            kept &= !build_mask(block, |value| contains(set, value));
        }
        masks.push(kept);
    }
    masks
}
