//! Accesses to shared memory whose lanes meet in a bank, and so go through one after another.

use super::extra_passes::ExtraPasses;
use crate::analysis::{Analysis, Pattern, Spacing};
use crate::sass::Class;

pub struct BankConflicts(pub ExtraPasses);

impl BankConflicts {
    pub fn find(analysis: &Analysis) -> Option<Self> {
        ExtraPasses::find(analysis, &[Class::SharedMemory], Self::is_in).map(Self)
    }

    pub fn is_in(pattern: &Pattern) -> bool {
        matches!(pattern.spacing, Spacing::Fixed(_)) && pattern.passes >= 2 * pattern.least_passes
    }
}
