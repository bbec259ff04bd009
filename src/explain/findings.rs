//! The few things most worth knowing about a kernel, ranked by likely cost.

use super::registers::{next_step, target};
use super::traffic::{call_cost, intensity, traffic};
use super::{Explainer, Notes, counted, series};
use crate::analysis::{AccessKind, LoopId};
use crate::insight::{SourceLine, Story, stretches_above, weight};
use crate::listing::Role;
use crate::listing::text::{self, count, span};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most findings of one kind.
const PER_KIND: usize = 2;

/// The costliest first: work on every iteration, then registers that could be freed, then context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    MeasuredSpills,
    LoopSpills,
    IdleValues,
    CostlyCall,
    Spills,
    LocalArray,
    Budget,
    Occupancy,
    Accumulators,
    Calm,
}

impl Kind {
    /// Its name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::MeasuredSpills => "measured_spills",
            Self::LoopSpills => "loop_spills",
            Self::IdleValues => "idle_values",
            Self::CostlyCall => "costly_call",
            Self::Spills => "spills",
            Self::LocalArray => "local_array",
            Self::Budget => "budget",
            Self::Occupancy => "occupancy",
            Self::Accumulators => "accumulators",
            Self::Calm => "calm",
        }
    }
}

#[derive(Debug)]
pub struct Finding {
    pub kind: Kind,
    pub headline: String,
    pub evidence: String,
    pub remedy: Option<String>,
    pub row: Option<usize>,
}

