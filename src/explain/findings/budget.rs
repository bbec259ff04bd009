use super::{Finding, Kind, Stake};
use crate::analysis::Relief;
use crate::explain::measured::grouped;
use crate::explain::{Explainer, series};
use crate::insight::diagnoses::{RoleBudget, RoleBudgets, Split};

impl Explainer<'_> {
    pub(super) fn word_role_budgets(&self, fact: &RoleBudgets) -> Finding {
        let counts = series(fact.roles.iter().map(|role| role.registers));
        let peaks = Vec::from_iter(fact.roles.iter().map(|role| self.peak_of_role(role))).join(" ");
        let (headline, more) = match &fact.split {
            Split::Better { starved, budgets, unclaimed } => {
                let pool = (*unclaimed > 0)
                    .then(|| format!(" No role claims {} of the block's registers.", grouped(u64::from(*unclaimed))));
                return self.word_better_split(fact, *starved, budgets, peaks + &pool.unwrap_or_default());
            }
            Split::Fits => (format!("setmaxnreg's split of {counts} registers fits: no role spills."), None),
            Split::Exhausted => {
                (format!("setmaxnreg's split of {counts} registers has no more to give a role that spills."), None)
            }
            Split::Undecided => {
                let why = match (self.block_size(), self.analysis.kernel.info.registers) {
                    (_, None) => "this input has no register count; the cubin has",
                    (None, _) => "the block size is not known; give --block-size",
                    _ => "the thread index does not tie each warpgroup to one budget",
                };
                let more = format!("Whether another split would help cannot be told, as {why}.");
                (format!("A role spills under setmaxnreg's split of {counts} registers."), Some(more))
            }
        };
        Finding {
            kind: Kind::Budget,
            stake: Stake::Nothing,
            headline,
            evidence: Vec::from_iter([peaks].into_iter().chain(more)).join(" "),
            remedy: None,
            row: fact.roles.last().map(|role| role.first_row),
        }
    }

    fn word_better_split(&self, fact: &RoleBudgets, starved: usize, budgets: &[u32], evidence: String) -> Finding {
        let taker = &fact.roles[starved];
        let changed = fact.roles.iter().zip(budgets).filter(|&(role, &new)| new != role.registers);
        let changes = changed.map(|(role, &new)| self.spell_budget(role.first_row, role.registers, new));
        let saving = self.analysis.saving(self.launch, Relief { rows: &taker.spill_rows, ..Relief::default() });
        Finding {
            kind: Kind::Budget,
            // Just above the spills themselves.
            stake: Stake::Time(saving.max(0.0) + f64::EPSILON),
            headline: format!(
                "The role from {} spills with {} registers, and setmaxnreg could give it {}.",
                self.place(taker.first_row),
                taker.registers,
                budgets[starved]
            ),
            evidence,
            remedy: Some(series(changes)),
            row: Some(taker.first_row),
        }
    }

    fn peak_of_role(&self, role: &RoleBudget) -> String {
        let bytes = self.spill_traffic(&role.spill_rows).bytes();
        let spills = if bytes > 0 { format!(", and has {bytes} B of spill traffic") } else { String::new() };
        let owners = self.largest_owners(&self.insight.live_shares(self.analysis, role.peak_row));
        let owners = owners.map(|owners| format!(", led by {owners}")).unwrap_or_default();
        format!(
            "The role from {} peaks at {} of {}{owners}{spills}.",
            self.place(role.first_row),
            role.peak,
            role.registers
        )
    }
}
