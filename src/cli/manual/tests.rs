use super::*;

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let short = argument.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
        let dashes = if argument.is_last_set() { "-- " } else { "" };
        let mut meaning = argument.get_help().unwrap_or_default().to_string();
        if argument.get_action().takes_values() {
            let values = argument.get_possible_values();
            let values = Vec::from_iter(values.iter().map(|value| format!("`{}`", value.get_name())));
            meaning.extend((!values.is_empty()).then(|| format!(". One of {}", values.join(", "))));
            let default = argument.get_default_values().first();
            meaning.extend(default.map(|value| format!(". Default: `{}`", value.display())));
        }
        format!("| `{}` | {meaning} |\n", format!("{short}{dashes}{argument}").replace('|', "\\|"))
    };
    let rows: String = arguments.map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn reference() -> String {
    let root = definitions();
    let examples = String::from_iter(EXAMPLES.lines().map(|line| line.trim_start().to_owned() + "\n"));
    let mut text = format!("\n```text\n{examples}```\n\nExit status: {EXIT_STATUS}\n");
    text += &format!("\n## Shared arguments\n{}", table(shared(&root)));
    text += &format!("\n## The explorer\n\n`{}`\n\nIt takes every shared argument.\n", usage(&root));
    text += &table(root.get_arguments().filter(|argument| shared(&root).all(|flag| flag != *argument)));
    for command in root.get_subcommands() {
        let (name, about) = (command.get_name(), command.get_about().unwrap());
        text += &format!("\n## {name}\n\n`{}`\n\n{about}.{}\n", usage(command), shared_by(command, &root));
        text += &table(command.get_arguments().filter(|argument| !takes(&root, argument)));
    }
    let variables = ENVIRONMENT.map(|(names, meaning)| format!("| `{}` | {meaning} |\n", names.replace(", ", "`, `")));
    text + "\n## Environment\n\n| Variable | Meaning |\n|---|---|\n" + &variables.concat()
}

#[test]
fn the_manual_lists_the_current_commands() {
    crate::generated::check("docs/commands.md", &reference());
}

#[test]
fn the_man_page_has_every_command_and_option() {
    let (page, root) = (String::from_utf8(man_page().unwrap()).unwrap().replace("\\-", "-"), definitions());
    let sections = Vec::from_iter(page.split("\n.SS "));
    assert_eq!(sections.len(), root.get_subcommands().count() + 1);
    for (command, section) in [&root].into_iter().chain(root.get_subcommands()).zip(&sections) {
        for argument in command.get_arguments().filter(|argument| argument.get_id() != "help") {
            let home = if takes(&root, argument) { sections[0] } else { section };
            let help = argument.get_help().unwrap().to_string().replace('\'', "\\*(Aq");
            assert!(home.contains(&help), "{} {argument}", command.get_name());
            assert!(argument.get_long().is_none_or(|long| home.contains(&format!("--{long}"))), "{argument}");
        }
    }
}
