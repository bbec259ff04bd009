use super::file::BUILT_IN;
use super::*;

fn lookup(keymap: &Keymap, keys: &str) -> Lookup {
    let keys: Vec<Key> = keys.split(' ').map(|key| key.parse().unwrap()).collect();
    keymap.lookup(Context::Listing, &keys)
}

fn file(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

#[test]
fn every_built_in_keymap_reaches_every_command() {
    for (name, _) in BUILT_IN {
        let keymap = Keymap::load(Some(name), None).unwrap();
        for command in Command::all() {
            assert!(!keymap.any_keys(command).is_empty(), "{name} has no key for {}", command.name());
        }
    }
}

#[test]
fn a_key_has_one_spelling() {
    for (written, shown) in [("shift-g", "G"), ("CTRL-X", "Ctrl-x"), ("alt--", "Alt--"), ("f", "f"), ("f12", "F12")] {
        assert_eq!(written.parse::<Key>().unwrap().to_string(), shown);
    }
}

#[test]
fn overrides_rebind_unbind_and_choose_a_base() {
    let overrides = file("extends = 'vim'\n[listing]\nq = 'none'\n'space s' = 'next-spill'\nz = 'quit'");
    let keymap = Keymap::load(None, Some(overrides.path())).unwrap();
    assert_eq!(lookup(&keymap, "q"), Lookup::Unbound);
    assert_eq!(lookup(&keymap, "space"), Lookup::Prefix);
    assert_eq!(lookup(&keymap, "space s"), Lookup::Bound(Command::NextSpill));
    assert_eq!(lookup(&keymap, "g g"), Lookup::Bound(Command::First));
    assert_eq!((lookup(&keymap, "z"), lookup(&keymap, "z z")), (Lookup::Bound(Command::Quit), Lookup::Unbound));

    let keymap = Keymap::load(Some("emacs"), Some(overrides.path())).unwrap();
    assert_eq!((lookup(&keymap, "g"), lookup(&keymap, "q")), (Lookup::Bound(Command::First), Lookup::Unbound));

    let chosen = file("[listing]\nz = 'help'");
    let keymap = Keymap::load(chosen.path().to_str(), Some(overrides.path())).unwrap();
    assert_eq!(lookup(&keymap, "z"), Lookup::Bound(Command::Help));
}

#[test]
fn a_mistake_names_its_line_and_a_remedy() {
    let cases = [
        (
            "[listing]\nj = 'down'\nx = 'next-spil'",
            "k.toml:3: there is no command \"next-spil\". The nearest is \"next-spill\"",
        ),
        ("[listing]\ngg = 'first'", "k.toml:2: \"gg\" is not a key"),
        ("[listing]\ng = 'first'\n'g g' = 'last'", "k.toml:3: \"g\" and \"g g\" cannot both be bound"),
        ("[listing]\nctrl-i = 'help'", "k.toml:2: terminals send \"ctrl-i\" as tab"),
        ("[listing]\nctrl-c = 'help'", "k.toml:2: Ctrl-c always quits"),
        ("\nversion = 2\nfuture = 1", "k.toml:2: this sasscope reads keymaps of version 1, not 2"),
        ("extends = 'vi'", "k.toml:1: there is no keymap \"vi\""),
        ("\n\n[listng]", "k.toml:3: unknown field `listng`"),
        ("[listing]\nj = down", "k.toml:2: "),
    ];
    for (text, start) in cases {
        let message = Layer::parse(text, "k.toml").err().unwrap().to_string();
        assert!(message.starts_with(start), "{message}");
    }
    assert!(Keymap::load(Some("vi"), None).unwrap_err().to_string().contains("default, vim and emacs"));
}

#[test]
fn every_mistake_is_reported_whatever_the_encoding() {
    let text = "\u{feff}extends = 'vi'\n[dialog]\ngg = 'first'\n[listing]\nx = 'next-spil'";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let stored = file("");
        std::fs::write(&stored, bytes).unwrap();
        let message = Keymap::load(stored.path().to_str(), None).unwrap_err().to_string();
        assert_eq!(Vec::from_iter(message.lines().filter_map(|line| line.split(':').nth(1))), ["1", "3", "5"]);
    }
}

/// The reference tables: the default keys, and what the other keymaps add.
fn reference() -> String {
    let keymaps = BUILT_IN.map(|(name, _)| Keymap::built_in(name).unwrap());
    let quoted = |keys: Vec<String>| keys.iter().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(" ");
    let row = |context: Context, command: Command| {
        let [default, vim, emacs] = keymaps.each_ref().map(|keymap| Vec::from_iter(keymap.keys(context, command)));
        let added = |keys: Vec<String>| quoted(keys.into_iter().filter(|key| !default.contains(key)).collect());
        let (name, summary, keys) = (command.name(), command.summary(), quoted(default.clone()));
        (!default.is_empty())
            .then(|| format!("| {keys} | {summary} | `{name}` | {} | {} |\n", added(vim), added(emacs)))
    };
    let table = |title: &str, context: Context, commands: Vec<Command>| {
        let rows: String = commands.into_iter().filter_map(|command| row(context, command)).collect();
        format!(
            "\n### {title}\n\n| Keys | Action | Command | `vim` adds | `emacs` adds |\n|---|---|---|---|---|\n{rows}"
        )
    };
    let groups = Command::GROUPS.iter().map(|(title, commands)| table(title, Context::Listing, commands.to_vec()));
    groups.chain([table("In the picker, menus and prompts", Context::Dialog, Command::all().collect())]).collect()
}

#[test]
fn the_manual_lists_the_current_keys() {
    crate::generated::check("docs/keys.md", &reference());
}

/// The file binds every released command.
#[test]
fn a_whole_version_1_file_opens() {
    let text = include_str!("../../../tests/released/keymap.toml");
    let keymap = Keymap::load(None, Some(file(text).path())).unwrap();
    assert_eq!(keymap.lookup(Context::Dialog, &["ctrl-o".parse().unwrap()]), Lookup::Bound(Command::Sort));

    let stored: toml::Table = text.parse().unwrap();
    for (keys, name) in stored["listing"].as_table().unwrap() {
        let found = match lookup(&keymap, keys) {
            Lookup::Bound(command) => command.name(),
            Lookup::Prefix | Lookup::Unbound => NONE,
        };
        assert_eq!(Some(found), name.as_str(), "{keys}");
    }
}

#[test]
fn every_released_key_name_is_read_in_any_case() {
    let names = "Enter Esc Space Tab Backspace Delete Insert Up Down Left Right Home End PageUp PageDown F1 F24 \
        Shift-Tab Ctrl-Alt-Shift-Up Ctrl-Space é Alt-é -";
    for name in names.split(' ') {
        for written in [name.to_owned(), name.to_ascii_lowercase(), name.to_ascii_uppercase()] {
            assert_eq!(written.parse::<Key>().unwrap().to_string(), name);
        }
    }
    assert_ne!("g".parse::<Key>(), "G".parse::<Key>());
}
