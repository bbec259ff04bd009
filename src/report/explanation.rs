//! The `explain` command's text and JSON.

use super::Page;
use super::dump::{Registers, heading};
use super::summary::Summary;
use super::values;
use crate::analysis::{AccessKind, LoopKind, Trips, Unit};
use crate::describe::Description;
use crate::explain::{Explainer, OwnerName, Topic, instruction_notes};
use crate::insight::diagnoses::Kind;
use crate::insight::{Allocation, SourceLine};
use crate::listing::Role;
use crate::listing::text::{span, wrap};
use serde::Serialize;
use std::collections::BTreeMap;

/// `describes` puts the row's own instruction first.
pub fn explanation_text(
    summary: &Summary,
    explainer: &Explainer<'_>,
    row: usize,
    describes: bool,
    page: Page,
) -> String {
    let analysis = explainer.analysis;
    let insight = explainer.insight;
    let mut out = String::new();
    heading(&mut out, summary, page);
    let aside = |out: &mut String, words: &str, role: Role| {
        for line in wrap(words, role, explainer.width) {
            page.line(out, &line);
        }
    };
    if !summary.approximate.is_empty() {
        aside(&mut out, &format!("Approximate: {}.", summary.approximate.join("; ")), Role::Warning);
    }
    if describes {
        out.push('\n');
        page.line(&mut out, &[span(format!("Instruction at {:#x}", analysis.instruction(row).address), Role::Accent)]);
        for note in &instruction_notes(analysis, row, explainer.width) {
            page.line(&mut out, &note.spans);
        }
    }
    for topic in Topic::ALL {
        let title = match topic {
            Topic::Spills if insight.stories.is_empty() => continue,
            Topic::Loops if insight.loops.is_empty() => continue,
            Topic::Calls if insight.callees.is_empty() => continue,
            Topic::Profile if analysis.kernel.code.profile.is_none() => continue,
            Topic::Live => {
                let line = SourceLine::of(analysis, row).map_or_else(String::new, |line| format!(" ({line})"));
                format!("Live at {:#x}{line}: {} registers", analysis.instruction(row).address, analysis.rows[row].live)
            }
            _ => topic.title().to_owned(),
        };
        out.push('\n');
        page.line(&mut out, &[span(title, Role::Accent)]);
        for note in &explainer.notes(topic, row) {
            page.line(&mut out, &note.spans);
        }
    }
    out
}

#[derive(Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    summary: Summary,
    address: u32,
    instruction: Instruction,
    live: u8,
    live_spill_slots: u32,
    groups: Vec<Group>,
    values: Vec<values::Value>,
    functions: Vec<values::Function>,
    findings: Vec<Finding>,
    allocation: Option<Account>,
    budgets: Vec<Budget>,
    stories: Vec<Story>,
    loops: Vec<Loop>,
    calls: Vec<Call>,
}

#[derive(Serialize)]
struct Instruction {
    text: String,
    description: Option<String>,
    formula: Option<String>,
    idiom: Option<String>,
    modifiers: Vec<Term>,
    operands: Vec<Term>,
}

#[derive(Serialize)]
struct Term {
    name: String,
    meaning: Option<String>,
}

#[derive(Serialize)]
struct Place {
    address: Option<u32>,
    file: Option<String>,
    line: Option<u32>,
}

#[derive(Serialize)]
struct Group {
    #[serde(flatten)]
    definition: Place,
    registers: Registers,
    idle: Registers,
    accumulators: Registers,
    variables: Vec<String>,
    next_use: Option<u32>,
}

#[derive(Serialize)]
struct Finding {
    kind: Kind,
    time_share: Option<f64>,
    #[serde(flatten)]
    place: Place,
    headline: String,
    evidence: String,
    remedy: Option<String>,
}

#[derive(Serialize)]
struct Account {
    live: u32,
    holes: Registers,
    reserved: u32,
    unused: Option<u32>,
    reported: Option<u32>,
    allocated: Option<u32>,
}

#[derive(Serialize)]
struct Budget {
    #[serde(flatten)]
    start: Place,
    registers: u16,
    peak: u8,
    owners: Vec<values::Part>,
}

#[derive(Serialize)]
struct Story {
    kind: &'static str,
    #[serde(flatten)]
    origin: Place,
    owner: Option<OwnerName>,
    stores: Vec<u32>,
    loads: Vec<u32>,
    store_bytes: u32,
    load_bytes: u32,
    loop_depth: u8,
    samples: Option<u64>,
    executed: Option<u64>,
}

#[derive(Serialize)]
struct Loop {
    #[serde(flatten)]
    latch: Place,
    header: u32,
    kind: LoopKind,
    trips: Option<u32>,
    cycles: Option<u64>,
    bound: Option<Unit>,
    loads: Vec<Load>,
    depth: u8,
    peak: u8,
    carried: u32,
    idle: u32,
    carried_owners: Vec<values::Part>,
    idle_owners: Vec<values::Part>,
    accumulators: u32,
    spill_store_bytes: u32,
    spill_load_bytes: u32,
    mix: BTreeMap<String, u32>,
    math: u32,
    shared_loads: u32,
    global_loads: u32,
    operands: u32,
    reused_operands: u32,
    samples: Option<u64>,
    executed: Option<u64>,
}

#[derive(Serialize)]
struct Load {
    unit: Unit,
    cycles: u64,
    spill_cycles: u64,
}

#[derive(Serialize)]
struct Call {
    name: String,
    sites: Vec<u32>,
    adds: Option<u8>,
    spill_bytes_near: u32,
    remedy: Option<String>,
}

