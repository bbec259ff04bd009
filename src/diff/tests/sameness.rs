use crate::analysis::testing::assemble;

fn difference(built: &str, profiled: &str) -> Option<u32> {
    crate::diff::first_difference(&assemble(built).code, &assemble(profiled).code)
}

#[test]
fn loading_and_spelling_are_no_difference() {
    let built = "MOV R20, 32@lo(f); UMOV UR4, 0x0; LDG.E R2, [R2.64+0x8]; FMUL R2, R2.reuse, 0.5; RET.REL.NODEC R20 `(k); BRA 0x50; NOP";
    let profiled =
        "MOV R20, 0x7ac0; UMOV UR4, 0x400; LDG.E R2, desc[UR4][R2.64+0x8]; FMUL R2, R2, 0.50; RET.REL.NODEC R20, 0x0";
    assert_eq!(difference(built, profiled), None);
}

#[test]
fn a_register_a_constant_or_the_length_is() {
    for other in ["NOP; FMUL R2, R3, 0.5; EXIT", "NOP; FMUL R2, R2, 2; EXIT", "NOP; FADD R2, R2, 0.5; EXIT", "NOP"] {
        assert_eq!(
            difference("NOP; FMUL R2, R2, 0.5; EXIT", other),
            Some(if other == "NOP" { 0 } else { 0x10 }),
            "{other}"
        );
    }
}
