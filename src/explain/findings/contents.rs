//! What some code has, in a few counts.

use crate::analysis::{Bound, Unit};
use crate::insight::{Inventory, Tally};
use crate::listing::text::count;
use std::cmp::Reverse;

/// A kind of arithmetic with less than one part in this many of the instructions goes unsaid, unless it is the commonest.
const RARE_ARITHMETIC: usize = 12;
const MAX_LEADING: usize = 3;
const MAX_REST: usize = 7;

pub(super) struct Contents {
    /// What loads the units of the bound. Without one, its accesses and then what there is most of.
    pub leading: Vec<String>,
    pub rest: Vec<String>,
}

impl Contents {
    pub fn of(code: &Inventory<'_>, bound: Option<Bound>) -> Self {
        let mut items = items(code, bound);
        let has = |unit| code.count(|it| it.unit == unit) > 0;
        let mut leading = Vec::new();
        for limit in bound.into_iter().flat_map(Bound::units) {
            let loads_it = |unit| match limit {
                Unit::Issue => matches!(unit, Unit::Fma | Unit::Alu),
                Unit::Latency => unit == if has(Unit::Memory) { Unit::Memory } else { Unit::Shared },
                _ => unit == limit,
            };
            let room = (MAX_LEADING - leading.len()).min(2);
            leading.extend(items.extract_if(.., |item| loads_it(item.0)).take(room).map(|item| item.1));
        }
        // Whatever holds a matrix product up, that is what the code is for.
        let is_empty = leading.is_empty();
        leading.extend(items.extract_if(.., |item| item.0 == Unit::Tensor).take(1).map(|item| item.1));
        // Accesses to global memory are few, but never beside the point.
        items.sort_by_key(|item| (item.0 != Unit::Memory, item.0 == Unit::Special));
        if is_empty {
            let room = MAX_LEADING - leading.len();
            leading.extend(items.extract_if(.., |item| item.0 != Unit::Alu).take(room).map(|item| item.1));
        }
        let mut rest = Vec::from_iter(items.into_iter().take(MAX_REST).map(|item| item.1));
        rest.extend((code.barriers > 0).then(|| count(code.barriers, "barrier")));
        rest.extend((code.fences > 0).then(|| count(code.fences, "device-wide fence")));
        Self { leading, rest }
    }
}

/// The commonest first.
fn items(code: &Inventory<'_>, bound: Option<Bound>) -> Vec<(Unit, String)> {
    let is_limit = |unit| bound.is_some_and(|bound| bound.units().any(|limit| limit == unit));
    let matters = |tally: &&Tally<'_>| {
        let is_commonest = code.opcodes.iter().all(|other| other.unit != tally.unit || other.count <= tally.count);
        matches!(tally.unit, Unit::Memory | Unit::Shared | Unit::Tensor)
            || tally.count * RARE_ARITHMETIC >= code.rows.len()
            || (is_commonest && tally.unit != Unit::Alu)
    };
    let mut tallies = Vec::from_iter(code.opcodes.iter().filter(matters));
    // Between kinds of access that are as common, a generic load is the least likely to be of data.
    // The stack has findings of its own.
    tallies.sort_by_key(|it| (matches!(it.opcode, "LDL" | "STL"), Reverse(it.count), it.opcode == "LD"));
    let mut items = Vec::from_iter(tallies.into_iter().map(|it| (it.unit, tally_words(it))));
    let integer = format!("{} integer or move operations", code.integer);
    let is_commonest = code.opcodes.iter().all(|it| it.count < code.integer);
    if is_limit(Unit::Fma) && code.integer_products > code.count(|it| it.unit == Unit::Fma) {
        let purpose =
            if 3 * code.wide_products >= code.integer_products { " (much of it address arithmetic)" } else { "" };
        items.insert(0, (Unit::Fma, format!("{} IMAD{purpose}", code.integer_products)));
    } else if code.integer > 1
        && (2 * code.integer > code.rows.len() || is_limit(Unit::Alu) || (is_limit(Unit::Issue) && is_commonest))
    {
        items.insert(0, (Unit::Alu, integer));
    }
    items
}

/// `32 LDS of 8 B`
pub(super) fn tally_words(tally: &Tally<'_>) -> String {
    let size = tally.bytes.filter(|_| tally.unit == Unit::Memory || tally.opcode == "LDS");
    format!("{} {}{}", tally.count, tally.opcode, size.map(|bytes| format!(" of {bytes} B")).unwrap_or_default())
}
