//! The integers and predicates of a warp's first thread that follow from its index alone.

use crate::sass::{Predicate, Reg, RegSet, Syntax};
use std::collections::HashMap;

/// A predicate is 0 or 1.
#[derive(Clone, Default, PartialEq)]
pub struct Known(HashMap<Reg, u32>);

impl Known {
    /// Keeps what holds on both paths.
    pub fn meet(&mut self, other: &Self) {
        self.0.retain(|reg, value| other.0.get(reg) == Some(value));
    }

    pub fn holds(&self, predicate: Predicate) -> Option<bool> {
        let is_set = predicate.reg.map_or(Some(true), |reg| Some(*self.0.get(&reg)? != 0))?;
        Some(is_set != predicate.negated)
    }

    pub fn run(&mut self, syntax: &Syntax<'_>, writes: RegSet, thread: Option<u32>) {
        let runs = syntax.guard.map_or(Some(true), |guard| self.holds(guard));
        if runs == Some(false) {
            return;
        }
        let result = self.result(syntax, thread).filter(|_| runs.is_some());
        self.0.retain(|&reg, _| !writes.contains(reg));
        self.0.extend(result);
    }

    /// One register that it writes, and the value.
    fn result(&self, syntax: &Syntax<'_>, thread: Option<u32>) -> Option<(Reg, u32)> {
        if ["X", "EX", "WIDE", "64", "U64", "S64", "SX32"].iter().any(|wide| syntax.has(wide)) {
            return None;
        }
        let operands = Vec::from_iter(syntax.operands());
        let number = |text: &str| self.number(text);
        let truth = |text: &str| self.holds(Predicate::parse(text)?);
        let is_high = syntax.has("HI");
        let (target, value) = match (syntax.opcode.trim_start_matches('U'), &operands[..]) {
            ("S2R" | "S2UR", &[to, "SR_TID.X"]) => (to, thread?),
            ("MOV" | "R2UR", &[to, from]) => (to, number(from)?),
            ("SHFL", &[_, to, from, lane, _]) if syntax.has("IDX") && number(lane)? == 0 => (to, number(from)?),
            ("SHF", &[to, _, by, from]) if syntax.has("R") && is_high && syntax.has("S32") => {
                (to, (number(from)? as i32).checked_shr(number(by)?)? as u32)
            }
            ("SHF", &[to, _, by, from]) if syntax.has("R") && is_high => (to, number(from)?.checked_shr(number(by)?)?),
            ("SHF", &[to, from, by, _]) if syntax.has("L") && !is_high => (to, number(from)?.checked_shl(number(by)?)?),
            ("LEA", &[to, from, plus, by]) if !is_high => {
                (to, number(from)?.checked_shl(number(by)?)?.wrapping_add(number(plus)?))
            }
            ("LEA", &[to, from, plus, "RZ" | "URZ", by]) if is_high => {
                let carried = u64::from(number(from)?).checked_shl(number(by)?)? >> u32::BITS;
                (to, number(plus)?.wrapping_add(carried as u32))
            }
            ("IADD3" | "IADD" | "VIADD", &[to, ref terms @ ..]) if syntax.modifiers().next().is_none() => {
                let mut terms = terms.iter().filter(|term| Predicate::parse(term).is_none());
                (to, terms.try_fold(0, |sum: u32, term| Some(sum.wrapping_add(number(term)?)))?)
            }
            ("IMAD", &[to, a, b, c]) if !is_high => (to, number(a)?.wrapping_mul(number(b)?).wrapping_add(number(c)?)),
            ("LOP3", &[to, a, b, c, table, _]) => (to, look_up(number(table)?, [number(a)?, number(b)?, number(c)?])),
            ("LOP3", &[to, _, a, b, c, table, "!PT" | "!UPT"]) => {
                (to, u32::from(look_up(number(table)?, [number(a)?, number(b)?, number(c)?]) != 0))
            }
            ("PLOP3", &[to, _, a, b, c, table, _]) => {
                (to, look_up(number(table)?, [truth(a)?, truth(b)?, truth(c)?].map(u32::from)) & 1)
            }
            ("SEL", &[to, a, b, choice]) => (to, number(if truth(choice)? { a } else { b })?),
            ("ISETP", &[to, _, a, b, with]) => {
                let compared = number(a).zip(number(b)).and_then(|(a, b)| compare(syntax, a, b));
                let outcome = match [compared, truth(with)] {
                    both if syntax.has("AND") => all(both)?,
                    either if syntax.has("OR") => !all(either.map(|it| it.map(|it| !it)))?,
                    _ => return None,
                };
                (to, u32::from(outcome))
            }
            _ => return None,
        };
        Some((Reg::parse(target)?, value))
    }

    fn number(&self, operand: &str) -> Option<u32> {
        let bare = operand.trim_start_matches(['-', '~']).trim_end_matches(".reuse");
        let value = match bare.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None if matches!(bare, "RZ" | "URZ") => 0,
            None => *self.0.get(&Reg::parse(bare)?)?,
        };
        Some(match operand.bytes().next() {
            Some(b'-') => value.wrapping_neg(),
            Some(b'~') => !value,
            _ => value,
        })
    }
}

/// One that is false settles it, though the other is unknown.
pub fn all(truths: [Option<bool>; 2]) -> Option<bool> {
    if truths.contains(&Some(false)) { Some(false) } else { truths[0].and(truths[1]) }
}

fn compare(syntax: &Syntax<'_>, a: u32, b: u32) -> Option<bool> {
    let order = if syntax.has("U32") { a.cmp(&b) } else { (a as i32).cmp(&(b as i32)) };
    Some(match syntax.modifiers().next()? {
        "EQ" => order.is_eq(),
        "NE" => order.is_ne(),
        "LT" => order.is_lt(),
        "LE" => order.is_le(),
        "GT" => order.is_gt(),
        "GE" => order.is_ge(),
        _ => return None,
    })
}

/// Each bit of the inputs picks one of a truth table's eight.
fn look_up(table: u32, [a, b, c]: [u32; 3]) -> u32 {
    let index = |bit: u32| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1;
    (0..u32::BITS).map(|bit| (table >> index(bit) & 1) << bit).sum()
}
