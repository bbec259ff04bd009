mod glossary;
mod literals;
mod logic;

use super::*;
use crate::sass::{Arch, Parameter};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn kernel(sm: u16, name: &str, parameters: &[(u32, u32)]) -> KernelInfo {
    let parameters = parameters.iter().map(|&(offset, bytes)| Parameter { offset, bytes }).collect();
    KernelInfo { name: name.to_owned(), arch: Some(Arch::new(sm)), parameters, ..KernelInfo::default() }
}

fn describe(text: &str, info: &KernelInfo) -> Description {
    Description::of(&Instruction { text: text.into(), ..Instruction::default() }, info)
}

fn operands(text: &str, info: &KernelInfo) -> String {
    Vec::from_iter(describe(text, info).operands.into_iter().map(|(_, meaning)| meaning)).join(" / ")
}

#[test]
fn every_listed_instruction_has_its_formula_and_idiom() {
    let lines = include_str!("../formulas.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let wrong = lines.filter_map(|line| {
        let text = line.split(" => ").next().unwrap();
        let Description { formula, idiom, .. } = describe(text, &kernel(90, "k", &[]));
        let found = Vec::from_iter([text.to_owned()].into_iter().chain(formula).chain(idiom)).join(" => ");
        (found != line).then(|| format!("wanted {line}\n found {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
    assert_eq!(describe("IMAD.HI R0, R1, R2, R4", &kernel(50, "k", &[])).formula, None);
}

#[test]
fn a_constant_names_every_parameter_that_it_covers() {
    let info = kernel(90, "_Z1kPKfisd3Big", &[(0x210, 8), (0x218, 4), (0x21c, 2), (0x220, 8), (0x228, 64)]);
    for (text, meaning) in [
        ("LDC.64 R2, c[0x0][0x210]", "parameter 1 of 5 (float const*), bytes 0-7"),
        ("IADD3.X R3, R3, c[0x0][0x214], RZ, P0, !PT", "parameter 1 of 5 (float const*), bytes 4-7"),
        ("IMAD.WIDE R2, R0, R3, c[0x0][0x210]", "parameter 1 of 5 (float const*), bytes 0-7"),
        ("IMAD.WIDE R2, R0, c[0x0][0x218], R2", "parameter 2 of 5 (int), bytes 0-3"),
        ("ULDC.64 UR4, c[0x0][0x218]", "parameter 2 of 5 (int), bytes 0-3; then parameter 3 of 5 (short), bytes 0-1"),
        ("DADD R2, R2, -|c[0x0] [0x220]|", "parameter 4 of 5 (double), bytes 0-7"),
        ("LDC.U8 R2, c[0x0][0x22b]", "parameter 5 of 5 (Big), byte 3"),
        ("I2F.S16 R2, c[0x0][0x22c]", "parameter 5 of 5 (Big), from byte 4"),
        ("LDC R2, c[0x0][R4+0x230]", "R4 bytes past byte 8 of parameter 5 of 5 (Big)"),
        ("LDC R2, c[0x0][R4]", ""),
        ("LDC R2, c[0x0][0x268]", ""),
        ("LDC R2, c[0x2][0x210]", ""),
    ] {
        assert_eq!(operands(text, &info), meaning, "{text}");
    }
}

#[test]
fn types_and_parameters_are_named_only_where_the_input_gives_them() {
    let load = |info| operands("LDC R2, c[0x0][0x210]", &info);
    assert_eq!(load(kernel(90, "plain", &[(0x210, 4)])), "parameter 1 of 1, bytes 0-3");
    assert_eq!(load(kernel(90, "_Z1kii", &[(0x210, 4)])), "parameter 1 of 1, bytes 0-3");
    assert_eq!(load(kernel(90, "_Z1ki", &[])), "where the parameters lie. The cubin says which one it is");
    assert_eq!(load(kernel(120, "_Z1ki", &[])), "");
}

#[test]
fn fixed_slots_depend_on_the_architecture() {
    let slot = |sm, text| operands(text, &kernel(sm, "k", &[]));
    assert_eq!([50, 90, 120, 130].map(|sm| slot(sm, "MOV R0, c[0x0][0x8]")), ["blockDim.x", "blockDim.z", "", ""]);
    assert_eq!(slot(90, "LDC.64 R0, c[0x0][RZ]"), "blockDim.x; then blockDim.y");
}

#[test]
fn a_modifier_can_change_what_another_means() {
    for (text, modifier, start) in [
        ("LDG.E.SYS R0, [R2]", ".SYS", "not a scope"),
        ("STG.E.64.SYS [R2], R4", ".SYS", "not a scope"),
        ("LDG.E.STRONG.SYS R0, [R2]", ".SYS", "scope: the host"),
        ("LDG.E.STRONG.GPU R0, [R2]", ".GPU", "scope: the whole GPU"),
        ("MEMBAR.SC.SYS", ".SYS", "scope: the host"),
        ("ATOMS.POPC.INC.32 RZ, [R0+URZ]", ".INC", "adds one for each thread"),
        ("ATOMS.INC R0, [R0], R2", ".INC", "adds one, and wraps"),
        ("SYNCS.ARRIVE.TRANS64.RED.A0TR RZ, [UR4], R0", ".ARRIVE", "does not arrive"),
        ("SYNCS.ARRIVE.TRANS64.RED.A0TX RZ, [UR4], R0", ".ARRIVE", "does not arrive"),
        ("SYNCS.ARRIVE.TRANS64.A1T0 RZ, [UR4], RZ", ".ARRIVE", "arrives"),
        ("MOVM.U4TO8.M832 R2, R4", ".U4TO8", "expands unsigned 4-bit elements to 8 bits"),
        ("MOV.SPILL R2, UR4", ".SPILL", "spills a uniform register"),
        ("R2UR.FILL UR4, R2", ".FILL", "reloads a uniform register"),
    ] {
        let modifiers = describe(text, &kernel(90, "k", &[])).modifiers;
        let meaning = modifiers.into_iter().find(|(name, _)| name == modifier).unwrap().1.unwrap();
        assert!(meaning.starts_with(start), "{text}: {meaning}");
    }
}

#[test]
fn unknown_words_are_not_guessed_at() {
    let info = kernel(90, "k", &[]);
    let unknown = describe("FROB.E.64 R0, R2", &info);
    assert_eq!((unknown.summary, &unknown.modifiers[0]), (None, &(".E".to_owned(), None)));
    assert_eq!(operands("S2R R0, SR_TID.Y", &info), "threadIdx.y");
    assert_eq!(operands("LDS R0, [R2.X4+0x10]", &info), "times 4");
    assert_eq!(operands("CALL.REL `(desc)", &info), "");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn garbled_operands_leave_the_summary(
        mnemonic in r"(U?(P?LOP3|IMAD|IADD3|LEA|SHF|PRMT|ISETP)|HFMA2|CS2R|DFMA|LDC)(\.(HI|X|WIDE|SX32|64|L|U32|LT)){0,3}",
        operands in prop::collection::vec(
            r"[-~!]?(R254|RZ|R2|P0|PT|0x[0f]{1,9}|1e999|c\[0x0\]\[(R2\+)?-?0x[1f]{1,8}\]|c\[|[ -~]{0,3})", 0..8
        ),
    ) {
        let info = kernel(90, "k(,)", &[(0, 0), (u32::MAX, 8)]);
        let text = format!("{mnemonic} {}", operands.join(", "));
        prop_assert!(describe(&text, &info).summary.is_some());
    }
}
