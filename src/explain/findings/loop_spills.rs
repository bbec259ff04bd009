use super::{Finding, Kind};
use crate::analysis::{LoopId, Traffic};
use crate::explain::Explainer;
use crate::insight::SourceLine;
use crate::insight::diagnoses::LoopSpills;

impl Explainer<'_> {
    pub(super) fn word_loop_spills(&self, fact: &LoopSpills) -> Finding {
        let traffic @ Traffic { store_bytes, load_bytes } = self.spill_traffic(&fact.rows);
        let whole = &self.insight.loops[fact.loop_id];
        let has_more = whole.spill_store_bytes + whole.spill_load_bytes > traffic.bytes();
        let inner = if has_more { ", and more in its inner loops or slow paths" } else { "" };
        let statement = self.loop_statement(fact.loop_id).map(|statement| format!(" The loop is `{statement}`."));
        let rival = fact.rival.map(|id| {
            let place = self.address(self.analysis.loops[id].header);
            format!(" The loop at {place} spills too, and counts at run time decide which costs more.")
        });
        Finding {
            kind: Kind::LoopSpills,
            stake: self.stake_of(&fact.rows),
            headline: format!(
                "Spills in {}: {store_bytes} B stored and {load_bytes} B reloaded in its body{inner}.",
                self.loop_name(fact.loop_id)
            ),
            evidence: format!(
                "{}{}{}",
                self.what_spills(&fact.rows),
                statement.unwrap_or_default(),
                rival.unwrap_or_default()
            ),
            remedy: None,
            row: fact.rows.first().copied(),
        }
    }

    /// Its `for` or `while`, from the source.
    fn loop_statement(&self, id: LoopId) -> Option<String> {
        let line = SourceLine::of_loop(self.analysis, id)?;
        let text = (self.source)(&line)?;
        let text = text.trim().trim_end_matches(['{', ' ']);
        ["for", "while"].iter().any(|word| text.starts_with(word)).then(|| text.to_owned())
    }
}
