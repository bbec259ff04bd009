//! One file for each kind of change. The likeliest to help come first, as a time limit may cut the rest.

mod fast_math;
mod float_literals;
mod grid_constant;
mod inlining;
mod late_load;
mod register_limit;
mod register_usage;
mod restrict;
mod shared_spills;
mod unrolling;

use super::{Proposal, Scene};

const CANDIDATES: [fn(&Scene) -> Vec<Proposal>; 10] = [
    grid_constant::propose,
    float_literals::propose,
    register_limit::propose,
    late_load::propose,
    fast_math::propose,
    inlining::propose,
    unrolling::propose,
    shared_spills::propose,
    register_usage::propose,
    restrict::propose,
];

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    let mut proposals: Vec<Proposal> = Vec::new();
    for proposal in CANDIDATES.iter().flat_map(|candidate| candidate(scene)) {
        if proposals.iter().all(|earlier| earlier.recipe != proposal.recipe) {
            proposals.push(proposal);
        }
    }
    proposals
}
