//! Control codes and descriptions of instructions, as a shell sees them.

use crate::common::Scratch;
use serde_json::{Value, json};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn printed(arguments: &str) -> String {
    String::from_utf8(Scratch::new().sasscope(arguments).output().unwrap().stdout).unwrap()
}

#[test]
fn dump_gives_control_codes_where_the_input_has_them() {
    let first = |name: &str| {
        Scratch::new().kernels(&format!("dump {ROOT}/samples/{name}.sass --grep S2R"))[0]["instructions"][0].clone()
    };
    assert!(first("early_load")["control"]["write_scoreboard"].is_u64());
    assert_eq!(first("scale").get("control"), Some(&Value::Null));
    assert!(printed(&format!("dump {ROOT}/samples/early_load.sass --control")).contains("wait   rd wr stall"));
    assert!(printed(&format!("dump {ROOT}/samples/scale.sass --control")).contains("nvdisasm -hex"));
}

#[test]
fn explain_describes_the_instruction_at_an_address() {
    let arguments = format!("explain {ROOT}/samples/scale.sass --at 0x40");
    let text = printed(&arguments);
    assert!(text.contains("Instruction at 0x40\nLDC.64 R4, c[0x0][0x218]\ndoes    Loads from a constant"), "{text}");
    let instruction = &Scratch::new().kernels(&arguments)[0]["instruction"];
    assert_eq!(instruction["modifiers"], json!([{"name": ".64", "meaning": "64 bits wide"}]));
    assert_eq!(instruction["operands"], json!([{"name": "c[0x0][0x218]", "meaning": "parameter 2 of 2, bytes 0-7"}]));
}

/// Each kernel stores the one value that it is named for.
#[test]
#[ignore = "needs the CUDA tools"]
fn fixed_slots_hold_what_compiled_kernels_read_from_them() {
    let values = [
        ("%ntid.x", "blockDim.x"),
        ("%ntid.y", "blockDim.y"),
        ("%ntid.z", "blockDim.z"),
        ("%nctaid.x", "gridDim.x"),
        ("%nctaid.y", "gridDim.y"),
        ("%nctaid.z", "gridDim.z"),
        ("%dynamic_smem_size", "the size of dynamic shared memory"),
        ("[table+8]", "in the bank of __constant__ variables"),
    ];
    let (scratch, old_tools) = (Scratch::new(), std::env::var("SASSCOPE_TEST_CUDA12").unwrap() + "/");
    let mut ptx = ".version 8.4\n.target sm_50\n.address_size 64\n.const .b32 table[4];\n".to_owned();
    for (number, (source, _)) in values.iter().enumerate() {
        let opcode = if source.starts_with('%') { "mov" } else { "ld.const" };
        ptx += &format!(
            ".entry k{number}(.param .u64 out) {{ .reg .b32 r; .reg .b64 a; ld.param.u64 a, [out];
               {opcode}.u32 r, {source}; st.global.u32 [a], r; ret; }}\n"
        );
    }
    std::fs::write(scratch.path("slots.ptx"), ptx).unwrap();
    for sm in [50, 62, 70, 75, 80, 89, 90, 100, 121] {
        let tools = if sm < 75 { &old_tools } else { "" };
        scratch.shell(&format!("{tools}ptxas -arch=sm_{sm} slots.ptx -o k.cubin; {tools}nvdisasm k.cubin > k.sass"));
        let mut found = vec![String::new(); values.len()];
        for address in
            (0..0x60).step_by(8).filter(|address| (address % 32 != 0 && sm < 70) || (address % 16 == 0 && sm >= 70))
        {
            for kernel in scratch.kernels(&format!("explain k.sass --at {address:#x}")) {
                let instruction = &kernel["instruction"];
                let number: usize = kernel["name"].as_str().unwrap()[1..].parse().unwrap();
                found[number] += &format!("{} {}\n", instruction["text"], instruction["operands"]);
            }
        }
        // From sm_100 on, the size of dynamic shared memory is at a computed place.
        for ((_, meaning), found) in
            values.iter().zip(&found).filter(|((name, _), _)| sm < 100 || !name.contains("smem"))
        {
            let line_with = |words: &str| found.lines().find(|line| line.contains(words)).unwrap_or_default();
            assert!(found.contains(meaning) && found.contains("parameter 1 of 1"), "sm_{sm}: {meaning}\n{found}");
            assert!(line_with("stack pointer").contains(" R1, "), "sm_{sm}\n{found}");
            assert_eq!(line_with("descriptor for global").contains(".64 UR"), sm >= 80, "sm_{sm}\n{found}");
        }
    }
}

/// nvdisasm prints `.reuse` from its own decoding, and this kernel waits only for scoreboards that it sets.
#[test]
#[ignore = "needs the CUDA tools"]
fn decoded_control_codes_fit_the_code_around_them() {
    let scratch = Scratch::new();
    for sm in [75, 86, 90, 100, 120] {
        scratch.shell(&format!("nvcc -cubin -arch=sm_{sm} -DMIN_BLOCKS=3 sgemm.cu -o k.cubin"));
        let kernel = scratch.kernels("dump k.cubin").remove(0);
        let rows = kernel["instructions"].as_array().unwrap();
        let mut reused = 0;
        for row in rows {
            let (text, control) = (row["text"].as_str().unwrap(), &row["control"]);
            assert_eq!(control["reuse"].as_array().unwrap().len(), text.matches(".reuse").count(), "{row}");
            reused += text.matches(".reuse").count();
            for awaited in control["wait_scoreboards"].as_array().unwrap() {
                let sets =
                    |row: &Value| ["read_scoreboard", "write_scoreboard"].map(|own| &row["control"][own] == awaited);
                assert!(rows.iter().any(|row| sets(row).contains(&true)), "{row}");
            }
            assert!(!text.starts_with("FFMA") || control["write_scoreboard"].is_null(), "{row}");
        }
        assert!(reused > 100, "sm_{sm}: only {reused} operands are reused");
    }
}

#[test]
fn dump_names_what_each_row_writes_only_when_asked() {
    let dump = |flags: &str| printed(&format!("dump {ROOT}/samples/early_load.sass {flags}"));
    let named = dump("--names");
    assert!(named.contains("█ bias  ▒ cell") && named.contains("Names are inferred"), "{named}");
    let loads = named.lines().filter(|line| line.contains("LDG") && line.ends_with("early_load.cu:11"));
    assert_eq!(loads.filter(|line| line.contains(" bias ")).count(), 40);
    assert!(!dump("").contains("bias"));
}
