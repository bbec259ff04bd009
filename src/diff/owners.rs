//! Which variables hold more or fewer registers at the peak.

use super::Studied;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Held {
    pub registers: u32,
    pub spill_slots: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnerChange {
    /// Several where either build cannot tell them apart. None for all that is no variable's, together.
    pub names: Vec<String>,
    /// The inlined function that declares it, where several have a variable of this name.
    pub function: Option<String>,
    /// Old, then new, each at its own peak.
    pub held: [Held; 2],
}

pub struct OwnerChanges {
    /// The largest first.
    pub changes: Vec<OwnerChange>,
    pub are_inferred: bool,
}

impl OwnerChange {
    pub fn size(&self) -> u32 {
        let [old, new] = self.held;
        old.registers.abs_diff(new.registers).max(old.spill_slots.abs_diff(new.spill_slots))
    }
}

/// What one owner has in one build.
struct Entry<'a> {
    side: usize,
    names: &'a [String],
    /// `None` for the kernel itself, whose name can change.
    function: Option<&'a str>,
    held: Held,
}

/// The entries whose names overlap. `a or b` in one build may be `a` and `b` in the other.
struct Namesakes<'a> {
    names: BTreeSet<&'a String>,
    entries: Vec<Entry<'a>>,
}

/// `None` unless both builds were named in the same way, from all of their own sources.
pub fn owner_changes(old: Studied, new: Studied) -> Option<OwnerChanges> {
    let are_inferred = match [old, new].map(|build| build.analysis.kernel.code.variables.is_empty()) {
        [false, false] => false,
        [true, true] if old.insight.coverage.is_comparable_with(&new.insight.coverage) => true,
        _ => return None,
    };
    let entries = at_peak(old, 0, are_inferred)?.into_iter().chain(at_peak(new, 1, are_inferred)?);
    let (unnamed, named): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.names.is_empty());
    if named.is_empty() {
        return None;
    }
    let mut changes = Vec::from_iter(namesakes(named).into_iter().flat_map(Namesakes::by_function));
    // A variable can seem to shrink because its values lost their name. This shows where they went.
    changes.push(OwnerChange { names: Vec::new(), function: None, held: total(&unnamed) });
    changes.retain(|change| change.size() > 0);
    changes.sort_by_key(|change| Reverse(change.size()));
    Some(OwnerChanges { changes, are_inferred })
}

fn at_peak(Studied { analysis, insight }: Studied<'_>, side: usize, may_infer: bool) -> Option<Vec<Entry<'_>>> {
    let holdings = insight.holdings(analysis, analysis.peaks.first()?.row);
    let entries = holdings.into_iter().map(|holding| {
        let owner = &insight.owners.all[holding.owner];
        Entry {
            side,
            names: if may_infer || !owner.is_inferred() { owner.names() } else { &[] },
            function: owner.path.iter().skip(1).next_back().map(|function| &*function.name),
            held: Held { registers: holding.group.registers.len(), spill_slots: holding.spill_slots },
        }
    });
    Some(entries.collect())
}

fn namesakes(entries: Vec<Entry<'_>>) -> Vec<Namesakes<'_>> {
    let mut groups: Vec<Namesakes> = Vec::new();
    for entry in entries {
        let names = entry.names;
        let mut joined = Namesakes { names: names.iter().collect(), entries: vec![entry] };
        for group in groups.extract_if(.., |group| names.iter().any(|name| group.names.contains(name))) {
            joined.names.extend(group.names);
            joined.entries.extend(group.entries);
        }
        groups.push(joined);
    }
    groups.sort_by(|a, b| a.names.cmp(&b.names));
    groups
}

impl Namesakes<'_> {
    /// A name that is in one function in each build is one variable, even if it has moved.
    fn by_function(self) -> Vec<OwnerChange> {
        let functions = |side: usize| {
            let entries = self.entries.iter().filter(|entry| entry.side == side);
            BTreeSet::from_iter(entries.map(|entry| entry.function)).len()
        };
        let needs_function = functions(0) > 1 || functions(1) > 1;
        let mut parts: BTreeMap<Option<&str>, Vec<Entry>> = BTreeMap::new();
        for entry in self.entries {
            parts.entry(entry.function.filter(|_| needs_function)).or_default().push(entry);
        }
        let change = |(function, entries): (Option<&str>, Vec<Entry>)| {
            let names = BTreeSet::from_iter(entries.iter().flat_map(|entry| entry.names).cloned());
            OwnerChange { names: Vec::from_iter(names), function: function.map(str::to_owned), held: total(&entries) }
        };
        parts.into_iter().map(change).collect()
    }
}

fn total(entries: &[Entry]) -> [Held; 2] {
    let mut totals = [Held::default(); 2];
    for entry in entries {
        totals[entry.side].registers += entry.held.registers;
        totals[entry.side].spill_slots += entry.held.spill_slots;
    }
    totals
}
