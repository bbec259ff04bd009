use super::{Finding, Kind};
use crate::explain::loops::intensity;
use crate::explain::shares::quoted;
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::Accumulators;

impl Explainer<'_> {
    pub(super) fn word_accumulators(&self, fact: &Accumulators<'_>) -> Finding {
        let ratios = intensity(&self.insight.loops[fact.loop_id]);
        let ratios = ratios.map_or_else(String::new, |ratios| format!(" In that loop: {ratios}."));
        let names = match &fact.variables[..] {
            [] => String::new(),
            variables => format!(" ({})", series(variables.iter().map(|owner| quoted(owner)))),
        };
        Finding {
            kind: Kind::Accumulators,
            headline: format!("{} accumulators{names} are carried by {}.", fact.count, self.loop_name(fact.loop_id)),
            evidence: format!("They are the working tile: only a smaller tile per thread makes them fewer.{ratios}"),
            remedy: None,
            row: Some(self.analysis.loops[fact.loop_id].header),
        }
    }
}
