//! The `try` command.

use super::args::{Format, TryArgs};
use super::batch::Messages;
use super::{Outcome, output, signals};
use crate::listing::text::count;
use crate::report::{Tried, json};
use crate::toolchain::lock;
use crate::workbench::{Siblings, Subject, TriedKernel, Workbench};
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::Duration;

pub fn try_fixes(args: &TryArgs) -> anyhow::Result<Outcome> {
    let workbench = Workbench::new(args.selection.request(vec![args.file.clone()]));
    let cancel = signals::job();
    let launch = args.selection.launch();
    let messages = Mutex::new(Messages::default());
    let notify = |notice| lock(&messages).show(notice);
    let time_limit = Duration::from_secs(args.time_limit.into());
    let tried = workbench.try_fixes(Subject::Source(&args.file), launch, time_limit, &cancel, &notify);
    lock(&messages).end_job(&workbench);
    let Some(kernels) = tried? else { return Ok(Outcome::Incomplete) };

    let mut out = output::stdout();
    let reports = kernels.iter().map(|kernel| Tried::of(kernel, launch));
    if let Some(number) = args.patch {
        // A patch must reach `git apply` byte for byte, but a terminal only as text.
        let patch = patch_of(&kernels, number.into())?;
        if std::io::stdout().is_terminal() {
            patch.lines().try_for_each(|line| writeln!(out, "{}", crate::listing::safe(line)))?;
        } else {
            std::io::stdout().write_all(patch.as_bytes())?;
        }
    } else if args.format == Format::Json {
        json::write(&mut out, &Vec::from_iter(reports))?;
    } else {
        let (shown, idle): (Vec<_>, Vec<_>) =
            reports.partition(|report| kernels.len() == 1 || !report.had_nothing_to_try());
        let mut texts = Vec::from_iter(shown.iter().map(|report| report.text(args.all, output::page())));
        if !idle.is_empty() {
            let number = count(idle.len(), if texts.is_empty() { "kernel" } else { "other kernel" });
            let lead = format!(
                "Nothing to try for {number}: none of the edits and flags that try knows would help, or fits this source."
            );
            let shared = idle[0].limits.iter().filter(|limit| idle.iter().all(|other| other.limits.contains(limit)));
            texts.push([&lead].into_iter().chain(shared).map(|line| format!("{line}\n")).collect());
        }
        out.write_all(texts.join("\n").as_bytes())?;
    }
    out.flush()?;
    Ok(lock(&messages).outcome())
}

fn patch_of(kernels: &[TriedKernel], number: usize) -> anyhow::Result<&str> {
    let with_trials = Vec::from_iter(kernels.iter().filter(|kernel| !kernel.trials.is_empty()));
    anyhow::ensure!(with_trials.len() <= 1, "{} kernels have trials. Choose one with --kernel", with_trials.len());
    let trials = with_trials.first().map_or(&[][..], |kernel| &kernel.trials);
    let Some(trial) = trials.get(number - 1) else {
        anyhow::bail!("there is no trial {number}: {} helped. Leave out --patch to see them", trials.len());
    };
    let arguments = trial.arguments.join(" ");
    let Some(patch) = &trial.patch else {
        anyhow::bail!("trial {number} has no patch. Add {arguments} to the compiler's arguments");
    };
    if !arguments.is_empty() {
        output::warning(&format!("trial {number} also needs {arguments} among the compiler's arguments"));
    }
    if trial.leaves_folder() {
        output::warning("the patch is for a file outside this folder: give git apply --unsafe-paths");
    }
    if matches!(&trial.siblings, Siblings::Compiled(harms) if !harms.is_empty()) {
        output::warning(&format!("trial {number} harms other instantiations. Leave out --patch to see which"));
    }
    Ok(patch)
}
