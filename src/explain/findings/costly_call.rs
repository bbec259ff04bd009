use super::{Finding, Kind, Stake};
use crate::explain::{Explainer, counted};
use crate::insight::diagnoses::CostlyCall;
use crate::listing::text::count;

impl Explainer<'_> {
    pub(super) fn word_costly_call(&self, CostlyCall { callee, gain }: &CostlyCall) -> Finding {
        let cost = match callee.adds.filter(|_| callee.helper.is_some()) {
            Some(adds) => format!("costs up to {}", counted(adds, "register")),
            None => "has spills around it".to_owned(),
        };
        Finding {
            kind: Kind::CostlyCall,
            stake: gain.map_or_else(|| self.stake_of(&callee.spills_near), Stake::Time),
            headline: format!("The call to {} ({}) {cost}.", callee.name, count(callee.sites.len(), "site")),
            evidence: match gain {
                Some(_) => {
                    format!("{} Without those, more warps would fit. {}", self.call_cost(callee), self.residency())
                }
                None => self.call_cost(callee),
            },
            remedy: self.to_avoid(callee),
            row: callee.sites.first().copied(),
        }
    }
}
