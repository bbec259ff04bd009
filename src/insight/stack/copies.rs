//! Stores that copy a kernel's parameter from constant memory into its frame.

use super::CopiedParameter;
use crate::analysis::{AccessKind, Analysis, FunctionId};
use crate::sass::{Operation, Reg, Syntax, access_bytes};
use std::collections::{BTreeMap, HashMap};

/// A smaller parameter in the frame is more likely an element of an array.
const SMALLEST: u32 = 12;

pub struct Copy {
    /// Among the kernel's parameters, from 0.
    pub position: usize,
    pub bytes: u32,
    /// Where it starts in the frame.
    pub offset: i64,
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
        is_copy.then_some(Copy { position, bytes, offset, stores })
    };
    stores.into_iter().filter_map(copy).collect()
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
