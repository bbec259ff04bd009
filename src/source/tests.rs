//! A source marks the lines of an inline chain with `@1`, `@2` and so on, from the innermost.

use super::*;
use crate::sass::Author;

fn program(text: &str) -> Program<'static> {
    let lines: Lines = text.lines().map(Box::from).collect();
    Program::new(Box::new(move |_| Ok(lines.clone())))
}

fn marked(text: &str, mark: &str) -> Option<u32> {
    Some(text.lines().position(|line| line.ends_with(mark))? as u32 + 1)
}

fn verdict_in(file: &str, text: &str, made: Made) -> String {
    let lines = (1..).map_while(|depth| marked(text, &format!("@{depth}")));
    let frame = |line| Frame { file: file.into(), line, author: Author::User, read_at: vec![], is_read_later: true };
    let list = |names: Vec<Named>| Vec::from_iter(names.into_iter().map(|named| named.name)).join(" or ");
    match Trace::new(&program(text), lines.map(frame).collect()).owner(made) {
        Verdict::Variables(names) => list(names),
        Verdict::Towards(names) => format!("towards {}", list(names)),
        Verdict::Stored(memory) => format!("stored in {}", memory[0].name),
        Verdict::Unknown => "unknown".to_owned(),
    }
}

fn owner(text: &str) -> String {
    verdict_in("k.cu", text, Made::PRODUCT)
}

fn of_work(work: Work) -> Made {
    Made { work, ..Made::PRODUCT }
}

#[test]
fn a_write_is_followed_through_references_and_pointers() {
    let text = "void add(float& to, float x) {
            to += x; // @1
        }
        void add_all(float x, float* row) {
            add(row[2], x); // @2
        }
        __global__ void k(float x) {
            float sums[4][4], others[4];
            add_all(others[0],
                    &sums[1][0]); // @3
        }";
    assert_eq!(owner(text), "sums");
}

#[test]
fn members_belong_to_the_object_that_a_method_is_called_on() {
    let text = "struct Filter {
            Array<float, 8> taps, delay;
            __device__ void step(float x) {
                this->delay[0] = taps[0] * x; // @1
            }
        };
        __global__ void k(float x) {
            Filter low, high;
            high.step(x); // @2
        }";
    assert_eq!(owner(text), "high.delay");
}

#[test]
fn a_member_that_is_a_reference_is_what_it_was_given() {
    let text = "struct Promoter {
            Tensor& total;
            Promoter(int every, Tensor& sums) : interval(every), total(sums) {}
            void promote() {
                total(0) += partial(0); // @1
            }
        };
        __global__ void k() {
            Tensor accumulators = make_fragment();
            Promoter promoter(4, accumulators);
            promoter.promote(); // @2
        }";
    assert_eq!(owner(text), "accumulators");
}

#[test]
fn a_method_of_a_temporary_takes_its_own_arguments() {
    let text = "void Load(const T* from, T (&items)[N]) {
            items[0] = from[0] * 2; // @1
        }
        __global__ void k(Columns state) {
            long long ids[Items];
            float4 payload[Items];
            cub::BlockLoad<long long, Threads, Items>().Load(state.ids + base, ids); // @2
            cub::BlockLoad<float4, Threads, Items>()
                .Load(state.rows + base, payload);
        }";
    assert_eq!(owner(text), "ids");
}

#[test]
fn assembly_writes_its_outputs_whatever_macros_spell_it() {
    let text = r#"void mma(const unsigned* a, float (&d)[4]) {
            asm volatile("{" NAME_OF(mma) ".f32 %0, %1;\n}" // @1
                         : "+f"(AS_FLOAT(d[0])) : "r"(a[0]));
        }
        __global__ void k() {
            unsigned q[4]; float scores[8][4];
            mma(q, scores[3]); // @2
        }"#;
    assert_eq!(owner(text), "scores");
}

