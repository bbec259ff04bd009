use super::Roles;
use crate::analysis::testing::assemble;
use crate::analysis::{Analysis, Launch};

const BRANCHES: &str = "USETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0xf0; EXIT; producer: USETMAXREG.DEALLOC.CTAPOOL 0x18; EXIT";

fn roles(code: &str) -> Roles {
    let mut kernel = assemble(&format!("S2R R0, SR_TID.X; {code}"));
    kernel.info.registers = Some(128);
    Roles::of(&Analysis::of(kernel), Launch { block_size: Some(512), ..Launch::default() }).unwrap()
}

fn budgets(choice: &str) -> Vec<Vec<u32>> {
    let roles = roles(&format!("{choice}; @P0 BRA `(producer); {BRANCHES}"));
    roles.warpgroups.into_iter().map(|group| Vec::from_iter(group.budgets)).collect()
}

#[test]
fn a_warpgroup_is_followed_through_the_usual_ways_to_number_it() {
    for choice in [
        "ISETP.LT.U32.AND P0, PT, R0, 0x80, PT",
        "LOP3.LUT P1, RZ, R0, 0xffffff80, RZ, 0xc0, !PT; PLOP3.LUT P0, PT, P1, PT, PT, 0x8, 0x0",
        "SHF.R.U32.HI R2, RZ, 0x7, R0; SHFL.IDX PT, R3, R2, RZ, 0x1f; R2UR UR4, R3; ISETP.EQ.AND P0, PT, RZ, UR4, PT",
        "SHF.R.S32.HI R3, RZ, 0x1f, R0; LEA.HI R3, R3, R0, RZ, 0x7; SHF.R.S32.HI R3, RZ, 0x7, R3; \
         VIADD R3, R3, 0xffffffff; ISETP.GT.U32.AND P0, PT, R3, 0x2, PT",
        "ISETP.NE.AND P1, PT, R9, RZ, PT; @P1 EXIT; ISETP.LT.U32.AND P0, PT, R0, 0x80, PT",
    ] {
        assert_eq!(budgets(choice), [[24], [240], [240], [240]], "{choice}");
    }
}

#[test]
fn a_role_that_the_index_does_not_decide_may_be_either() {
    for choice in [
        "LDS R0, [R0]; ISETP.LT.U32.AND P0, PT, R0, 0x80, PT",
        "S2R R2, SR_TID.Y; ISETP.LT.U32.AND P0, PT, R0, 0x80, PT",
        "@P3 MOV R0, 0x100; ISETP.LT.U32.AND P0, PT, R0, 0x80, PT",
    ] {
        assert_eq!(budgets(choice), [[24, 240]; 4], "{choice}");
    }
}

#[test]
fn a_warpgroup_with_no_setmaxnreg_counts_only_if_it_works() {
    let choice = "ISETP.GE.U32.AND P0, PT, R0, 0x80, PT; @P0 BRA `(rest); USETMAXREG.TRY_ALLOC.CTAPOOL UP0, 0xf0; EXIT";
    let working = roles(&format!("{choice}; rest: STS [R0], R0; EXIT"));
    assert_eq!((working.claimed(), working.are_settled()), (128 * 240 + 384 * 128, true));
    let leaving = roles(&format!("{choice}; rest: EXIT"));
    assert_eq!((leaving.claimed(), leaving.are_settled()), (128 * 240, false));
}
