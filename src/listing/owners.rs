//! Owners in a listing: pressure stacked by the largest, and the name of what each row writes.

use super::text::{Spans, place, span};
use super::{Role, Span, glyphs};
use crate::analysis::Analysis;
use crate::insight::{Insight, Owner, OwnerId, Purpose};
use crate::sass::RegFile;
use index_vec::IndexVec;

/// With the rest, there is one layer for each of the four fills that every font has.
const LAYERS: usize = 3;
const MAX_NAME: usize = 20;
/// From this many eighths up, a cell is drawn whole, as only whole cells can show a fill.
const NEARLY_FULL: usize = 7;

/// A band of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// Counted from the bottom.
    Layer(u8),
    Picked,
    Rest,
}

impl Fill {
    pub fn swatch(self) -> Span<'static> {
        let glyph = match self {
            Self::Layer(0) | Self::Picked => glyphs::FULL,
            Self::Layer(1) => glyphs::MEDIUM_SHADE,
            Self::Layer(_) => glyphs::DARK_SHADE,
            Self::Rest => glyphs::LIGHT_SHADE,
        };
        Span::new(glyph, Role::Band(self))
    }

    /// A cell that is so many `eighths` full, with `parts` as the glyphs for each amount.
    pub fn cell(self, eighths: usize, parts: &[&'static str; 9]) -> Span<'static> {
        match self {
            _ if eighths >= NEARLY_FULL => self.swatch(),
            Self::Layer(0) | Self::Picked => Span::new(parts[eighths], Role::Band(self)),
            Self::Layer(_) | Self::Rest => Span::new(parts[eighths], Role::BandEdge(self)),
        }
    }
}

/// One row's registers, from the bottom up. What these leave is the rest.
#[derive(Clone, Copy)]
pub struct Stack([(Fill, u8); LAYERS]);

impl Stack {
    pub(super) fn of_picked(registers: u32) -> Self {
        let mut layers = [(Fill::Rest, 0); LAYERS];
        layers[0] = (Fill::Picked, registers as u8);
        Self(layers)
    }

    /// The band to draw in a cell that lies between two heights, which are in registers: the one that has most of it.
    /// A layer worth half a cell has the cell that its middle is in, or one astride two cells would show in neither.
    pub fn fill(self, from: f32, to: f32) -> Fill {
        let mut floor = 0.0;
        let mut best = (Fill::Rest, 0.0);
        for (fill, registers) in self.0.into_iter().chain([(Fill::Rest, u8::MAX)]) {
            let size = f32::from(registers);
            let is_centred = fill != Fill::Rest && (from..to).contains(&(floor + size / 2.0));
            let overlap = (floor + size).min(to) - floor.max(from);
            let claim = if is_centred && size >= (to - from) / 2.0 { to - from + size } else { overlap };
            if claim > best.1 {
                best = (fill, claim);
            }
            floor += size;
        }
        best.0
    }
}

#[derive(Default)]
pub struct Ownership {
    /// From the bottom up. Empty if no owner is large, and then bars show heat.
    pub layers: Vec<OwnerId>,
    /// By row, what each layer holds.
    held: Vec<[u8; LAYERS]>,
    /// By row, whose value it writes to a register or a spill slot.
    written: Vec<Option<OwnerId>>,
    tags: IndexVec<OwnerId, Option<String>>,
    /// Of the names column. Zero if it would be empty.
    pub(super) width: usize,
    pub has_inferred_names: bool,
}

impl Ownership {
    pub(super) fn of(analysis: &Analysis, insight: &Insight) -> Self {
        let owners = &insight.owners;
        let layers = insight.largest_owners(analysis, LAYERS);
        let mut held = vec![[0; LAYERS]; analysis.rows.len()];
        for tenure in &owners.tenures {
            if let Some(layer) = layers.iter().position(|&owner| owner == tenure.owner) {
                held[tenure.rows.clone()].iter_mut().for_each(|row| row[layer] += 1);
            }
        }
        let result = |row: usize| {
            let reg = analysis.rows[row].effects.writes.only(RegFile::R).iter().next()?;
            owners.of_register(row, reg).filter(|_| !analysis.rows[row].is_call())
        };
        let mut written = Vec::from_iter((0..analysis.rows.len()).map(result));
        for story in &insight.stories {
            for &store in &story.stores {
                written[store] = written[store].or(insight.spilled_owner(story));
            }
        }
        let tags: IndexVec<OwnerId, _> = owners.all.iter().map(tag).collect();
        let names = written.iter().flatten().filter_map(|&owner| tags[owner].as_ref());
        let mut widths = Vec::from_iter(names.map(|name| span(name, Role::Plain).width()));
        widths.sort_unstable();
        let width = widths.get(widths.len() * 19 / 20).map_or(0, |&usual| usual.clamp(HEADER.len(), MAX_NAME));
        Self { layers, held, written, tags, width, has_inferred_names: insight.has_inferred_names() }
    }

    pub(super) fn stack(&self, row: usize) -> Option<Stack> {
        let held = self.held.get(row).filter(|_| !self.layers.is_empty())?;
        Some(Stack(std::array::from_fn(|layer| (Fill::Layer(layer as u8), held[layer]))))
    }

    /// While an owner is `picked`, the others are all part of the rest.
    pub fn bands(&self, picked: Option<OwnerId>) -> Vec<(Fill, OwnerId)> {
        match picked {
            Some(owner) => vec![(Fill::Picked, owner)],
            None => (0..).map(Fill::Layer).zip(self.layers.iter().copied()).collect(),
        }
    }

    /// From the bottom up, without the rest.
    pub fn legend(&self, analysis: &Analysis, insight: &Insight, picked: Option<OwnerId>) -> Vec<Spans<'static>> {
        let entry = |(fill, id): (Fill, OwnerId)| {
            let owner = &insight.owners.all[id];
            let name = match (&self.tags[id], &owner.line, &owner.purpose) {
                (Some(tag), ..) => tag.clone(),
                (None, _, Purpose::MadeBy(row)) => format!("{:#x}", analysis.instruction(*row).address),
                (None, Some(line), Purpose::Unnamed) => place(line, MAX_NAME),
                (None, ..) => "picked".to_owned(),
            };
            vec![fill.swatch(), Span::blank(1), span(name, Role::Plain)]
        };
        self.bands(picked).into_iter().map(entry).collect()
    }

    /// A band's owner has its colour.
    pub(super) fn name(&self, row: usize, picked: Option<OwnerId>) -> Option<Span<'static>> {
        let owner = (*self.written.get(row)?)?;
        let band = self.bands(picked).into_iter().find(|&(_, banded)| banded == owner);
        Some(span(self.tags[owner].as_ref()?, band.map_or(Role::Faint, |(fill, _)| Role::Band(fill))))
    }
}

pub(super) const HEADER: &str = "writes";

/// What an owner is called where there is little room.
fn tag(owner: &Owner) -> Option<String> {
    let each = |names: &[String], before: &str, after: &str| {
        Vec::from_iter(names.iter().map(|name| format!("{before}{name}{after}"))).join("|")
    };
    let tag = match &owner.purpose {
        Purpose::Inferred(names) => names.join("|"),
        Purpose::Declared(names) => names.join(","),
        Purpose::Towards(names) => format!("for {}", names.join("|")),
        Purpose::Address(names) => each(names, "&", ""),
        Purpose::Loaded(names) | Purpose::LoadedThrough(names) => each(names, "", "[]"),
        Purpose::Stored(names) => format!("for {}", each(names, "", "[]")),
        Purpose::Constant | Purpose::StackPointer | Purpose::Unnamed | Purpose::MadeBy(_) | Purpose::Unknown => {
            return None;
        }
    };
    Some(tag).filter(|tag| !tag.is_empty())
}
