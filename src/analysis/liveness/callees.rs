//! Draws each callee as its most crowded call site sees it, and measures what it adds to each site.

use super::{CallSite, abi, occupied};
use crate::analysis::graph::postorder;
use crate::analysis::{FunctionId, Functions, Row};
use crate::sass::{RegFile, RegSet};
use index_vec::{IndexVec, index_vec};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// Bounds the work for deep call trees. Only the most crowded points can be a peak.
const MAX_POINTS: usize = 1024;
/// A kernel with more functions than this keeps a few points for each, and is marked approximate.
pub const MAX_FUNCTIONS: usize = 2048;
const FEW_POINTS: usize = 16;

/// A row inside a callee, however it was called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Point {
    occupied: RegSet,
    /// Occupied as well, if the caller needs them after the call.
    through: RegSet,
}

impl Point {
    fn seen_from(self, after_call: RegSet) -> RegSet {
        self.occupied | (after_call & self.through)
    }
}

/// Adds to `live_in` what each callee keeps for its callers. `through` holds, for each row, what
/// can survive from there to the return.
pub fn draw(
    functions: &Functions,
    rows: &[Row],
    defined: &[RegSet],
    through: &[RegSet],
    live_in: &mut [RegSet],
    calls: &mut BTreeMap<usize, CallSite>,
) {
    let mut members: IndexVec<FunctionId, Vec<usize>> = index_vec![Vec::new(); functions.len()];
    (0..rows.len()).filter(|&row| rows[row].reachable).for_each(|row| members[rows[row].function].push(row));
    let callees_of = |function: FunctionId| members[function].iter().filter_map(|row| calls.get(row)?.callee);
    // A function that is called by pointer comes after the kernel's body, which decides its context.
    let callees_first = postorder(functions.len(), functions.indices().rev(), callees_of);
    let after = |sets: &[RegSet], call: usize| sets.get(call + 1).copied().unwrap_or_default();

    let limit = if functions.len() > MAX_FUNCTIONS { FEW_POINTS } else { MAX_POINTS };
    let mut points: IndexVec<FunctionId, Vec<Point>> = index_vec![Vec::new(); functions.len()];
    for &function in callees_first.iter().filter(|&&function| !functions[function].call_sites.is_empty()) {
        let mut found = Vec::new();
        for &row in &members[function] {
            let mask = defined[row] & RegFile::R.all();
            found.push(Point {
                occupied: occupied(&rows[row], live_in[row] & mask).only(RegFile::R),
                through: through[row] & mask,
            });
            let nested = calls.get(&row).and_then(|call| call.callee).map_or(&[][..], |callee| &points[callee]);
            found.extend(nested.iter().map(|point| Point {
                occupied: point.seen_from(after(live_in, row) & after(defined, row)),
                through: point.through & after(through, row),
            }));
            if found.len() > 8 * limit {
                keep_most_crowded(&mut found, limit);
            }
        }
        keep_most_crowded(&mut found, limit);
        found.shrink_to_fit();
        points[function] = found;
    }

    let mut peaks: HashMap<(FunctionId, RegSet), u32> = HashMap::new();
    let mut peak_from = |live_in: &[RegSet], callee: FunctionId, site: usize| {
        let context = after(live_in, site) & after(defined, site);
        *peaks
            .entry((callee, context))
            .or_insert_with(|| points[callee].iter().map(|point| point.seen_from(context).len()).max().unwrap_or(0))
    };
    let mut drawn: IndexVec<FunctionId, bool> = index_vec![false; functions.len()];
    for &function in callees_first.iter().rev() {
        let sites = &functions[function].call_sites;
        let crowd = |site: usize| after(live_in, site) & after(defined, site);
        let context = if sites.is_empty() {
            let opaque = calls.iter().filter(|(site, call)| call.callee.is_none() && drawn[rows[**site].function]);
            let kept = opaque.map(|(&site, _)| crowd(site) - *abi::SCRATCH);
            kept.max_by_key(|kept| kept.count(RegFile::R))
        } else {
            let from_outside = sites.iter().copied().filter(|&site| drawn[rows[site].function]);
            let rank = |&site: &usize| (peak_from(live_in, function, site), crowd(site).len(), Reverse(site));
            let site = from_outside.max_by_key(rank);
            if let Some(call) = site.and_then(|site| calls.get_mut(&site)) {
                call.is_drawn = true;
            }
            site.map(crowd)
        };
        for &row in &members[function] {
            live_in[row] |= context.unwrap_or_default() & through[row];
        }
        drawn[function] = true;
    }

    for (&site, call) in calls.iter_mut() {
        let at_call = occupied(&rows[site], live_in[site] & defined[site]).count(RegFile::R);
        call.adds = call.callee.map(|callee| peak_from(live_in, callee, site).saturating_sub(at_call) as u8);
    }
}

fn keep_most_crowded(points: &mut Vec<Point>, limit: usize) {
    let mut seen = std::collections::HashSet::new();
    points.retain(|point| seen.insert(*point));
    points.sort_by_cached_key(|point| Reverse(point.occupied.len()));
    points.truncate(limit);
}
