//! Asks the source whose each row's result is, and checks the answer against the instruction.

use super::flow::{Reader, Value, is_constant, is_integer_work, parameter_read, reads_position};
use super::functions::Paths;
use super::located::Located;
use super::{Owner, OwnerId, Purpose, Register, Result, heirs};
use crate::analysis::Analysis;
use crate::insight::Language;
use crate::insight::lines::SourceLine;
use crate::insight::moves::produced;
use crate::sass::{Author, Class, LineTable, LocationId, Operation, RegFile};
use crate::source::{Frame, Made, Memory, Named, Program, Trace, Verdict, Work};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// More candidates than this tell the reader nothing.
const MAX_NAMES: usize = 3;

/// Rows that do the same for one statement, as the turns of an unrolled loop do, get one answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question<'a> {
    location: LocationId,
    opcode: &'a str,
    made: Made,
    /// What it is an address for.
    access: Option<Access>,
    other_access: Option<Access>,
    /// Itself, if it is one.
    load: Option<Access>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    location: Option<LocationId>,
    operation: Operation,
    class: Class,
    /// The pointers that its address comes from.
    parameters: u64,
    /// It copies from one address to another.
    has_two_addresses: bool,
}

impl Access {
    /// A line may read a kernel's pointer, a shared tile and a local array, and an instruction only one of them.
    fn may_be_to(self, memory: &Memory) -> bool {
        match (self.class, memory.parameter) {
            _ if self.has_two_addresses => true,
            (Class::LocalMemory, _) | (Class::SharedMemory, Some(_)) => false,
            (_, Some(at)) => self.parameters == 0 || at >= 64 || self.parameters >> at & 1 == 1,
            (_, None) => true,
        }
    }
}

pub struct Naming {
    /// By row.
    pub results: Vec<Option<Result>>,
    /// For each access whose line leaves one array that it can be to.
    pub arrays: HashMap<usize, String>,
}

/// Where those rows' results are read.
#[derive(Default)]
struct Readers {
    locations: BTreeSet<LocationId>,
    /// On a later turn of a loop.
    is_carried: bool,
}

#[derive(Clone)]
struct Answer {
    owner: OwnerId,
    /// Whose it is if it takes the place of a variable's value.
    successor: Option<OwnerId>,
}

struct Namer<'a, 'b> {
    analysis: &'a Analysis,
    lines: &'a LineTable,
    program: &'a Program<'a>,
    paths: &'b mut Paths<'a>,
    register: &'b mut Register,
    /// The kernel's, as in the source, with whether each is a pointer.
    parameters: Vec<(Named, bool)>,
    /// The statements that load through each parameter.
    loaders: Option<BTreeMap<usize, Vec<LocationId>>>,
}

pub fn results<'a>(
    analysis: &'a Analysis,
    located: &'a Located,
    values: &[Value],
    program: &'a Program<'a>,
    paths: &mut Paths<'a>,
    register: &mut Register,
) -> Naming {
    let lines = &*located.lines;
    let mut namer = Namer { analysis, lines, program, paths, register, parameters: Vec::new(), loaders: None };
    namer.parameters = namer.kernel_parameters().unwrap_or_default();
    let locations = &located.by_row;
    let makes = |&row: &usize| analysis.rows[row].reachable && !produced(analysis, row).only(RegFile::R).is_empty();
    let is_uniform = |&row: &usize| !produced(analysis, row).only(RegFile::UR).is_empty();
    let makers = Vec::from_iter((0..analysis.rows.len()).filter(|row| makes(row) || is_uniform(row)));
    let questions = namer.questions(&makers, values, locations);
    let mut readers: HashMap<Question, Readers> = HashMap::new();
    for (&row, question) in makers.iter().zip(&questions) {
        let Some(question) = question else { continue };
        let all = readers.entry(*question).or_default();
        all.locations.extend(values[row].readers.iter().filter_map(|reader| locations[reader.row]));
        all.is_carried |= values[row].readers.iter().any(|reader| reader.row <= row);
    }

    let mut answers: HashMap<Question, Answer> = HashMap::new();
    let mut results: Vec<Option<Result>> = vec![None; analysis.rows.len()];
    let mut successors = Vec::new();
    for (&row, question) in makers.iter().zip(questions) {
        let answer = question.map(|question| {
            answers.entry(question).or_insert_with(|| namer.answer(question, &readers[&question], row)).clone()
        });
        successors.extend(answer.as_ref().and_then(|answer| answer.successor).map(|variable| (row, variable)));
        let owner = answer.map_or_else(|| namer.unasked(row, locations[row]), |answer| answer.owner);
        results[row] = Some(Result { owner, made_in: namer.paths.of(locations[row], row) });
    }
    let arrays = namer.arrays(values, locations);
    heirs::succeed(values, &successors, &mut results);
    heirs::adopt(analysis, values, &makers, register, &mut results);
    heirs::dispute(values, &makers, register, &mut results);
    Naming { results, arrays }
}

