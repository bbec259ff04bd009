use super::*;

#[test]
fn a_last_s_pops_unless_it_means_shared_memory() {
    assert_eq!(flow(&Syntax::of("NOP.S")).0, Flow::Pop(Token::Sync));
    for text in ["FENCE.VIEW.ASYNC.S", "QSPC.E.S P0, RZ, [R6]", "UBLKCP.G.S [UR4], [UR8], UR9"] {
        assert_eq!(flow(&Syntax::of(text)).0, Flow::Next, "{text}");
    }
}
