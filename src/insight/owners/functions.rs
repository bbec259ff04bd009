//! The inlined functions behind each location.

use crate::analysis::Analysis;
use crate::sass::{Author, LineTable, LocationId, function_name};
use crate::source::Program;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inlined {
    pub name: Arc<str>,
    pub author: Author,
}

/// Outermost first: the kernel, then what was inlined into it.
pub type Path = Arc<[Inlined]>;

pub struct Paths<'a> {
    analysis: &'a Analysis,
    lines: &'a LineTable,
    program: &'a Program<'a>,
    by_location: HashMap<LocationId, Path>,
    by_symbol: HashMap<Arc<str>, Arc<str>>,
    kernel: Arc<str>,
}

impl<'a> Paths<'a> {
    pub fn new(analysis: &'a Analysis, lines: &'a LineTable, program: &'a Program<'a>) -> Self {
        let kernel = function_name(&analysis.kernel.info.name).into();
        Self { analysis, lines, program, by_location: HashMap::new(), by_symbol: HashMap::new(), kernel }
    }

    /// `row` is in the function that the location's chain starts from.
    pub fn of(&mut self, location: Option<LocationId>, row: usize) -> Path {
        let kernel = Inlined { name: self.kernel.clone(), author: Author::User };
        let function = self.analysis.rows[row].function;
        let Some(id) = location else { return [kernel].into() };
        if let Some(known) = self.by_location.get(&id) {
            return known.clone();
        }
        let here = self.lines.get(id);
        let from_source = || self.program.function_name(&here.file, here.line);
        let path: Path = match here.inlined_at {
            None if function == 0 => [Inlined { author: here.author, ..kernel }].into(),
            None => {
                let symbol = self.analysis.functions[function].name.as_deref();
                let name =
                    symbol.map(function_name).or_else(from_source).unwrap_or_else(|| here.file_name().to_owned());
                [kernel, Inlined { name: name.into(), author: here.author }].into()
            }
            Some(caller) => {
                let name = match &here.function {
                    Some(symbol) => {
                        self.by_symbol.entry(symbol.clone()).or_insert_with(|| function_name(symbol).into()).clone()
                    }
                    None => from_source().unwrap_or_else(|| here.file_name().to_owned()).into(),
                };
                self.of(Some(caller), row).iter().cloned().chain([Inlined { name, author: here.author }]).collect()
            }
        };
        self.by_location.insert(id, path.clone());
        path
    }
}
