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

use super::{Caveat, Concern, Proposal, Scene};
use crate::sass::Pipe;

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
    let has_floats = scene.analysis.rows.iter().any(|row| matches!(row.effects.pipe, Pipe::Fma | Pipe::Fp64));
    for mut proposal in CANDIDATES.iter().flat_map(|candidate| candidate(scene)) {
        let joins_code = proposal.concerns.iter().any(|it| matches!(it, Concern::Inlining | Concern::Unrolling));
        proposal.caveats.extend((has_floats && joins_code).then_some(Caveat::Fusing));
        if proposals.iter().all(|earlier| earlier.recipe != proposal.recipe) {
            proposals.push(proposal);
        }
    }
    proposals
}
