use super::{Finding, Kind, Stake};
use crate::analysis::Relief;
use crate::explain::{Explainer, counted};
use crate::insight::diagnoses::CostlyCall;
use crate::listing::text::count;

impl Explainer<'_> {
    pub(super) fn word_costly_call(&self, CostlyCall { callee }: &CostlyCall) -> Finding {
        let cost = match callee.adds.filter(|_| callee.helper.is_some()) {
            Some(adds) => format!("costs up to {}", counted(adds, "register")),
            None => "has spills around it".to_owned(),
        };
        // A kernel that spills would keep its count, and spill less.
        let freed = callee.adds.filter(|_| callee.spills_near.is_empty()).map_or(0, u32::from);
        let registers = self.analysis.kernel.info.registers.map(|registers| registers.saturating_sub(freed));
        Finding {
            kind: Kind::CostlyCall,
            stake: Stake::Time(self.analysis.saving(self.launch, Relief { rows: &callee.spills_near, registers })),
            headline: format!("The call to {} ({}) {cost}.", callee.name, count(callee.sites.len(), "site")),
            evidence: self.call_cost(callee),
            remedy: self.to_avoid(callee),
            row: callee.sites.first().copied(),
        }
    }
}
