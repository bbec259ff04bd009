use super::{Finding, Kind};
use crate::analysis::Spacing;
use crate::explain::Explainer;
use crate::explain::addresses::line_words;
use crate::insight::Language;
use crate::insight::diagnoses::UncoalescedAccess;

impl Explainer<'_> {
    pub(super) fn word_uncoalesced_access(&self, UncoalescedAccess(fact): &UncoalescedAccess) -> Finding {
        let is_piecemeal = UncoalescedAccess::is_piecemeal(&fact.worst);
        let remedy = match self.language() {
            Language::Inductor if is_piecemeal => None,
            Language::Triton if is_piecemeal => Some(
                "let Triton join a thread's elements in one access: a mask that differs among them prevents that, \
                 and so do a stride between them and a transposition on the way into shared memory",
            ),
            Language::Cuda | Language::Julia if is_piecemeal => {
                Some("wider accesses for a thread's own elements, or give neighbouring threads neighbouring ones")
            }
            language => Some(other_layout(language, fact.worst.pattern.spacing)),
        };
        let mut sentences = vec![format!("At {}, {}.", self.address(fact.worst_row), line_words(fact.worst.pattern))];
        sentences
            .extend((fact.worst.walks_a_row && !is_piecemeal).then(|| "Each lane is in a row of its own.".to_owned()));
        sentences.extend(self.launch_caveats());
        Finding {
            kind: Kind::UncoalescedAccess,
            stake: self.stake_of_straightening(&fact.rows),
            headline: format!("Uncoalesced accesses: {} {}.", self.by_opcode(&fact.rows), self.whereabouts(&fact.rows)),
            evidence: sentences.join(" "),
            remedy: remedy.map(str::to_owned),
            row: Some(fact.worst_row),
        }
    }
}

fn other_layout(language: Language, spacing: Spacing) -> &'static str {
    match language {
        Language::Inductor => "give its inputs and outputs one memory layout, or transpose once beforehand",
        Language::Triton if spacing != Spacing::RunTime => {
            "give each program a tile that also spans the tensor's contiguous dimension, or transpose the tensor"
        }
        Language::Triton => "tile over the tensor's contiguous dimension, with its stride known to be 1",
        Language::Cutlass => "a larger alignment, or a tile that is longer in the contiguous dimension",
        Language::Cuda | Language::Julia => {
            "give neighbouring threads neighbouring elements, or stage the tile through shared memory"
        }
    }
}
