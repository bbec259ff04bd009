//! The `diff` command.

use super::args::{DiffArgs, DocumentFormat};
use super::batch::Batch;
use super::{Outcome, output};
use crate::analysis::Analysis;
use crate::diff::{pair_kernels, pair_lone_kernels};
use crate::load::Entry;
use crate::report::{self, Comparison, Page, json};
use crate::workbench::Request;
use rayon::prelude::*;
use std::io::{self, Write};
use std::sync::Arc;

/// Instructions held at once, from both builds together.
const AT_ONCE: u64 = 600_000;

pub fn diff(args: &DiffArgs) -> anyhow::Result<Outcome> {
    // The earlier build is read before --build runs, which may replace it.
    let mut old = Batch::index(Request { build: None, ..args.selection.request(vec![args.old.clone()]) });
    let mut new = Batch::index(args.selection.request(vec![args.new.clone()]));
    let (before, after) = (std::mem::take(&mut old.entries), std::mem::take(&mut new.entries));
    if before.is_empty() || after.is_empty() {
        return Ok(Outcome::Incomplete);
    }
    let [old_names, new_names] =
        [&before, &after].map(|entries| Vec::from_iter(entries.iter().map(|entry| entry.identity())));
    let pairs = pair_lone_kernels(pair_kernels(&old_names, &new_names));
    let pairs: Vec<[Option<&Arc<Entry>>; 2]> =
        pairs.into_iter().map(|(old, new)| [old.map(|at| &before[at]), new.map(|at| &after[at])]).collect();

    let page = if args.format == DocumentFormat::Text { output::page() } else { Page::default() };
    let (mut comparisons, mut held) = (Vec::new(), 0);
    let chunks = pairs.split_inclusive(|pair| {
        held += pair.iter().flatten().map(|entry| u64::from(entry.info.instruction_count.unwrap_or(0))).sum::<u64>();
        held > AT_ONCE && std::mem::take(&mut held) > 0
    });
    for chunk in chunks {
        let (olds, news) = (analyse(&mut old, chunk, 0)?, analyse(&mut new, chunk, 1)?);
        comparisons.par_extend(chunk.par_iter().zip(olds.par_iter().zip(&news)).filter_map(|(entries, (old, new))| {
            // A kernel that could not be read has been reported, and is neither added nor removed.
            let side =
                |entry: Option<&'_ Arc<Entry>>, analysis: &'_ Option<Analysis>| entry.is_some() == analysis.is_some();
            (side(entries[0], old) && side(entries[1], new)).then_some(())?;
            let (old, new) = (
                entries[0].map(|entry| &**entry).zip(old.as_ref()),
                entries[1].map(|entry| &**entry).zip(new.as_ref()),
            );
            Comparison::of(old, new, args.selection.launch(), args.all, page)
        }));
    }

    let mut out = output::stdout();
    match args.format {
        DocumentFormat::Text => report::write_comparisons(&mut out, &comparisons, page)?,
        DocumentFormat::Markdown => {
            output::markdown(&mut out, |out| report::write_comparisons_markdown(out, &comparisons))?
        }
        DocumentFormat::Json => json::write(&mut out, &comparisons)?,
    }
    out.flush()?;
    Ok(old.outcome().max(new.outcome()))
}

/// One side of each pair.
fn analyse(batch: &mut Batch, pairs: &[[Option<&Arc<Entry>>; 2]], side: usize) -> io::Result<Vec<Option<Analysis>>> {
    batch.entries = pairs.iter().filter_map(|pair| pair[side].cloned()).collect();
    let mut analysed = batch.collect(|entry, analysis| (entry.clone(), analysis))?.into_iter().peekable();
    let take = |pair: &[Option<&Arc<Entry>>; 2]| {
        Some(analysed.next_if(|(entry, _)| pair[side].is_some_and(|own| Arc::ptr_eq(own, entry)))?.1)
    };
    Ok(pairs.iter().map(take).collect())
}
