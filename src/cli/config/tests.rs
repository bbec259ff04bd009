use super::*;
use crate::listing::ColumnChoices;

/// Users have stored files like this one. It must open in every release, so never edit it.
const VERSION_1: &str = include_str!("../../../tests/released/config.toml");

fn parse(text: &str) -> Result<Config> {
    Config::parse(text, Path::new("home/c.toml"))
}

#[test]
fn a_whole_version_1_file_opens() {
    let config = parse(VERSION_1).unwrap();
    assert_eq!((config.theme, config.ascii, config.poll), (Theme::Light, true, true));
    assert_eq!((config.keymap.as_deref(), config.preferences.side_pane), (Some("vim"), Some(false)));
    assert_eq!(config.source_roots, ["/srv/src", "home/beside"].map(PathBuf::from));
    let ColumnChoices { lanes_from, uniform, predicates, source, control, .. } = config.preferences.columns;
    assert!(control);
    assert_eq!((lanes_from, uniform, predicates, source), (Some(0), Some(false), Some(true), Some(false)));
}

#[test]
fn every_key_is_understood_and_documented() {
    let manual = include_str!("../../../docs/configuration.md");
    for key in KEYS {
        let mistake = parse(&format!("{key} = 1.5")).err().unwrap().to_string();
        assert!(!mistake.contains("no key") && manual.contains(&format!("| `{key}` |")), "{mistake}");
    }
}

#[test]
fn a_long_key_is_cut() {
    assert!(parse(&format!("'{}' = 1", "é".repeat(100_000))).err().unwrap().to_string().len() < 200);
}

#[test]
fn a_mistake_names_its_line_and_a_remedy() {
    let cases = [
        ("\nthem = 'dark'", r#"2: there is no key "them". The nearest is "theme""#),
        ("source_roots = []", r#"1: there is no key "source_roots". The nearest is "source-roots""#),
        ("lanes = true", r#"1: there is no key "lanes". The nearest is "lanes", under [columns]"#),
        ("[columns]\npoll = true", r#"2: there is no key "columns.poll". The nearest is "poll", above [columns]"#),
        ("[colums]\nline = true", r#"1: there is no key "colums". The nearest is "columns""#),
        ("theme = 'drak'", r#"1: theme must be "neutral", "dark" or "light""#),
        ("keymap = 'vi'", r#"1: keymap must be "default", "vim", "emacs" or a file that exists"#),
        ("source-roots = ['a', 1]", r#"1: source-roots must be a list of folders, like ["~/src"]"#),
        ("future = 1\nversion = 2", "2: this sasscope reads only version = 1. Update sasscope, or change the file"),
    ];
    for (text, message) in cases {
        assert_eq!(parse(text).err().unwrap().to_string(), format!("home/c.toml:{message}"));
    }
    let lines =
        |text: &str| Vec::from_iter(parse(text).err().unwrap().to_string().lines().map(|line| line[12..13].to_owned()));
    assert_eq!(lines("poll = 1\ntheme = 'dark'\nascii = 'yes'"), ["1", "3"]);
    assert_eq!(lines("\n\ntheme = dark"), ["3"]);
}
