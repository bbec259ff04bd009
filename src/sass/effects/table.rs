//! The opcode table.

use super::width::Width::{self, *};
use crate::sass::Syntax;
use Class::*;
use Slot::*;
use std::collections::HashMap;
use std::sync::LazyLock;

/// The kind of work that an opcode does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Float,
    Double,
    Half,
    Integer,
    Tensor,
    /// The special function unit.
    Special,
    Conversion,
    Move,
    Predicate,
    Uniform,
    GlobalMemory,
    SharedMemory,
    LocalMemory,
    ConstantMemory,
    GenericMemory,
    /// Textures and surfaces.
    Texture,
    Sync,
    Control,
    Misc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Out(Width),
    In(Width),
    OutP,
    Mask,
}

pub struct Row {
    pub names: &'static str,
    pub class: Class,
    pub slots: &'static [Slot],
}

const fn op(names: &'static str, class: Class, slots: &'static [Slot]) -> Row {
    Row { names, class, slots }
}

const W1: Slot = Out(N(1));
const W2: Slot = Out(N(2));
const R1: Slot = In(N(1));
const R2: Slot = In(N(2));

pub const TABLE: &[Row] = &[
    op("FADD FMUL FFMA FMNMX FSEL FSET FSWZADD FADD32I FMUL32I FFMA32I", Float, &[W1]),
    op("FSETP FCHK", Float, &[OutP, OutP]),
    op("DADD DMUL DFMA", Double, &[W2, R2, R2, R2]),
    op("DSETP", Double, &[OutP, OutP, R2, R2]),
    op("HADD2 HMUL2 HFMA2 HMNMX2 HSET2", Half, &[W1]),
    op("HSETP2", Half, &[OutP, OutP]),
    op("MUFU", Special, &[W1]),
    op("IMAD.WIDE", Integer, &[W2, OutP, R1, R1, R2]),
    op("IMAD.HI", Integer, &[W1, OutP, R1, R1, R2]),
    op("IADD3 IMAD LEA", Integer, &[W1, OutP, OutP]),
    op("IADD", Integer, &[Out(Size), OutP, In(Size), In(Size)]),
    op("LOP3 LOP", Integer, &[OutP, W1]),
    op("IABS IMNMX VIMNMX VIADD VIADDMNMX SHF SHL SHR POPC FLO BREV BMSK SGXT IDP XMAD", Integer, &[W1]),
    op("ISETP", Integer, &[OutP, OutP, In(Size), In(Size)]),
    op("F2F F2I I2F I2I FRND", Conversion, &[Out(To), In(From)]),
    op("F2FP I2FP F2IP I2IP", Conversion, &[W1]),
    op("MOV SEL", Move, &[Out(Size), In(Size), In(Size)]),
    op("PRMT MOV32I S2R CS2R.32", Move, &[W1]),
    op("CS2R LEPC", Move, &[W2]),
    op("SHFL", Move, &[OutP, W1]),
    op("PLOP3", Predicate, &[OutP, OutP]),
    op("P2R", Predicate, &[W1, Mask]),
    op("R2P", Predicate, &[Mask]),
    op("UIMAD.WIDE", Uniform, &[W2, OutP, R1, R1, R2]),
    op("UIADD3 UIMAD ULEA VOTEU", Uniform, &[W1, OutP, OutP]),
    op("ULOP3 R2UR", Uniform, &[OutP, W1]),
    op("UISETP UPLOP3", Uniform, &[OutP, OutP]),
    op("UMOV USEL ULDC LDCU", Uniform, &[Out(Size), In(Size), In(Size)]),
    op("USHF UPRMT S2UR UFLO UPOPC REDUX", Uniform, &[W1]),
    op("LDG", GlobalMemory, &[OutP, Out(Size), In(Pointer)]),
    op("STG RED REDG", GlobalMemory, &[In(Pointer), In(Size)]),
    op("ATOMG", GlobalMemory, &[OutP, Out(Size), In(Pointer), In(Size), In(Size)]),
    op("LD", GenericMemory, &[Out(Size), In(Pointer)]),
    op("ST", GenericMemory, &[In(Pointer), In(Size)]),
    op("LDS", SharedMemory, &[Out(Size)]),
    op("STS", SharedMemory, &[R1, In(Size)]),
    op("LDSM", SharedMemory, &[Out(Matrices)]),
    op("LDL", LocalMemory, &[Out(Size)]),
    op("STL", LocalMemory, &[R1, In(Size)]),
    op("LDC", ConstantMemory, &[Out(Size)]),
    op("VOTE", Sync, &[W1, OutP]),
    op("BAR DEPBAR MEMBAR WARPSYNC BSSY BSYNC BREAK ERRBAR", Sync, &[]),
    op("BRA EXIT BPT YIELD", Control, &[]),
    op("RET CALL BRX BRXU", Control, &[R2]),
    op("NOP", Misc, &[]),
];

type Variants = Vec<(&'static str, &'static Row)>;

static BY_OPCODE: LazyLock<HashMap<&str, Variants>> = LazyLock::new(|| {
    let mut index: HashMap<_, Variants> = HashMap::new();
    for row in TABLE {
        for name in row.names.split(' ') {
            let (opcode, modifier) = name.split_once('.').unwrap_or((name, ""));
            index.entry(opcode).or_default().push((modifier, row));
        }
    }
    index
});

pub fn row(syntax: &Syntax<'_>) -> Option<&'static Row> {
    let variants = BY_OPCODE.get(syntax.opcode)?;
    variants.iter().find(|(modifier, _)| modifier.is_empty() || syntax.has(modifier)).map(|(_, row)| *row)
}

/// `None` for an opcode that the table lacks.
pub fn class(opcode: &str) -> Option<Class> {
    Some(BY_OPCODE.get(opcode)?.last()?.1.class)
}
