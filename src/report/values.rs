//! The owners of live registers, and the functions that made them, as JSON.

use super::dump::Registers;
use crate::explain::{Explainer, owner_words};
use crate::insight::Purpose;
use serde::Serialize;

#[derive(Serialize)]
pub struct Value {
    names: Vec<String>,
    description: Option<String>,
    function: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    registers: Registers,
    spill_slots: u32,
    inferred: bool,
}

#[derive(Serialize)]
pub struct Function {
    path: Vec<String>,
    registers: u32,
    spill_slots: u32,
}

pub fn values(explainer: &Explainer, row: usize) -> Vec<Value> {
    let holdings = explainer.insight.holdings(explainer.analysis, row).into_iter();
    let values = holdings.map(|holding| {
        let owner = &explainer.insight.owners.all[holding.owner];
        Value {
            names: owner.names().to_vec(),
            description: owner_words(owner),
            function: owner.path.last().map(|function| function.name.to_string()),
            file: owner.line.as_ref().map(|line| line.file.to_string()),
            line: owner.line.as_ref().map(|line| line.line),
            registers: Registers(holding.group.registers),
            spill_slots: holding.spill_slots,
            inferred: !matches!(owner.purpose, Purpose::Declared(_)),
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
