//! Follows what a statement writes outward along an inline chain, to the function that declares it.

mod calls;
mod copies;
mod places;

use super::Program;
use super::products::is_product;
use super::syntax::{Action, BodyId, Definition, Expr, Number, Statement, Storage, VariableId};
use crate::sass::{Author, Location};
use places::{Place, Way};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

/// Aliases and copies can form circles, and choices multiply.
const MAX_STEPS: u32 = 4000;

/// One call of an inline chain, and where within that same call the value in question is read.
#[derive(Clone, Debug)]
pub struct Frame {
    pub file: Arc<str>,
    pub line: u32,
    pub author: Author,
    pub read_at: Vec<u32>,
    /// After the call returns, or on a later turn of a loop.
    pub is_read_later: bool,
}

impl Frame {
    /// For a value that is read after this call returns.
    pub fn outlived(location: &Location) -> Self {
        let Location { file, line, author, .. } = location.clone();
        Self { file, line, author, read_at: Vec::new(), is_read_later: true }
    }

    fn is_users(&self) -> bool {
        self.author == Author::User
    }
}

/// What the instruction tells of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Made {
    pub work: Work,
    /// An integer that becomes an address, or that owes nothing to what the kernel loads.
    pub is_index: bool,
    /// Its line has other work that is likelier to be the result: any beside an index, or a matrix product.
    pub is_beside_the_point: bool,
    /// It picks one of two values.
    pub selects: bool,
    /// The kernel parameters that a load's address comes from, one bit each.
    pub parameters: u64,
}

impl Made {
    pub const PRODUCT: Self =
        Self { work: Work::Float, is_index: false, is_beside_the_point: false, selects: false, parameters: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Load,
    Float,
    /// An exponential, a reciprocal or the like.
    Special,
    Integer,
    /// Reads `threadIdx` or the like.
    Position,
    /// Steps a number that a loop tests.
    Count,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Named {
    pub name: String,
    /// The frame whose function declares it, from the innermost.
    pub frame: usize,
    pub line: u32,
}

/// An array that is not in registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Memory {
    pub name: String,
    /// Its position among the kernel's parameters.
    pub parameter: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// It is one of these variables.
    Variables(Vec<Named>),
    /// It is a step towards one of these.
    Towards(Vec<Named>),
    /// It is on its way to memory.
    Stored(Vec<Memory>),
    #[default]
    Unknown,
}

/// A function's body, in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Site {
    frame: usize,
    body: BodyId,
}

/// How a value came to the statement in hand.
#[derive(Clone, Copy)]
enum Arrival {
    MadeHere,
    /// From this body, at this position in a tuple.
    Returned(Site, Option<usize>),
    /// From a function whose source is not at hand.
    Unseen,
}

pub struct Trace<'a> {
    program: &'a Program<'a>,
    /// Innermost first.
    frames: Vec<Frame>,
    definitions: Vec<Option<Rc<Definition>>>,
    steps: Cell<u32>,
    /// How many the value in hand has been followed through.
    copies: Cell<u32>,
}

impl<'a> Trace<'a> {
    pub fn new(program: &'a Program<'a>, frames: Vec<Frame>) -> Self {
        let definitions = frames.iter().map(|frame| program.definition(&frame.file, frame.line)).collect();
        Self { program, frames, definitions, steps: Cell::new(0), copies: Cell::new(0) }
    }

    pub fn owner(&self, made: Made) -> Verdict {
        for (index, frame) in self.frames.iter().enumerate() {
            if self.definitions[index].is_some() {
                let verdict = self.result(index, if index == 0 { Arrival::MadeHere } else { Arrival::Unseen }, made);
                // A wrapper that cannot be followed is as good as one with no source.
                if verdict == Verdict::Unknown && frame.author == Author::Primitive && !made.is_index {
                    continue;
                }
                return verdict;
            }
            let names = self.program.triton_names.at(&frame.file, frame.line);
            if frame.is_users() && !names.is_empty() {
                let named = names.iter().map(|name| Named { name: name.clone(), frame: index, line: frame.line });
                let is_kept = frame.is_read_later || frame.read_at.iter().any(|&line| line != frame.line);
                let verdict = if is_kept && !made.is_beside_the_point { Verdict::Variables } else { Verdict::Towards };
                return verdict(named.collect());
            }
            if frame.is_users() {
                break;
            }
        }
        Verdict::Unknown
    }

