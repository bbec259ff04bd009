//! The `diff` command.

use super::args::{DiffArgs, DocumentFormat};
use super::batch::Batch;
use super::{Outcome, output};
use crate::load::Sources;
use crate::report::{self, Comparison, Extent, Page, Review, json};
use crate::workbench::{self, Input, Request, Side};
use std::io::Write;

pub fn diff(args: &DiffArgs) -> anyhow::Result<Outcome> {
    anyhow::ensure!(
        !args.summary || args.format != DocumentFormat::Json,
        "--summary is for text and Markdown. Leave it out, as JSON has every verdict"
    );
    // The earlier build is read before --build runs, which may replace it.
    let mut old = Batch::index(Request { build: None, kernel: None, ..args.selection.request(vec![args.old.clone()]) });
    let mut new = Batch::index(Request { kernel: None, ..args.selection.request(vec![args.new.clone()]) });
    if old.entries.is_empty() || new.entries.is_empty() {
        return Ok(Outcome::Incomplete);
    }
    let inventories = [old.inventory(), new.inventory()];
    let pairs = workbench::pair(&inventories[0], &inventories[1], args.selection.kernel.as_ref());
    if let Some(pattern) = &args.selection.kernel {
        let lacks_old = pairs.iter().all(|pair| pair.old.is_none());
        if lacks_old || pairs.iter().all(|pair| pair.new.is_none()) {
            let lacking = if lacks_old { &mut old } else { &mut new };
            lacking.report_no_match(pattern);
            return Ok(Outcome::Incomplete);
        }
    }
    let page = if args.format == DocumentFormat::Text { output::page() } else { Page::default() };
    let sources = Sources::new(args.selection.request(Vec::new()).source_roots);
    let comparisons = workbench::compare(
        &Input { workbench: &old.workbench, cancel: &old.cancel },
        &Input { workbench: &new.workbench, cancel: &new.cancel },
        pairs,
        |sides| Comparison::of(&sides, &sources, args.selection.launch(), args.all, page),
        |side, notice| {
            let (speaking, other) = match side {
                Side::Old => (&mut old.messages, &mut new.messages),
                Side::New => (&mut new.messages, &mut old.messages),
            };
            other.clear_bar();
            speaking.show(notice);
        },
    );
    old.messages.end_job(&old.workbench);
    new.messages.end_job(&new.workbench);

    let mut out = output::stdout();
    let review = || Review::of(&comparisons, Extent { is_summary: args.summary, is_whole: args.all });
    let written = match args.format {
        DocumentFormat::Text if args.summary => review().write_summary(&mut out, page),
        DocumentFormat::Text => report::write_comparisons(&mut out, &comparisons, page),
        DocumentFormat::Markdown => review().write_markdown(&mut out, output::page().look),
        DocumentFormat::Json => json::write(&mut out, &comparisons),
    };
    let fails = args.exit_code && comparisons.iter().any(Comparison::differs);
    let outcome = old.outcome().max(new.outcome()).max(if fails { Outcome::Failed } else { Outcome::Success });
    output::despite_closed_pipe(written.and_then(|()| out.flush()), outcome)
}
