//! Whose each register is, row by row: a variable's, or a temporary's that serves one.

mod flow;
mod functions;
mod heirs;
mod inherited;
mod located;
mod naming;

pub use functions::{Inlined, Path};

use super::lines::SourceLine;
use super::moves::Moves;
use super::origins::{self, Origins};
use crate::analysis::Analysis;
use crate::sass::{Reg, RegFile};
use crate::source::Program;
use index_vec::IndexVec;
use std::collections::HashMap;
use std::ops::Range;

index_vec::define_index_type! { pub struct OwnerId = u32; }

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub purpose: Purpose,
    /// Where a variable is declared, or else where the first of the values is made.
    pub line: Option<SourceLine>,
    /// Down to the function that declares it, or else that makes it.
    pub path: Path,
}

/// A list has several names where the input cannot tell which, and may be empty only if it says so.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Worked out from the line info and the source.
    Inferred(Vec<String>),
    /// From a `-G` build's debug information.
    Declared(Vec<String>),
    /// A step in computing these variables.
    Towards(Vec<String>),
    /// For an access to these arrays, or to one unknown.
    Address(Vec<String>),
    Loaded(Vec<String>),
    /// Its line names other memory than its address does.
    LoadedThrough(Vec<String>),
    Stored(Vec<String>),
    Constant,
    StackPointer,
    /// Known only by its line.
    Unnamed,
    /// With no line either, it is known by the row that makes it.
    MadeBy(usize),
    /// From before the listing, or from a caller.
    Unknown,
}

impl Owner {
    /// Empty for a temporary.
    pub fn names(&self) -> &[String] {
        match &self.purpose {
            Purpose::Inferred(names) | Purpose::Declared(names) => names,
            _ => &[],
        }
    }
}

/// A register is one owner's for some rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tenure {
    pub reg: Reg,
    pub rows: Range<usize>,
    pub owner: OwnerId,
}

pub struct Owners {
    pub all: IndexVec<OwnerId, Owner>,
    /// Of general registers, wherever they are occupied. In order of register and row.
    pub tenures: Vec<Tenure>,
    /// By row.
    results: Vec<Option<Result>>,
    arrays: HashMap<usize, String>,
}

#[derive(Clone)]
struct Result {
    owner: OwnerId,
    made_in: Path,
}

/// Gives equal owners one number.
#[derive(Default)]
struct Register {
    all: IndexVec<OwnerId, Owner>,
    ids: HashMap<(Purpose, Option<SourceLine>, Path), OwnerId>,
}

impl Register {
    fn enter(&mut self, owner: Owner) -> OwnerId {
        let line_tells_apart = matches!(owner.purpose, Purpose::Inferred(_) | Purpose::Unnamed);
        let key = (owner.purpose.clone(), owner.line.clone().filter(|_| line_tells_apart), owner.path.clone());
        *self.ids.entry(key).or_insert_with(|| self.all.push(owner))
    }
}

impl Owners {
    pub fn of(analysis: &Analysis, moves: &Moves, origins: &Origins, program: &Program) -> Self {
        let mut register = Register::default();
        let values = flow::values(analysis, moves, origins);
        let located = located::Located::of(analysis, program);
        let mut paths = functions::Paths::new(analysis, &located.lines, program);
        let naming::Naming { results, arrays } =
            naming::results(analysis, &located, &values, program, &mut paths, &mut register);
        let mut owners = Self { all: IndexVec::new(), tenures: Vec::new(), results, arrays };
        if !analysis.rows.is_empty() {
            let root = paths.of(analysis.instruction(0).location, 0)[..1].into();
            owners.tenures = owners.find_tenures(analysis, moves, origins, &root, &mut register);
        }
        owners.all = register.all;
        owners
    }

    /// Whose the value is that a row computes. A copy computes none.
    pub fn of_result(&self, row: usize) -> Option<OwnerId> {
        Some(self.results[row].as_ref()?.owner)
    }

    /// The array that an access is to, where the source shows that.
    pub fn array_at(&self, row: usize) -> Option<&str> {
        self.arrays.get(&row).map(String::as_str)
    }

    /// The functions whose code a row that computes a value is.
    pub fn made_in(&self, row: usize) -> Option<&Path> {
        Some(&self.results[row].as_ref()?.made_in)
    }

    /// Where the row writes it, this is the new value's owner.
    pub fn of_register(&self, row: usize, reg: Reg) -> Option<OwnerId> {
        let after = self.tenures.partition_point(|tenure| (tenure.reg, tenure.rows.start) <= (reg, row));
        let tenure = self.tenures[..after].last().filter(|tenure| tenure.reg == reg && tenure.rows.contains(&row));
        Some(tenure?.owner)
    }

    fn find_tenures(
        &self,
        analysis: &Analysis,
        moves: &Moves,
        origins: &Origins,
        root: &Path,
        register: &mut Register,
    ) -> Vec<Tenure> {
        let plain = |purpose| Owner { purpose, line: None, path: root.clone() };
        let stack_pointer = register.enter(plain(Purpose::StackPointer));
        let unknown = register.enter(plain(Purpose::Unknown));
        let variables = &analysis.kernel.code.variables;
        let mut by_register: Vec<Vec<Tenure>> = vec![Vec::new(); Reg::COUNT];
        for block in analysis.graph.blocks.iter() {
            let mut state = origins.before(analysis, moves, block.rows.start);
            for row in block.rows.clone() {
                let is_call = analysis.rows[row].is_call();
                if !is_call {
                    origins::step(analysis, moves, row, &mut state);
                }
                for reg in analysis.rows[row].occupied.only(RegFile::R).iter() {
                    let inferred = state[reg.index()].row().and_then(|maker| self.of_result(maker));
                    let mut owner = if reg == Reg::STACK_POINTER { stack_pointer } else { inferred.unwrap_or(unknown) };
                    if !variables.is_empty() && owner != stack_pointer {
                        let names = variables.names(analysis.instruction(row).address, reg);
                        if !names.is_empty() {
                            let inferred = &register.all[owner];
                            let line = inferred.line.clone().filter(|_| inferred.names() == names);
                            let purpose = Purpose::Declared(names.into_iter().map(str::to_owned).collect());
                            owner = register.enter(Owner { purpose, line, path: inferred.path.clone() });
                        }
                    }
                    match by_register[reg.index()].last_mut() {
                        Some(last) if last.owner == owner && last.rows.end == row => last.rows.end += 1,
                        _ => by_register[reg.index()].push(Tenure { reg, rows: row..row + 1, owner }),
                    }
                }
                if is_call {
                    origins::step(analysis, moves, row, &mut state);
                }
            }
        }
        by_register.concat()
    }
}
