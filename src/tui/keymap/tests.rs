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

/// Users have stored these names and this form. Add to them, and never take one away.
#[test]
fn a_whole_version_1_file_opens() {
    let names = "hottest next-peak previous-peak list-peaks next-spill previous-spill next-related show-findings show-live \
        show-occupancy describe next-pane next-tab previous-tab larger-block smaller-block set-block-size \
        toggle-side-pane show-source next-frame toggle-ptx edit next-branch previous-branch next-call previous-call \
        follow back forward who-jumps-here follow-wait go-to diff next-change previous-change builds pin-baseline \
        sweep search next-match previous-match filter-spills choose-filter filter-regex more-context less-context \
        pick-register next-write previous-write next-read previous-read toggle-lanes toggle-uniform \
        toggle-predicates toggle-line-column toggle-control copy mark copy-all down up page-down page-up \
        half-page-down half-page-up first last scroll-left scroll-right center kernels sort next-kernel \
        previous-kernel reload messages palette help accept cancel quit";
    let bindings = names.split(' ').zip('\u{4e00}'..).map(|(name, key)| format!("'{key}' = '{name}'\n"));
    let text = format!(
        "version = 1\nextends = 'none'\n[dialog]\n'ctrl-o' = 'sort'\n[listing]\n'space f12' = 'hottest'\nq = 'none'\n{}",
        String::from_iter(bindings)
    );
    let keymap = Keymap::load(None, Some(file(&text).path())).unwrap();
    assert_eq!(lookup(&keymap, "space f12"), Lookup::Bound(Command::Hottest));
    assert_eq!(keymap.lookup(Context::Dialog, &["ctrl-o".parse().unwrap()]), Lookup::Bound(Command::Sort));
    for (name, key) in names.split(' ').zip('\u{4e00}'..) {
        assert!(
            matches!(lookup(&keymap, &key.to_string()), Lookup::Bound(command) if command.name() == name),
            "{name}"
        );
    }
}
