use super::{Finding, Kind};
use crate::analysis::{LINE, Spacing};
use crate::explain::Explainer;
use crate::explain::addresses::{bank_words, conflict_words};
use crate::insight::Language;
use crate::insight::diagnoses::BankConflicts;

impl Explainer<'_> {
    pub(super) fn word_bank_conflicts(&self, BankConflicts(fact): &BankConflicts) -> Finding {
        let pattern = fact.worst.pattern;
        let patterns = || fact.usual_rows.iter().filter_map(|&row| self.analysis.threads().pattern(row));
        let is_matrix = matches!(self.analysis.instruction(fact.worst_row).syntax().opcode, "LDSM" | "STSM");
        let remedy = match (self.language(), pattern.spacing) {
            (Language::Triton | Language::Inductor, _) => {
                "another tile shape or num_warps, from which Triton chooses its layouts in shared memory".to_owned()
            }
            (Language::Cutlass, _) => "a padded or swizzled layout for that tile".to_owned(),
            (_, Spacing::Fixed(Some(stride))) if stride > pattern.width && (stride >= LINE / 2 || is_matrix) => {
                format!("pad each {stride} B row by {} B, or swizzle the index", pattern.width.max(4))
            }
            (_, Spacing::Fixed(Some(_))) if pattern.width == 4 => {
                "let neighbouring lanes take neighbouring words: sequential addressing in a reduction, or the \
                 thread's index last in an array"
                    .to_owned()
            }
            _ => "pad the rows or swizzle the index, so that neighbouring lanes take neighbouring banks".to_owned(),
        };
        let mut sentences = vec![
            format!("At {}, {}.", self.address(fact.worst_row), bank_words(pattern)),
            format!("Conflicts make about {:.0}% of its passes through shared memory.", 100.0 * fact.share),
        ];
        sentences.extend(self.address_caveats(fact.worst));
        Finding {
            kind: Kind::BankConflicts,
            stake: self.stake_of_straightening(&fact.rows, false),
            headline: format!(
                "Shared memory has {}: {}.",
                conflict_words(patterns()),
                self.accesses_words(&fact.usual_rows)
            ),
            evidence: sentences.join(" "),
            remedy: Some(remedy),
            row: Some(fact.worst_row),
        }
    }
}
