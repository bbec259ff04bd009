//! The kernel picker's query, order and selection, and the background work that fills it in.

mod commands;
mod draw;

use super::jobs::{Generation, Kind, Task};
use super::outbox::{Effect, Outbox};
use super::scroll::Scroll;
use crate::analysis::{Figure, Figures, Spills};
use crate::load::Entry;
use crate::workbench::builds::Catalog;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;
use tui_input::Input;

/// Kernels that are out of sight are summarised this many at a time.
const BATCH: usize = 256;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    /// As in the input, or best match first.
    #[default]
    Natural,
    Registers,
    Peak,
    Spills,
}

#[derive(Default)]
pub struct Picker {
    is_open: bool,
    /// Until the user starts to type, the keys for moving, help and quitting keep their meaning.
    is_typing: bool,
    query: Input,
    order: Order,
    /// Positions in the catalog, as shown.
    shown: Vec<usize>,
    scroll: Scroll,
    /// The positions that the query matches, best first.
    ranked: Vec<usize>,
    /// The kernel that the user moved to, which stays selected while the list changes around it.
    held: Option<usize>,
    needs_arranging: bool,
    needs_matching: bool,
    matching: Option<Generation>,
    /// Accept came before the matches did.
    accept_when_matched: bool,
    /// How many of `shown`, from the top, need no more summarising.
    examined: usize,
    /// The running batch, by fingerprint.
    summarising: Option<(Generation, HashSet<u128>)>,
}

impl Picker {
    pub fn selected(&self) -> Option<usize> {
        self.shown.get(self.scroll.selected).copied()
    }

    pub const fn is_open(&self) -> bool {
        self.is_open
    }

    /// Shows or hides the list as it is.
    pub const fn set_open(&mut self, is_open: bool) {
        self.is_open = is_open;
    }

    pub fn selected_entry(&self, catalog: &Catalog) -> Option<Arc<Entry>> {
        self.selected().map(|position| catalog.entries()[position].clone())
    }

    pub fn resize(&mut self, layout: &super::layout::Layout) {
        self.scroll.resize(layout.picker_rows().height.into());
    }

    pub fn is_matching(&self) -> bool {
        self.has_query() && (self.needs_matching || self.matching.is_some())
    }

    pub const fn is_summarising(&self) -> bool {
        self.summarising.is_some()
    }

    fn has_query(&self) -> bool {
        !self.query.value().trim().is_empty()
    }

    /// Opens on the whole list, with the kernel at `current` selected.
    pub fn open(&mut self, current: Option<usize>) {
        self.query.reset();
        self.on_query_changed();
        self.is_open = true;
        self.held = current;
    }

    pub fn hold_selection(&mut self) {
        self.held = self.selected();
    }

    pub fn cycle_order(&mut self) {
        self.order = match self.order {
            Order::Natural => Order::Registers,
            Order::Registers => Order::Peak,
            Order::Peak => Order::Spills,
            Order::Spills => Order::Natural,
        };
        self.held = None;
        self.needs_arranging = true;
    }

    pub fn on_query_changed(&mut self) {
        self.is_typing = true;
        self.needs_matching = true;
        self.accept_when_matched = false;
        self.held = None;
        self.matching = None;
        self.needs_arranging |= !self.has_query();
    }

    pub fn on_more_entries(&mut self) {
        self.needs_matching = true;
        self.needs_arranging |= !self.has_query();
    }

    /// The catalog was replaced, so every position is void. `selected` is the selection's new one.
    pub fn on_new_entries(&mut self, selected: Option<usize>) {
        self.shown.clear();
        self.ranked.clear();
        self.held = selected;
        self.matching = None;
        self.needs_matching = true;
        self.needs_arranging = true;
    }

    pub fn on_summary(&mut self) {
        self.needs_arranging |= self.order != Order::Natural;
    }

    pub fn on_summarised(&mut self, generation: Generation) {
        self.summarising.take_if(|(running, _)| *running == generation);
    }

