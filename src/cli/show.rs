//! The commands that describe one input: `list`, `report` and `dump`.

use super::args::{DumpArgs, Format, ListArgs, ReportArgs, ReportFormat, Resource, SortBy};
use super::batch::Batch;
use super::{Outcome, output};
use crate::analysis::Figure;
use crate::insight::Insight;
use crate::listing::text::count;
use crate::listing::{ColumnChoices, Listing};
use crate::load::{Entry, Sources};
use crate::report::{self, Listed, Summary, Whereabouts, json};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;

pub fn list(args: &ListArgs) -> anyhow::Result<Outcome> {
    let mut batch = Batch::index_for_table(args.input.request());
    Entry::demangle_all(&batch.entries);
    let mut kernels: Vec<Listed> = batch.entries.par_iter().map(|entry| Listed::of(entry)).collect();
    let is_by_spills = matches!(args.sort, Some(Resource::Spills));
    let is_wanted =
        |&at: &usize| kernels[at].spill_bytes().is_none() && (is_by_spills || batch.entries[at].is_listing());
    let wanted = Vec::from_iter((0..kernels.len()).filter(is_wanted));
    for (at, kernel) in batch.analyse_some(&[], &wanted, |entry, analysis| Listed::analysed(entry, &analysis)) {
        kernels[at] = kernel;
    }
    let unranked = kernels.iter().filter(|kernel| is_by_spills && kernel.spill_bytes().is_none()).count();
    if unranked > 0 {
        output::warning(&format!("the spills of {} are not known, and are listed last", count(unranked, "kernel")));
    }
    if let Some(figure) = args.sort {
        kernels.sort_by_cached_key(|kernel| {
            Reverse(match figure {
                Resource::Registers => kernel.resources.registers,
                Resource::Stack => kernel.resources.stack_bytes.or(kernel.resources.frame_bytes),
                Resource::Instructions => kernel.resources.instruction_count,
                Resource::Spills => kernel.spill_bytes(),
            })
        });
    }
    if !kernels.is_empty() {
        let mut out = output::stdout();
        match args.format {
            Format::Json => json::write(&mut out, &kernels)?,
            Format::Text => report::list_table(&kernels).write_text(&mut out, output::page())?,
        }
        out.flush()?;
    }
    let outcome = batch.outcome();
    // The program ends here, and freeing a large library's kernels one by one would add a tenth to its time.
    std::mem::forget((batch, kernels));
    Ok(outcome)
}

pub fn report(args: &ReportArgs) -> anyhow::Result<Outcome> {
    let mut batch = Batch::index_for_table(args.input.request());
    let launch = args.input.selection.launch();
    batch.warn_of_impossible(launch);
    let inventory = batch.inventory();
    let copies: HashMap<_, _> = inventory.listed.iter().map(|entry| entry.key()).zip(inventory.other_files()).collect();
    let summarise = if matches!(args.format, ReportFormat::Json) { Summary::of } else { Summary::for_table };
    let mut kernels = batch.collect(|entry, analysis| {
        let whereabouts = Whereabouts::of(inventory.input_of(entry), &copies[&entry.key()]);
        Summary { whereabouts: Some(whereabouts), ..summarise(entry, &analysis, launch) }
    })?;
    kernels.sort_by_key(|kernel| {
        Reverse(args.sort.and_then(|figure| match figure {
            SortBy::Registers => kernel.figures.registers.map(Figure::unmarked),
            SortBy::Peak => kernel.figures.peak.map(Figure::unmarked),
            SortBy::Spills => Some(kernel.figures.spills.unmarked().total().bytes()),
        }))
    });
    if !kernels.is_empty() {
        let mut out = output::stdout();
        match args.format {
            ReportFormat::Json => json::write(&mut out, &kernels)?,
            ReportFormat::Text => report::summary_table(&kernels).write_text(&mut out, output::page())?,
            ReportFormat::Markdown => {
                output::markdown(&mut out, |out| report::summary_table(&kernels).write_markdown(out))?
            }
            ReportFormat::Csv => report::write_csv(&mut out, &kernels)?,
        }
        out.flush()?;
    }
    Ok(batch.outcome())
}

pub fn dump(args: &DumpArgs) -> anyhow::Result<Outcome> {
    let request = args.input.request();
    let sources = Sources::new(request.source_roots.clone());
    let mut batch = Batch::index(request);
    let launch = args.input.selection.launch();
    let mut out = output::stdout();
    let page = output::page();
    match args.format {
        Format::Json => {
            let mut document = json::Document::new(&mut out);
            batch.for_each(
                |entry, analysis| {
                    let summary = Summary::of(entry, &analysis, launch);
                    json::text(&report::Dump::of(summary, &analysis, &args.filter))
                },
                |kernel| document.push(&kernel?),
            )?;
            document.finish()?;
        }
        Format::Text => {
            let choices = ColumnChoices {
                lanes_from: args.lanes.then_some(0),
                control: args.control,
                names: Some(args.names),
                ..ColumnChoices::default()
            };
            let mut separator = "";
            batch.for_each(
                |entry, analysis| {
                    let summary = Summary::for_table(entry, &analysis, launch);
                    let insight = args.names.then(|| Insight::named(&analysis, &sources.program(entry)));
                    let listing = match &insight {
                        Some(insight) => Listing::of(analysis).with_owners(insight),
                        None => Listing::of(analysis),
                    };
                    report::listing_text(&summary, &listing, insight.as_ref(), &args.filter, choices, page)
                },
                |text| {
                    write!(out, "{separator}{text}")?;
                    separator = "\n";
                    out.flush()
                },
            )?;
        }
    }
    out.flush()?;
    Ok(batch.outcome())
}
