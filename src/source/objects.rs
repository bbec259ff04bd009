//! The local arrays and aggregates that a line may load from or store to.

use super::Program;
use super::syntax::{Action, Definition, Expr, Number, Statement, Storage, VariableId};

/// How many pointers and references are followed to what they were set to.
const MAX_ALIASES: usize = 4;

/// The later, the surer that a variable is in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    /// As a whole, and its type may be an aggregate.
    Whole,
    /// It is an array, or its element, member or address is taken.
    Container,
}

impl Program<'_> {
    pub fn objects_at(&self, file: &str, line: u32, is_store: bool) -> Vec<(String, Mention)> {
        let Some(definition) = self.definition(file, line) else { return Vec::new() };
        let mut found = Vec::new();
        for statement in definition.statements_at(line) {
            for expr in accessed(statement, is_store) {
                collect(&definition, expr, MAX_ALIASES, &mut found);
            }
        }
        found.into_iter().map(|(id, mention)| (definition.variables[id].name.clone(), mention)).collect()
    }
}

/// A call may store to its arguments.
fn accessed(statement: &Statement, is_store: bool) -> Vec<&Expr> {
    let targets = statement.targets.iter();
    if is_store {
        let calls = statement.value.walk().into_iter().filter(|expr| matches!(expr, Expr::Call { .. }));
        return targets.chain(calls).collect();
    }
    let indices = targets.clone().flat_map(|target| target.parts().into_iter().skip(1));
    targets.filter(|_| statement.action == Action::Update).chain(indices).chain([&statement.value]).collect()
}

fn collect(definition: &Definition, expr: &Expr, aliases: usize, found: &mut Vec<(VariableId, Mention)>) {
    for part in expr.walk() {
        let &Expr::Variable(id) = part.root() else { continue };
        let variable = &definition.variables[id];
        let is_whole = matches!(part, Expr::Variable(_));
        match (variable.storage, &variable.initial) {
            (Storage::Array, _) => found.push((id, Mention::Container)),
            (Storage::Value, _) if !is_whole => found.push((id, Mention::Container)),
            (Storage::Value, _) if variable.number == Number::Unknown => found.push((id, Mention::Whole)),
            (Storage::Pointer | Storage::Reference, Some(initial)) if is_whole && aliases > 0 => {
                collect(definition, initial, aliases - 1, found);
            }
            _ => {}
        }
    }
}
