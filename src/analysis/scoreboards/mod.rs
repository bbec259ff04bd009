//! From a wait to the instructions that it waits for.

use super::{Analysis, FunctionId};
use crate::sass::{Flow, Scoreboard, Wait};
use std::collections::{BTreeSet, HashMap, HashSet};

/// A row on the way back, and whether its function was entered through a return.
type Step = (usize, bool);

/// A callee that the search has entered through its returns.
#[derive(Default)]
struct Callee {
    /// Some path through it leaves the scoreboard alone.
    is_crossed: bool,
    /// The calls to go on from once it is crossed.
    calls: Vec<Step>,
}

impl Analysis {
    /// The rows that may have set `scoreboard` since it was last clear, on any path to `row`, in order.
    /// A scoreboard is a counter, so one setter does not hide an earlier one.
    fn setters(&self, row: usize, scoreboard: Scoreboard) -> Vec<usize> {
        let (mut setters, mut seen) = (BTreeSet::new(), HashSet::new());
        let (mut pending, mut callees) = (Vec::new(), HashMap::new());
        self.step_back((row, false), &mut callees, &mut pending);
        while let Some(step @ (at, _)) = pending.pop() {
            if !seen.insert(step) {
                continue;
            }
            // An instruction waits before it issues, so its own setting outlasts its wait.
            let instruction = self.instruction(at);
            setters.extend(instruction.sets(scoreboard).then_some(at));
            let is_skippable = instruction.syntax().guard.is_some() && instruction.text.contains("DEPBAR");
            if is_skippable || !instruction.waits().contains(&Wait { scoreboard, leaves: 0 }) {
                self.step_back(step, &mut callees, &mut pending);
            }
        }
        setters.into_iter().collect()
    }

    /// The setters of any of these. The nearest above comes first, and those that a loop brings round come last.
    pub fn setters_nearest_first(&self, row: usize, scoreboards: impl IntoIterator<Item = Scoreboard>) -> Vec<usize> {
        let mut setters: Vec<usize> =
            scoreboards.into_iter().flat_map(|scoreboard| self.setters(row, scoreboard)).collect();
        setters.sort_unstable_by_key(|&setter| row.wrapping_sub(setter + 1));
        setters.dedup();
        setters
    }

    /// Adds the rows that can run just before this one, following calls and returns in matched pairs.
    fn step_back(&self, (row, is_inside): Step, callees: &mut HashMap<FunctionId, Callee>, pending: &mut Vec<Step>) {
        let function = self.rows[row].function;
        if self.functions[function].entry == row {
            match callees.get_mut(&function).filter(|_| is_inside) {
                Some(callee) => {
                    callee.is_crossed = true;
                    pending.append(&mut callee.calls);
                }
                None => pending.extend(self.functions[function].call_sites.iter().map(|&call| (call, false))),
            }
        }
        for before in self.predecessors(row) {
            let call = &self.rows[before];
            if call.flow != Flow::Call {
                pending.push((before, is_inside));
                continue;
            }
            let id = self.rows[call.targets[0]].function;
            if !callees.contains_key(&id) {
                let members =
                    (self.functions[id].entry..self.rows.len()).take_while(|&at| self.rows[at].function == id);
                pending.extend(members.filter(|&at| self.rows[at].flow == Flow::Return).map(|at| (at, true)));
            }
            let callee = callees.entry(id).or_default();
            if callee.is_crossed || call.guard.is_some() {
                pending.push((before, is_inside));
            } else {
                callee.calls.push((before, is_inside));
            }
        }
    }
}

#[cfg(test)]
mod tests;
