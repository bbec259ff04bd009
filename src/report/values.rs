//! The owners of live registers, and the functions that made them, as JSON.

use super::dump::Registers;
use crate::explain::{Explainer, OwnerName};
use crate::sass::RegSet;
use serde::Serialize;

#[derive(Serialize)]
pub struct Value {
    #[serde(flatten)]
    owner: OwnerName,
    function: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    registers: Registers,
    spill_slots: u32,
}

#[derive(Serialize)]
pub struct Function {
    path: Vec<String>,
    registers: u32,
    spill_slots: u32,
}

#[derive(Serialize)]
pub struct Part {
    #[serde(flatten)]
    owner: OwnerName,
    amount: usize,
}

/// Whose `registers` are at `row`, as far as that is known.
pub fn parts(explainer: &Explainer, row: usize, registers: RegSet) -> Vec<Part> {
    let shares = explainer.insight.register_shares(explainer.analysis, row, registers);
    shares
        .iter()
        .filter_map(|share| Some(Part { owner: OwnerName::of(share.owner?), amount: share.items.len() }))
        .collect()
}

pub fn values(explainer: &Explainer, row: usize) -> Vec<Value> {
    let holdings = explainer.insight.holdings(explainer.analysis, row).into_iter();
    let values = holdings.map(|holding| {
        let owner = &explainer.insight.owners.all[holding.owner];
        Value {
            owner: OwnerName::of(owner),
            function: owner.path.last().map(|function| function.name.to_string()),
            file: owner.line.as_ref().map(|line| line.file.to_string()),
            line: owner.line.as_ref().map(|line| line.line),
            registers: Registers(holding.group.registers),
            spill_slots: holding.spill_slots,
        }
    });
    values.collect()
}

pub fn functions(explainer: &Explainer, row: usize) -> Vec<Function> {
    let totals = explainer.insight.made_by_function(explainer.analysis, row).into_iter();
    let functions = totals.map(|(path, made)| Function {
        path: path.into_iter().map(str::to_owned).collect(),
        registers: made.registers,
        spill_slots: made.spill_slots,
    });
    functions.collect()
}
