use super::*;

#[test]
fn demangles_cpp_and_rust() {
    assert_eq!(demangle("_Z5sgemmPKf"), "sgemm(float const*)");
    assert_eq!(demangle("_ZN7kernels3add17h0123456789abcdefE"), "kernels::add");
    assert_eq!(demangle("f"), "f");
}

#[test]
fn splits_a_parameter_list_only_at_its_own_commas() {
    let types = parameter_types("void k<1, (Mode)2>(Tile<4, 8> const*, void (*)(int, int), int)");
    assert_eq!(types.unwrap(), ["Tile<4, 8> const*", "void (*)(int, int)", "int"]);
    assert_eq!(["k", "k(If<(1)>(2), int>, int)"].map(parameter_types), [None, None]);
}

#[test]
fn a_name_that_doubles_at_each_step_or_nests_without_end_stays_mangled() {
    let doubling = |steps| {
        let pairs = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().take(steps).map(|id| format!("S_IS{id}_S{id}_E"));
        format!("_Z1f1PIiiE{}", String::from_iter(pairs))
    };
    assert_eq!(demangle(&doubling(1)), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
    for symbol in [doubling(30), format!("_Z1f{}i{}", "1PI".repeat(9000), "E".repeat(9000))] {
        assert_eq!(demangle(&symbol), symbol);
    }
}

#[test]
fn shortens_the_least_telling_parts_first() {
    let name = "void ns::gemm<Tile<128, 64, Pad<4>>, float>(float const*, int)";
    assert_eq!(shorten(name, 80), &name[5..]);
    assert_eq!(shorten(name, 40), "ns::gemm<Tile<128, 64, Pad<4>>, float>");
    assert_eq!(shorten(name, 25), "ns::gemm<Tile<…>, float>");
    assert_eq!(shorten(name, 15), "ns::gemm<Tile…>");
    assert_eq!(shorten("a_very_long_plain_name", 9), "a_ve…name");
    for width in 0..70 {
        assert!(shorten(name, width).chars().count() <= width);
    }
}

#[test]
fn a_callee_s_own_symbol_has_no_kernel_module_or_signature() {
    for (symbol, own) in [
        ("$k$_Z4walkPKii", "_Z4walkPKii"),
        ("$k$__main___$_body__Pfp32_Pfp32_i32_c128", "body"),
        ("$k$ops_$_norm_$__body__Pfp32___$_3_$__$_cconstexpr_128_", "_body"),
        ("$__internal_0_$__cuda_sm20_div_u64", "__cuda_sm20_div_u64"),
    ] {
        assert_eq!(super::own_symbol(symbol), own);
    }
}

#[test]
fn names_that_differ_at_both_ends_stay_apart() {
    let name = |(kind, flag)| format!("symv_tma_ws_kernel<{kind}, 16, 64, 64, 2, 4, {flag}>(int)");
    let names = [("float", true), ("float", false), ("double", true), ("double", false)].map(name);
    let shown = distinct_names(&names.each_ref().map(String::as_str), 34);
    assert_eq!([&shown[0], &shown[3]], ["symv_tma_ws_kernel<…float,true…>", "symv_tma_ws_kernel<…double,false…>"]);
}

#[test]
fn a_wrapped_template_is_known_by_its_tile_and_then_by_what_else_differs() {
    let name = |(rows, kind)| {
        let shape = |m, n, k| format!("cute::tuple<cute::C<{m}>, cute::C<{n}>, cute::C<{k}> >");
        format!(
            "std::enable_if<true, void>::type ns::launch<ns::Gemm<ns::Loop<{}, {}, ns::{kind}>, void> >(int)",
            shape(2, 1, 1),
            shape(rows, 256, 64)
        )
    };
    let names = [(64, "half"), (128, "half"), (128, "float")].map(name);
    let names = names.each_ref().map(String::as_str);
    assert_eq!(
        distinct_names(&names, 50),
        ["Gemm<…64x256x64…>", "Gemm<…128x256x64,half…>", "Gemm<…128x256x64,float…>"]
    );
    assert_eq!(lone_name(names[1], 50), "Gemm<…128x256x64…>");
    for width in 0..200 {
        assert!(distinct_names(&names, width).iter().all(|name| name.chars().count() <= width));
    }
}

#[test]
fn only_hashes_are_cut_from_a_path() {
    let (file, folder) = ("cab2".repeat(13), "JX7F".repeat(13));
    assert_eq!(short_path(&format!("/c/{folder}/{file}.py")), "/c/JX7FJX7F…/cab2cab2….py");
    let plain = "/src/a_very_long_name_of_a_file_that_a_person_chose_for_it_sm90.cu";
    assert_eq!(short_path(plain), plain);
}

#[test]
fn plain_names_that_differ_in_several_places_stay_apart() {
    let name = |at: usize| {
        let (layout, stages, align) = (["nn", "nt"][at % 2], 3 + at / 2 % 2, 2 << (at / 4));
        format!("generated_gemm_f32f32_{layout}_long_middle_part_stage{stages}_more_words_align{align}_execute_kernel")
    };
    let names = Vec::from_iter((0..8).map(name));
    let shown = distinct_names(&Vec::from_iter(names.iter().map(String::as_str)), 50);
    assert_eq!(std::collections::BTreeSet::from_iter(&shown).len(), 8, "{shown:?}");
}
