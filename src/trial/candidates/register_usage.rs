//! How freely ptxas trades registers for other gains. Its default level is 5.

use crate::insight::Language;
use crate::trial::{Concern, Proposal, Recipe, Scene};

const LEVELS: [u32; 2] = [0, 10];

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    let proposal = |level: u32| {
        let option = format!("--register-usage-level={level}");
        let title = match Language::of(&scene.analysis.kernel) {
            Language::Triton | Language::Inductor => format!("ptx_options=\"{option}\""),
            _ if scene.has_front_end => format!("-Xptxas={option}"),
            _ => option.clone(),
        };
        Proposal::new(title, Concern::Allocation, Recipe { ptxas_arguments: vec![option], ..Recipe::default() })
    };
    LEVELS.into_iter().filter(|_| scene.is_short_of_registers()).map(proposal).collect()
}
