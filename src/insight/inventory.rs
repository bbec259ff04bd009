//! The instructions that tell what some code does: its arithmetic, its accesses and its barriers.

use crate::analysis::{Analysis, Unit};
use crate::sass::{Class, Operation, Pipe, RegSet, Syntax, access_bytes};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

/// Without slow paths.
#[derive(Default)]
pub struct Inventory<'a> {
    pub rows: Vec<usize>,
    /// The commonest first.
    pub opcodes: Vec<Tally<'a>>,
    /// Integer arithmetic, moves and predicates.
    pub integer: usize,
    /// Those of them that take the FMA pipe.
    pub integer_products: usize,
    /// Those of them that make 64 bits, as addresses need.
    pub wide_products: usize,
    /// Of integers, by a divisor that comes at run time. Each takes the high half of a product with its reciprocal.
    pub divisions: usize,
    /// Of floats, rounded exactly. Each checks the range of its operands, or starts from half a double's reciprocal.
    pub float_divisions: usize,
    /// From global memory, by a thread.
    pub loaded_bytes: usize,
    pub barriers: usize,
    pub atomics: usize,
    /// Those that wait for the whole device to see earlier writes.
    pub fences: usize,
    pub waits_on_mbarrier: bool,
}

pub struct Tally<'a> {
    pub opcode: &'a str,
    pub unit: Unit,
    pub operation: Operation,
    pub count: usize,
    /// What each moves for a thread, if they are accesses of one size.
    pub bytes: Option<u8>,
}

impl<'a> Inventory<'a> {
    /// The fewest instructions in a division.
    pub const DIVISION: usize = 8;
    /// In so few instructions, one fence is much of the time.
    const ROWS_PER_WAIT: usize = 200;
    /// A thread takes longer to load this many than to wait for a fence or an atomic.
    pub const BYTES_PER_WAIT: usize = 128;
    /// Divisions are worth a word if they are one part in this many of the code.
    const DIVIDING_PART: usize = 14;

    pub fn of_rows(analysis: &'a Analysis, rows: impl Iterator<Item = usize>) -> Self {
        let mut all = Self { rows: rows.filter(|&row| analysis.does_work(row)).collect(), ..Self::default() };
        let mut tallies = BTreeMap::new();
        for &row in &all.rows {
            let (effects, syntax) = (&analysis.rows[row].effects, analysis.instruction(row).syntax());
            let (opcode, operation) = (syntax.opcode, effects.operation);
            all.float_divisions += usize::from(opcode == "FCHK" || syntax.has("RCP64H"));
            all.barriers += usize::from(opcode == "BAR");
            all.atomics += usize::from(Self::is_atomic(opcode));
            all.fences += usize::from(opcode == "MEMBAR" && (syntax.has("GPU") || syntax.has("SYS")));
            all.waits_on_mbarrier |= syntax.has("PHASECHK");
            let unit = match effects.class {
                _ if effects.pipe == Pipe::Shuffle => Unit::Shared,
                Class::Integer if operation == Operation::SumOfProducts => Unit::Fma,
                Class::Integer | Class::Move | Class::Predicate | Class::Uniform => {
                    all.integer += 1;
                    all.integer_products += usize::from(opcode == "IMAD" && !syntax.has("MOV"));
                    all.wide_products += usize::from(opcode == "IMAD" && (syntax.has("WIDE") || syntax.has("X")));
                    continue;
                }
                Class::Tensor if opcode.ends_with("MMA") => Unit::Tensor,
                Class::Double => Unit::Fp64,
                // ptxas also makes constants with these.
                Class::Half if effects.reads.is_empty() => continue,
                Class::Float | Class::Half if effects.pipe == Pipe::Alu => Unit::Alu,
                Class::Float | Class::Half => Unit::Fma,
                Class::Special | Class::Conversion if effects.pipe == Pipe::Special => Unit::Special,
                Class::Conversion => Unit::Alu,
                Class::SharedMemory => Unit::Shared,
                Class::GlobalMemory | Class::GenericMemory | Class::LocalMemory if operation.accesses_memory() => {
                    Unit::Memory
                }
                Class::Texture => Unit::Memory,
                _ => continue,
            };
            // A bulk copy's size is not in its instruction.
            let is_sized = matches!(operation, Operation::Load | Operation::Store) && !opcode.starts_with('U');
            let bytes = is_sized.then(|| access_bytes(&syntax));
            let is_far_load = unit == Unit::Memory && operation == Operation::Load;
            all.loaded_bytes += bytes.filter(|_| is_far_load).map_or(0, usize::from);
            let tally = tallies.entry(opcode).or_insert(Tally { opcode, unit, operation, count: 0, bytes });
            tally.count += 1;
            tally.bytes = tally.bytes.filter(|_| tally.bytes == bytes);
        }
        all.divisions = divisions(analysis, &all.rows);
        all.opcodes = tallies.into_values().collect();
        all.opcodes.sort_by_key(|tally| Reverse(tally.count));
        all
    }

