//! Which values are needed later, and under which guards.
//!
//! After `@P0 LDG R4` comes `@P0 FADD R5, R4`: R4 is needed only if P0, and the load supplies it in
//! just that case, so it is dead above the load. Each register therefore carries the predicate
//! values that all of its later uses share.

use crate::analysis::Row;
use crate::sass::{Predicate, Reg, RegFile, RegSet};

/// Predicate values that must all hold: a bit for each being true, and one for each being false.
type Terms = u32;

const ALWAYS: Terms = 0;
/// Every contradiction is stored this way, so that the join of two needs is their AND.
const NEVER: Terms = Terms::MAX;

#[derive(Clone, PartialEq, Eq)]
pub struct Needs {
    terms: [Terms; Reg::COUNT],
    live: RegSet,
}

/// The terms that say that `predicate` holds, and that it does not.
fn terms_of(predicate: Predicate) -> (Terms, Terms) {
    let (if_true, if_false) = predicate.reg.map_or((ALWAYS, NEVER), |reg| {
        let bit = reg.number() + if reg.file() == RegFile::UP { 8 } else { 0 };
        (1 << bit, 1 << (bit + 16))
    });
    if predicate.negated { (if_false, if_true) } else { (if_true, if_false) }
}

impl Needs {
    pub const NONE: Self = Self { terms: [NEVER; Reg::COUNT], live: RegSet::EMPTY };

    pub fn live(&self) -> RegSet {
        self.live
    }

    /// Either these needs or the other's.
    pub fn join(&mut self, other: &Self) {
        self.terms.iter_mut().zip(&other.terms).for_each(|(terms, others)| *terms &= others);
        self.live |= other.live;
    }

    pub fn need(&mut self, regs: RegSet) {
        self.need_if(regs, ALWAYS);
    }

    pub fn kill(&mut self, regs: RegSet) {
        self.restrict(regs, NEVER);
    }

    /// Keeps what is needed on a path that is taken only when `predicate` has this value.
    pub fn assume(&mut self, predicate: Predicate, holds: bool) {
        let (if_holds, if_not) = terms_of(predicate);
        self.restrict(self.live, if holds { if_holds } else { if_not });
    }

    /// Drops what is known about predicates that are about to be given a new value.
    pub fn forget(&mut self, written: RegSet) {
        let predicates = written & (RegFile::P.all() | RegFile::UP.all());
        if predicates.is_empty() {
            return;
        }
        let both = predicates.iter().map(|reg| terms_of(Predicate { reg: Some(reg), negated: false }));
        let stale = both.fold(0, |stale, (if_true, if_false)| stale | if_true | if_false);
        self.terms.iter_mut().for_each(|terms| *terms &= if *terms == NEVER { NEVER } else { !stale });
    }

    /// Turns the needs after an instruction into the needs before it.
    pub fn step_back(&mut self, row: &Row) {
        if row.never_runs() {
            return;
        }
        self.overwrite(row);
        self.need_if(row.effects.reads, row.guard.map_or(ALWAYS, |guard| terms_of(guard).0));
        if let Some(guard) = row.guard.and_then(|guard| guard.reg) {
            self.need(guard.into());
        }
    }

    /// The same for its writes alone. What a guarded write supplies is still needed if it is skipped.
    pub fn overwrite(&mut self, row: &Row) {
        self.forget(row.effects.writes);
        if !row.effects.partial {
            self.restrict(row.effects.writes, row.guard.map_or(NEVER, |guard| terms_of(guard).1));
        }
    }

    fn need_if(&mut self, regs: RegSet, terms: Terms) {
        regs.iter().for_each(|reg| self.terms[reg.index()] &= terms);
        self.live |= regs;
    }

    fn restrict(&mut self, regs: RegSet, more: Terms) {
        let regs = regs & self.live;
        if more == NEVER {
            regs.iter().for_each(|reg| self.terms[reg.index()] = NEVER);
            self.live -= regs;
            return;
        }
        let mut dead = RegSet::EMPTY;
        for reg in regs.iter() {
            let terms = &mut self.terms[reg.index()];
            *terms |= more;
            if *terms & (*terms >> 16) != 0 {
                *terms = NEVER;
                dead.insert(reg);
            }
        }
        self.live -= dead;
    }
}
