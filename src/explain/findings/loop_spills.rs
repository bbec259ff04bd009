use super::{Finding, Kind, spills};
use crate::analysis::{LoopId, Traffic};
use crate::explain::Explainer;
use crate::insight::SourceLine;
use crate::insight::diagnoses::LoopSpills;

impl Explainer<'_> {
    /// The demand and the remedy are the whole kernel's, so only the first loop gives them.
    pub(super) fn word_loop_spills(&self, fact: &LoopSpills<'_>, is_first: bool) -> Finding {
        let Traffic { store_bytes, load_bytes } = fact.traffic;
        let inner = if fact.has_more_in_inner_loops { ", and more in the loops inside it" } else { "" };
        let mut sentences = vec![self.what_spills(&fact.stories, Some(fact.loop_id))];
        if let Some(statement) = self.loop_statement(fact.loop_id) {
            sentences.push(format!("The loop is `{statement}`."));
        }
        if is_first {
            sentences.push(spills::demand(fact.demand));
        }
        Finding {
            kind: Kind::LoopSpills,
            headline: format!(
                "Spills in {}: {store_bytes} B stored and {load_bytes} B reloaded in its body{inner}.",
                self.loop_name(fact.loop_id)
            ),
            evidence: sentences.join(" "),
            remedy: is_first.then(|| spills::remedy(fact.demand)),
            row: Some(fact.row),
        }
    }

    /// Its `for` or `while`, from the source.
    fn loop_statement(&self, id: LoopId) -> Option<String> {
        let line = SourceLine::of(self.analysis, self.analysis.loops[id].latch)?;
        let text = (self.source)(&line)?;
        Some(text.trim().trim_end_matches(['{', ' ']).to_owned())
    }
}