/// Whether a row steps a number round a loop, and a comparison reads it.
fn counts(analysis: &Analysis, row: usize, value: &Value) -> bool {
    let compares = |reader: &Reader| analysis.instruction(reader.row).syntax().opcode.ends_with("SETP");
    let is_stepped = value.readers.iter().any(|reader| reader.row == row);
    is_integer_work(analysis, row) && is_stepped && value.readers.iter().any(compares)
}

fn work(analysis: &Analysis, row: usize) -> Work {
    let effects = &analysis.rows[row].effects;
    match effects.class {
        _ if effects.operation == Operation::Load => Work::Load,
        Class::Float | Class::Double | Class::Half | Class::Tensor => Work::Float,
        Class::Special => Work::Special,
        _ if reads_position(analysis, row) => Work::Position,
        _ if is_integer_work(analysis, row) => Work::Integer,
        _ => Work::Other,
    }
}

fn addresses_in(analysis: &Analysis, row: usize) -> usize {
    analysis.instruction(row).syntax().operands().filter(|operand| operand.contains('[')).count()
}

fn names_of(memory: Vec<Memory>) -> Vec<String> {
    few_names(memory.into_iter().map(|memory| memory.name))
}

/// In order, and none if they are too many to tell anything.
fn few_names(names: impl Iterator<Item = String>) -> Vec<String> {
    let names = BTreeSet::from_iter(names);
    if names.len() > MAX_NAMES { Vec::new() } else { names.into_iter().collect() }
}

