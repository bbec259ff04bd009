//! A mistyped command would otherwise be taken for a file to explore.

#[cfg(test)]
mod tests;

use super::args::Cli;
use anyhow::{Result, bail};
use clap::CommandFactory;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub fn check(arguments: &[OsString]) -> Result<()> {
    let Some(word) = arguments.get(1).and_then(|word| word.to_str()) else { return Ok(()) };
    // These wait for a path that is yet to be made.
    let waits = |argument: &OsString| {
        argument.to_str().is_some_and(|flag| {
            ["-w", "--watch", "--poll", "--build", "--run"].iter().any(|watching| flag.starts_with(watching))
        })
    };
    if !word.chars().all(char::is_alphabetic) || Path::new(word).exists() || arguments.iter().any(waits) {
        return Ok(());
    }
    let cli = Cli::command();
    let names = cli.get_subcommands().map(clap::Command::get_name).chain(["help"]);
    match names.map(|name| (strsim::damerau_levenshtein(&word.to_lowercase(), name), name)).min() {
        Some((edits, name)) if name != word && edits <= name.len() / 3 => {
            bail!("`{word}` is neither a command nor a file. Did you mean `sasscope {name}`?")
        }
        _ => Ok(()),
    }
}

/// So would a command that comes after an option.
pub fn check_order(paths: &[PathBuf]) -> Result<()> {
    let cli = Cli::command();
    match paths.first().filter(|path| !path.exists()).and_then(|path| cli.find_subcommand(path)) {
        Some(command) => bail!("the command goes before its options. Start with `sasscope {}`", command.get_name()),
        None => Ok(()),
    }
}