#[test]
fn a_returned_value_is_the_callers() {
    let text = "Pair moments(float x) {
            float mean = x * 0.5f;
            float spread = x * x; // @1
            return {mean, spread};
        }
        __global__ void k(float x) {
            auto [centre, width] = moments(x); // @2
        }";
    assert_eq!(owner(text), "width");
}

#[test]
fn an_array_that_is_returned_among_others_keeps_its_name() {
    let text = "auto attend(float x) {
            Tile sums; float top = x;
            sums[0] += x; // @1
            return make_tuple(sums, top);
        }
        __global__ void k(float x) {
            auto result = attend(x); // @2
        }";
    assert_eq!(owner(text), "sums");
}

#[test]
fn a_load_is_named_through_a_conversion_but_not_through_arithmetic() {
    let load = |value| {
        let text = format!("__global__ void k(const half* in, float top) {{\n float x = {value}; // @1\n}}");
        verdict_in("k.cu", &text, of_work(Work::Load))
    };
    assert_eq!(["__half2float(in[0])", "__ldg(in + 1)", "expf(in[0] - top)"].map(load), ["x", "x", "towards x"]);
}

#[test]
fn lambdas_write_what_they_capture_and_macros_what_they_are_given() {
    let text = "#define BUMP(slot, by) \\
            slot += by
        __global__ void k(float x) {
            float counts[8];
            auto tally = [&](int bin) {
                BUMP(counts[bin], x); // @1
            };
            tally(3); // @2
        }";
    assert_eq!(owner(text), "counts");
}

#[test]
fn two_statements_on_a_line_give_both_names() {
    let text = "__global__ void k(float x) {
            float a[2], b[2];
            a[0] = x * x; b[0] = x * 2; // @1
        }";
    assert_eq!(owner(text), "a or b");
}

#[test]
fn a_selection_on_the_line_of_an_if_is_what_the_if_assigns() {
    let text = "__global__ void k(float x) {
            float best[2];
            if (x < best[0]) { // @1
                best[0] = x;
            }
        }";
    assert_eq!(verdict_in("k.cu", text, Made { selects: true, ..Made::PRODUCT }), "best");
    assert_eq!(owner(text), "unknown");
}

#[test]
fn memory_is_no_owner() {
    let text = "__global__ void k(float x) {
            __shared__ float tile[8];
            tile[0] = x * x; // @1
        }";
    assert_eq!(owner(text), "stored in tile");
}

#[test]
fn only_a_loops_counter_has_its_name() {
    let text = "__global__ void k(int n) {
            for (int i = 0; i < n; ++i) { // @1
            }
        }";
    assert_eq!(verdict_in("k.cu", text, of_work(Work::Count)), "i");
    assert_eq!(verdict_in("k.cu", text, of_work(Work::Integer)), "towards i");
}

#[test]
fn an_index_is_not_the_element_that_it_finds() {
    let text = "__global__ void k(const int* in) {
            int items[4];
            items[0] = in[threadIdx.x * 4]; // @1
        }";
    assert_eq!(verdict_in("k.cu", text, of_work(Work::Load)), "items");
    assert_eq!(verdict_in("k.cu", text, Made { is_index: true, ..of_work(Work::Integer) }), "towards items");
}

#[test]
fn triton_returns_go_to_their_place_in_a_tuple() {
    let text = "def step(acc, top, x):
    top = tl.maximum(top, x)
    acc = acc * tl.exp(
        x - top) # @1
    return top, acc

def kernel(X):
    peak, total = step(total, peak, tl.load(X)) # @2
    total *= tl.exp(peak) # @last";
    assert_eq!(verdict_in("k.py", text, Made::PRODUCT), "total");
    let update = text.replace("@1", "").replace("@2", "").replace("@last", "@1");
    assert_eq!(verdict_in("k.py", &update, of_work(Work::Special)), "towards total");
}

