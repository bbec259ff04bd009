//! What each called function costs, and what the compiler's own helpers are for.

use super::lines::SourceLine;
use crate::analysis::{Analysis, FunctionId};
use crate::sass::{demangle, own_symbol};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A spill within this many rows of a call is taken to be there for it.
const NEAR: usize = 16;

/// A routine that the compiler calls on its own.
#[derive(Debug, PartialEq, Eq)]
pub struct Helper {
    /// Part of its symbol.
    symbol: &'static str,
    /// For a listing with no symbols: an instruction on the fast path, shortly before the call.
    fast_path: Option<&'static str>,
    pub purpose: &'static str,
    pub routine: Routine,
}

/// Helpers that one remedy avoids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    FloatDivision,
    FloatRoot,
    DoubleDivision,
    DoubleFunction,
    IntegerDivision,
    Trigonometry,
    Divergence,
    Print,
    Assert,
}

const fn helper(
    symbol: &'static str,
    fast_path: Option<&'static str>,
    purpose: &'static str,
    routine: Routine,
) -> Helper {
    Helper { symbol, fast_path, purpose, routine }
}

/// The first that matches wins.
const HELPERS: [Helper; 16] = [
    helper("_div_rn_noftz_f32", Some("FCHK"), "float division, slow path", Routine::FloatDivision),
    helper("_div_rn_ftz_f32", None, "float division, slow path", Routine::FloatDivision),
    helper("_div_rn_f64", Some("MUFU.RCP64H"), "double division, slow path", Routine::DoubleDivision),
    helper("_div_f64", None, "double division, slow path", Routine::DoubleDivision),
    helper("_dblrcp_", None, "double reciprocal, slow path", Routine::DoubleFunction),
    helper("_rcp_rn_", None, "float reciprocal, slow path", Routine::FloatDivision),
    helper("_dsqrt_", Some("MUFU.RSQ64H"), "double square root, slow path", Routine::DoubleFunction),
    helper("_drsqrt_", None, "double reciprocal square root, slow path", Routine::DoubleFunction),
    helper("_sqrt_rn_", Some("MUFU.RSQ"), "float square root, slow path", Routine::FloatRoot),
    helper("__cuda_sm20_div_", None, "integer division", Routine::IntegerDivision),
    helper("__cuda_sm20_rem_", None, "integer remainder", Routine::IntegerDivision),
    helper("trig_reduction", None, "range reduction for a large sine or cosine argument", Routine::Trigonometry),
    helper("accurate_pow", None, "double pow()", Routine::DoubleFunction),
    helper("__cuda_sm70_", None, "a warp or barrier operation, for when the warp has diverged", Routine::Divergence),
    helper("vprintf", None, "printf", Routine::Print),
    helper("__assertfail", None, "assert", Routine::Assert),
];

#[derive(Debug, PartialEq, Eq)]
pub struct Callee {
    /// For people: a helper's purpose, or a demangled name.
    pub name: String,
    pub helper: Option<&'static Helper>,
    pub sites: Vec<usize>,
    /// The lines that call it, the most frequent first.
    pub lines: Vec<SourceLine>,
    /// The most registers that it adds to a site. `None` for a function outside the listing.
    pub adds: Option<u8>,
    /// The most that are live in it, from any site.
    pub reaches: u32,
    /// The spill stores and loads next to its call sites, in order, and their bytes.
    pub spills_near: Vec<usize>,
    pub spill_bytes_near: u32,
    /// It is the form of a helper that `-ftz=true` selects.
    pub flushes_to_zero: bool,
}

pub fn collect(analysis: &Analysis) -> Vec<Callee> {
    let mut sites: BTreeMap<(Option<FunctionId>, Option<&str>), Vec<usize>> = BTreeMap::new();
    for (&row, call) in &analysis.calls {
        let external = analysis.instruction(row).syntax();
        let symbol = match call.callee {
            Some(function) => analysis.functions[function].name.as_deref(),
            None => external.label().filter(|_| external.operand_text.starts_with('`')),
        };
        sites.entry((call.callee, symbol)).or_default().push(row);
    }
    let describe = |((function, symbol), sites): ((Option<FunctionId>, Option<&str>), Vec<usize>)| {
        let (name, helper) = identify(analysis, function, symbol, sites[0]);
        let mut counts: BTreeMap<SourceLine, usize> = BTreeMap::new();
        sites
            .iter()
            .filter_map(|&row| SourceLine::of(analysis, row))
            .for_each(|line| *counts.entry(line).or_default() += 1);
        let mut lines: Vec<SourceLine> = counts.keys().cloned().collect();
        lines.sort_by_key(|line| Reverse(counts[line]));
        let mut near: Vec<usize> =
            sites.iter().flat_map(|&row| row.saturating_sub(NEAR)..analysis.rows.len().min(row + NEAR + 1)).collect();
        near.sort_unstable();
        near.dedup();
        near.retain(|&row| analysis.rows[row].spill_bytes() > 0);
        let reach =
            |&row: &usize| u32::from(analysis.rows[row].live) + u32::from(analysis.callee_adds(row).unwrap_or(0));
        Callee {
            name,
            helper,
            lines,
            adds: sites.iter().filter_map(|&row| analysis.callee_adds(row)).max(),
            reaches: sites.iter().map(reach).max().unwrap_or(0),
            spill_bytes_near: near.iter().map(|&row| analysis.rows[row].spill_bytes()).sum(),
            spills_near: near,
            flushes_to_zero: symbol.is_some_and(|symbol| symbol.contains("_ftz_")),
            sites,
        }
    };
    let mut callees: Vec<Callee> = sites.into_iter().map(describe).collect();
    callees.sort_by_key(|callee| Reverse(callee.adds));
    callees
}

pub fn helper_named(symbol: &str) -> Option<&'static Helper> {
    HELPERS.iter().find(|helper| !symbol.starts_with("_Z") && symbol.contains(helper.symbol))
}

fn identify(
    analysis: &Analysis,
    function: Option<FunctionId>,
    symbol: Option<&str>,
    site: usize,
) -> (String, Option<&'static Helper>) {
    if let Some(symbol) = symbol.map(own_symbol) {
        let helper = helper_named(symbol);
        return (helper.map_or_else(|| demangle(symbol), |helper| helper.purpose.to_owned()), helper);
    }
    let Some(function) = function else { return ("an indirect or external function".to_owned(), None) };
    let before = (site.saturating_sub(2 * NEAR)..site).rev().take_while(|&row| !analysis.rows[row].is_call());
    let mut mnemonics = before.map(|row| analysis.instruction(row).syntax().mnemonic);
    let helper = mnemonics.find_map(|mnemonic| HELPERS.iter().find(|helper| helper.fast_path == Some(mnemonic)));
    let address = analysis.instruction(analysis.functions[function].entry).address;
    (
        helper.map_or_else(|| format!("the function at {address:#x}"), |helper| format!("probably {}", helper.purpose)),
        helper,
    )
}
