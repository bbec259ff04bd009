//! The `explain` command.

use super::args::{ExplainArgs, ExplainFormat};
use super::batch::Batch;
use super::{Outcome, output};
use crate::analysis::Analysis;
use crate::explain::{EVERYTHING, Explainer};
use crate::insight::{Insight, SourceLine};
use crate::listing::safe;
use crate::load::{Entry, Sources};
use crate::report::{self, Diagnostics, Explanation, Page, Summary, json};
use anyhow::ensure;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::{self, Write};

/// Prose is hard to read in longer lines.
const WIDTH: usize = 110;
const ENTRIES: usize = 8;

/// One kernel's output, and what is wrong with the sources behind it.
struct Answer {
    text: io::Result<String>,
    warnings: BTreeSet<String>,
}

pub fn explain(args: &ExplainArgs) -> anyhow::Result<Outcome> {
    let request = args.input.request();
    let sources = Sources::new(request.source_roots.clone());
    let page = output::page();
    let mut batch = Batch::index(request);
    batch.warn_of_impossible(args.input.selection.launch());
    let answers = batch.collect(|entry, analysis| answer(args, entry, &analysis, &sources, page))?;
    let kernels = answers.len();
    let answers = Vec::from_iter(answers.into_iter().flatten());
    if let Some(address) = args.at.filter(|_| kernels > 0) {
        ensure!(
            !answers.is_empty(),
            "no instruction is at {address:#x}. Addresses count from the kernel's start; `sasscope dump` lists them"
        );
    }
    let warnings: BTreeSet<&String> = answers.iter().flat_map(|answer| &answer.warnings).collect();
    warnings.into_iter().take(ENTRIES).for_each(|warning| output::warning(&safe(warning)));

    let texts = answers.into_iter().map(|answer| answer.text).collect::<io::Result<Vec<String>>>()?;
    let mut out = output::stdout();
    match args.format {
        ExplainFormat::Text => out.write_all(texts.join("\n").as_bytes())?,
        ExplainFormat::Lines => out.write_all(texts.concat().as_bytes())?,
        ExplainFormat::Json => {
            let mut document = json::Document::new(&mut out);
            texts.iter().try_for_each(|text| document.push(text))?;
            document.finish()?;
        }
    }
    out.flush()?;
    Ok(batch.outcome())
}

/// `None` if the kernel has no instruction at the address asked for.
fn answer(args: &ExplainArgs, entry: &Entry, analysis: &Analysis, sources: &Sources, page: Page) -> Option<Answer> {
    let row = match args.at {
        Some(address) => {
            analysis.kernel.code.instructions.binary_search_by_key(&address, |instruction| instruction.address).ok()?
        }
        None => analysis.peaks.first()?.row,
    };
    let warnings = RefCell::new(BTreeSet::new());
    let source = |line: &SourceLine| {
        let file = match sources.get(&line.file, entry) {
            Ok(file) => file,
            Err(problem) => {
                warnings.borrow_mut().insert(problem.to_string());
                return None;
            }
        };
        if file.is_newer {
            let warning = format!(
                "{}: it is newer than the build, so quoted lines may be wrong. Build it again",
                file.path.display()
            );
            warnings.borrow_mut().insert(warning);
        }
        file.line(line.line).map(str::to_owned)
    };
    let launch = args.input.selection.launch();
    let explainer = Explainer {
        analysis,
        insight: &Insight::named(analysis, &sources.program(entry)),
        launch,
        source: &source,
        width: page.width.map_or(WIDTH, |width| width.min(WIDTH)),
        limit: if args.all { EVERYTHING } else { ENTRIES },
    };
    let summary = Summary::of(entry, analysis, launch);
    let text = match args.format {
        ExplainFormat::Text => Ok(report::explanation_text(&summary, &explainer, row, args.at.is_some(), page)),
        ExplainFormat::Lines => Ok(Diagnostics { entry, sources, look: page.look }.findings(&explainer, row)),
        ExplainFormat::Json => json::text(&Explanation::of(summary, &explainer, row)),
    };
    Some(Answer { text, warnings: warnings.into_inner() })
}
