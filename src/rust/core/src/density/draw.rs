//! Random values from a density.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::Density;
use crate::numerics::random::draw_items;

impl Density<'_> {
    /// The same `seed` gives the same values on any number of threads.
    pub fn draw_samples(&self, count: usize, seed: u64) -> Vec<f64> {
        let (sampler, atom_mass) = (
            self.continuous.as_deref().map(|part| part.build_sampler()),
            self.atoms.total_weight(),
        );
        let draw = |rng: &mut Xoshiro256PlusPlus| match &sampler {
            Some(sampler) if atom_mass == 0.0 || rng.random::<f64>() >= atom_mass => sampler(rng),
            _ => self.atoms.draw_value(rng),
        };
        draw_items(count, seed, draw)
    }
}
