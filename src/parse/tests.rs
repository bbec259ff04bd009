use super::*;

#[test]
fn reads_a_sample() {
    let parsed = parse(&include_bytes!("../../samples/sgemm_spills.sass")[..]).unwrap();
    assert_eq!((parsed.kernels[0].info.registers, parsed.diagnostics.len()), (Some(80), 0));
}
