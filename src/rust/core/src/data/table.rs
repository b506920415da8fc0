//! Turning rows into a sorted table of distinct values.

use std::borrow::Cow;
use std::ops::Range;

use super::sample::{MAX_TABLE_LENGTH, Row, Sample};
use crate::numerics::float_index_map::FloatIndexMap;
use crate::numerics::parallel;
use crate::numerics::sort::sort_by_value;

impl Row {
    pub(super) fn merge(&mut self, other: &Self) {
        self.weight += other.weight;
        self.count += other.count;
        self.squared_weight += other.squared_weight;
    }
}

impl<'a> Sample<'a> {
    /// The sample as a table, however many distinct values it has.
    pub fn to_table(&self) -> Cow<'_, Sample<'a>> {
        if self.is_table {
            return Cow::Borrowed(self);
        }
        if self.weights.is_some() {
            return Cow::Owned(tabulate(self.rows().collect()));
        }
        let mut values = self.values.to_vec();
        sort_by_value(&mut values, |&value| value);
        let counts: Option<Vec<f64>> = values.array_windows().any(|[a, b]| a == b).then(|| {
            values
                .chunk_by(|a, b| a == b)
                .map(|run| run.len() as f64)
                .collect()
        });
        values.dedup();
        let (weights, counts) = (counts.clone().map(Cow::from), counts.map(Cow::from));
        Cow::Owned(Sample::assemble(values.into(), weights, counts, None, true))
    }

    pub(super) fn tabulate_if_few(self) -> Self {
        if self.is_table {
            return self;
        }
        if self.values.len() <= MAX_TABLE_LENGTH {
            return self.to_table().into_owned();
        }
        // The number of distinct hashes is a cheap lower bound on the number of distinct values.
        let mut hashes = [0u64; 1024];
        for value in self.values.iter().take(MAX_TABLE_LENGTH * 9 / 8) {
            let hash = (value + 0.0).to_bits().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48;
            hashes[hash as usize / 64] |= 1 << (hash % 64);
        }
        if hashes
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum::<usize>()
            > MAX_TABLE_LENGTH
        {
            return self;
        }
        let Some(mut rows) = self.count_values(0..self.values.len().min(4 * MAX_TABLE_LENGTH))
        else {
            return self;
        };
        let rest = self.values.len().saturating_sub(4 * MAX_TABLE_LENGTH);
        let piece = |rows: Range<usize>| {
            self.count_values(rows.start + 4 * MAX_TABLE_LENGTH..rows.end + 4 * MAX_TABLE_LENGTH)
        };
        for tally in parallel::map_pieces(rest, 1 << 16, 1.5, piece) {
            let Some(tally) = tally else { return self };
            rows.extend(tally);
        }
        Some(tabulate(rows))
            .filter(|table| table.values.len() <= MAX_TABLE_LENGTH)
            .unwrap_or(self)
    }

    /// The distinct values among these rows, unless there are many.
    fn count_values(&self, rows: Range<usize>) -> Option<Vec<Row>> {
        let mut slots = FloatIndexMap::default();
        if self.weights.is_none() {
            let mut counts = [0u32; MAX_TABLE_LENGTH];
            for &value in &self.values[rows] {
                *counts.get_mut(slots.get_or_insert(value))? += 1;
            }
            let row = |(&value, count): (&f64, f64)| Row {
                value,
                weight: count,
                count,
                squared_weight: count,
            };
            return Some(
                slots
                    .keys()
                    .iter()
                    .zip(counts.map(f64::from))
                    .map(row)
                    .collect(),
            );
        }
        let mut sums = vec![Row::default(); MAX_TABLE_LENGTH];
        for row in rows.map(|i| self.get_row(i)) {
            sums.get_mut(slots.get_or_insert(row.value))?.merge(&row);
        }
        Some(
            slots
                .keys()
                .iter()
                .zip(sums)
                .map(|(&value, sum)| Row { value, ..sum })
                .collect(),
        )
    }
}

fn tabulate(mut rows: Vec<Row>) -> Sample<'static> {
    sort_by_value(&mut rows, |row| row.value);
    rows.dedup_by(|row, kept| {
        let same = row.value == kept.value;
        if same {
            kept.merge(row);
        }
        same
    });
    Sample::from_rows(rows.into_iter(), true)
}
