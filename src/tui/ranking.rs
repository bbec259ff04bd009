//! Matching kernels against what is typed in the picker.

use crate::load::Entry;
use crate::toolchain::Cancel;
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use std::cmp::Reverse;
use std::sync::Arc;

/// The positions of the entries that `query` matches, best first. Demangling makes this slow the first time.
pub fn rank(query: &str, entries: &[Arc<Entry>], cancel: &Cancel) -> Vec<usize> {
    let pattern = Pattern::parse(query, CaseMatching::Smart, Normalization::Smart);
    let mut config = Config::DEFAULT;
    config.prefer_prefix = true;
    let mut matcher = Matcher::new(config);
    let mut letters = Vec::new();
    let mut scored = Vec::new();
    for (position, entry) in entries.iter().enumerate().take_while(|_| !cancel.is_cancelled()) {
        let arch = entry.info.arch.map(|arch| arch.to_string()).unwrap_or_default();
        let file = entry.path.file_name().unwrap_or_default().to_string_lossy();
        let variant = entry.variant_label().unwrap_or_default();
        let mangled = if query.contains("_Z") { &*entry.info.name } else { "" };
        let text = format!("{} {arch} {variant} {file} {mangled}", entry.demangled());
        let by_id = entry.has_id(query).then_some(u32::MAX);
        if let Some(score) = by_id.or_else(|| pattern.score(Utf32Str::new(&text, &mut letters), &mut matcher)) {
            scored.push((Reverse(score), position));
        }
    }
    scored.sort_unstable();
    scored.into_iter().map(|(_, position)| position).collect()
}
