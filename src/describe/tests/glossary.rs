use crate::describe::glossary::*;
use crate::sass::class;

#[test]
fn every_opcode_of_the_effects_table_has_a_description() {
    let missing: Vec<_> = crate::sass::opcodes().filter(|name| opcode(name).is_none()).collect();
    assert!(missing.is_empty(), "add a line to src/describe/opcodes.txt for each of {missing:?}");
}

#[test]
fn the_files_name_only_real_opcodes_and_describe_each_once() {
    let mut seen = std::collections::HashSet::new();
    for name in OPCODES.iter().flat_map(|entry| entry.names.split(' ')) {
        assert!(class(name).is_some() && seen.insert(name), "{name}");
    }
    for entry in MODIFIERS.iter().chain(&*OPERANDS) {
        assert!(entry.scope.split(' ').all(|name| name == "*" || class(name).is_some()), "{}", entry.scope);
        assert_eq!(entry.meaning_of("?"), None, "{}", entry.names);
    }
}

#[test]
fn a_modifier_means_what_it_does_for_its_opcode() {
    for (opcode, word, meaning) in [
        ("SHF", "HI", Some("keeps the high word")),
        ("UIMAD", "HI", Some("keeps the high 32 bits of 64")),
        ("FADD", "HI", None),
        ("HMMA", "16816", Some("the shape: m = 16, n = 8, k = 16")),
        ("IMMA", "8832", Some("the shape: m = 8, n = 8, k = 32")),
        ("HGMMA", "64x128x16", Some("the shape: m = 64, n = 128, k = 16")),
        ("LDG", "U16", Some("unsigned 16-bit integers")),
        ("LDG", "U160", None),
    ] {
        assert_eq!(modifier(opcode, word, &[]).as_deref(), meaning, "{opcode}.{word}");
    }
}
