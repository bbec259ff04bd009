//! The variables that the objects on the stack are, going by the lines that touch them.

use super::{Cause, Stack, StackObject, is_store};
use crate::analysis::Analysis;
use crate::source::{Frame, Mention, Program, Trace};
use std::collections::{BTreeMap, BTreeSet};

/// More candidates than these name nothing.
const MAX_NAMES: usize = 2;

/// By each object's place and row.
pub struct StackNames(BTreeMap<Key, Vec<String>>);

type Key = (Option<u32>, usize, Option<usize>);

fn key(object: &StackObject) -> Key {
    (object.place.map(|(_, offset)| offset), object.row, object.copy_of.map(|copy| copy.position))
}

impl StackNames {
    pub fn of(analysis: &Analysis, program: &Program) -> Self {
        let name = |object: &StackObject| match object.copy_of {
            Some(copy) => Vec::from_iter(parameter(analysis, program, copy.position)),
            None => variables(analysis, program, object),
        };
        Self(Stack::of(analysis).objects.iter().map(|object| (key(object), name(object))).collect())
    }

    /// It is one of these. None if the source does not tell.
    pub fn get(&self, object: &StackObject) -> &[String] {
        self.0.get(&key(object)).map_or(&[], Vec::as_slice)
    }
}

fn parameter(analysis: &Analysis, program: &Program, position: usize) -> Option<String> {
    let code = &analysis.kernel.code;
    let first = code.instructions.iter().find_map(|instruction| instruction.location)?;
    let parameters = Trace::new(program, code.lines.chain(first).map(Frame::outlived).collect()).kernel_parameters()?;
    let is_whole = parameters.len() == analysis.kernel.info.parameters.len();
    parameters.into_iter().nth(position).map(|(named, _)| named.name).filter(|name| is_whole && !name.is_empty())
}

/// Those that most of its lines mention, and most plainly.
fn variables(analysis: &Analysis, program: &Program, object: &StackObject) -> Vec<String> {
    let code = &analysis.kernel.code;
    let rows = match object.place {
        Some((function, _)) => {
            let own = object.rows.iter().chain(&object.generic_rows).chain([&object.row]).copied();
            Vec::from_iter(own.filter(|&row| analysis.rows[row].function == function))
        }
        // The other rows may be another variable's.
        None => Vec::from_iter((object.cause == Cause::Indexed).then_some(object.row)),
    };
    let use_at = |&row: &usize| Some((analysis.instruction(row).location?, is_store(analysis, row)));
    let uses = BTreeSet::from_iter(rows.iter().filter_map(use_at));
    let mut votes: BTreeMap<String, Vec<Mention>> = BTreeMap::new();
    for &(location, is_store) in &uses {
        let mut plainest: BTreeMap<String, Mention> = BTreeMap::new();
        for frame in code.lines.chain(location) {
            for (name, mention) in program.objects_at(&frame.file, frame.line, is_store) {
                let kept = plainest.entry(name).or_insert(mention);
                *kept = mention.max(*kept);
            }
        }
        plainest.into_iter().for_each(|(name, mention)| votes.entry(name).or_default().push(mention));
    }
    let is_plain = |mention: &&Mention| **mention == Mention::Container;
    let score = |mentions: &Vec<Mention>| mentions.len() + mentions.iter().filter(is_plain).count();
    votes.retain(|_, mentions| 2 * mentions.len() > uses.len() && score(mentions) > 1);
    let best = votes.values().map(score).max();
    votes.retain(|_, mentions| Some(score(mentions)) == best);
    if votes.len() > MAX_NAMES { Vec::new() } else { votes.into_keys().collect() }
}
