//! The functions of a code section that can call themselves, directly or not.

use super::graph::postorder;
use super::{FunctionId, Functions, Row};
use std::collections::BTreeSet;

/// Two walks in opposite directions give the groups of functions that reach each other, as in Kosaraju's method.
pub fn find(functions: &Functions, rows: &[Row]) -> BTreeSet<FunctionId> {
    let callers = |id: FunctionId| functions[id].call_sites.iter().map(|&site| rows[site].function);
    let mut callees = functions.iter().map(|_| Vec::new()).collect::<index_vec::IndexVec<FunctionId, _>>();
    functions.indices().for_each(|id| callers(id).for_each(|caller| callees[caller].push(id)));
    let mut unplaced = BTreeSet::from_iter(functions.indices());
    let mut recursive = BTreeSet::new();
    for root in postorder(functions.len(), functions.indices(), |id| callees[id].iter().copied()).into_iter().rev() {
        let (mut group, mut work) = (Vec::new(), vec![root]);
        while let Some(id) = work.pop() {
            let is_new = unplaced.remove(&id);
            if is_new {
                group.push(id);
                work.extend(callers(id));
            }
        }
        if group.len() > 1 || callees[root].contains(&root) {
            recursive.extend(group);
        }
    }
    recursive
}
