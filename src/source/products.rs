//! Finds a warpgroup's matrix products in the source. ptxas seldom gives them a line, but the fence before them has one.

use super::syntax::{Action, Expr, Statement};
use super::{File, Program};
use std::sync::Arc;

/// How many wrappers a product is looked for through.
const MAX_WRAPPERS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub file: Arc<str>,
    pub line: u32,
}

/// What follows a fence within one function.
#[derive(Default)]
pub struct Batch {
    /// Each from a line of that function inwards.
    pub products: Vec<Vec<Line>>,
    pub is_committed: bool,
}

impl Program<'_> {
    pub fn batch_from(&self, file: &Arc<str>, line: u32) -> Batch {
        let mut batch = Batch::default();
        let Some(definition) = self.definition(file, line) else { return batch };
        for statement in definition.statements.iter().filter(|statement| *statement.lines.end() >= line) {
            batch.products.extend(self.product(file, statement, MAX_WRAPPERS));
            batch.is_committed = statement.action == Action::WarpgroupCommit
                || called(statement).is_some_and(|name| name.contains("commit") && !name.contains("producer"));
            if batch.is_committed {
                break;
            }
        }
        batch
    }

    fn product(&self, file: &Arc<str>, statement: &Statement, wrappers: usize) -> Option<Vec<Line>> {
        let here = vec![Line { file: file.clone(), line: *statement.lines.start() }];
        if statement.action == Action::WarpgroupMma {
            return Some(here);
        }
        let name = called(statement)?;
        let defined = self.functions_named(file, name);
        if defined.is_empty() {
            return is_product(name).then_some(here);
        }
        let inner = defined.iter().filter(|_| wrappers > 0).find_map(|callee| {
            let definition = self.definition(&callee.file, callee.line)?;
            definition.statements.iter().find_map(|each| self.product(&callee.file, each, wrappers - 1))
        });
        match inner {
            Some(inner) => Some([here, inner].concat()),
            None => (name == "gemm").then_some(here),
        }
    }

    /// In a file, and in the headers beside it.
    fn functions_named(&self, name: &Arc<str>, function: &str) -> Vec<Line> {
        let mut found = Vec::new();
        for file in self.with_headers(name) {
            if let Some(File::Cuda(code)) = self.file(&file).as_deref() {
                found.extend(code.defining(function).map(|line| Line { file: file.as_str().into(), line }));
            }
        }
        found
    }
}

fn called(statement: &Statement) -> Option<&str> {
    match &statement.value {
        Expr::Call { callee, .. } if statement.action == Action::Evaluate => callee.last_word(),
        _ => None,
    }
}

/// By its name alone, for a function whose source is not at hand.
pub fn is_product(function: &str) -> bool {
    let is_synchronising = ["fence", "arrive", "commit", "wait"].iter().any(|word| function.contains(word));
    (function == "gemm" || function.contains("mma")) && !is_synchronising
}