    pub fn is_atomic(opcode: &str) -> bool {
        matches!(opcode, "ATOM" | "ATOMG" | "ATOMS" | "RED" | "REDG")
    }

    pub const fn is_much_of_it(&self, divisions: usize) -> bool {
        divisions > 0 && divisions * Self::DIVISION * Self::DIVIDING_PART >= self.rows.len()
    }

    /// They are enough to take much of its time.
    pub const fn has_fenced_atomics(&self) -> bool {
        let are_many = self.rows.len() <= Self::ROWS_PER_WAIT * self.fences;
        are_many && self.atomics >= self.fences && self.loaded_bytes < Self::BYTES_PER_WAIT * self.fences
    }

    /// Its accesses of these classes, in order.
    pub fn accesses(&self, analysis: &Analysis, classes: &[Class]) -> Vec<usize> {
        let is_access = |&row: &usize| {
            let effects = &analysis.rows[row].effects;
            classes.contains(&effects.class) && effects.operation.accesses_memory()
        };
        self.rows.iter().copied().filter(is_access).collect()
    }

    pub fn global_rows(&self, analysis: &Analysis) -> Vec<usize> {
        self.accesses(analysis, &[Class::GlobalMemory, Class::GenericMemory])
    }

    pub fn matrix_products(&self) -> usize {
        self.count(|it| it.unit == Unit::Tensor)
    }

    /// From global or local memory.
    pub fn far_loads(&self) -> usize {
        self.count(|it| it.unit == Unit::Memory && it.operation == Operation::Load)
    }

    pub fn count(&self, admits: impl Fn(&Tally<'_>) -> bool) -> usize {
        self.opcodes.iter().filter(|tally| admits(tally)).map(|tally| tally.count).sum()
    }
}

/// A divisor's reciprocal comes from a float, and one high half refines it. One from the host does not count.
fn divisions(analysis: &Analysis, rows: &[usize]) -> usize {
    if !rows.iter().any(|&row| is_high_half(&analysis.instruction(row).syntax())) {
        return 0;
    }
    let (mut rough, mut refined) = (RegSet::EMPTY, RegSet::EMPTY);
    let mut dividing = HashSet::new();
    for (at, row) in analysis.rows.iter().enumerate() {
        let (effects, syntax) = (&row.effects, analysis.instruction(at).syntax());
        let [reads_rough, reads_refined] = [rough, refined].map(|set| !(set & effects.reads).is_empty());
        let is_copy = effects.class == Class::Move || effects.operation == Operation::Copy;
        rough -= effects.writes;
        refined -= effects.writes;
        if syntax.opcode == "F2I" || (is_copy && reads_rough) {
            rough |= effects.writes;
        } else if (is_high_half(&syntax) && reads_rough) || (is_copy && reads_refined) {
            refined |= effects.writes;
        } else if is_high_half(&syntax) && reads_refined {
            dividing.insert(at);
        }
    }
    rows.iter().filter(|row| dividing.contains(row)).count()
}

fn is_high_half(syntax: &Syntax<'_>) -> bool {
    matches!(syntax.mnemonic, "IMAD.HI.U32" | "UIMAD.WIDE.U32")
}
