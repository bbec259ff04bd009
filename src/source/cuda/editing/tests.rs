use super::{Edit, Editable, Unrolling};

fn file(text: &str) -> Editable {
    Editable::new(text.to_owned(), &(1..100).collect())
}

fn after(file: &Editable, mut edits: Vec<Edit>) -> String {
    let mut text = file.text.clone();
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.range.start));
    edits.iter().for_each(|edit| text.replace_range(edit.range.clone(), &edit.text));
    text
}

#[test]
fn launch_bounds_keep_their_first_argument() {
    for (old, new) in [("(min(T, 256))", "(min(T, 256), 3)"), ("(T, B /* a, b */)", "(T, 3 /* a, b */)")] {
        let source = |bounds| format!("// é\ntemplate <int T> __global__ void __launch_bounds__{bounds} k() {{}}");
        let file = file(&source(old));
        assert_eq!(after(&file, vec![file.set_blocks(2, 3).unwrap()]), source(new));
    }
}

#[test]
fn a_limit_replaces_another_and_goes_only_on_a_kernel() {
    let source = file("__device__ void f() {}\n__global__ void __maxnreg__(40) k() {}\n__global__ void l() {}");
    assert_eq!(source.limit(1, "X"), None);
    let edits = vec![source.limit(2, "X").unwrap(), source.limit(3, "Y").unwrap()];
    assert_eq!(after(&source, edits), "__device__ void f() {}\n__global__ void X k() {}\n__global__ void Y l() {}");
}

#[test]
fn parameters_are_found_among_macros_templates_and_defaults() {
    let source = file(
        "__global__ void k(MAYBE Table t, const float *a, Pair<int*, int> p, float* __restrict__ b, int n = 4) {}",
    );
    let parameters = source.parameters(1).unwrap();
    let facts = Vec::from_iter(parameters.iter().map(|it| (&*it.name, it.is_pointer, it.is_const, it.is_restricted)));
    let plain = |name| (name, false, false, false);
    assert_eq!(facts, [plain("t"), ("a", true, true, false), plain("p"), ("b", true, false, true), plain("n")]);
}

#[test]
fn only_double_literals_get_an_f() {
    let source =
        file("__global__ void k(float* x) { x[0] = -0.5 + 1e3 * 2.f + 0x1e + v1.x; puts(\"1.0\"); /* 2.0 */ }");
    let expected = source.text.replace("-0.5", "-0.5f").replace("1e3", "1e3f");
    assert_eq!(after(&source, source.narrow_literals(1)), expected);
}

#[test]
fn a_pragma_is_replaced_or_added_with_the_file_s_line_ends() {
    let source = file("void f() {\r\n  #pragma unroll\r\n  for (;;)\r\n    while (x)\r\n      y();\r\n}\r\n");
    let edits = source.loops_around(5).iter().filter_map(|it| source.unroll(it, Unrolling::By(1))).collect();
    let expected =
        "void f() {\r\n  #pragma unroll 1\r\n  for (;;)\r\n#pragma unroll 1\r\n    while (x)\r\n      y();\r\n}\r\n";
    assert_eq!(after(&source, edits), expected);
    assert_eq!(source.unroll(&source.loops_around(5)[0], Unrolling::Full), None);
}

/// The parameters that moving the load restricts, if it can move.
fn moving(pointer: &str, between: &str) -> Option<Vec<String>> {
    let source = file(&format!(
        "__global__ void k({pointer} w, float* out, int n) {{\n  int at = n; float sum = 0; __shared__ float tile[9];\n  \
         float bias = w[at];\n  for (int i = 0; i < 9; ++i) {{ {between} }}\n  out[0] = sum + bias;\n}}"
    ));
    let motion = source.delay_load(3, "bias")?;
    assert!(after(&source, motion.edits).contains("}\n  float bias = w[at];\n  out[0]"));
    Some(motion.restricted)
}

#[test]
fn a_load_passes_no_write_or_barrier_that_could_reach_it() {
    assert_eq!(moving("float*", "sum += sqrtf(out[i]);"), Some(Vec::new()));
    for disturbance in ["out[i] = 1;", "tile[i]++;", "__syncthreads();", "helper();", "asm volatile(\"membar.gl;\");"] {
        assert_eq!(moving("float*", disturbance), None, "{disturbance}");
        assert_eq!(moving("const float*", disturbance), Some(vec!["w".to_owned()]), "{disturbance}");
    }
    for change_of_address in ["at++;", "w += 1;", "advance(at);", "int* p = &at;"] {
        assert_eq!(moving("const float*", change_of_address), None, "{change_of_address}");
    }
}

#[test]
fn a_macro_s_literal_gets_an_f_if_the_function_uses_it() {
    let source = file("#define USED 0.5 // 1.5\n#define OTHER 2.5\nvoid f(float* x) { *x *= USED; }");
    assert_eq!(after(&source, source.narrow_literals(3)), source.text.replace("0.5", "0.5f"));
}
