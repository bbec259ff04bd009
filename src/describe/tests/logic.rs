use crate::describe::logic::*;
use std::str::Chars;

/// Left to right, and strict that different operators are kept apart by parentheses.
fn evaluate(text: &mut Chars<'_>, values: [bool; 3]) -> bool {
    let mut value = term(text, values);
    let mut only_sign = None;
    while let Some(sign) = text.next().filter(|&sign| sign != ')') {
        assert_eq!(*only_sign.get_or_insert(sign), sign);
        let right = term(text, values);
        value = [value & right, value | right, value ^ right]["&|^".find(sign).unwrap()];
    }
    value
}

fn term(text: &mut Chars<'_>, values: [bool; 3]) -> bool {
    match text.next().unwrap() {
        '!' => !term(text, values),
        '(' => evaluate(text, values),
        name => [values[0], values[1], values[2], false, true]["abc01".find(name).unwrap()],
    }
}

#[test]
fn every_table_evaluates_to_itself_over_any_operands() {
    let digits = |text: &str| text.replace("false", "0").replace("true", "1").replace("PT", "1").replace(' ', "");
    for operands in [["a", "b", "c"], ["!a", "PT", "c"], ["a", "b", "!a"], ["!PT", "b", "b"]] {
        for (table, row) in (0..=255_u8).flat_map(|table| (0..8).map(move |row| (table, row))) {
            let value = |text: &str| evaluate(&mut digits(text).chars(), [4, 2, 1].map(|bit| row & bit != 0));
            let index = operands.iter().fold(0, |index, operand| 2 * index + u8::from(value(operand)));
            let text = TRUTHS.spell(table, operands);
            assert_eq!(value(&text), table >> index & 1 == 1, "{table:#x} over {operands:?}: {text}");
        }
    }
}

#[test]
fn expressions_are_as_short_as_they_can_be() {
    let spell = |table| BITS.spell(table, ["a", "b", "c"]);
    let expected = ["a & b", "a ^ b ^ c", "a | (b & c)", "(a | b) & c", "~b", "~(a | b | c)", "a & ~b"];
    assert_eq!([0xc0, 0x96, 0xf8, 0xa8, 0x33, 0x01, 0x30].map(spell), expected);
    // No function of three inputs needs more than four two-input gates.
    assert_eq!((1..255).map(|table| spell(table).matches(['&', '|', '^']).count()).max(), Some(4));
}
