use crate::analysis::testing::analyse;

fn looping(label: &str, body: &str, times: usize) -> String {
    format!("{label}: {}@P0 BRA `({label});", format!("{body}; ").repeat(times))
}

/// The header of its loop, and whether that clearly leads.
fn focus(parts: &[String]) -> Option<(usize, bool)> {
    let analysis = analyse(&format!("{} EXIT", parts.join(" ")));
    let leading = analysis.leading_loops();
    leading.first().map(|&id| (analysis.loops[id].header, leading.len() == 1))
}

const MATH: &str = "FFMA R4, R5, R6, R4";

#[test]
fn an_unrolled_fill_never_leads() {
    let fill = looping("fill", "LDG.E R8, desc[UR4][R2.64]; FADD R8, -R8, RZ; STS [R9], R8", 50);
    assert_eq!(focus(&[looping("math", MATH, 8), fill.clone()]), Some((0, true)));
    assert_eq!(focus(&[fill]), None);
}

#[test]
fn clearing_or_writing_back_leads_only_where_there_is_nothing_else() {
    for body in ["STG.E desc[UR4][R2.64], RZ", "LDS R8, [R9]; STG.E desc[UR4][R2.64], R8"] {
        assert_eq!(focus(&[looping("math", MATH, 8), looping("out", body, 32)]), Some((0, true)));
        assert_eq!(focus(&[looping("out", body, 32)]), Some((0, true)));
    }
}

#[test]
fn the_compilers_unrolling_makes_no_loop_lead() {
    let tiles =
        looping("tiles", "LDG.E.128 R8, desc[UR4][R2.64]; FADD R4, R4, R8; FADD R4, R4, R9; FADD R4, R4, R10", 8);
    let tail = |label, times| looping(label, "LDG.E R8, desc[UR4][R2.64]; FADD R4, R4, R8", times);
    assert_eq!(focus(&[tiles.clone(), tail("one", 1), tail("many", 32)]), Some((0, true)));
    assert_eq!(focus(&[tiles, tail("many", 32), tail("one", 1)]), Some((0, true)));
    assert_eq!(focus(&[tail("one", 1), tail("many", 32)]), Some((3, true)));
}

#[test]
fn loops_of_like_size_leave_it_in_doubt() {
    assert_eq!(focus(&[looping("one", MATH, 20), looping("other", MATH, 18)]), Some((0, false)));
    assert_eq!(focus(&[looping("one", MATH, 20), looping("other", "FMUL R4, R5, R6", 2)]), Some((0, true)));
}

#[test]
fn a_loop_over_tiles_leads_a_long_epilogue() {
    let tile = format!("LDG.E R8, desc[UR4][R2.64]; BAR.SYNC 0x0; {}", ["IDP.4A.S8.S8 R4, R5, R6, R4"; 8].join("; "));
    assert_eq!(focus(&[looping("k", &tile, 1), format!("{MATH}; ").repeat(200)]), Some((0, true)));
}

#[test]
fn a_peeled_product_does_not_make_the_tile_loop_lead() {
    let product = "HGMMA.64x128x16.F32 R24, gdesc[UR4], R24";
    let tile = format!("{product}; {} {}", looping("k", product, 1), [MATH; 100].join("; "));
    assert_eq!(focus(&[looping("tile", &tile, 1)]), Some((1, true)));
}

#[test]
fn a_small_loop_leads_a_long_kernel_only_with_matrix_products() {
    let rest = format!("{MATH}; ").repeat(100);
    assert_eq!(focus(&[looping("search", MATH, 4), rest.clone()]), None);
    assert_eq!(focus(&[looping("k", "HMMA.16816.F32 R4, R8, R12, R4", 4), rest]), Some((0, true)));
}