    /// What the innermost statement that names any memory reads, as far out as the user's own.
    pub fn memory_read(&self) -> Vec<Memory> {
        let read = |frame| Vec::from_iter(self.statements(frame).flat_map(|each| self.reads(frame, each)));
        let outermost = self.frames.iter().position(Frame::is_users).unwrap_or(self.frames.len());
        distinct((0..self.frames.len()).take(outermost + 1).map(read).find(|read| !read.is_empty()).unwrap_or_default())
    }

    pub fn memory_written(&self) -> Vec<Memory> {
        let targets = self.statements(0).flat_map(|statement| self.targets(0, statement, None));
        distinct(targets.filter_map(Place::into_memory).collect())
    }

    /// Its line is known, and nothing on it could load from memory.
    pub fn is_plainly_arithmetic(&self) -> bool {
        let may_load = |expr: &&Expr| match expr {
            Expr::Element { of, .. } => !matches!(of.root(), Expr::Variable(id) if self.is_array(*id)),
            Expr::Call { .. } | Expr::Member { .. } | Expr::Outer(_) => true,
            _ => false,
        };
        let is_plain = |each: &Statement| each.action != Action::Assembly && !each.value.walk().iter().any(may_load);
        self.statements(0).next().is_some() && self.statements(0).all(is_plain)
    }

    fn is_array(&self, id: VariableId) -> bool {
        self.definition(0).is_some_and(|code| code.variables[id].storage == Storage::Array)
    }

    /// The outermost function's, with whether each is a pointer. `None` if a launch may have others.
    pub fn kernel_parameters(&self) -> Option<Vec<(Named, bool)>> {
        let definition = self.definitions.last()?.as_ref().filter(|definition| definition.keeps_parameters)?;
        let parameters = definition.own_body().parameters.iter().map(|&id| &definition.variables[id]);
        let described = parameters.map(|variable| {
            let named = Named { name: variable.name.clone(), frame: self.frames.len() - 1, line: variable.line };
            (!variable.is_pack).then_some((named, variable.storage == Storage::Pointer))
        });
        described.collect()
    }

    fn is_spent(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.steps.get() > MAX_STEPS
    }

    fn definition(&self, frame: usize) -> Option<&Definition> {
        self.definitions.get(frame)?.as_deref()
    }

    fn statements(&self, frame: usize) -> impl Iterator<Item = &Statement> {
        self.definition(frame).into_iter().flat_map(move |code| code.statements_at(self.frames[frame].line))
    }

    /// Whose the value is, given that it belongs to a statement on this frame's line.
    fn result(&self, frame: usize, arrival: Arrival, made: Made) -> Verdict {
        let mut statements = Vec::from_iter(self.statements(frame));
        if let Arrival::Returned(callee, _) = arrival {
            let calls = self.calls(callee);
            prefer(&mut statements, |statement| calls.iter().any(|call| std::ptr::eq(call.statement, *statement)));
        }
        statements.retain(|each| each.action != Action::Count || matches!(made.work, Work::Integer | Work::Count));
        statements.retain(|each| each.action != Action::Select || (made.selects && !made.is_index));
        if made.work == Work::Load {
            let is_through =
                |memory: &Memory| memory.parameter.is_some_and(|at| at < 64 && made.parameters >> at & 1 == 1);
            prefer(&mut statements, |statement| self.reads(frame, statement).iter().any(is_through));
            prefer(&mut statements, |statement| !self.reads(frame, statement).is_empty());
        } else if matches!(made.work, Work::Float | Work::Special) {
            prefer(&mut statements, |each| {
                matches!(each.action, Action::Update | Action::Select) || computes(&each.value)
            });
        }
        let verdicts = statements.into_iter().map(|statement| self.result_of(frame, statement, arrival, made));
        verdicts.fold(Verdict::Unknown, Verdict::or)
    }

