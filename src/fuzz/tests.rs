use super::*;

#[test]
fn the_seeds_reach_the_code_behind_each_parser() {
    assert_eq!(Vec::from_iter(containers().iter().map(|seed| container(seed))), [1, 2, 2, 4, 4]);
    assert_eq!(cubin(SCALE), 1);
    assert!(source(include_bytes!("../../samples/sgemm.cu")) > 0);
    assert_eq!(listing(include_str!("../../samples/scale.sass").repeat(2).as_bytes()), 2);
}
