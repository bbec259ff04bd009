//! Puts right the inlined calls that ptxas mixes up.
//!
//! PTX names a caller only by its place in the source, and ptxas takes the last that it saw there. Where two
//! instances of a template are interleaved, the rest of the first is put down to the second. Their symbols tell.

use super::Row;
use std::collections::{HashMap, HashSet};

/// A line of one instance of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site<'a> {
    place: Place<'a>,
    function: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place<'a> {
    file: Option<&'a str>,
    line: u32,
}

fn site(row: &Row) -> Site<'_> {
    Site { place: Place { file: row.file.as_deref(), line: row.line }, function: row.function.as_deref() }
}

/// For each row, the earlier one that it was inlined into.
pub fn callers(rows: &[Row]) -> Vec<Option<usize>> {
    let mut callees: HashMap<Site, HashSet<Option<&str>>> = HashMap::new();
    let mut instances: HashMap<(Site, Place), HashSet<Option<&str>>> = HashMap::new();
    for (callee, caller) in rows.iter().filter_map(|row| Some((site(row), site(&rows[row.caller?])))) {
        callees.entry(caller).or_default().insert(callee.function);
        instances.entry((caller, callee.place)).or_default().insert(callee.function);
    }
    // The latest call at each place, by its callee, from an instance that calls nothing else there.
    let mut certain: HashMap<(Place, Option<&str>), usize> = HashMap::new();
    let caller_of = |row| {
        let callee = site(row);
        let stated = row.caller?;
        let caller = site(&rows[stated]);
        if callees[&caller].len() == 1 {
            certain.insert((caller.place, callee.function), stated);
        }
        let is_mixed = instances[&(caller, callee.place)].len() > 1;
        Some(certain.get(&(caller.place, callee.function)).copied().filter(|_| is_mixed).unwrap_or(stated))
    };
    rows.iter().map(caller_of).collect()
}