    fn result_of(&self, frame: usize, statement: &Statement, arrival: Arrival, made: Made) -> Verdict {
        if self.is_spent() {
            return Verdict::Unknown;
        }
        let is_result = self.is_result(frame, statement, arrival, made);
        if statement.action == Action::Return {
            let callee = Site { frame, body: statement.body };
            return self.result(frame + 1, Arrival::Returned(callee, None), made).demoted_unless(is_result);
        }
        let position = match arrival {
            Arrival::Returned(_, position) => position,
            _ => None,
        };
        let places = self.targets(frame, statement, position).into_iter();
        let verdicts = places.map(|place| match place {
            Place::Memory(memory) => Verdict::Stored(vec![memory]),
            Place::Variable(held) => {
                let number = self.definition(held.site.frame).map(|code| code.variables[held.variable].number);
                let fits = match (made.work, number) {
                    // Whatever the compiler lifts out of a loop, or adds to it, gets the line of the `for`.
                    _ if statement.action == Action::Count => made.work == Work::Count,
                    _ if made.is_beside_the_point => self.is_address(&held),
                    // `sum *= exp(x)` ends in a product.
                    (Work::Special, _) => statement.action != Action::Update,
                    (_, Some(Number::Float)) => !made.is_index,
                    _ => true,
                };
                self.after_copies(held, statement, made).demoted_unless(is_result && fits)
            }
        });
        verdicts.fold(Verdict::Unknown, Verdict::or)
    }

    /// Whether the value is what the statement leaves behind, and not a part of its right-hand side.
    fn is_result(&self, frame: usize, statement: &Statement, arrival: Arrival, made: Made) -> bool {
        let Frame { read_at, is_read_later, .. } = &self.frames[frame];
        let outlives = *is_read_later || read_at.iter().any(|line| !statement.lines.contains(line));
        let only_copies = statement.action == Action::Assign && !computes(&statement.value);
        let is_made_here = matches!(arrival, Arrival::MadeHere);
        match made.work {
            Work::Position => only_copies && matches!(statement.value, Expr::Member { .. }),
            Work::Load if !matches!(statement.action, Action::Assembly | Action::Evaluate) => {
                let loads = self.reads(frame, statement).len().max(usize::from(!is_made_here));
                // The compiler often keeps what it loaded, and puts off converting it.
                let is_kept = outlives || (loads == 1 && !statement.reads_its_target());
                let is_whole =
                    only_converts(&statement.value) || (!is_made_here && matches!(statement.value, Expr::Call { .. }));
                is_kept && is_whole && statement.action != Action::Update
            }
            _ => outlives && !(made.is_index && only_copies && is_made_here),
        }
    }

    /// What a statement writes. A built-in function writes through the addresses that it is given.
    fn targets(&self, frame: usize, statement: &Statement, position: Option<usize>) -> Vec<Place> {
        let site = Site { frame, body: statement.body };
        let targets = match (&statement.value, position.and_then(|at| statement.targets.get(at))) {
            (_, Some(target)) if statement.targets.len() > 1 => vec![target],
            (Expr::Call { callee, arguments }, _) if statement.action == Action::Evaluate && frame == 0 => {
                let outputs = self.outputs(frame, callee, arguments).into_iter();
                return outputs.flat_map(|output| self.place(site, output, Way::passed(output))).collect();
            }
            _ => statement.targets.iter().collect(),
        };
        let mut roots: Vec<&Expr> = Vec::new();
        let mut places = Vec::new();
        // One warpgroup product has up to 128 outputs, and the first few tell where all go.
        for target in targets.into_iter().take(8) {
            if matches!(target, Expr::Member { .. }) || !roots.contains(&target) {
                roots.push(target);
                places.extend(self.place(site, target, Way::default()));
            }
        }
        places
    }

