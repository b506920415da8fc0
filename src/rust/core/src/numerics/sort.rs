//! Sorting by a floating-point key, in parallel for long inputs.

use std::sync::Mutex;

use super::parallel;

/// Pieces this long sort in about a millisecond.
const PIECE_LENGTH: usize = 1 << 16;

pub fn sort_by_value<T: Send>(items: &mut [T], value: impl Fn(&T) -> f64 + Sync) {
    // Integers with the order of `total_cmp` compare faster than it does.
    let key = |item: &T| {
        let bits = value(item).to_bits() as i64;
        bits ^ ((bits >> 63) & i64::MAX)
    };
    if items.len() <= PIECE_LENGTH || items.is_sorted_by_key(key) {
        return items.sort_unstable_by_key(key);
    }
    // Halve at the median until the pieces are short, then sort each.
    let mut pieces = vec![Mutex::new(items)];
    loop {
        let len = pieces[0].get_mut().expect("no lock is held").len();
        let halves = parallel::map(pieces.len(), 3.0 * len as f64, |i| {
            let piece = std::mem::take(&mut *pieces[i].lock().expect("each lock is taken once"));
            if len <= PIECE_LENGTH {
                piece.sort_unstable_by_key(key);
                return None;
            }
            let middle = piece.len() / 2;
            piece.select_nth_unstable_by_key(middle, key);
            Some(<[_; 2]>::from(piece.split_at_mut(middle)))
        });
        pieces = halves
            .into_iter()
            .flatten()
            .flatten()
            .map(Mutex::new)
            .collect();
        if pieces.is_empty() {
            return;
        }
    }
}
