//! Whose some registers or spills are, in a phrase.

use super::{Explainer, owner_words, series};
use crate::insight::{Owner, Purpose, Share, SourceLine, Story};
use crate::sass::Reg;
use std::cmp::Reverse;

/// The most owners that a phrase names.
const NAMED: usize = 3;

/// For prose: a variable's name is set off as code, and a temporary's purpose is not.
pub(super) fn quoted(owner: &Owner) -> String {
    match owner.names() {
        [] => owner_words(owner).unwrap_or_default(),
        names => {
            let separator = if owner.is_inferred() { " or " } else { ", " };
            Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(separator)
        }
    }
}

impl Explainer<'_> {
    /// `` `acc` (64) and address for tile (2) ``. A lone temporary is left out, as is what has no line.
    pub(super) fn largest_owners(&self, shares: &[Share<Reg>]) -> Option<String> {
        let is_worth_naming = |share: &&Share<Reg>| match share.items.len() {
            1 => share.owner.is_some_and(|owner| !owner.names().is_empty()),
            _ => share.owner.is_some() || share.maker.and_then(|row| SourceLine::of(self.analysis, row)).is_some(),
        };
        let largest = shares.iter().take(NAMED).filter(is_worth_naming);
        let phrases = Vec::from_iter(largest.map(|share| format!("{} ({})", self.whose(share), share.items.len())));
        (!phrases.is_empty()).then(|| series(phrases))
    }

    /// `` Spilled: `acc` (604 B) and `i` (8 B). `` Only the bytes of these rows, which are in order, count.
    pub(super) fn what_spills(&self, rows: &[usize]) -> String {
        let bytes = |share: &Share<&Story>| -> u32 {
            let counted = share.rows().into_iter().filter(|row| rows.binary_search(row).is_ok());
            counted.map(|row| self.analysis.rows[row].spill_bytes()).sum()
        };
        let mut shares =
            self.insight.story_shares(self.analysis, self.insight.stories.iter().filter(|story| story.is_spill()));
        shares.retain(|share| bytes(share) > 0);
        shares.sort_by_cached_key(|share| Reverse(bytes(share)));
        format!(
            "Spilled, stores and loads together: {}.",
            series(shares.iter().map(|share| format!("{} ({} B)", self.whose(share), bytes(share))))
        )
    }

    fn whose<T>(&self, share: &Share<T>) -> String {
        match (share.owner, share.maker) {
            (Some(owner), _) => quoted(owner),
            (None, Some(row)) => format!("values from {}", self.place(row)),
            (None, None) => "values from before this code".to_owned(),
        }
    }

    /// Whether the line of `maker` can be quoted as the one that made `owner`'s value. The compiler gives
    /// some instructions a neighbour's line, and one deep in a library says less than the declaration does.
    pub(super) fn is_quotable(&self, maker: usize, owner: Option<&Owner>) -> bool {
        let Some(owner) = owner else { return true };
        if owner.names().is_empty() {
            return !matches!(owner.purpose, Purpose::LoadedThrough(_));
        }
        let text = SourceLine::of(self.analysis, maker).and_then(|line| (self.source)(&line)).unwrap_or_default();
        let is_on_line = |word: &str| identifiers(&text).any(|written| written == word);
        owner.names().iter().any(|name| identifiers(name).any(is_on_line))
    }
}

fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
