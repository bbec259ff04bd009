//! The command line: arguments in, an exit status out.

mod args;
mod batch;
mod check;
mod diff;
mod explain;
mod output;
mod show;
mod signals;
mod sweep;
mod typo;

use crate::listing::safe;
use crate::tui;
use args::{Cli, Command};
use clap::Parser;
use std::io::ErrorKind;
use std::process::ExitCode;

/// How a command that ran to its end turned out. Later variants outrank earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Success = 0,
    OverBudget = 1,
    /// Some input could not be read. The cause has been printed.
    Incomplete = 2,
}

/// Runs sasscope with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = typo::check(&Vec::from_iter(std::env::args_os()))
        .and_then(|()| dispatch(Cli::parse()))
        .unwrap_or_else(|error| {
            if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
                return Outcome::Success;
            }
            error.downcast_ref().into_iter().for_each(output::log_of);
            format!("{error:#}").lines().for_each(|line| output::error(&safe(line)));
            Outcome::Incomplete
        });
    signals::yield_to_signal();
    ExitCode::from(outcome as u8)
}

fn dispatch(cli: Cli) -> anyhow::Result<Outcome> {
    cli.check_arguments()?;
    match cli.command {
        Some(Command::List(args)) => show::list(&args),
        Some(Command::Report(args)) => show::report(&args),
        Some(Command::Dump(args)) => show::dump(&args),
        Some(Command::Diff(args)) => diff::diff(&args),
        Some(Command::Check(args)) => check::check(&args),
        Some(Command::Explain(args)) => explain::explain(&args),
        Some(Command::Sweep(args)) => sweep::sweep(&args),
        None => {
            let args = cli.explore;
            let (request, launch) = (args.input.request(), args.input.selection.launch());
            tui::run(tui::Options {
                request,
                launch,
                watch: args.watch || args.poll || args.input.selection.build.is_some(),
                poll: args.poll,
                keymap: args.keymap,
            })?;
            Ok(Outcome::Success)
        }
    }
}