    /// What a function writes whose source is not at hand.
    fn outputs<'e>(&self, frame: usize, callee: &Expr, arguments: &'e [Expr]) -> Vec<&'e Expr> {
        let addresses = arguments.iter().filter(|argument| matches!(argument, Expr::AddressOf(_)));
        let is_tile = |argument: &&Expr| match (argument.root(), self.definition(frame)) {
            (Expr::Variable(id), Some(code)) => {
                code.variables[*id].storage == Storage::Array && code.variables[*id].number == Number::Float
            }
            _ => false,
        };
        match (callee.last_word(), arguments) {
            // CuTe's forms: `C += A * B`, and `D = A * B + C`.
            (Some("gemm"), [_, _, _, sum] | [_, sum, _, _, _]) => vec![sum],
            (Some(name), _) if is_product(name) => addresses.chain(arguments.iter().filter(is_tile)).take(1).collect(),
            _ => addresses.collect(),
        }
    }

    /// The memory that a statement's right-hand side reads, or hands to a function.
    fn reads(&self, frame: usize, statement: &Statement) -> Vec<Memory> {
        let site = Site { frame, body: statement.body };
        let mut found = Vec::new();
        let mut pending = vec![&statement.value];
        while let Some(expr) = pending.pop() {
            let is_pointer = |id: VariableId| {
                let code = self.definition(frame).filter(|code| code.keeps_parameters);
                code.is_some_and(|code| matches!(code.variables[id].storage, Storage::Pointer | Storage::Memory))
            };
            let way = match expr {
                Expr::Element { indices, .. } => {
                    pending.extend(indices);
                    Way::default()
                }
                Expr::Variable(id) if is_pointer(*id) => Way::through(),
                Expr::Member { .. } if matches!(expr.root(), Expr::Variable(_)) && !has_call(expr) => Way::default(),
                Expr::Call { callee, .. } if matches!(**callee, Expr::Variable(_)) => Way::default(),
                _ => {
                    pending.extend(expr.parts());
                    continue;
                }
            };
            let memory = self.place(site, expr, way).into_iter().find_map(Place::into_memory);
            if memory.is_none() && matches!(expr, Expr::Member { .. } | Expr::Call { .. }) {
                pending.extend(expr.parts());
            }
            found.extend(memory);
        }
        found
    }
}

impl Verdict {
    /// Of two readings of one line, a variable says more than a step towards one.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Variables(one), Self::Variables(other)) => Self::Variables(distinct([one, other].concat())),
            (named @ Self::Variables(_), _) | (_, named @ Self::Variables(_)) => named,
            (Self::Towards(one), Self::Towards(other)) => Self::Towards(distinct([one, other].concat())),
            (Self::Stored(one), Self::Stored(other)) => Self::Stored(distinct([one, other].concat())),
            (stored @ Self::Stored(_), _) | (_, stored @ Self::Stored(_)) => stored,
            (Self::Unknown, known) | (known, Self::Unknown) => known,
        }
    }

    fn demoted_unless(self, holds: bool) -> Self {
        match self {
            Self::Variables(names) if !holds => Self::Towards(names),
            same => same,
        }
    }
}

/// Whether it takes an instruction other than a load or a copy.
fn computes(expr: &Expr) -> bool {
    match expr {
        Expr::Choice(parts) => parts.iter().skip(1).any(computes),
        Expr::Tuple(parts) => parts.iter().any(computes),
        Expr::Computed(parts) => !parts.is_empty(),
        Expr::Offset(_) => true,
        Expr::Call { callee, .. } => !matches!(**callee, Expr::Variable(_)),
        _ => false,
    }
}

/// Whether it takes at most calls, such as those that change a type, and no arithmetic.
fn only_converts(expr: &Expr) -> bool {
    match expr {
        Expr::Call { callee, arguments } => {
            let object = callee.parts().into_iter().all(only_converts);
            // Beside a pointer, arithmetic finds the element.
            let is_load = callee.last_word().is_some_and(|name| name.contains("ld") || name.contains("load"));
            object && (is_load || !computes(expr) || arguments.iter().all(only_converts))
        }
        Expr::Choice(parts) => parts.iter().skip(1).all(only_converts),
        Expr::Tuple(parts) => parts.iter().all(only_converts),
        _ => !computes(expr),
    }
}

fn has_call(expr: &Expr) -> bool {
    expr.walk().iter().any(|part| matches!(part, Expr::Call { .. }))
}

/// Keeps those that pass, unless none does.
fn prefer<T>(items: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if items.len() > 1 && items.iter().any(&passes) {
        items.retain(passes);
    }
}

fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}
