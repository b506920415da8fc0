//! Random values from a kernel mixture.

use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::Xoshiro256PlusPlus;

use super::Term;
use super::term::smooth_nodes;
use crate::density::continuous::Sampler;
use crate::density::{Bounds, Function, Nodes};

pub(super) fn build_sampler<'a>(terms: &'a [Term], bounds: Bounds) -> Sampler<'a> {
    let envelopes: Vec<Option<Nodes>> = terms.iter().map(build_envelope).collect();
    let indices = WeightedIndex::new(terms.iter().map(Term::get_mass)).expect("a mixture has mass");
    Box::new(move |rng| {
        let index = if terms.len() > 1 {
            rng.sample(&indices)
        } else {
            0
        };
        let shift = terms[index].shifts.draw_value(rng);
        bounds.reflect(shift + draw_unshifted(&terms[index], envelopes[index].as_ref(), rng))
    })
}

/// The nodes of positive weight, if the negative weights are not negligible.
fn build_envelope(term: &Term) -> Option<Nodes<'static>> {
    let negative_weight: f64 = term
        .nodes
        .weights
        .iter()
        .map(|weight| weight.min(0.0))
        .sum();
    (negative_weight < -1e-8).then(|| term.nodes.points().filter(|point| point.1 > 0.0).collect())
}

/// Uses rejection sampling from `envelope`, if there is one.
fn draw_unshifted(term: &Term, envelope: Option<&Nodes>, rng: &mut Xoshiro256PlusPlus) -> f64 {
    let pdf = |nodes, t| smooth_nodes(nodes, &term.kernel, t, Function::Pdf);
    loop {
        let t = envelope.unwrap_or(&term.nodes).draw_value(rng) + term.kernel.draw_value(rng);
        if envelope
            .is_none_or(|envelope| rng.random::<f64>() * pdf(envelope, t) <= pdf(&term.nodes, t))
        {
            return t;
        }
    }
}
