//! `try` on binaries and on Triton's cache.

use crate::common::Scratch;
use serde_json::{Value, json};

const SPILLING: &str = "nvcc -DMIN_BLOCKS=4 sgemm.cu";

fn first_trial(kernel: &Value) -> &Value {
    &kernel["trials"][0]
}

fn failure(scratch: &Scratch, arguments: &str) -> String {
    let output = scratch.sasscope(arguments).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_cubin_with_no_ptx_is_refused_with_the_remedy() {
    let message = failure(&Scratch::new(), concat!("try ", env!("CARGO_MANIFEST_DIR"), "/samples/scale.cubin"));
    assert!(message.contains("holds no PTX") && message.contains("arch=compute_90,code=compute_90"), "{message}");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_binary_is_assembled_as_it_was_built_and_gets_advice_that_nvcc_bears_out() {
    let scratch = Scratch::new();
    let flags = "-arch=sm_90 -fmad=false -Xptxas=-O2";
    for packing in ["--no-compress", "-Xfatbin=-compress-all"] {
        scratch.shell(&format!("{SPILLING} {flags} {packing} -Xcompiler -fPIC -c -o k.o; cc -shared k.o -o libk.so"));
        let kernel = &scratch.kernels("try libk.so")[0];
        assert_eq!((&kernel["path"], &kernel["base_is_as_shipped"]), (&json!("libk.so"), &json!(true)));
        let trial = first_trial(kernel);
        assert!(trial["title"].as_str().unwrap().starts_with("__launch_bounds__(256, ") && trial["patch"].is_null());

        let arguments = trial["arguments"].as_array().unwrap().iter().map(|argument| argument.as_str().unwrap());
        scratch.shell(&format!("{SPILLING} {flags} {} -cubin -o fixed.cubin", Vec::from_iter(arguments).join(" ")));
        let fixed = &scratch.kernels("report fixed.cubin")[0];
        assert_eq!(
            (&fixed["registers"], &fixed["spills"]),
            (&trial["result"]["registers"], &trial["result"]["spills"])
        );
    }
    let kernel = &scratch.kernels("try libk.so --time-limit 0")[0];
    assert_eq!(kernel["rejected"][0]["reason"], "out_of_time");
}

#[test]
#[ignore = "needs the CUDA tools"]
fn ptx_alone_is_assembled_for_the_target_and_the_kernels_asked_for() {
    let scratch = Scratch::new();
    scratch.shell("cat scale.cu >> sgemm.cu");
    scratch.shell(&format!("{SPILLING} -gencode arch=compute_80,code=compute_80 -c -o k.o"));
    let [kernel] = scratch.kernels("try k.o --arch sm_90 --kernel sgemm").try_into().unwrap();
    assert_eq!((&kernel["arch"], &kernel["base_is_as_shipped"]), (&json!("sm_90"), &Value::Null));
    assert_eq!(first_trial(&kernel)["result"]["spills"]["store_bytes"], 0);
    assert!(failure(&scratch, "try k.o --kernel absent").contains("no kernel matches"));
}

#[test]
#[ignore = "needs the CUDA tools"]
fn a_triton_cache_gets_its_own_terms_and_a_base_that_differs_is_owned_up_to() {
    let scratch = Scratch::new();
    scratch.shell(&format!(
        r#"mkdir -p cache/A; {SPILLING} -arch=sm_90 -ptx -o cache/A/k.ptx; cd cache/A
           ptxas -arch=sm_90 k.ptx -o k.cubin; echo '{{"num_warps": 8, "shared": 0}}' > k.json"#
    ));
    let kernel = &scratch.kernels("try cache")[0];
    assert_eq!((&first_trial(kernel)["title"], &kernel["base_is_as_shipped"]), (&json!("maxnreg=128"), &json!(true)));

    scratch.shell("sed -i 's/minnctapersm 4/minnctapersm 3/' cache/A/k.ptx");
    assert_eq!(scratch.kernels("try cache/A/k.cubin")[0]["base_is_as_shipped"], false);
}
