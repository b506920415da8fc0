//! Seeded random and low-discrepancy draws that do not depend on the number of threads.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::parallel;

/// `count` results of `draw`. Each block of 4096 has a generator of its own.
pub fn draw_items<T: Send + Clone>(
    count: usize,
    seed: u64,
    draw: impl Fn(&mut Xoshiro256PlusPlus) -> T + Sync,
) -> Vec<T> {
    let blocks = parallel::map_pieces(count, 4096, 60.0, |range| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(range.start as u64));
        range.map(|_| draw(&mut rng)).collect::<Vec<T>>()
    });
    blocks.concat()
}

/// The coordinates in (0, 1) of one point of Owen-scrambled Sobol' sequences. Each set of
/// `NUM_DIMENSIONS` coordinates has its own scrambling, as has each block of points.
pub fn generate_sobol_point(index: usize, block_size: usize) -> impl Iterator<Item = f64> {
    const SET_COUNT: u32 = sobol_burley::NUM_DIMENSION_SETS_4D;
    let (block, position) = ((index / block_size) as u32, (index % block_size) as u32);
    let generate_set = move |set: u32| {
        sobol_burley::sample_4d(position, set % SET_COUNT, block << 20 | (set / SET_COUNT))
    };
    // The sequence has 23 bits. Random lower bits prevent ties, which would read as point masses.
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(index as u64);
    let add_bits =
        move |x: f32| f64::from(x) + rng.random_range(1e-6..0.999_999) * f64::from(f32::EPSILON);
    (0..).flat_map(generate_set).map(add_bits)
}
