use super::{Finding, Kind};
use crate::analysis::{LINE, Spacing};
use crate::explain::Explainer;
use crate::explain::addresses::line_words;
use crate::insight::Language;
use crate::insight::diagnoses::UncoalescedAccess;
use crate::sass::Class;

/// In bytes.
const WIDEST: u32 = 16;
/// With fewer, an access is to some of an element's fields, and no transposition.
const MANY_LINES: u32 = 8;

impl Explainer<'_> {
    pub(super) fn word_uncoalesced_access(&self, found: &UncoalescedAccess) -> Finding {
        let UncoalescedAccess(fact) = found;
        let is_piecemeal = found.is_piecemeal(self.analysis);
        let remedy = match self.language() {
            _ if is_piecemeal && fact.worst.pattern.width >= WIDEST => None,
            Language::Inductor if is_piecemeal || fact.worst.pattern.lines < MANY_LINES => None,
            Language::Triton if is_piecemeal => Some(
                "let Triton join a thread's elements in one access: a mask that differs among them prevents that, \
                 and so do a stride between them and a transposition on the way into shared memory",
            ),
            _ if is_piecemeal => Some(
                "wider accesses for a thread's own bytes, or a layout with the lanes of one access in a row, such as a struct of arrays",
            ),
            Language::Cutlass if self.analysis.rows.iter().any(|row| row.effects.class == Class::Tensor) => {
                Some("a larger alignment, or a tile that is longer in the contiguous dimension")
            }
            Language::Cuda if self.analysis.threads().has_rows => {
                Some("let threadIdx.x run along the contiguous dimension, or stage the tile through shared memory")
            }
            Language::Cuda if matches!(fact.worst.pattern.spacing, Spacing::Fixed(Some(..=LINE))) => Some(
                "an array for each field in place of an array of structs, or else no gaps between the lanes' elements",
            ),
            Language::Cuda if fact.worst.moves_on => Some(
                "give each row to a warp, with neighbouring lanes on neighbouring elements, or stage rows through shared memory",
            ),
            language => Some(other_layout(language, fact.worst.pattern.spacing)),
        };
        let mut sentences = vec![format!("At {}, {}.", self.address(fact.worst_row), line_words(fact.worst.pattern))];
        sentences.extend(
            (fact.worst.walks_a_row && fact.worst.pattern.lines == fact.worst.pattern.lanes)
                .then(|| "Neighbouring lanes are in different rows.".to_owned()),
        );
        sentences.extend(
            is_piecemeal.then(|| "Together they use most of each sector, so the cost is in the L1 cache.".to_owned()),
        );
        sentences.extend(self.address_caveats(fact.worst));
        Finding {
            kind: Kind::UncoalescedAccess,
            stake: self.stake_of_straightening(&fact.rows, is_piecemeal),
            headline: format!("Uncoalesced accesses: {}.", self.accesses_words(&fact.usual_rows)),
            evidence: sentences.join(" "),
            remedy: remedy.map(str::to_owned),
            row: Some(fact.worst_row),
        }
    }
}

pub(super) fn other_layout(language: Language, spacing: Spacing) -> &'static str {
    match language {
        Language::Inductor => {
            "if its tensors' layouts differ, give them one memory format where they are made; if not, another tiling in its Triton config, with lanes along the contiguous dimension"
        }
        Language::Triton if spacing != Spacing::RunTime => {
            "give each program a tile that also spans the tensor's contiguous dimension, or transpose the tensor"
        }
        Language::Triton => {
            "let the lanes run along the tensor's contiguous dimension: make it the tile's last, or flatten the tile, or load whole rows and pick from them"
        }
        Language::Cuda | Language::Cutlass | Language::Julia => {
            "give neighbouring threads neighbouring elements, or stage the tile through shared memory"
        }
    }
}
