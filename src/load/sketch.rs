//! A kernel's figures from its cubin alone, with no disassembly.

use super::entry::{Entry, Source};
use crate::analysis::{Analysis, Figure, Spills};
use crate::sass::{Code, Instruction, Kernel};

/// The analysis of a kernel cut down to its calls, so that callees count by the same rules as with all of its code.
/// It holds for registers and occupancy, for spills and the stack where it says so, and for nothing else.
pub struct Sketch {
    pub analysis: Analysis,
    pub has_spills: bool,
    pub has_stack: bool,
    pub has_line_info: bool,
}

impl Entry {
    /// `None` for a listing, and for a kernel whose calls only its code can tell.
    pub fn sketch(&self) -> Option<Sketch> {
        let Source::Cubin(place) = &self.source else { return None };
        let reach = &place.reach;
        let call = |(address, callee): (u32, &String)| Instruction {
            address,
            text: format!("CALL.ABS.NOINC `({callee})").into(),
            ..Instruction::default()
        };
        let calls = (0..).step_by(16).zip(reach.unlinked_calls.as_deref()?).map(call);
        let code = Code { instructions: calls.collect(), ..Code::default() };
        let mut analysis = Analysis::of(Kernel { info: self.info.clone(), code });
        analysis.spills = analysis.spills.map(|of_callees| of_callees + self.info.tagged_spills.unwrap_or_default());
        // Seeing no use of it here settles nothing.
        analysis.kernel.info.dynamic_shared = self.info.dynamic_shared;
        Some(Sketch {
            analysis,
            has_spills: reach.settles_spills,
            has_stack: reach.settles_stack,
            has_line_info: reach.has_line_info,
        })
    }

    /// What analysis would give, or `None` where only that can tell. Worked out on first use.
    pub fn spills(&self) -> Option<Figure<Spills>> {
        *self.spills.get_or_init(|| Some(self.sketch().filter(|sketch| sketch.has_spills)?.analysis.spills))
    }

    /// Its code is at hand, with no disassembler.
    pub const fn is_listing(&self) -> bool {
        matches!(self.source, Source::Listing(_))
    }
}
