//! Less unrolling where registers are short, and more where an index keeps an array on the stack or loads wait in line.

use crate::analysis::{Estimate, LoopId, Unit};
use crate::insight::SourceLine;
use crate::insight::diagnoses::Diagnosis;
use crate::source::Unrolling;
use crate::trial::{Concern, Proposal, Recipe, Scene};

/// Of those around one row.
const MAX_LOOPS: usize = 3;

pub fn propose(scene: &Scene) -> Vec<Proposal> {
    let mut proposals = Vec::from_iter(for_arrays(scene));
    if let Some(row) = scene.tightest_row().filter(|_| scene.is_short_of_registers()) {
        proposals.extend(each_loop(scene, row, Unrolling::By(1)).into_iter().take(MAX_LOOPS));
    }
    proposals.extend(for_latency(scene));
    proposals
}

/// Outermost first.
fn each_loop(scene: &Scene, row: usize, unrolling: Unrolling) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for (file, at) in scene.lines_of(row).into_iter().rev() {
        for target in file.loops_around(at.line) {
            let title = format!("{unrolling} at {}", SourceLine { line: target.line, ..at.clone() });
            let recipe = file.unroll(&target, unrolling).map(|edit| Recipe::of_edits(&at.file, [edit]));
            proposals.extend(recipe.map(|recipe| Proposal::new(title, Concern::Unrolling, recipe)));
        }
    }
    proposals
}

/// An array leaves the stack only if every loop that indexes it is unrolled.
fn for_arrays(scene: &Scene) -> Option<Proposal> {
    let rows = scene.diagnoses.iter().flat_map(|diagnosis| match diagnosis {
        Diagnosis::LocalArray(fact) if fact.object.indexing_row.is_some() => &fact.object.rows[..],
        _ => &[],
    });
    let is_indexed = |&&row: &&usize| scene.analysis.rows[row].memory.is_some_and(|access| !access.is_in_frame());
    let mut recipe = Recipe::default();
    let mut first_title = None;
    for &row in rows.filter(is_indexed) {
        let Some(innermost) = innermost_loop(scene, row, Unrolling::Full) else { continue };
        if !recipe.edits.contains(&innermost.recipe.edits[0]) {
            recipe.edits.extend(innermost.recipe.edits);
            first_title.get_or_insert(innermost.title);
        }
    }
    let more = if recipe.edits.len() > 1 { format!(" and {} more", recipe.edits.len() - 1) } else { String::new() };
    Some(Proposal::new(first_title? + &more, Concern::Unrolling, recipe))
}

/// The source's loop behind the innermost one that the code has around a row.
fn innermost_loop(scene: &Scene, row: usize, unrolling: Unrolling) -> Option<Proposal> {
    of_loop(scene, scene.analysis.work_loops_around(row).next()?, unrolling)
}

pub fn of_loop(scene: &Scene, id: LoopId, unrolling: Unrolling) -> Option<Proposal> {
    let (file, at) = scene.lines_of(scene.analysis.loops[id].latch).into_iter().next()?;
    let target = file.loops_around(at.line).pop()?;
    let edit = file.unroll(&target, unrolling)?;
    let at = SourceLine { line: target.line, ..at };
    Some(Proposal::new(format!("{unrolling} at {at}"), Concern::Unrolling, Recipe::of_edits(&at.file, [edit])))
}

fn for_latency(scene: &Scene) -> Option<Proposal> {
    let analysis = scene.analysis;
    Estimate::of(analysis, scene.launch).filter(|it| it.bound == Unit::Latency && !scene.is_short_of_registers())?;
    let proposal = of_loop(scene, analysis.main_loop()?, Unrolling::By(4))?;
    Some(Proposal { is_speculative: true, ..proposal })
}
