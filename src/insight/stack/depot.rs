//! The objects on a function's stack, from the PTX that `-lineinfo` embeds.
//!
//! The compiler lays them out in one `__local_depot`, and makes each one's address by adding its offset to `%SP` or
//! `%SPL`. PTX writes most registers once, so following those addresses needs no control flow.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

/// How many lines after `call` its target may stand.
const CALL_LINES: usize = 3;

/// Objects, by their offsets in the depot.
type Objects = BTreeSet<u32>;

/// Lines count from 1, as an instruction's `ptx_line` does.
#[derive(Default)]
pub struct Depot<'a> {
    pub objects: BTreeMap<u32, Object<'a>>,
    /// What each line that loads or stores may touch.
    pub accesses: HashMap<usize, Objects>,
}

#[derive(Default)]
pub struct Object<'a> {
    /// Up to the next object. `None` if another, whose address is never made, may lie between.
    pub bytes: Option<u32>,
    /// The calls that take its address.
    pub calls: Vec<Call<'a>>,
    /// The line that first writes its address to memory.
    pub stored_at: Option<usize>,
    /// A pointer may hold its address or some other.
    pub is_selected: bool,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub line: usize,
    /// `None` through a pointer.
    pub target: Option<&'a str>,
}

struct Statement<'a> {
    line: usize,
    mnemonic: &'a str,
    opcode: &'a str,
    operands: Vec<&'a str>,
}

/// The lines of the function that holds `line`.
pub fn function_around(ptx: &[Box<str>], line: usize) -> Range<usize> {
    let is_header = |&line: &usize| {
        let mut directives = ptx[line - 1].split_whitespace().take_while(|word| word.starts_with('.'));
        directives.any(|word| word == ".entry" || word == ".func")
    };
    let end = ptx.len() + 1;
    (1..end.min(line + 1)).rev().find(is_header).unwrap_or(1)..(line + 1..end).find(is_header).unwrap_or(end)
}

/// Whether a line loads or stores in a space that it names.
pub fn names_its_space(text: &str) -> bool {
    let is_space = |part: &str| ["global", "shared", "local"].iter().any(|space| part.starts_with(space));
    statements(text, 0).any(|statement| statement.is_access() && statement.mnemonic.split('.').any(is_space))
}

impl<'a> Depot<'a> {
    pub fn read(ptx: &'a [Box<str>], lines: Range<usize>) -> Option<Self> {
        let total = lines.clone().find_map(|line| declared_bytes(&ptx[line - 1]))?;
        let statements = Vec::from_iter(lines.flat_map(|line| statements(&ptx[line - 1], line)));
        let offsets = Objects::from_iter(statements.iter().filter_map(Statement::makes_address));
        let is_direct = |statement: &Statement| statement.address().is_some_and(|(base, _)| is_depot(base));
        let has_all_bounds = !statements.iter().any(is_direct);
        let object = |&offset: &u32| {
            let end = offsets.range(offset..).nth(1).copied().unwrap_or(total);
            (offset, Object { bytes: end.checked_sub(offset).filter(|_| has_all_bounds), ..Object::default() })
        };
        let mut depot = Self { objects: offsets.iter().map(object).collect(), ..Self::default() };
        depot.note_uses(ptx, &statements);
        Some(depot)
    }

    fn note_uses(&mut self, ptx: &'a [Box<str>], statements: &[Statement<'a>]) {
        let pointees = pointees(statements);
        let of = |register: &str| pointees.get(register).cloned().unwrap_or_default();
        let mut arguments = Objects::new();
        for statement in statements {
            let line = statement.line;
            if let Some((base, offset)) = statement.address() {
                let around = self.objects.range(..=offset).next_back().filter(|_| is_depot(base));
                let touched = around.map_or_else(|| of(base), |(&start, _)| [start].into());
                self.accesses.entry(line).or_default().extend(touched);
            }
            let data = statement.operands.iter().filter(|operand| !operand.starts_with('['));
            match statement.opcode {
                "st" if statement.mnemonic.contains(".param") => arguments.extend(data.flat_map(|it| of(it))),
                "st" => self.mark(data.flat_map(|it| of(it)), |object| _ = object.stored_at.get_or_insert(line)),
                "call" => {
                    let call = Call { line, target: call_target(ptx, line) };
                    self.mark(std::mem::take(&mut arguments), |object| object.calls.push(call));
                }
                _ => {}
            }
            let Some(result) = statement.result().filter(|_| statement.makes_address().is_none()) else { continue };
            let (all, sources) = (of(result), Vec::from_iter(statement.sources().iter().map(|source| of(source))));
            let is_one_of_several = match statement.opcode {
                "selp" => sources.iter().any(|source| *source != all),
                _ => !sources.contains(&all),
            };
            if is_one_of_several {
                self.mark(all, |object| object.is_selected = true);
            }
        }
    }

    fn mark(&mut self, offsets: impl IntoIterator<Item = u32>, change: impl Fn(&mut Object<'a>)) {
        offsets.into_iter().for_each(|offset| change(self.objects.entry(offset).or_default()));
    }
}

