use super::*;

#[test]
fn splits_an_instruction() {
    let syntax = Syntax::of("@!P0 LDG.E.64 R4, desc[UR4][R2.64+0x8]");
    assert_eq!(syntax.guard, Some(Predicate { reg: Reg::parse("P0"), negated: true }));
    assert_eq!((syntax.opcode, syntax.has("64"), syntax.has("LDG")), ("LDG", true, false));
    assert_eq!(syntax.operands().collect::<Vec<_>>(), ["R4", "desc[UR4][R2.64+0x8]"]);
    assert_eq!(Syntax::of("DEPBAR.LE SB0, {1,2}").operands().count(), 2);
    assert_eq!(Syntax::of("CALL.REL `(f(int, int))").label(), Some("f(int, int)"));
}

#[test]
fn constant_guards() {
    assert_eq!(Syntax::of("@PT NOP").guard, None);
    assert!(Syntax::of("@!PT LDS RZ, [RZ]").guard.unwrap().is_never());
}
