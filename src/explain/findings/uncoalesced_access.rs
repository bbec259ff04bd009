use super::{Finding, Kind};
use crate::analysis::Spacing;
use crate::explain::Explainer;
use crate::explain::addresses::line_words;
use crate::insight::Language;
use crate::insight::diagnoses::UncoalescedAccess;

impl Explainer<'_> {
    pub(super) fn word_uncoalesced_access(&self, UncoalescedAccess(fact): &UncoalescedAccess) -> Finding {
        let remedy = match self.language() {
            Language::Inductor => "give its inputs and outputs one memory layout, or transpose once beforehand",
            Language::Triton if fact.worst.pattern.spacing != Spacing::RunTime => {
                "give each program a tile that also spans the tensor's contiguous dimension, or transpose the tensor"
            }
            Language::Triton => "tile over the tensor's contiguous dimension, with its stride known to be 1",
            Language::Cutlass => "a larger alignment, or a tile that is longer in the contiguous dimension",
            Language::Cuda | Language::Julia => {
                "give neighbouring threads neighbouring elements, or stage the tile through shared memory"
            }
        };
        let mut sentences = vec![format!("At {}, {}.", self.address(fact.worst_row), line_words(fact.worst.pattern))];
        sentences.extend(fact.worst.walks_a_row.then(|| "Each thread goes along a row of its own.".to_owned()));
        sentences.extend(self.launch_caveats());
        Finding {
            kind: Kind::UncoalescedAccess,
            stake: self.stake_of_straightening(&fact.rows),
            headline: format!("Uncoalesced accesses: {} {}.", self.by_opcode(&fact.rows), self.whereabouts(&fact.rows)),
            evidence: sentences.join(" "),
            remedy: Some(remedy.to_owned()),
            row: Some(fact.worst_row),
        }
    }
}
