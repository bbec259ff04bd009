//! The language: registers, instructions, kernels, and what each opcode reads and writes.

mod arch;
mod caveat;
mod control_code;
mod effects;
mod flow;
mod instruction;
mod kernel;
pub mod limits;
mod location;
mod names;
mod printable;
mod profile;
mod register;
mod spills;
mod variables;
mod variant;
mod word;

pub use arch::Arch;
pub use caveat::Caveat;
pub use control_code::{ControlCode, Scoreboard, Wait};
#[cfg(test)]
pub use effects::opcodes;
pub use effects::{
    Class, Doubt, Effects, Operation, Pipe, Product, access_bytes, class, effects, operation, source_bytes,
};
pub use flow::{Condition, Flow, Token, ends_with_relative_address, flow, takes_code_address};
pub use instruction::{Instruction, Predicate, Syntax};
pub use kernel::{Code, ConstantBanks, DynamicShared, Kernel, KernelInfo, Label, LinkedCallee, Parameter, Version};
pub use location::{Author, LineTable, Location, LocationId};
pub use names::{
    demangle, distinct_names, function_name, lone_name, own_symbol, parameter_types, short_path, shorten,
    without_hashes,
};
pub use printable::{is_plain_ascii, printable};
pub use profile::{Measure, Profile, stall_meaning};
pub use register::{Reg, RegFile, RegSet};
pub use spills::{Spills, Traffic};
pub use variables::{Holding, Variables};
pub use variant::{TritonSettings, Tuning, Variant};
pub use word::{INSTRUCTION_BYTES, Word, without_schedule};
