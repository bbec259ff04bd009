use super::table::TABLE;
use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;

/// A line of `forms.txt`.
struct Case {
    line: &'static str,
    instruction: Instruction,
    arch: Option<Arch>,
    sets: &'static str,
    notes: Vec<&'static str>,
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("forms.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let mut fields = line.split(" ; ");
        let (arch, text) = fields.next().unwrap().split_once(' ').unwrap();
        let sets = fields.next().unwrap();
        let (words, notes): (Vec<_>, _) = fields.flat_map(|notes| notes.split(' ')).partition(|n| n.starts_with("0x"));
        let words: Vec<u64> = words.iter().map(|word| u64::from_str_radix(&word[2..], 16).unwrap()).collect();
        let instruction = Instruction { text: text.into(), encoding: words.try_into().ok(), ..Instruction::default() };
        Case { line, instruction, arch: (arch != "any").then(|| arch.parse().unwrap()), sets, notes }
    })
}

fn table_names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().flat_map(|row| row.names.split(' '))
}

#[test]
fn every_form_has_its_expected_effects() {
    let wrong = cases().filter_map(|case| {
        let found = effects(&case.instruction, case.arch);
        let sets = format!("{} -> {}", found.reads, found.writes);
        let doubt = found.doubt.map(|doubt| if doubt == Doubt::UnknownOpcode { "unknown" } else { "hidden" });
        let notes: Vec<_> = found.partial.then_some("partial").into_iter().chain(doubt).collect();
        (sets.trim() != case.sets || notes != case.notes)
            .then(|| format!("{}\n    found {sets} {notes:?}\n", case.line))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn every_name_in_the_table_has_a_form() {
    let understood = cases().filter(|case| !case.notes.contains(&"unknown"));
    let covered: HashSet<_> = understood.filter_map(|case| Some(row::find(&case.instruction.syntax())?.0)).collect();
    let missing: Vec<_> = table_names().filter(|name| !covered.contains(name)).collect();
    assert!(missing.is_empty(), "add a line to forms.txt for each of {missing:?}");
}

#[test]
fn a_name_has_one_row_and_an_opcode_one_class() {
    let mut seen = HashSet::new();
    for row in TABLE {
        for name in row.names.split(' ') {
            assert!(seen.insert(name), "{name} is in two rows");
            assert!(name.matches('.').count() <= 1, "{name} has more than one modifier");
            // The compiler makes moves out of arithmetic, to even out the pipes.
            let is_move_in_disguise = name.contains('.') && row.class == Class::Move;
            assert!(is_move_in_disguise || class(Syntax::of(name).opcode) == Some(row.class), "{name}");
        }
    }
    assert_eq!(
        (class("DFMA"), class("UTMALDG"), class("FROB")),
        (Some(Class::Double), Some(Class::GlobalMemory), None)
    );
}

#[test]
fn access_sizes_come_from_modifiers() {
    for (mnemonic, bytes) in [
        ("LDL.LU", 4),
        ("STL.U8", 1),
        ("LDS.S16", 2),
        ("LDS.U.64", 8),
        ("LDG.E.LTC128B.CONSTANT", 4),
        ("LDGSTS.E.BYPASS.LTC256B.128", 16),
        ("STG.E.ENL2.256", 32),
        ("RED.E.ADD.F64.RN", 8),
        ("REDG.E.ADD.BF16x8.RN", 16),
        ("LDSM.16.MT88.2", 8),
    ] {
        assert_eq!(access_bytes(&Syntax::of(mnemonic)), bytes, "{mnemonic}");
    }
}

const SHAPES: &str = "(x|168)?[0-9]{1,5}|[0-9]{1,5}x[0-9]{1,5}x[0-9]{1,5}|[0-9]{1,3}(dp[0-9]{1,5}bit|D)";
const TYPES: &str = "F64x[0-9]{1,3}|TF32|SP|CAS|B|";

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn garbled_text_still_reads_its_guard(
        name in prop::sample::select(table_names().collect::<Vec<_>>()),
        modifiers in prop::collection::vec(prop_oneof![SHAPES, TYPES], 0..5),
        operands in r"(U?[RP][0-9]{1,3}|U?PR|2D|desc|0x[0-9a-f]{0,9}|, |[ -~]){0,12}",
        encoding: Option<[u64; 2]>,
    ) {
        let text = format!("@P0 {name}.{} {operands}", modifiers.join(".")).into();
        let found = effects(&Instruction { text, encoding, ..Instruction::default() }, None);
        prop_assert!(found.reads.contains(Reg::parse("P0").unwrap()));
    }
}
