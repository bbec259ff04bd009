//! The `sweep` command.

use super::args::{Format, SweepArgs};
use super::batch::Messages;
use super::{Outcome, output, signals};
use crate::report::{Step, Tradeoff, json};
use crate::toolchain::lock;
use crate::workbench::{Notice, Subject, Workbench};
use std::io::Write;
use std::sync::Mutex;

pub fn sweep(args: &SweepArgs) -> anyhow::Result<Outcome> {
    let workbench = Workbench::new(args.selection.request(vec![args.file.clone()]));
    let cancel = signals::job();
    let launch = args.selection.launch();
    let messages = Mutex::new(Messages::default());
    let notify = |notice| lock(&messages).show(notice);
    notify(Notice::Compiling { done: 0, total: 1 });
    let subject = Subject::Source(&args.file);
    let swept =
        workbench.sweep(subject, launch, &cancel, |entry, analysis| Step::of(entry, &analysis, launch), &notify);
    lock(&messages).end_job(&workbench);
    let Some(kernels) = swept? else { return Ok(Outcome::Incomplete) };
    let kernels: Vec<Tradeoff> = kernels.iter().map(|kernel| Tradeoff::of(kernel, Step::clone)).collect();

    let mut out = output::stdout();
    if args.format == Format::Json {
        json::write(&mut out, &kernels)?;
    } else {
        for (position, kernel) in kernels.iter().enumerate() {
            write!(out, "{}", if position > 0 { "\n" } else { "" })?;
            kernel.write_text(&mut out, output::page())?;
        }
    }
    out.flush()?;
    Ok(Outcome::Success)
}
