use super::{Finding, Kind};
use crate::explain::counted;
use crate::explain::traffic::call_cost;
use crate::insight::diagnoses::CostlyCall;
use crate::listing::text::count;

pub fn word(fact: &CostlyCall<'_>) -> Finding {
    let callee = fact.callee;
    let cost = match callee.adds {
        Some(adds) => format!("costs up to {}", counted(adds, "register")),
        None => "has spills around it".to_owned(),
    };
    Finding {
        kind: Kind::CostlyCall,
        headline: format!("The call to {} ({}) {cost}.", callee.name, count(callee.sites.len(), "site")),
        evidence: call_cost(callee),
        remedy: callee.helper.map(|helper| helper.remedy.to_owned()),
        row: callee.sites.first().copied(),
    }
}
