use crate::diff::lines::*;

fn paired(old: &[(u32, &'static str)], new: &[(u32, &'static str)]) -> Vec<(u32, u32)> {
    let mixes = |lines: &[(u32, &'static str)]| -> Mixes<'static> {
        lines.iter().map(|&(line, opcodes)| (line, opcodes.split(' ').map(|opcode| (opcode, 1.0)).collect())).collect()
    };
    pair(&mixes(old), &mixes(new)).into_iter().collect()
}

#[test]
fn lines_follow_an_insertion_and_a_move() {
    let old = [(3, "S2R"), (5, "LDG IMAD"), (7, "BRA ISETP"), (8, "FFMA"), (9, "BAR"), (12, "STG"), (13, "EXIT")];
    let new = [(3, "S2R"), (5, "BRA ISETP MOV"), (6, "FFMA"), (7, "BAR"), (9, "LDG IMAD"), (11, "STG"), (12, "EXIT")];
    assert_eq!(paired(&old, &new), [(3, 3), (5, 9), (7, 5), (8, 6), (9, 7), (12, 11), (13, 12)]);
}

#[test]
fn a_rewritten_line_stays_and_a_deleted_one_goes() {
    let old = [(3, "LDG"), (4, "LDG"), (5, "MUFU"), (6, "STG")];
    assert_eq!(paired(&old, &[(3, "LDG"), (5, "FMUL"), (6, "STG")]), [(3, 3), (5, 5), (6, 6)]);
}
