//! What a row of the opcode table holds, and how an instruction finds its row.

use super::table::TABLE;
use super::width::Width;
use crate::sass::Syntax;
use std::collections::HashMap;
use std::sync::LazyLock;

pub struct Row {
    /// Opcodes, with spaces between. `IMAD.WIDE` is an IMAD with that among its modifiers.
    pub names: &'static str,
    pub class: Class,
    pub operation: Operation,
    pub pipe: Pipe,
    pub slots: &'static [Slot],
}

impl Row {
    /// For opcodes that do not run where the rest of their class does.
    pub const fn on(self, pipe: Pipe) -> Self {
        Self { pipe, ..self }
    }
}

/// The arithmetic unit that an opcode keeps busy. What memory it uses follows from its class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pipe {
    Fma,
    /// The half of the FMA pipe that can also multiply integers.
    FmaHeavy,
    /// Two passes through that half.
    WideMultiply,
    Half,
    Alu,
    Fp64,
    Special,
    /// The crossbar of shared memory.
    Shuffle,
    /// It takes only its turn to issue, as far as is known.
    #[default]
    Unlimited,
}

impl Pipe {
    pub const fn of(class: Class) -> Self {
        match class {
            Class::Float => Self::Fma,
            Class::Half => Self::Half,
            Class::Double => Self::Fp64,
            Class::Integer | Class::Move | Class::Predicate => Self::Alu,
            Class::Special | Class::Conversion => Self::Special,
            _ => Self::Unlimited,
        }
    }
}

/// The role of one operand. Operands fill a row's slots in order. A result or a `Maybe` that the
/// next operand cannot be is passed over. Predicates that no `OutP` or `Gate` takes are read and fill no
/// slot. Operands after the last slot are read, one register wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Out(Width),
    /// A predicate result.
    OutP,
    /// A result that keeps part of the register's old value.
    Merge,
    In(Width),
    /// A source in registers that some forms leave out.
    Maybe(Width),
    /// A global or generic address.
    Pointer,
    /// The predicate that lets a global load fetch. nvdisasm marks it as written too, and it is the
    /// only authority on the matter. The write ends no live range, as the predicate is also read.
    Gate,
    /// `PR` or `UPR` as a source: the predicates in the mask.
    InMask,
    /// `PR` or `UPR` as a result.
    OutMask,
    /// All the operands of a texture instruction, whose widths depend on each other.
    Texture,
}

/// The kind of work that an opcode does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Float,
    Double,
    Half,
    Integer,
    /// Matrix multiplication and tensor memory.
    Tensor,
    /// The special function unit.
    Special,
    Conversion,
    Move,
    Predicate,
    /// Arithmetic, moves and constant loads on the uniform datapath.
    Uniform,
    GlobalMemory,
    SharedMemory,
    LocalMemory,
    ConstantMemory,
    GenericMemory,
    /// Textures and surfaces.
    Texture,
    /// Barriers, fences and warp-wide votes.
    Sync,
    Control,
    #[default]
    Misc,
}

/// What an opcode does, as far as any module needs to know. Its [`Class`] says on what, or where.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operation {
    Load,
    Store,
    /// Any other access to memory: an atomic, a bulk copy in either direction, or a prefetch.
    Access,
    /// Its first source, unchanged.
    Copy,
    Add,
    Multiply,
    /// `a * b + c`, in floating point.
    MultiplyAdd,
    /// `a * b + c`, which is also how the compiler writes many copies.
    IntegerMultiplyAdd,
    /// A dot product, or a warp's matrix product, added to its third source.
    SumOfProducts,
    /// A matrix product by four warps, which runs on while they do other work.
    WarpgroupMma,
    /// Opens a batch of those.
    WarpgroupFence,
    /// Sets the registers that each thread of a warpgroup has.
    SetBudget,
    Nop,
    #[default]
    Other,
}

impl Operation {
    pub const fn accesses_memory(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Access)
    }
}

impl std::fmt::Display for Class {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Float => "float",
            Self::Double => "double",
            Self::Half => "half",
            Self::Integer => "integer",
            Self::Tensor => "tensor",
            Self::Special => "special",
            Self::Conversion => "conversion",
            Self::Move => "move",
            Self::Predicate => "predicate",
            Self::Uniform => "uniform",
            Self::GlobalMemory => "global",
            Self::SharedMemory => "shared",
            Self::LocalMemory => "local",
            Self::ConstantMemory => "constant",
            Self::GenericMemory => "generic",
            Self::Texture => "texture",
            Self::Sync => "sync",
            Self::Control => "control",
            Self::Misc => "other",
        })
    }
}

/// One name of a row.
struct Variant {
    name: &'static str,
    modifier: Option<&'static str>,
    row: &'static Row,
}

static BY_OPCODE: LazyLock<HashMap<&str, Vec<Variant>>> = LazyLock::new(|| {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for row in TABLE {
        for name in row.names.split(' ') {
            let syntax = Syntax::of(name);
            index.entry(syntax.opcode).or_default().push(Variant { name, modifier: syntax.modifiers().next(), row });
        }
    }
    // A name with a modifier wins over the plain opcode, wherever its row is.
    index.values_mut().for_each(|variants| variants.sort_by_key(|variant| variant.modifier.is_none()));
    index
});

/// The name in the table that this instruction matches, and its row.
pub fn find(syntax: &Syntax<'_>) -> Option<(&'static str, &'static Row)> {
    let mut variants = BY_OPCODE.get(syntax.opcode)?.iter();
    let found = variants.find(|variant| variant.modifier.is_none_or(|modifier| syntax.has(modifier)))?;
    Some((found.name, found.row))
}

/// For text that is not part of an analysed kernel, whose rows have it in their effects.
pub fn operation(syntax: &Syntax<'_>) -> Operation {
    find(syntax).map_or(Operation::Other, |(_, row)| row.operation)
}

/// `None` for an opcode that the table lacks.
pub fn class(opcode: &str) -> Option<Class> {
    Some(BY_OPCODE.get(opcode)?.last()?.row.class)
}
