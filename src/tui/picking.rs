//! Choosing a register or an owner to follow, and saying what was chosen.

use super::command::Command;
use super::component::Context;
use super::kernel_view::KernelView;
use super::text;
use crate::explain::owner_words;
use crate::insight::{Insight, Owner, OwnerId, Purpose};
use crate::listing::{Pick, Subject};
use crate::sass::Reg;
use crate::workbench::builds::Comparison;

/// The cursor's registers: written ones first, and the stack pointer last.
fn registers(view: &KernelView) -> Vec<Reg> {
    let effects = view.row().effects;
    let mut registers = Vec::from_iter(effects.writes.iter().chain((effects.reads - effects.writes).iter()));
    registers.sort_by_key(|&reg| reg == Reg::STACK_POINTER);
    registers
}

/// The choice after `current`, or the first if `current` was made on another row.
fn next<T: Copy + PartialEq>(view: &mut KernelView, choices: &[T], current: Option<T>) -> Option<T> {
    let is_same_row = view.picked_on == Some(view.cursor());
    view.picked_on = Some(view.cursor());
    let position = choices.iter().position(|&choice| is_same_row && Some(choice) == current);
    choices.get(position.map_or(0, |at| at + 1)).copied()
}

/// Traces the next of this row's registers, and after the last, none.
pub fn next_register(view: &mut KernelView) {
    let choices = registers(view);
    let current = view.pick.as_ref().and_then(Pick::register);
    let reg = next(view, &choices, current);
    view.set_pick(reg.map(|reg| Pick::of_register(view.analysis(), view.cursor(), reg)));
}

/// Picks the next of the owners of this row's registers, and after the last, none.
pub fn next_owner(view: &mut KernelView) {
    let owners = &view.study.insight.owners;
    let mut choices = Vec::new();
    for owner in registers(view).into_iter().filter_map(|reg| owners.of_register(view.cursor(), reg)) {
        if !choices.contains(&owner) {
            choices.push(owner);
        }
    }
    let current = view.pick.as_ref().and_then(Pick::owner);
    let owner = next(view, &choices, current);
    set_owner(view, owner);
}

pub fn set_owner(view: &mut KernelView, owner: Option<OwnerId>) {
    view.set_pick(owner.map(|owner| Pick::of_owner(view.analysis(), view.study.insight.presence(owner))));
}

/// The same value or owner in another build, if it has one. `insights` are the old build's and the new one's.
pub fn carried(pick: &Pick, comparison: &Comparison, [old, new]: [&Insight; 2]) -> Option<Pick> {
    match &pick.subject {
        Subject::Register(reg) => {
            let (row, reg) = comparison.carry_value(*reg, &pick.range.writes)?;
            Some(Pick::of_register(&comparison.new, row, reg))
        }
        Subject::Owner(presence) => {
            let owner = namesake(&old.owners.all[presence.owner], new)?;
            Some(Pick::of_owner(&comparison.new, new.presence(owner)))
        }
    }
}

/// Lines shift with an edit, so the nearest of those with the same name in the same function is taken.
fn namesake(old: &Owner, insight: &Insight) -> Option<OwnerId> {
    owner_words(old)?;
    let line = |owner: &Owner| owner.line.as_ref().map_or(0, |line| line.line);
    let owners = insight.owners.all.iter_enumerated();
    let namesakes = owners.filter(|(_, new)| new.purpose == old.purpose && new.path[1..] == old.path[1..]);
    namesakes.min_by_key(|(_, new)| line(new).abs_diff(line(old))).map(|(id, _)| id)
}

/// `R4 (acc)`, or `acc`.
pub fn title(view: &KernelView, pick: &Pick) -> String {
    match &pick.subject {
        Subject::Register(reg) => match view.name(view.cursor(), *reg).filter(|_| pick.covers(view.cursor())) {
            Some(name) => format!("{reg} ({name})"),
            None => reg.to_string(),
        },
        Subject::Owner(presence) => {
            let owner = &view.study.insight.owners.all[presence.owner];
            owner_words(owner).unwrap_or_else(|| match (&owner.purpose, &owner.line) {
                (Purpose::MadeBy(row), _) => format!("what {} makes", view.address(*row)),
                (Purpose::Unnamed, Some(line)) => format!("what {line} makes"),
                _ => "what was set before this code".to_owned(),
            })
        }
    }
}

/// How far it reaches, and the keys that go through it.
pub fn summary(view: &KernelView, pick: &Pick, cx: &Context<'_>) -> String {
    let title = title(view, pick);
    let rows = text::count(pick.range.rows.len(), "row");
    let writes = format!("{} ({})", text::count(pick.range.writes.len(), "write"), cx.key(Command::NextWrite));
    let reads = format!("{} ({})", text::count(pick.range.reads.len(), "read"), cx.key(Command::NextRead));
    let Some(presence) = pick.presence() else {
        let key = cx.key(Command::PickRegister);
        return format!("{title} is live on {rows}: {writes}, {reads}. {key} traces the next register");
    };
    let most = presence.registers.iter().map(|held| held.len()).max().unwrap_or(0);
    let spills = match presence.spills.len() {
        0 => String::new(),
        count => format!(", {count} spills and refills"),
    };
    format!("{title}: up to {}, {writes}, {reads}{spills}", text::count(most as usize, "register"))
}