/// What each register may point into.
fn pointees<'a>(statements: &[Statement<'a>]) -> HashMap<&'a str, Objects> {
    let mut derived: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut work = Vec::new();
    for statement in statements {
        let Some(result) = statement.result() else { continue };
        work.extend(statement.makes_address().map(|offset| (result, offset)));
        statement.sources().iter().for_each(|source| derived.entry(source).or_default().push(result));
    }
    let mut pointees: HashMap<&str, Objects> = HashMap::new();
    while let Some((register, offset)) = work.pop() {
        let is_new = pointees.entry(register).or_default().insert(offset);
        if is_new {
            work.extend(derived.get(register).into_iter().flatten().map(|&result| (result, offset)));
        }
    }
    pointees
}

impl<'a> Statement<'a> {
    fn is_access(&self) -> bool {
        matches!(self.opcode, "ld" | "st")
    }

    fn result(&self) -> Option<&'a str> {
        self.operands.first().copied().filter(|first| first.starts_with('%'))
    }

    /// The operands that its result points into, if they are pointers.
    fn sources(&self) -> &[&'a str] {
        let positions = match self.opcode {
            "mov" | "cvta" | "cvt" | "and" => 1..2,
            "add" | "or" | "selp" => 1..3,
            // The difference of two pointers is none.
            "sub" if self.operands.get(2).is_some_and(|last| !last.starts_with('%')) => 1..2,
            "mad" => 3..4,
            _ => 0..0,
        };
        self.operands.get(positions).unwrap_or_default()
    }

    fn makes_address(&self) -> Option<u32> {
        match self.operands[..] {
            [_, base, offset] if self.opcode == "add" && is_depot(base) => offset.parse().ok(),
            _ => None,
        }
    }

    /// The two parts of `[%rd3+16]`.
    fn address(&self) -> Option<(&'a str, u32)> {
        let address = self.operands.iter().find_map(|operand| operand.strip_prefix('['))?.trim_end_matches(']');
        let (base, offset) = address.split_once('+').unwrap_or((address, "0"));
        self.is_access().then(|| (base.trim(), offset.trim().parse().unwrap_or(0)))
    }
}

fn is_depot(register: &str) -> bool {
    matches!(register, "%SP" | "%SPL")
}

/// `.local .align 16 .b8 __local_depot0[160];`
fn declared_bytes(text: &str) -> Option<u32> {
    text.split_once("__local_depot")?.1.split_once('[')?.1.split_once(']')?.0.parse().ok()
}

fn statements(text: &str, line: usize) -> impl Iterator<Item = Statement<'_>> {
    let code = text.split("//").next().unwrap_or_default();
    code.split(';').filter_map(move |part| {
        let mut part = part.trim_matches([' ', '{']);
        if part.starts_with('@') {
            part = part.split_once(' ')?.1.trim_start();
        }
        let (mnemonic, operands) = part.split_once(' ').unwrap_or((part, ""));
        let opcode = mnemonic.split('.').next().filter(|opcode| !opcode.is_empty())?;
        let operands = operands.split(',').map(|operand| operand.trim_matches([' ', '{', '}'])).collect();
        Some(Statement { line, mnemonic, opcode, operands })
    })
}

/// In `call.uni (retval0), target, (param0);`, which may be spread over lines.
fn call_target(ptx: &[Box<str>], line: usize) -> Option<&str> {
    let words = ptx[line - 1..].iter().take(CALL_LINES).flat_map(|text| text.split([' ', ',', ';']));
    let mut operands = words.skip_while(|word| word.split('.').next() != Some("call")).skip(1);
    operands.find(|word| !word.is_empty() && !word.starts_with('(')).filter(|word| !word.starts_with('%'))
}
