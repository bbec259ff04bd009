//! Stores that copy a kernel's parameter from constant memory into its frame.

use super::CopiedParameter;
use crate::analysis::{AccessKind, Analysis, FunctionId};
use crate::sass::{Operation, Reg, Syntax, access_bytes};
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

/// A smaller parameter in the frame is more likely an element of an array.
const SMALLEST: u32 = 12;
const SMALLEST_LOOPED: u32 = 64;

pub struct Copy {
    /// Among the kernel's parameters, from 0.
    pub position: usize,
    pub bytes: u32,
    /// Where it starts in the frame. `None` if a loop makes it.
    pub offset: Option<i64>,
    pub stores: Vec<usize>,
}

impl Copy {
    pub const fn parameter(&self, is_changed: bool) -> CopiedParameter {
        CopiedParameter { position: self.position, bytes: self.bytes, is_changed }
    }
}

/// The compiler leaves out what nothing reads, so half of a parameter's bytes are enough.
pub fn find(analysis: &Analysis) -> Vec<Copy> {
    let parameters = &analysis.kernel.info.parameters;
    if parameters.iter().all(|parameter| parameter.bytes < SMALLEST) {
        return Vec::new();
    }
    // The offset in bank 0 that each register was loaded from.
    let mut held: HashMap<Reg, u32> = HashMap::new();
    let mut stores: BTreeMap<(usize, i64), Vec<usize>> = BTreeMap::new();
    for (at, row) in analysis.rows.iter().enumerate().filter(|(_, row)| row.function == FunctionId::BODY) {
        let syntax = analysis.instruction(at).syntax();
        let last = syntax.operands().last().and_then(|last| Reg::parse(last.trim_end_matches(".reuse")));
        let source = syntax.launch_constant().or_else(|| held.get(&last?).copied());
        let store = row.memory.filter(|it| it.is_store && it.is_in_frame() && is_variable(it.kind));
        if let Some((store, source)) = store.zip(source) {
            let into = |position: usize| source.checked_sub(parameters[position].offset);
            let position = (0..parameters.len()).rfind(|&position| into(position).is_some());
            if let Some((position, into)) = position.and_then(|position| Some((position, into(position)?))) {
                stores.entry((position, i64::from(store.offset) - i64::from(into))).or_default().push(at);
            }
        }
        let source = source.filter(|_| passes_on(&syntax, row.effects.operation));
        for (word, reg) in (0..).zip(row.effects.writes.iter()) {
            match source {
                Some(source) => held.insert(reg, source.saturating_add(4 * word)),
                None => held.remove(&reg),
            };
        }
    }
    let copy = |((position, offset), stores): ((usize, i64), Vec<usize>)| {
        let bytes = parameters[position].bytes;
        let width = |&row: &usize| u32::from(access_bytes(&analysis.instruction(row).syntax()));
        let is_copy = bytes >= SMALLEST && offset >= 0 && 2 * stores.iter().map(width).sum::<u32>() > bytes;
        is_copy.then_some(Copy { position, bytes, offset: Some(offset), stores })
    };
    let mut copies = Vec::from_iter(stores.into_iter().filter_map(copy));
    copies.extend(by_a_loop(analysis, &copies));
    copies
}

/// The compiler for sm_100 and later leaves a large copy as a loop. That counts if only one parameter can be meant.
fn by_a_loop(analysis: &Analysis, unrolled: &[Copy]) -> Option<Copy> {
    let info = &analysis.kernel.info;
    let could_be = |&position: &usize| {
        let fits = (SMALLEST_LOOPED..=info.frame_bytes.unwrap_or(0)).contains(&info.parameters[position].bytes);
        fits && unrolled.iter().all(|copy| copy.position != position)
    };
    let &[position] = &Vec::from_iter((0..info.parameters.len()).filter(could_be))[..] else { return None };
    let only_copies = |rows: &RangeInclusive<usize>| {
        let accesses =
            Vec::from_iter(rows.clone().filter(|&row| analysis.rows[row].effects.operation.accesses_memory()));
        let &[load, store] = &accesses[..] else { return None };
        let reads_parameters = analysis.instruction(load).text.contains("c[0x0][");
        let is_variable = analysis.rows[store].memory.is_some_and(|it| it.is_store && is_variable(it.kind));
        let is_handed_on = (load + 1..store)
            .all(|row| (analysis.rows[row].effects.reads & analysis.rows[load].effects.writes).is_empty());
        (reads_parameters && is_variable && is_handed_on).then_some(store)
    };
    let outermost = analysis.loops.iter().filter(|shape| shape.parent.is_none());
    let store = outermost.map(|shape| shape.header..=shape.latch).find_map(|rows| only_copies(&rows))?;
    Some(Copy { position, bytes: info.parameters[position].bytes, offset: None, stores: vec![store] })
}

pub fn is_variable(kind: AccessKind) -> bool {
    matches!(kind, AccessKind::Array | AccessKind::Argument | AccessKind::Unsure)
}

/// Its result is its last operand, or the low bytes of that.
fn passes_on(syntax: &Syntax<'_>, operation: Operation) -> bool {
    let is_times_zero = || syntax.operands().skip(1).take(2).eq(["RZ", "RZ"]);
    operation == Operation::Copy
        || matches!(syntax.opcode, "LDC" | "ULDC" | "LDCU")
        || (syntax.opcode == "IMAD" && !syntax.has("X") && is_times_zero())
}
