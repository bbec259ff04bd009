//! What to call an owner of registers.

use crate::insight::{Owner, Purpose};
use serde::Serialize;

/// `acc`, `a or b`, or what a temporary serves. `None` where only its line or instruction is known.
pub fn owner_words(owner: &Owner) -> Option<String> {
    let either = |names: &[String]| names.join(" or ");
    Some(match &owner.purpose {
        Purpose::Inferred(names) => either(names),
        Purpose::Declared(names) => names.join(", "),
        Purpose::Towards(names) => format!("temporary for {}", either(names)),
        Purpose::Address(names) if names.is_empty() => "address".to_owned(),
        Purpose::Address(names) => format!("address for {}", either(names)),
        Purpose::Loaded(names) => format!("loaded from {}", either(names)),
        Purpose::LoadedThrough(names) => format!("loaded through parameter {}", either(names)),
        Purpose::Stored(names) => format!("to be stored in {}", either(names)),
        Purpose::Constant => "constant".to_owned(),
        Purpose::StackPointer => "stack pointer".to_owned(),
        Purpose::Unnamed | Purpose::MadeBy(_) | Purpose::Unknown => return None,
    })
}

/// An owner, as every command serialises one.
#[derive(Debug, Serialize)]
pub struct OwnerName {
    pub names: Vec<String>,
    pub description: Option<String>,
    pub inferred: bool,
}

impl OwnerName {
    pub fn of(owner: &Owner) -> Self {
        Self { names: owner.names().to_vec(), description: owner_words(owner), inferred: owner.is_inferred() }
    }
}
