use crate::listing::Role;
use crate::listing::code::*;

fn with_role(language: Language, line: &str, role: Role) -> Vec<String> {
    let spans = language.highlight(line, None).0;
    assert_eq!(spans.iter().map(|span| &*span.text).collect::<String>(), line);
    spans.into_iter().filter(|span| span.role == role).map(|span| span.text.into_owned()).collect()
}

#[test]
fn each_language_has_its_own_words_and_comments() {
    let cuda = r#"for (int é = 1; "a\"//" ; ) // if"#;
    assert_eq!(with_role(Language::Cuda, cuda, Role::FlowOpcode), ["for"]);
    assert_eq!(with_role(Language::Cuda, cuda, Role::Faint), ["// if"]);
    assert_eq!(with_role(Language::Python, "x = n // 2 # half", Role::Faint), ["# half"]);
    assert_eq!(with_role(Language::Ptx, "  @%p1 add.s32 %r1, x, 1;", Role::Opcode), ["add"]);
}

#[test]
fn comments_run_across_lines() {
    let lines = ["a /*/ b", "", "c */ d // /*", "e"].map(Box::from);
    assert_eq!(Language::Cuda.openings(&lines), [None, Some("*/"), Some("*/"), None]);
}
