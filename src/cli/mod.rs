//! The command line: arguments in, an exit status out.

mod args;
mod batch;
mod check;
mod completions;
mod config;
mod diff;
mod doctor;
mod explain;
mod manual;
mod output;
mod show;
mod signals;
mod sweep;
#[cfg(test)]
mod tests;
mod trials;
mod typo;
mod usage;

use crate::listing::{Look, safe};
use crate::tui;
use crate::workbench::Request;
use args::{Cli, Command, ExploreArgs};
use config::Config;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

/// How a command that ran to its end turned out. Later variants outrank earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Success = 0,
    /// A budget was broken, or `diff --exit-code` found a difference.
    Failed = 1,
    /// Some input could not be read. The cause has been printed.
    Incomplete = 2,
}

/// Runs sasscope with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = typo::check(&Vec::from_iter(std::env::args_os()))
        .and_then(|()| dispatch(usage::parse()))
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

fn dispatch(mut cli: Cli) -> anyhow::Result<Outcome> {
    let mut config = Config::default();
    if let Some((paths, selection)) = cli.selection() {
        selection.check_arguments(&paths)?;
        config = Config::of_user()?;
        output::set_look(config.look(&selection.appearance));
        if selection.source_root.is_empty() {
            selection.source_root.clone_from(&config.source_roots);
        }
        selection.library.extend_from_slice(&config.libraries);
    }
    match cli.command {
        Some(Command::List(args)) => show::list(&args),
        Some(Command::Report(args)) => show::report(&args),
        Some(Command::Dump(args)) => show::dump(&args),
        Some(Command::Diff(args)) => diff::diff(&args),
        Some(Command::Check(args)) => check::check(&args),
        Some(Command::Explain(args)) => explain::explain(&args),
        Some(Command::Sweep(args)) => sweep::sweep(&args),
        Some(Command::Try(args)) => trials::try_fixes(&args),
        Some(Command::Doctor(appearance)) => doctor::doctor(&appearance),
        Some(Command::Completions { shell }) => print(completions::script(shell).as_bytes()),
        Some(Command::Man) => print(&manual::man_page()?),
        None => explore(&cli.explore, &config),
    }
}

fn print(text: &[u8]) -> anyhow::Result<Outcome> {
    let mut out = output::stdout();
    out.write_all(text)?;
    out.flush()?;
    Ok(Outcome::Success)
}

fn explore(args: &ExploreArgs, config: &Config) -> anyhow::Result<Outcome> {
    let selection = &args.input.selection;
    let watch = args.watch || args.poll || selection.build.is_some() || args.run.is_some();
    if !watch {
        typo::check_order(&args.input.paths)?;
    }
    tui::run(tui::Options {
        request: Request { run: args.run.clone(), ..args.input.request() },
        launch: selection.launch(),
        watch,
        poll: args.poll || (config.poll && !args.no_poll),
        keymap: config.keymap(args.keymap.as_deref())?,
        look: Look { colour: !anstyle_query::no_color(), ..config.look(&selection.appearance) },
        preferences: config.preferences,
    })?;
    Ok(Outcome::Success)
}
