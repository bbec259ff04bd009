use super::{Finding, Kind};
use crate::explain::Explainer;
use crate::explain::traffic::stored_and_loaded;
use crate::insight::diagnoses::{Demand, StraightSpills};

impl Explainer<'_> {
    pub(super) fn word_straight_spills(&self, fact: &StraightSpills<'_>) -> Finding {
        Finding {
            kind: Kind::Spills,
            headline: format!("Spills outside any loop: {}.", stored_and_loaded(fact.traffic)),
            evidence: format!("{} {}", self.what_spills(&fact.stories, None), demand(fact.demand)),
            remedy: Some(remedy(fact.demand)),
            row: fact.first_row,
        }
    }
}

pub fn demand(demand: Demand) -> String {
    let needed = demand.needed.unmarked();
    let available = demand.available.map_or_else(String::new, |registers| format!(", and has {registers}"));
    let inferred = if demand.needed.is_exact() { "" } else { " These spills are inferred." };
    format!("With its spill slots the kernel needs up to {needed} registers at once{available}.{inferred}")
}

pub fn remedy(demand: Demand) -> String {
    let more_registers = "give it more registers (looser launch bounds or -maxrregcount; in Triton, more warps)";
    let fewer_values = "keep fewer values live, with a smaller tile or less unrolling";
    if demand.can_have_more { format!("{more_registers}, or {fewer_values}") } else { fewer_values.to_owned() }
}