    /// Brings `shown` up to date.
    pub fn arrange(&mut self, catalog: &Catalog) {
        if !self.needs_arranging {
            return;
        }
        self.needs_arranging = false;
        let entries = catalog.entries();
        self.examined = 0;
        self.shown = if self.has_query() { self.ranked.clone() } else { (0..entries.len()).collect() };
        let figure = |entry: &Entry| match self.order {
            Order::Natural => None,
            Order::Registers => registers(catalog, entry).map(Figure::unmarked),
            Order::Peak => catalog.figures_of(entry).map(|figures| figures.peak.map_or(0, |peak| peak.unmarked())),
            Order::Spills => spills(catalog, entry).map(|spills| spills.unmarked().total().bytes()),
        };
        if self.order != Order::Natural {
            self.shown.sort_by_cached_key(|&position| Reverse(figure(&entries[position])));
        }
        let selected = self.held.and_then(|held| self.shown.iter().position(|&position| position == held));
        self.scroll.relist(self.shown.len(), selected.unwrap_or(0));
    }

    /// Starts the background work that the list now needs. A closed picker needs none.
    pub fn settle(&mut self, catalog: &Catalog, may_summarise: bool, outbox: &mut Outbox) {
        if self.is_open {
            self.arrange(catalog);
            if self.has_query() && self.matching.is_none() && self.needs_matching {
                self.needs_matching = false;
                let query = self.query.value().to_owned();
                let entries = catalog.found.entries.clone();
                self.matching = Some(outbox.start(Task::Match { query, entries }));
            }
        }
        if self.is_open && may_summarise {
            self.summarise(catalog, outbox);
        } else if self.summarising.is_some() {
            self.summarising = None;
            outbox.push(Effect::Stop(Kind::Summarise));
        }
    }

    /// The kernels on screen come first, and interrupt a batch that does nothing for them.
    fn summarise(&mut self, catalog: &Catalog, outbox: &mut Outbox) {
        let unexamined = |positions: &[usize]| -> Vec<Arc<Entry>> {
            let entries = positions.iter().map(|&position| &catalog.entries()[position]);
            entries.filter(|entry| catalog.is_unexamined(entry)).take(BATCH).cloned().collect()
        };
        let mut batch = unexamined(&self.shown[self.scroll.visible()]);
        if batch.is_empty() && self.summarising.is_none() && self.order == Order::Spills {
            // Those whose tags cannot tell are last, and the order is complete once they are known.
            let is_ranked = |&position: &usize| spills(catalog, &catalog.entries()[position]).is_some();
            batch = unexamined(&self.shown[self.shown.partition_point(is_ranked)..]);
        }
        match &self.summarising {
            Some((_, running))
                if batch.is_empty() || batch.iter().any(|entry| running.contains(&entry.fingerprint)) =>
            {
                return;
            }
            None if batch.is_empty() => {
                let is_examined = |position: &&usize| !catalog.is_unexamined(&catalog.entries()[**position]);
                self.examined += self.shown[self.examined..].iter().take_while(is_examined).count();
                batch = unexamined(&self.shown[self.examined..]);
            }
            _ => {}
        }
        if !batch.is_empty() {
            let fingerprints = batch.iter().map(|entry| entry.fingerprint).collect();
            self.summarising = Some((outbox.start(Task::Summarise(batch)), fingerprints));
        }
    }
}

/// As the title gives them once the kernel is analysed, and as its header does until then.
fn registers(catalog: &Catalog, entry: &Entry) -> Option<Figure<u32>> {
    catalog.figures_of(entry).map_or_else(|| Figures::registers_of(&entry.info), |figures| figures.registers)
}

/// From its tags until it is analysed.
fn spills(catalog: &Catalog, entry: &Entry) -> Option<Figure<Spills>> {
    catalog.figures_of(entry).map_or_else(|| entry.spills(), |figures| Some(figures.spills))
}
