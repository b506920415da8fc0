//! Smoothers, which turn a discrete distribution into a continuous one.

pub mod adaptive;
pub mod fixed;
pub mod pareto_tail;
