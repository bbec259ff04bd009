//! A callee that is compiled apart from the kernel, or only reached through a pointer, and sets its register count.

use super::occupancy::steps;
use crate::analysis::{Analysis, FunctionId, Launch};
use crate::insight::Allocation;
use crate::insight::stack::function_at;
use crate::sass::{Flow, RegFile, function_name};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeSet;

pub struct CalleeRegisters {
    pub name: Option<String>,
    pub route: Route,
    /// The kernel's count.
    pub registers: u32,
    /// What the kernel and its other callees need.
    pub without: u32,
    /// The most that would let more warps fit.
    pub next_step: u32,
    /// The call that leads to it.
    pub row: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// It has a code section of its own.
    Linked,
    /// Its address is taken, so any call through a pointer of its type might run it.
    Pointer,
}

struct Candidate {
    name: Option<String>,
    route: Route,
    registers: u32,
}

impl CalleeRegisters {
    pub fn find(analysis: &Analysis, launch: Launch) -> Option<Self> {
        let info = &analysis.kernel.info;
        let calls =
            Vec::from_iter(analysis.calls.keys().copied().filter(|&row| analysis.rows[row].flow == Flow::OpaqueCall));
        if calls.is_empty() || info.awaits_link || info.is_entry == Some(false) || info.is_debug_build == Some(true) {
            return None;
        }
        let linked = info.callees.as_deref().unwrap_or_default();
        let target = |row: usize| analysis.instruction(row).syntax().label();
        let calls_by_name = |name: &str| calls.iter().copied().find(|&row| target(row) == Some(name));
        let named_call = linked.iter().find_map(|callee| calls_by_name(&callee.name));
        let route = if named_call.is_some() { Route::Linked } else { Route::Pointer };

        let (needs, direct) = (needs(analysis), called_directly(analysis));
        let embedded = analysis.functions.iter_enumerated().filter(|(id, it)| !direct.contains(id) && !it.is_helper());
        let embedded = embedded.map(|(id, it)| Candidate {
            name: function_at(analysis, it.entry),
            route: Route::Pointer,
            registers: needs[id],
        });
        let apart = linked.iter().filter_map(|callee| {
            Some(Candidate { name: Some(function_name(&callee.name)), route, registers: callee.registers? })
        });
        let mut candidates = Vec::from_iter(embedded.chain(apart));
        candidates.sort_by_key(|candidate| candidate.registers);
        let heaviest = candidates.pop()?;
        let without = direct.iter().map(|&id| needs[id]).chain(candidates.last().map(|next| next.registers)).max()?;

        let registers = info.registers?;
        let next_step = steps(analysis, launch)?.iter().map(|step| step.registers).rfind(|&step| step < registers)?;
        let is_to_it = |&row: &usize| target(row).map(function_name) == heaviest.name;
        let by_pointer =
            calls.iter().copied().find(|&row| !analysis.instruction(row).syntax().operand_text.starts_with('`'));
        let otherwise = if heaviest.route == Route::Linked { named_call } else { by_pointer };
        let row = calls.iter().copied().find(is_to_it).or(otherwise)?;
        let sets_count = without <= next_step && heaviest.registers > next_step;
        sets_count.then_some(Self { name: heaviest.name, route: heaviest.route, registers, without, next_step, row })
    }
}

/// The count that each function's highest register calls for.
fn needs(analysis: &Analysis) -> IndexVec<FunctionId, u32> {
    let mut needs: IndexVec<FunctionId, u32> = index_vec![0; analysis.functions.len()];
    for row in &analysis.rows {
        let highest = (row.effects.reads | row.effects.writes).only(RegFile::R).iter().last();
        let need = highest.map_or(0, |reg| reg.number() + 1 + Allocation::reserved(analysis));
        needs[row.function] = needs[row.function].max(need);
    }
    needs
}

/// These are the kernel's own work, and ptxas allocates them with it.
fn called_directly(analysis: &Analysis) -> BTreeSet<FunctionId> {
    let edges = analysis.calls.iter().filter_map(|(&site, call)| Some((analysis.rows[site].function, call.callee?)));
    let edges = BTreeSet::from_iter(edges);
    let (mut reached, mut work) = (BTreeSet::new(), vec![FunctionId::BODY]);
    while let Some(id) = work.pop() {
        let is_new = reached.insert(id);
        if is_new {
            work.extend(edges.range((id, FunctionId::BODY)..(id + 1, FunctionId::BODY)).map(|&(_, callee)| callee));
        }
    }
    reached
}
