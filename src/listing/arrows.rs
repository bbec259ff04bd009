//! Branch arrows: one for each target, with shorter ones nested inside longer ones.

use super::{Role, Span, glyphs};
use crate::analysis::Analysis;
use crate::sass::Flow;
use std::collections::BTreeMap;

/// Arrows that need a lane beyond these are drawn as stubs, which also bounds the cost of the layout.
const MAX_LANES: usize = 8;

#[derive(Default)]
pub struct Arrows {
    /// In order of target.
    arrows: Vec<Arrow>,
    /// From the innermost lane outwards: an arrow's first row, to its index.
    lanes: Vec<BTreeMap<usize, usize>>,
    /// A branch's row, to the index of one of its arrows.
    leaving: BTreeMap<usize, usize>,
}

struct Arrow {
    target: usize,
    /// In order.
    sources: Vec<usize>,
    first: usize,
    last: usize,
}

impl Arrows {
    pub fn of(analysis: &Analysis) -> Self {
        let branches = analysis.rows.iter().enumerate().filter(|(_, facts)| {
            facts.reachable && matches!(facts.flow, Flow::Jump | Flow::IndirectJump | Flow::Pop(_))
        });
        Self::between(branches.flat_map(|(row, _)| analysis.targets(row).into_iter().map(move |target| (row, target))))
    }

    /// `edges` are (source, target), in order of source.
    pub fn between(edges: impl Iterator<Item = (usize, usize)>) -> Self {
        let mut by_target = BTreeMap::<usize, Vec<usize>>::new();
        for (source, target) in edges.filter(|(source, target)| source != target) {
            by_target.entry(target).or_default().push(source);
        }
        let mut all = Self::default();
        for (index, (target, sources)) in by_target.into_iter().enumerate() {
            all.leaving.extend(sources.iter().map(|&source| (source, index)));
            let first = sources[0].min(target);
            let last = sources[sources.len() - 1].max(target);
            all.arrows.push(Arrow { target, sources, first, last });
        }
        let mut shortest_first: Vec<usize> = (0..all.arrows.len()).collect();
        shortest_first.sort_by_key(|&index| all.arrows[index].last - all.arrows[index].first);
        for index in shortest_first {
            let Arrow { first, last, .. } = all.arrows[index];
            let free = (0..all.lanes.len()).find(|&lane| all.overlapping(lane, first, last).is_none());
            match free {
                Some(lane) => {
                    all.lanes[lane].insert(first, index);
                }
                None if all.lanes.len() < MAX_LANES => all.lanes.push(BTreeMap::from([(first, index)])),
                None => {}
            }
        }
        all
    }

    /// The cells that it takes to draw every lane.
    pub fn width(&self) -> usize {
        if self.lanes.is_empty() { 0 } else { self.lanes.len() + 1 }
    }

    fn overlapping(&self, lane: usize, first: usize, last: usize) -> Option<usize> {
        let (_, &index) = self.lanes.get(lane)?.range(..=last).next_back()?;
        (self.arrows[index].last >= first).then_some(index)
    }

    /// Draws `width` cells beside `row`: the lanes that fit, then a head.
    pub fn draw(&self, row: usize, width: usize, out: &mut Vec<Span<'_>>) {
        // The arrow whose horizontal stroke is on its way to the text.
        let mut stroke = None;
        for lane in (0..width - 1).rev() {
            let Some(index) = self.overlapping(lane, row, row) else {
                out.push(stroke.map_or(Span::new(" ", Role::Plain), |index| cell(glyphs::HORIZONTAL, index)));
                continue;
            };
            let arrow = &self.arrows[index];
            let glyph = if row == arrow.first {
                glyphs::TOP_LEFT
            } else if row == arrow.last {
                glyphs::BOTTOM_LEFT
            } else if row == arrow.target || arrow.sources.binary_search(&row).is_ok() {
                glyphs::TEE_RIGHT
            } else {
                out.push(cell(if stroke.is_some() { glyphs::CROSS } else { glyphs::VERTICAL }, index));
                continue;
            };
            stroke = Some(index);
            out.push(cell(glyph, index));
        }
        let arriving = self.arrows.binary_search_by_key(&row, |arrow| arrow.target);
        out.push(match (arriving, stroke, self.leaving.get(&row)) {
            (Ok(index), ..) => cell(glyphs::ARROW_HEAD, index),
            (_, Some(index), _) => cell(glyphs::HORIZONTAL, index),
            (_, _, Some(&index)) => {
                cell(if self.arrows[index].target < row { glyphs::UP } else { glyphs::DOWN }, index)
            }
            _ => Span::new(" ", Role::Plain),
        });
    }

    /// Draws only the lanes that pass from the row above `row` into it.
    pub fn draw_above(&self, row: usize, width: usize, out: &mut Vec<Span<'_>>) {
        for lane in (0..width - 1).rev() {
            let passing = self.overlapping(lane, row, row).filter(|&index| self.arrows[index].first < row);
            out.push(passing.map_or(Span::new(" ", Role::Plain), |index| cell(glyphs::VERTICAL, index)));
        }
        out.push(Span::new(" ", Role::Plain));
    }
}

fn cell(glyph: &'static str, arrow: usize) -> Span<'static> {
    Span::new(glyph, Role::Arrow(arrow as u8))
}