impl Explainer<'_> {
    /// `row` is where live values are looked at; the rest concerns the whole kernel.
    pub fn findings(&self, row: usize) -> Vec<Finding> {
        let mut found = self.loop_spills();
        found.extend(self.measured_spills());
        found.extend(self.idle_values(row));
        found.extend(self.costly_calls());
        found.extend(
            [self.other_spills(), self.local_array(), self.budgets(), self.occupancy_step(), self.accumulators(row)]
                .into_iter()
                .flatten(),
        );
        found.sort_by_key(|finding| finding.kind);
        if found.iter().all(|finding| finding.kind >= Kind::Accumulators) {
            let caveat =
                if self.analysis.kernel.info.awaits_link { ", but linking its callees may add some" } else { "" };
            let headline = format!("Register pressure shows no cost here{caveat}.");
            found.insert(
                0,
                Finding {
                    kind: Kind::Calm,
                    headline,
                    evidence: format!("No spills. {}", self.residency()),
                    remedy: None,
                    row: None,
                },
            );
        }
        found
    }

    pub(super) fn tell_findings(&self, notes: &mut Notes, row: usize) {
        for (at, finding) in self.findings(row).into_iter().enumerate() {
            let role = if finding.kind <= Kind::Spills { Role::Warning } else { Role::Strong };
            for (line, spans) in text::wrap(&finding.headline, role, notes.width - 3).into_iter().enumerate() {
                let number = if line == 0 { format!("{:<3}", format!("{}.", at + 1)) } else { "   ".to_owned() };
                notes.entry(
                    [vec![span(number, Role::Faint)], spans].concat(),
                    finding.row.filter(|_| line == 0),
                    Vec::new(),
                );
            }
            notes.say(3, &finding.evidence, Role::Plain);
            if let Some(remedy) = finding.remedy {
                notes.say(3, &format!("Try: {remedy}."), Role::Good);
            }
        }
    }

    /// The lines that made these values, the costliest first.
    fn culprits<'s>(&self, stories: impl Iterator<Item = &'s Story>) -> String {
        let mut costs: BTreeMap<String, f64> = BTreeMap::new();
        for story in stories {
            story.subject().into_iter().for_each(|made| *costs.entry(self.place(made)).or_default() += story.cost);
        }
        let mut places: Vec<(String, f64)> = costs.into_iter().collect();
        places.sort_by(|a, b| b.1.total_cmp(&a.1));
        series(places.into_iter().map(|(place, _)| place))
    }

    fn demand(&self) -> String {
        let demand = self.insight.peak_demand(self.analysis).map_or(0, |(_, demand)| demand);
        let cap = self.analysis.kernel.info.registers.filter(|_| self.insight.regions.is_empty());
        let cap = cap.map_or_else(String::new, |registers| format!(", and has {registers}"));
        let inferred =
            if self.analysis.spills.is_exact() { "" } else { " These spills are inferred, as the input has no tags." };
        format!("With its spill slots the kernel needs up to {demand} registers at once{cap}.{inferred}")
    }

    fn spill_remedy(&self) -> String {
        let room = "give it more registers (looser launch bounds or -maxrregcount; in Triton, more warps), or ";
        let can_grow = self.analysis.kernel.info.registers.is_none_or(|registers| registers < 255);
        format!("{}keep fewer values live, with a smaller tile or less unrolling", if can_grow { room } else { "" })
    }

    fn loop_spills(&self) -> Vec<Finding> {
        // Each loop answers for the spills that are in no loop inside it.
        let mut by_loop: BTreeMap<LoopId, (u32, u32, Vec<&Story>, usize)> = BTreeMap::new();
        for story in self.insight.stories.iter().filter(|story| story.is_spill()) {
            for at in story.rows() {
                let row = &self.analysis.rows[at];
                let Some((id, access)) = row.innermost_loop.zip(row.memory) else { continue };
                let (stores, loads, stories, _) = by_loop.entry(id).or_insert((0, 0, Vec::new(), at));
                *(if access.is_store { stores } else { loads }) += u32::from(access.bytes);
                if stories.last().is_none_or(|last| !std::ptr::eq(*last, story)) {
                    stories.push(story);
                }
            }
        }
        let mut loops: Vec<_> = by_loop.into_iter().collect();
        let cost = |(stores, loads, _, row): &(u32, u32, Vec<&Story>, usize)| {
            f64::from(stores + loads) * weight(self.analysis, *row)
        };
        loops.sort_by(|a, b| cost(&b.1).total_cmp(&cost(&a.1)));
        let findings =
            loops.into_iter().take(PER_KIND).enumerate().map(|(rank, (id, (stores, loads, stories, row)))| {
                let latch = self.analysis.loops[id].latch;
                let header = SourceLine::of(self.analysis, latch).and_then(|line| (self.source)(&line));
                let header = header.map_or_else(String::new, |text| {
                    format!(" The loop is `{}`.", text.trim().trim_end_matches(['{', ' ']))
                });
                let profile = &self.insight.loops[id];
                let is_all = profile.spill_store_bytes + profile.spill_load_bytes <= stores + loads;
                let inner = if is_all { "" } else { ", and more in the loops inside it" };
                let demand = if rank == 0 { format!(" {}", self.demand()) } else { String::new() };
                Finding {
                    kind: Kind::LoopSpills,
                    headline: format!(
                        "Spills in {}: {stores} B stored and {loads} B reloaded in its body{inner}.",
                        self.loop_name(id)
                    ),
                    evidence: format!(
                        "{} made at {}.{header}{demand}",
                        count(stories.len(), "spilled value"),
                        self.culprits(stories.into_iter())
                    ),
                    remedy: (rank == 0).then(|| self.spill_remedy()),
                    row: Some(row),
                }
            });
        findings.collect()
    }

    fn idle_values(&self, row: usize) -> Vec<Finding> {
        let live = self.analysis.rows[row].live;
        let mut groups = self.insight.groups(self.analysis, row);
        groups.retain(|group| group.idle.len() >= u32::from(live / 12).max(4));
        groups.sort_by_key(|group| Reverse(group.idle.len()));
        let uses = self.insight.next_uses(self.analysis, row, &groups);
        let findings = groups.iter().zip(uses).take(PER_KIND).filter_map(|(group, next_use)| {
            let (made, id) = (group.definition?, group.idle_loop?);
            let next_use =
                next_use.map_or_else(String::new, |row| format!(" Their next use is at {}.", self.place(row)));
            let outer = self.analysis.loops[id].parent;
            let remedy = match outer.filter(|&outer| self.analysis.loops_around(made).all(|own| own != outer)) {
                Some(outer) => format!(
                    "work them out again inside {}, which trades instructions for registers",
                    self.loop_name(outer)
                ),
                None => "load or compute them after the loop, next to their use".to_owned(),
            };
            Some(Finding {
                kind: Kind::IdleValues,
                headline: format!(
                    "{} holds {} idle registers across {}.",
                    self.place(made),
                    group.idle.len(),
                    self.loop_name(id)
                ),
                evidence: format!(
                    "The loop never touches what `{}` made (from the {} at {}), yet that is {} of the {live} live at {}.{next_use}",
                    self.code(made),
                    self.analysis.instruction(made).syntax().opcode,
                    self.address(made),
                    group.idle.len(),
                    self.address(row)
                ),
                remedy: Some(remedy),
                row: Some(made),
            })
        });
        findings.collect()
    }

    /// A call costs something if the peak is in it, or spills crowd around it.
    fn costly_calls(&self) -> Vec<Finding> {
        let peak = self.analysis.peaks.first().map_or(0, |peak| u32::from(peak.live));
        let costly = self.insight.callees.iter().filter(|callee| {
            callee.spill_bytes_near > 0 || (callee.adds.is_some_and(|adds| adds > 0) && callee.reaches + 2 >= peak)
        });
        let findings = costly.take(PER_KIND).map(|callee| {
            let cost = callee.adds.map_or_else(
                || "has spills around it".to_owned(),
                |adds| format!("costs up to {}", counted(adds, "register")),
            );
            Finding {
                kind: Kind::CostlyCall,
                headline: format!("The call to {} ({}) {cost}.", callee.name, count(callee.sites.len(), "site")),
                evidence: call_cost(callee),
                remedy: callee.helper.map(|helper| helper.remedy.to_owned()),
                row: callee.sites.first().copied(),
            }
        });
        findings.collect()
    }

    fn other_spills(&self) -> Option<Finding> {
        let spills = || self.insight.stories.iter().filter(|story| story.is_spill());
        let first = spills().next().filter(|_| spills().all(|story| story.loop_depth == 0))?;
        Some(Finding {
            kind: Kind::Spills,
            headline: format!("Spills outside any loop: {}.", traffic(spills())),
            evidence: format!(
                "{} made at {}. {}",
                count(spills().count(), "spilled value"),
                self.culprits(spills()),
                self.demand()
            ),
            remedy: Some(self.spill_remedy()),
            row: first.rows().first().copied(),
        })
    }

    fn local_array(&self) -> Option<Finding> {
        let arrays = || self.insight.stories.iter().filter(|story| story.kind == AccessKind::Array);
        let costliest = arrays().next()?;
        let is_indexed = |&row: &usize| self.analysis.rows[row].memory.is_some_and(|access| !access.is_in_frame());
        let indexed = arrays().flat_map(Story::rows).find(is_indexed);
        let how = indexed.map_or_else(
            || "Its offsets are all fixed, as those of a volatile or address-taken variable are".to_owned(),
            |row| format!("Its address at {} is known only at run time", self.address(row)),
        );
        let place = if costliest.loop_depth > 0 { ", inside a loop" } else { "" };
        Some(Finding {
            kind: Kind::LocalArray,
            headline: format!("A variable lives in local memory{place}, and is not a spill: {}.", traffic(arrays())),
            evidence: format!("It is accessed at {}. {how}. More registers would not help.", self.culprits(arrays())),
            remedy: indexed
                .map(|_| "index it with constants only (unroll the loop), or move it to shared memory".to_owned()),
            row: indexed.or(costliest.rows().first().copied()),
        })
    }

    fn budgets(&self) -> Option<Finding> {
        let regions = &self.insight.regions;
        let peaks = regions.iter().map(|region| {
            format!(
                "{} of {} from {}",
                self.analysis.rows[region.peak_row].live,
                region.budget,
                self.place(region.first_row)
            )
        });
        Some(Finding {
            kind: Kind::Budget,
            row: Some(regions.first()?.first_row),
            headline: format!(
                "setmaxnreg sets budgets of {} registers.",
                series(regions.iter().map(|region| region.budget))
            ),
            evidence: format!("Each role is measured against its own. They peak at {}.", series(peaks)),
            remedy: None,
        })
    }

    fn occupancy_step(&self) -> Option<Finding> {
        let registers = self.analysis.kernel.info.registers?;
        let (step, live) = (next_step(self.analysis, self.launch)?, target(self.analysis, self.launch)?);
        // A kernel that spills is already below what it needs.
        if self.insight.stories.iter().any(Story::is_spill) {
            return None;
        }
        let stretches = stretches_above(self.analysis, live);
        let peak = u32::from(self.analysis.peaks.first()?.live);
        let above = match stretches.first() {
            Some(&(_, top)) => format!("Pressure must fall to {live} live; it reaches {peak} at {}.", self.place(top)),
            None => format!("No row needs more than the {live} live that this allows."),
        };
        Some(Finding {
            kind: Kind::Occupancy,
            headline: format!(
                "{} fewer ({registers} to {}) would fit {} warps per SM.",
                counted(registers - step.registers, "register"),
                step.registers,
                step.warps
            ),
            evidence: format!("{} {above}", self.residency()),
            remedy: Some(if peak <= live + live / 16 {
                format!(
                    "a cap of {} (launch bounds or -maxrregcount); then check for spills, and time it",
                    step.registers
                )
            } else {
                "keep fewer values live there. A register cap alone would probably spill".to_owned()
            }),
            row: stretches.first().map(|&(_, top)| top),
        })
    }

    /// Of the loops with the most, the innermost one around `row`.
    fn accumulators(&self, row: usize) -> Option<Finding> {
        let loops = self.analysis.loops_around(row).chain(self.ranked_loops());
        let id = loops.min_by_key(|&id| Reverse(self.insight.loops[id].accumulators))?;
        let profile = Some(&self.insight.loops[id]).filter(|profile| profile.accumulators >= 8)?;
        let ratios = intensity(profile).map_or_else(String::new, |ratios| format!(" In that loop: {ratios}."));
        Some(Finding {
            kind: Kind::Accumulators,
            headline: format!("{} accumulators are carried by {}.", profile.accumulators, self.loop_name(id)),
            evidence: format!("They are the working tile: only a smaller tile per thread makes them fewer.{ratios}"),
            remedy: None,
            row: Some(self.analysis.loops[id].header),
        })
    }
}
