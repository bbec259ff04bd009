//! The ways in which an input can be less than the whole truth about a kernel's code.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Caveat {
    StartsPartway {
        address: u32,
    },
    NoHeader,
    StopsEarly {
        address: u32,
    },
    /// `count` runs of instructions are missing, the first of them after this address.
    Gaps {
        after: u32,
        count: usize,
    },
    UnreadableLines {
        first: usize,
        count: usize,
    },
    CountedAddresses,
    LostTargets {
        count: usize,
    },
    /// Both are descriptions of a program, such as `nvdisasm 12.8 or later`.
    OldDisassembler {
        used: String,
        needed: String,
    },
}

impl Caveat {
    /// Whether the code may start anywhere, so that any register may hold a value on entry.
    pub fn makes_an_excerpt(&self) -> bool {
        !matches!(self, Self::OldDisassembler { .. })
    }

    pub fn loses_instructions(&self) -> bool {
        !matches!(self, Self::NoHeader | Self::OldDisassembler { .. })
    }
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StartsPartway { address } => {
                write!(f, "an excerpt: it starts at {address:#x}, partway through the kernel")
            }
            Self::NoHeader => f.write_str("an excerpt: no header says which kernel it is from"),
            Self::StopsEarly { address } => write!(f, "the listing stops at {address:#x}, before the kernel's end"),
            Self::Gaps { after, count } => {
                write!(f, "instructions are missing after {after:#x}{}", and_more(*count, "place"))
            }
            Self::UnreadableLines { first, count } => {
                write!(f, "could not read line {first}{}", and_more(*count, "line"))
            }
            Self::CountedAddresses => {
                f.write_str("an excerpt without addresses: those shown are counted from its first line")
            }
            Self::LostTargets { count: 1 } => f.write_str("the target of 1 branch is not in the listing"),
            Self::LostTargets { count } => write!(f, "the targets of {count} branches are not in the listing"),
            Self::OldDisassembler { used, needed } => {
                write!(f, "read by {used}, but it needs {needed}: jump tables may be missing")
            }
        }
    }
}

fn and_more(count: usize, noun: &str) -> String {
    match count {
        ..2 => String::new(),
        2 => format!(" and 1 more {noun}"),
        _ => format!(" and {} more {noun}s", count - 1),
    }
}
