//! A kernel as an input describes it, before any analysis.

use super::{Arch, Caveat, Instruction, LineTable, Location, LocationId, Spills, Variables};
use std::fmt;
use std::sync::Arc;

/// One code section or `Function` block, with its embedded callees and padding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    pub info: KernelInfo,
    pub code: Code,
}

/// What can be known without disassembling. `None` means that the input does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KernelInfo {
    /// As the input spells it, usually mangled.
    pub name: String,
    pub arch: Option<Arch>,
    /// False for a `__device__` function with a section of its own (`-rdc`, `-G`).
    pub is_entry: Option<bool>,
    /// As ptxas reports it.
    pub registers: Option<u32>,
    pub instruction_count: Option<u32>,
    /// Its own stack frame.
    pub frame_bytes: Option<u32>,
    /// Its frame and its callees' frames.
    pub stack_bytes: Option<u32>,
    /// Static shared memory, without the kibibyte that the driver reserves per block.
    pub shared_bytes: Option<u32>,
    /// From a launcher's metadata, such as Triton's.
    pub dynamic_shared_bytes: Option<u32>,
    pub dynamic_shared: DynamicShared,
    /// Of the 128 units that a multiprocessor has. A kernel that uses tensor memory starts with all of them.
    pub virtual_resources: Option<u32>,
    /// Threads per block, from launch bounds or a launcher's metadata.
    pub block_size: Option<u32>,
    /// Named barriers in use.
    pub barriers: Option<u32>,
    /// The register cap that it was compiled under.
    pub register_cap: Option<u32>,
    pub parameters: Vec<Parameter>,
    /// It is from `-rdc` and not linked yet. Linking raises its register count and shared memory to
    /// cover its callees', so analysis clears this if it has none.
    pub awaits_link: bool,
    pub ptxas: Option<Version>,
    /// The input would carry a tag for every spill, so no tags means no spills.
    pub has_spill_tags: bool,
    /// In its own section, by a cubin's tags. `None` where only disassembly can tell.
    pub tagged_spills: Option<Spills>,
    /// The functions with a section of their own in its cubin that it can reach. `None` for a listing, which
    /// does not say whom a call goes to.
    pub callees: Option<Vec<LinkedCallee>>,
    /// Those that it can reach, through its callees too, and that its cubin only names.
    pub undefined_callees: Vec<String>,
    /// Compiled with `-G`.
    pub is_debug_build: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LinkedCallee {
    pub name: String,
    pub registers: Option<u32>,
    pub frame_bytes: Option<u32>,
    /// `None` where its tags cannot tell.
    pub spills: Option<Spills>,
    /// It can call itself, directly or not.
    pub is_recursive: bool,
}

impl LinkedCallee {
    pub fn short_name(&self) -> String {
        super::shorten(&super::demangle(super::own_symbol(&self.name)), 60)
    }
}

/// Hashes of the data that instructions read as `c[bank][offset]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ConstantBanks {
    /// Bank 2: the literals and jump tables that the compiler made for this kernel.
    pub literals: u64,
    /// Bank 3: the initial values of the module's `__constant__` variables.
    pub variables: u64,
}

/// Whether a kernel uses shared memory whose size only its launch gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DynamicShared {
    Unused,
    /// The headers cannot tell. Analysis settles it from the code, if the static size is known.
    #[default]
    Possible,
    Used,
}

/// A kernel parameter's place in constant bank 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub offset: u32,
    pub bytes: u32,
}

/// A CUDA release, such as 12.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
}

impl Version {
    pub const FIRST_TO_SPILL_TO_SHARED: Self = Self { major: 13, minor: 0 };

    /// Finds it in what NVIDIA's tools say of themselves: `Cuda compilation tools, release 13.4, V13.4.92`.
    pub fn in_banner(text: &str) -> Option<Self> {
        let mut numbers = text.split_once("release ")?.1.split(|letter: char| !letter.is_ascii_digit());
        Some(Self { major: numbers.next()?.parse().ok()?, minor: numbers.next()?.parse().ok()? })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// In strictly rising order of address.
    pub instructions: Vec<Instruction>,
    /// In order of address. cuobjdump gives none.
    pub labels: Vec<Label>,
    pub lines: LineTable,
    /// Every row of a cubin's line table, in order of address. Many statements have no instruction of their own.
    pub statements: Vec<(u32, LocationId)>,
    /// The PTX that `-lineinfo` embeds, one entry per line.
    pub ptx: Option<Arc<[Box<str>]>>,
    pub variables: Variables,
    /// Only a cubin has them.
    pub constants: Option<ConstantBanks>,
    pub profile: Option<Arc<super::Profile>>,
    /// A profile fitted an earlier build of it.
    pub has_stale_profile: bool,
    pub caveats: Vec<Caveat>,
}

impl Code {
    pub fn is_excerpt(&self) -> bool {
        self.caveats.iter().any(Caveat::makes_an_excerpt)
    }

    /// Whether some of its instructions are missing.
    pub fn is_partial(&self) -> bool {
        self.caveats.iter().any(Caveat::loses_instructions)
    }

    /// The index of the instruction at `address`, or of the next one: before sm_70 a branch may
    /// name the scheduling word in front of its target.
    pub fn index_at(&self, address: u32) -> Option<usize> {
        let index = self.instructions.partition_point(|instruction| instruction.address < address);
        (self.instructions.get(index)?.address - address <= 8).then_some(index)
    }

    pub fn location(&self, index: usize) -> Option<&Location> {
        Some(self.lines.get(self.instructions[index].location?))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The address of the instruction that follows it.
    pub address: u32,
    pub name: String,
}