impl<'a> Namer<'a, '_> {
    fn trace(&self, location: LocationId, readers: &Readers) -> Trace<'a> {
        let read_chains = Vec::from_iter(readers.locations.iter().map(|&id| Vec::from_iter(self.lines.chain(id))));
        let frames = self.lines.chain(location).map(|here| {
            let mut read_at = Vec::new();
            let mut is_read_later = readers.is_carried;
            for chain in &read_chains {
                let same_call =
                    chain.iter().find(|there| there.inlined_at == here.inlined_at && there.function == here.function);
                match same_call.filter(|there| there.file == here.file) {
                    Some(there) => read_at.push(there.line),
                    None => is_read_later = true,
                }
            }
            Frame { read_at, is_read_later, ..Frame::outlived(here) }
        });
        Trace::new(self.program, frames.collect())
    }

    fn plain_trace(&self, location: LocationId) -> Trace<'a> {
        self.trace(location, &Readers::default())
    }

    fn kernel_parameters(&self) -> Option<Vec<(Named, bool)>> {
        let first = (0..self.analysis.rows.len()).find_map(|row| self.analysis.instruction(row).location)?;
        let parameters = self.plain_trace(first).kernel_parameters()?;
        (parameters.len() == self.analysis.kernel.info.parameters.len()).then_some(parameters)
    }

    /// One bit for each of the kernel's parameters that is one.
    fn pointers(&self) -> u64 {
        self.parameters.iter().take(64).enumerate().map(|(at, (_, is_pointer))| u64::from(*is_pointer) << at).sum()
    }

    fn access(&self, row: usize, values: &[Value], locations: &[Option<LocationId>]) -> Access {
        let effects = &self.analysis.rows[row].effects;
        Access {
            location: locations[row],
            operation: effects.operation,
            class: effects.class,
            parameters: values[row].parameters & self.pointers(),
            has_two_addresses: addresses_in(self.analysis, row) > 1,
        }
    }

    fn arrays(&self, values: &[Value], locations: &[Option<LocationId>]) -> HashMap<usize, String> {
        let mut known: HashMap<Access, Option<String>> = HashMap::new();
        let rows = (0..self.analysis.rows.len()).filter(|&row| self.analysis.is_data_access(row));
        let named = rows.filter_map(|row| {
            let access = self.access(row, values, locations);
            Some((row, known.entry(access).or_insert_with(|| self.only_array(access)).clone()?))
        });
        named.collect()
    }

    /// A library passes its pointers through objects that hold many, so there the address must bear the name out.
    fn only_array(&self, access: Access) -> Option<String> {
        let [memory] = &self.memory_of(access)[..] else { return None };
        if let Some((pointer, _)) =
            memory.parameter.filter(|_| access.parameters != 0).and_then(|at| self.parameters.get(at))
        {
            return Some(pointer.name.clone());
        }
        let is_in_a_library = self.lines.chain(access.location?).any(|frame| frame.author == Author::Library)
            || Language::of(&self.analysis.kernel) == Language::Cutlass;
        let is_plain = !is_in_a_library && !memory.name.contains('.') && !access.has_two_addresses;
        is_plain.then(|| memory.name.clone())
    }

    fn questions(
        &self,
        makers: &[usize],
        values: &[Value],
        locations: &[Option<LocationId>],
    ) -> Vec<Option<Question<'a>>> {
        let analysis = self.analysis;
        let is_main_work = |&row: &usize| {
            let effects = &analysis.rows[row].effects;
            matches!(work(analysis, row), Work::Float | Work::Special)
                || (effects.operation.accesses_memory() && !is_integer_work(analysis, row))
        };
        let busy: HashSet<LocationId> =
            (0..analysis.rows.len()).filter(is_main_work).filter_map(|row| locations[row]).collect();
        let is_product = |&row: &usize| analysis.rows[row].effects.class == Class::Tensor;
        let products: HashSet<LocationId> =
            (0..analysis.rows.len()).filter(is_product).filter_map(|row| locations[row]).collect();
        let pointers = self.pointers();
        let ask = |&row: &usize| {
            let location = locations[row].filter(|_| !is_constant(analysis, row))?;
            let value = &values[row];
            let work = if counts(analysis, row, value) { Work::Count } else { work(analysis, row) };
            let is_index = matches!(work, Work::Integer | Work::Count) && (value.addresses.is_some() || !value.is_data);
            let made = Made {
                work,
                is_index,
                selects: analysis.instruction(row).syntax().opcode.ends_with("SEL"),
                is_beside_the_point: (is_index && busy.contains(&location))
                    || (work == Work::Integer && products.contains(&location)),
                parameters: if work == Work::Load { value.parameters & pointers } else { 0 },
            };
            let opcode = analysis.instruction(row).syntax().opcode;
            let access = value.addresses.map(|access| self.access(access, values, locations));
            let other_access = value.also_addresses.map(|access| self.access(access, values, locations));
            let load = (work == Work::Load).then(|| self.access(row, values, locations));
            Some(Question { location, opcode, made, access, other_access, load })
        };
        makers.iter().map(ask).collect()
    }

    /// A constant, or a row with no line.
    fn unasked(&mut self, row: usize, location: Option<LocationId>) -> OwnerId {
        let root = self.paths.of(location, row)[..1].into();
        let parameter = parameter_read(self.analysis, row).and_then(|position| self.parameters.get(position));
        let owner = match (parameter, location) {
            (Some((named, _)), Some(location)) => {
                let file = self.lines.chain(location).last().map(|outermost| outermost.file.clone());
                let line = file.map(|file| SourceLine { file, line: named.line });
                Owner { purpose: Purpose::Inferred(vec![named.name.clone()]), line, path: root }
            }
            (_, Some(_)) => Owner { purpose: Purpose::Constant, line: None, path: root },
            (_, None) => Owner { purpose: Purpose::MadeBy(row), line: None, path: self.paths.of(None, row) },
        };
        self.register.enter(owner)
    }

    fn answer(&mut self, question: Question, readers: &Readers, row: usize) -> Answer {
        let Question { location, made, access, .. } = question;
        let trace = self.trace(location, readers);
        if made.work == Work::Load && self.contradicts(&trace, made) {
            return Answer { owner: self.by_address(question, readers, row), successor: None };
        }
        let verdict = trace.owner(made);
        if let Verdict::Variables(names) = &verdict
            && let Some(owner) = self.variable(location, names, row)
        {
            return Answer { owner, successor: None };
        }
        let read = question.load.map(|load| self.accessed(load)).unwrap_or_default();
        let mut successor = None;
        let purpose = match (verdict, access) {
            (_, Some(access)) => Purpose::Address(self.addressed(access, question.other_access)),
            _ if !read.is_empty() => Purpose::Loaded(read),
            (Verdict::Towards(names), _) if names.len() <= MAX_NAMES => {
                successor = self.variable(location, &names, row).filter(|_| made.work != Work::Load);
                Purpose::Towards(names.into_iter().map(|named| named.name).collect())
            }
            (Verdict::Stored(memory), _) if memory.len() <= MAX_NAMES => Purpose::Stored(names_of(memory)),
            _ => Purpose::Unnamed,
        };
        // Address arithmetic is moved about and shared, so its own line says less than that of its use.
        let location = access.and_then(|access| access.location).unwrap_or(location);
        Answer { owner: self.temporary(purpose, location, row), successor }
    }

    fn temporary(&mut self, purpose: Purpose, location: LocationId, row: usize) -> OwnerId {
        let line = SourceLine::preferred(self.lines, location);
        self.register.enter(Owner { purpose, line: Some(line), path: self.paths.of(Some(location), row) })
    }

    fn variable(&mut self, location: LocationId, candidates: &[Named], row: usize) -> Option<OwnerId> {
        let names = BTreeSet::from_iter(candidates.iter().map(|named| named.name.clone()));
        let outermost = candidates.iter().max_by_key(|named| named.frame).filter(|_| names.len() <= MAX_NAMES)?;
        let frame = self.lines.frames(location).nth(outermost.frame)?;
        Some(self.register.enter(Owner {
            purpose: Purpose::Inferred(names.into_iter().collect()),
            line: Some(SourceLine { file: self.lines.get(frame).file.clone(), line: outermost.line }),
            path: self.paths.of(Some(frame), row),
        }))
    }

    fn memory_of(&self, access: Access) -> Vec<Memory> {
        let Some(trace) = access.location.map(|location| self.plain_trace(location)) else { return Vec::new() };
        let mut memory = match access.operation {
            Operation::Load => trace.memory_read(),
            Operation::Store => trace.memory_written(),
            _ => [trace.memory_written(), trace.memory_read()].concat(),
        };
        memory.retain(|memory| access.may_be_to(memory));
        memory
    }

    /// An index that serves two arrays is not the first one's alone.
    fn addressed(&self, access: Access, other: Option<Access>) -> Vec<String> {
        let own = self.accessed(access);
        let others = other.filter(|_| !own.is_empty()).map(|other| self.accessed(other)).unwrap_or_default();
        few_names(own.into_iter().chain(others))
    }

    fn accessed(&self, access: Access) -> Vec<String> {
        let names = names_of(self.memory_of(access));
        // A lone name is one side's, and this address may be the other's.
        if access.has_two_addresses && names.len() < 2 { Vec::new() } else { names }
    }

    /// Whether a load's address comes from a parameter that its line does not read through.
    fn contradicts(&self, trace: &Trace, made: Made) -> bool {
        let read = trace.memory_read();
        let could_be = |memory: &Memory| memory.parameter.is_none_or(|at| at >= 64 || made.parameters >> at & 1 == 1);
        made.parameters != 0 && !read.iter().any(could_be) && (!read.is_empty() || trace.is_plainly_arithmetic())
    }

    /// Merging loads drops their line, so they get a neighbour's. Their statement is still in the line table.
    fn by_address(&mut self, question: Question, readers: &Readers, row: usize) -> OwnerId {
        let positions = Vec::from_iter((0..64).filter(|at| question.made.parameters >> at & 1 == 1));
        let loaders = self.loaders.take().unwrap_or_else(|| self.find_loaders());
        let mut owners = BTreeSet::new();
        for &location in positions.iter().filter_map(|position| loaders.get(position)).flatten() {
            if let Verdict::Variables(names) = self.trace(location, readers).owner(question.made) {
                owners.extend(self.variable(location, &names, row));
            }
        }
        self.loaders = Some(loaders);
        match owners.first() {
            Some(&owner) if owners.len() == 1 => owner,
            _ => {
                let names = positions.iter().map(|&position| self.parameters[position].0.name.clone());
                self.temporary(Purpose::LoadedThrough(names.collect()), question.location, row)
            }
        }
    }

    fn find_loaders(&self) -> BTreeMap<usize, Vec<LocationId>> {
        let mut loaders: BTreeMap<usize, Vec<LocationId>> = BTreeMap::new();
        let all = BTreeSet::from_iter(self.analysis.kernel.code.statements.iter().map(|&(_, id)| id));
        let callers = BTreeSet::from_iter(all.iter().filter_map(|&id| self.lines.get(id).inlined_at));
        for &location in all.difference(&callers) {
            for position in self.plain_trace(location).memory_read().iter().filter_map(|memory| memory.parameter) {
                loaders.entry(position).or_default().push(location);
            }
        }
        loaders
    }
}
