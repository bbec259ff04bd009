//! Scripts that complete commands and options in a shell.
//!
//! The generator does not expect a first word that may be either a command or a path, so two of its scripts are mended.

#[cfg(test)]
mod tests;

use super::args::Cli;
use clap::CommandFactory;
use clap_complete::Shell;

pub fn script(shell: Shell) -> String {
    let (mut root, mut script) = (Cli::command(), Vec::new());
    clap_complete::generate(shell, &mut root, "sasscope", &mut script);
    let (script, commands) =
        (String::from_utf8_lossy(&script), Vec::from_iter(root.get_subcommands().map(|command| command.get_name())));
    match shell {
        Shell::Zsh => mend_zsh(&script, &commands.join("|")),
        Shell::Fish => mend_fish(&script, &commands.join(" ")),
        _ => script.into_owned(),
    }
}

/// As generated, it looks for the command in the third word, and takes every word after a path for another.
fn mend_zsh(script: &str, commands: &str) -> String {
    let choice = format!(
        "    local -a positionals=('1: :{{_sasscope_commands; _files}}' '*:PATH:_files')
    [[ $CURRENT -gt 2 && $words[2] = ({commands}) ]] && positionals=(':: :_sasscope_commands' '*::: :->sasscope')
    local context"
    );
    let lines = script.split_inclusive('\n').filter(|line| !line.starts_with("'::compiler_arguments"));
    String::from_iter(lines.map(|line| if line.starts_with("'::paths") { "'*:PATH:_files' \\\n" } else { line }))
        .replacen("'*:PATH:_files' \\\n\":: :_sasscope_commands\" \\\n\"*::: :->sasscope\"", "\"${positionals[@]}\"", 1)
        .replacen("    local context", &choice, 1)
        .replace("'*::paths", "'*:paths")
        .replace("$line[3]", "$line[1]")
}

/// As generated, it offers the explorer's options only before the first path.
fn mend_fish(script: &str, commands: &str) -> String {
    ["-s", "-l"].iter().fold(script.to_owned(), |script, option| {
        let wider = format!("\"not __fish_seen_subcommand_from {commands}\" {option} ");
        script.replace(&format!("\"__fish_sasscope_needs_command\" {option} "), &wider)
    })
}