#[test]
fn the_ttgir_names_lines_with_no_source() {
    let ttgir = r#"%w = tt.load %p : tensor<64xf32> loc(#loc9)
#loc2 = loc("/k.py":7:4)
#loc9 = loc("weight"(#loc2))"#;
    let program = Program::without_sources().with_ttgir(ttgir);
    assert_eq!(program.triton_names.at("/k.py", 7), ["weight"]);
    assert_eq!([6, 7].map(|line| program.loads_at("/k.py", line)), [false, true]);
}

#[test]
fn a_batch_of_products_runs_from_its_fence_to_its_commit() {
    let text = r#"void product(float* d) {
            asm volatile("wgmma.mma_async {%0};" : "+f"(d[0])); // @inner
        }
        __global__ void k() {
            arrive(); // @fence
            product(scores); // @wrapped
            cute::gemm(mma, a, b, sums); // @library
            warpgroup_commit_batch();
            product(others);
        }"#;
    let line = |mark| marked(text, mark).unwrap();
    let batch = program(text).batch_from(&"k.cu".into(), line("@fence"));
    let lines = Vec::from_iter(batch.products.iter().map(|calls| Vec::from_iter(calls.iter().map(|call| call.line))));
    assert_eq!(lines, [vec![line("@wrapped"), line("@inner")], vec![line("@library")]]);
    assert!(batch.is_committed);
}

#[test]
fn broken_source_loses_names_and_nothing_else() {
    let good = "__global__ void k(float x) {\n float größe[2];\n größe[0] = x * x; // @1\n}";
    for (cut, _) in good.char_indices() {
        let verdict = owner(&format!("{}\n// @1", &good[..cut]));
        assert_eq!(verdict, "unknown", "cut at {cut}");
    }
    let deep = format!("void k() {{\n float a = {}x{}; // @1\n}}", "(".repeat(5000), ")".repeat(5000));
    assert!(matches!(owner(&deep).as_str(), "a" | "unknown"));
    assert_eq!(owner("#define A A A A A A A A A A\nvoid k() {\n A; // @1\n}"), "unknown");
    assert_eq!(verdict_in("k.py", "def k(:\n  a = = 1 # @1", Made::PRODUCT), "unknown");
}

#[test]
fn libraries_are_known_by_their_paths() {
    let libraries = Libraries { patterns: vec!["third_party".parse().unwrap(), "vendor/*.cuh".parse().unwrap()] };
    for (path, author) in [
        ("/opt/cuda/include/cuda_fp16.hpp", Author::Primitive),
        ("/x/include/cccl/cub/block/block_scan.cuh", Author::Library),
        ("/x/site-packages/triton/language/standard.py", Author::Primitive),
        ("/src/third_party/a/b.h", Author::Library),
        (r"C:\src\vendor\tile.cuh", Author::Library),
        ("/src/vendor/tile.cu", Author::User),
        ("/src/cuda/kernels/my_third_party.cu", Author::User),
    ] {
        assert_eq!(libraries.author(path), author, "{path}");
    }
}

#[test]
fn a_dependent_type_in_an_expression_costs_no_names() {
    let text = "void add(Tile& to, float x) {
            float* parts = reinterpret_cast<float*>(&to);
            parts[1] += x; // @1
        }
        __global__ void k(Params p) {
            typename Mma::Tile sums;
            add(sums, walk(typename Mma::Iterator::Params{typename Mma::Layout(p.stride)}, p.x)); // @2
        }";
    assert_eq!(owner(text), "sums");
    assert_eq!(owner(&text.replace("add(sums", "@ add(@")), "unknown");
}

#[test]
fn a_swap_is_followed_to_an_end() {
    let text = "def k(x):\n    a, b = x * 2, x\n    a, b = b * x, a  # @1\n    a, b = b, a\n    use(a, b)\n";
    let frame = Frame { file: "k.py".into(), line: 3, author: Author::User, read_at: vec![5], is_read_later: true };
    let verdict = Trace::new(&program(text), vec![frame]).owner(Made::PRODUCT);
    assert!(matches!(verdict, Verdict::Variables(_)), "{verdict:?}");
}
