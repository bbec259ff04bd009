#[test]
fn names_that_differ_at_both_ends_stay_apart() {
    let name = |(kind, flag)| format!("symv_tma_ws_kernel<{kind}, 16, 64, 64, 2, 4, {flag}>(int)");
    let names = [("float", true), ("float", false), ("double", true), ("double", false)].map(name);
    let shown = super::distinct_names(&names.each_ref().map(String::as_str), 34);
    assert_eq!([&shown[0], &shown[3]], ["symv_tma_ws_kernel<…float,true>", "symv_tma_ws_kernel<…double,false>"]);
}
