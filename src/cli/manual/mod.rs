//! What is written from the definitions of the commands: the man page and docs/commands.md.

#[cfg(test)]
mod tests;

use super::args::{Cli, EXAMPLES, EXIT_STATUS};
use clap::{Arg, Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use std::io;

const DESCRIPTION: &str = "With no command, sasscope opens the kernels under each PATH in an explorer, where ? lists \
    the keys. It shows where register pressure peaks, what is live there, what spilled, and what that costs in \
    occupancy. The commands print the same for shells and scripts.";

const ENVIRONMENT: [(&str, &str); 6] = [
    ("SASSCOPE_NVDISASM, SASSCOPE_NVCC, SASSCOPE_PTXAS, SASSCOPE_NCU", "The program to run, in place of those found"),
    ("SASSCOPE_NVDISASM_TIMEOUT", "Seconds to allow each run of nvdisasm"),
    ("XDG_CONFIG_HOME", "Holds sasscope/config.toml and sasscope/keymap.toml; ~/.config if unset"),
    ("XDG_CACHE_HOME", "Holds the disassembled kernels, in sasscope/; ~/.cache if unset"),
    ("NO_COLOR", "Turns colour off"),
    ("VISUAL, EDITOR", "The editor that the explorer opens"),
];

fn definitions() -> Command {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    root
}

fn takes(command: &Command, argument: &Arg) -> bool {
    command.get_arguments().any(|flag| flag.get_id() == argument.get_id())
}

/// The explorer's arguments that some command takes too.
fn shared(root: &Command) -> impl Iterator<Item = &Arg> {
    root.get_arguments().filter(|argument| root.get_subcommands().any(|command| takes(command, argument)))
}

/// A sentence on which of the explorer's arguments a command takes.
fn shared_by(command: &Command, root: &Command) -> String {
    let name = |argument: &Arg| argument.get_long().map_or("`PATH`".to_owned(), |long| format!("`--{long}`"));
    let names = |is_taken: bool| {
        let flags = shared(root).filter(|flag| flag.get_id() != "help" && takes(command, flag) == is_taken);
        Vec::from_iter(flags.map(name))
    };
    match (names(true), names(false)) {
        (_, left) if left.is_empty() => " It takes every shared argument.".to_owned(),
        (taken, _) if taken.is_empty() => String::new(),
        (taken, left) if taken.len() < left.len() => format!(" It takes {}.", taken.join(", ")),
        (_, left) => format!(" It takes the shared arguments except {}.", left.join(", ")),
    }
}

fn usage(command: &Command) -> String {
    let usage = command.clone().render_usage().to_string();
    usage.lines().next().unwrap_or_default().trim_start_matches("Usage: ").to_owned()
}

/// One page, with a section for each command.
pub fn man_page() -> io::Result<Vec<u8>> {
    let root = definitions();
    let (man, mut page) = (Man::new(root.clone()).title("SASSCOPE").date("\"\""), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    let mut start = Roff::new();
    start.control("SH", ["SYNOPSIS"]).text([roman(usage(&root))]).control("br", []);
    start.text([roman("sasscope <COMMAND> ...")]).control("SH", ["DESCRIPTION"]).text([roman(DESCRIPTION)]);
    start.to_writer(&mut page)?;
    let is_shared = |argument: &Arg| shared(&root).any(|flag| flag.get_id() == argument.get_id());
    let headed = root.clone().mut_args(|argument| {
        let heading = if is_shared(&argument) { "Shared arguments" } else { "Explorer options" };
        argument.help_heading(heading)
    });
    Man::new(headed).render_options_section(&mut page)?;
    Roff::new().control("SH", ["COMMANDS"]).to_writer(&mut page)?;
    for command in root.get_subcommands() {
        let about = command.get_about().unwrap_or_default();
        let mut section = Roff::new();
        section.control("SS", [command.get_name()]).text([bold(usage(command))]).control("PP", []);
        section.text([roman(format!("{about}.{}", shared_by(command, &root)))]).to_writer(&mut page)?;
        let mut parts = Vec::new();
        let unshared = command.clone().mut_args(|argument| {
            let is_described = is_shared(&argument);
            argument.hide(is_described)
        });
        Man::new(unshared).render_options_section(&mut parts)?;
        // The heading would end the command's section.
        page.extend(String::from_utf8_lossy(&parts).replace(".SH OPTIONS\n", "").bytes());
    }
    let mut end = Roff::new();
    end.control("SH", ["EXAMPLES"]).control("nf", []).text([roman(EXAMPLES)]).control("fi", []);
    end.control("SH", ["EXIT STATUS"]).text([roman(EXIT_STATUS)]).control("SH", ["ENVIRONMENT"]);
    for (names, meaning) in ENVIRONMENT {
        end.control("TP", []).text([bold(names)]).text([roman(meaning)]);
    }
    end.to_writer(&mut page)?;
    Ok(page)
}