impl Explanation {
    pub fn of(summary: Summary, explainer: &Explainer<'_>, row: usize) -> Self {
        let analysis = explainer.analysis;
        let insight = explainer.insight;
        let measured = analysis.kernel.code.profile.as_ref();
        let address = |row: usize| analysis.instruction(row).address;
        let addresses = |rows: &[usize]| rows.iter().map(|&row| address(row)).collect();
        let place = |row: Option<usize>| {
            let line = row.and_then(|row| SourceLine::of(analysis, row));
            Place {
                address: row.map(address),
                file: line.as_ref().map(|line| line.file.to_string()),
                line: line.map(|line| line.line),
            }
        };
        let groups = insight.groups(analysis, row);
        let groups = groups.iter().zip(insight.next_uses(analysis, row, &groups)).map(|(group, next_use)| Group {
            definition: place(group.definition.filter(|_| !group.is_stack_pointer())),
            registers: Registers(group.registers),
            idle: Registers(group.idle),
            accumulators: Registers(group.accumulators),
            variables: explainer.variables(group, row).into_iter().map(str::to_owned).collect(),
            next_use: next_use.map(address),
        });
        let findings = explainer.findings(row).into_iter().map(|finding| Finding {
            kind: finding.kind,
            time_share: explainer.time_at_stake(&finding).map(|share| (share * 1000.0).round() / 1000.0),
            place: place(finding.row),
            headline: finding.headline,
            evidence: finding.evidence,
            remedy: finding.remedy,
        });
        let budgets = insight.regions.iter().map(|region| Budget {
            start: place(Some(region.first_row)),
            registers: region.budget,
            peak: analysis.rows[region.peak_row].live,
            owners: values::parts(explainer, region.peak_row, analysis.rows[region.peak_row].occupied),
        });
        let stories = insight.stories.iter().map(|story| Story {
            kind: match story.kind {
                AccessKind::Spill => "spill",
                AccessKind::SharedSpill => "shared_spill",
                AccessKind::Save => "save",
                AccessKind::Argument => "argument",
                AccessKind::Array => "array",
                AccessKind::Unsure => "unsure",
            },
            origin: place(story.subject()),
            owner: story
                .origin
                .and_then(|row| insight.owners.of_result(row))
                .map(|id| OwnerName::of(&insight.owners.all[id]))
                .filter(|name| name.description.is_some()),
            stores: addresses(&story.stores),
            loads: addresses(&story.loads),
            store_bytes: story.store_bytes,
            load_bytes: story.load_bytes,
            loop_depth: story.loop_depth,
            samples: measured.and_then(|profile| profile.sum(story.rows()).samples),
            executed: measured.and_then(|profile| profile.sum(story.rows()).executed),
        });
        let loops = analysis.ranked_loops().into_iter().map(|id| {
            let (shape, profile, run) = (&analysis.loops[id], &insight.loops[id], analysis.runs().loops[id]);
            let time = analysis.time().map(|time| time.of_loop(analysis, id, explainer.launch));
            let loads = time.iter().flat_map(|time| &time.loads).map(|load| Load {
                unit: load.unit,
                cycles: load.cycles.round() as u64,
                spill_cycles: load.spills.round() as u64,
            });
            Loop {
                latch: place(Some(shape.latch)),
                header: address(shape.header),
                kind: run.kind,
                trips: if let Trips::Constant(turns) = run.trips { Some(turns) } else { None },
                cycles: time.as_ref().map(|time| time.cycles as u64),
                bound: time.as_ref().map(|time| time.bound.unit),
                loads: loads.collect(),
                depth: shape.depth,
                peak: analysis.rows[profile.peak_row].live,
                carried: profile.carried.len(),
                idle: profile.idle.len(),
                carried_owners: values::parts(explainer, shape.header, profile.carried),
                idle_owners: values::parts(explainer, shape.header, profile.idle),
                accumulators: profile.accumulators,
                spill_store_bytes: profile.spill_store_bytes,
                spill_load_bytes: profile.spill_load_bytes,
                mix: profile.mix.iter().map(|(class, &count)| (class.to_string(), count)).collect(),
                math: profile.math(),
                shared_loads: profile.shared_loads,
                global_loads: profile.global_loads,
                operands: profile.operands,
                reused_operands: profile.reused_operands,
                samples: profile.measured.as_ref().and_then(|measure| measure.samples),
                executed: profile.measured.as_ref().and_then(|measure| measure.executed),
            }
        });
        let calls = insight.callees.iter().map(|callee| Call {
            name: callee.name.clone(),
            sites: addresses(&callee.sites),
            adds: callee.adds,
            spill_bytes_near: callee.spill_bytes_near,
            remedy: explainer.to_avoid(callee),
        });
        let described = Description::of(analysis.instruction(row), &analysis.kernel.info);
        let operands = described.operands.into_iter().map(|(name, meaning)| Term { name, meaning: Some(meaning) });
        Self {
            summary,
            address: address(row),
            instruction: Instruction {
                text: analysis.instruction(row).text.to_string(),
                description: described.summary,
                formula: described.formula,
                idiom: described.idiom,
                modifiers: described.modifiers.into_iter().map(|(name, meaning)| Term { name, meaning }).collect(),
                operands: operands.collect(),
            },
            live: analysis.rows[row].live,
            live_spill_slots: insight.spill_slots[row],
            values: values::values(explainer, row),
            functions: values::functions(explainer, row),
            groups: groups.collect(),
            findings: findings.collect(),
            allocation: Allocation::of(analysis).map(|allocation| Account {
                live: allocation.live,
                holes: Registers(allocation.holes),
                reserved: allocation.reserved,
                unused: allocation.unused,
                reported: allocation.reported,
                allocated: allocation.allocated,
            }),
            budgets: budgets.collect(),
            stories: stories.collect(),
            loops: loops.collect(),
            calls: calls.collect(),
        }
    }
}
