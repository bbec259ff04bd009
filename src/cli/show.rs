//! The commands that describe one input: `list`, `report` and `dump`.

use super::args::{DumpArgs, Format, TableArgs};
use super::batch::Batch;
use super::{Outcome, output};
use crate::listing::{Listing, Wishes};
use crate::report::{self, Resources, Summary, json};
use rayon::prelude::*;
use std::io::Write;

pub fn list(args: &TableArgs) -> anyhow::Result<Outcome> {
    let batch = Batch::index(args.input.request());
    let kernels: Vec<Resources> = batch.entries.par_iter().map(|entry| Resources::of(entry)).collect();
    if !kernels.is_empty() {
        let mut out = output::stdout();
        match args.format {
            Format::Json => json::write(&mut out, &kernels)?,
            Format::Text => report::resource_table(&kernels).write_text(&mut out, output::page())?,
        }
        out.flush()?;
    }
    Ok(batch.outcome())
}

pub fn report(args: &TableArgs) -> anyhow::Result<Outcome> {
    let (mut batch, launch) = (Batch::index(args.input.request()), args.input.selection.launch());
    let kernels = batch.collect(|entry, analysis| Summary::of(entry, &analysis, launch))?;
    if !kernels.is_empty() {
        let mut out = output::stdout();
        match args.format {
            Format::Json => json::write(&mut out, &kernels)?,
            Format::Text => report::summary_table(&kernels).write_text(&mut out, output::page())?,
        }
        out.flush()?;
    }
    Ok(batch.outcome())
}

pub fn dump(args: &DumpArgs) -> anyhow::Result<Outcome> {
    let (mut batch, launch) = (Batch::index(args.input.request()), args.input.selection.launch());
    let (mut out, page) = (output::stdout(), output::page());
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
            let wishes = Wishes { lanes_from: args.lanes.then_some(0), ..Wishes::default() };
            let mut separator = "";
            batch.for_each(
                |entry, analysis| {
                    let summary = Summary::of(entry, &analysis, launch);
                    report::listing_text(&summary, &Listing::of(analysis), &args.filter, wishes, page)
                },
                |text| {
                    write!(out, "{}{text}", std::mem::replace(&mut separator, "\n"))?;
                    out.flush()
                },
            )?;
        }
    }
    out.flush()?;
    Ok(batch.outcome())
}
