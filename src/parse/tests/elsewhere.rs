//! What other programs print, and what people paste.

use super::*;
use crate::sass::Arch;

#[test]
fn triton() {
    let add = kernel(
        "Function:add\n--:-:0:-:1\tS2R R17, SR_TID.X;\n--:-:-:Y:5\tBSSY B0, 0x30;\n01:-:-:-:5\t@P0 BRA LBB0;\n\
         --:-:-:-:5\tEXIT;\nLBB0:\n--:-:-:Y:0\tBRA LBB0;\n--:-:-:Y:0\tNOP;\n",
    );
    assert_eq!((&*add.info.name, add.info.arch), ("add", None));
    assert_eq!(texts(&add)[2], "@P0 BRA `(LBB0)");
    assert_eq!(targets(&add), [(0x10, vec![0x30]), (0x20, vec![0x40]), (0x40, vec![0x40])]);
    assert_whole(&add);
}

#[test]
fn cuassembler() {
    let edited = kernel(
        "// \t.headerflags\t@\"EF_CUDA_SM61\"\n.section .text.k,\"ax\",@progbits\n\
         [B------:R-:W-:-:S06]  /*0008*/  MOV R1, c[0x0][0x20] ;\n[B0-----:R-:W-:Y:S15]  /*0010*/  EXIT ;",
    );
    assert_eq!((edited.info.arch, addresses(&edited)), (Some(Arch::new(61)), vec![8, 0x10]));
}

const CALL: [&str; 4] = ["LDC R1, c[0x0][0x28]", "CALL.REL.NOINC 0x30", "EXIT", "RET.REL.NODEC R30 0x0"];

#[test]
fn cuda_gdb() {
    let dump = kernel(
        "4\t  const int first = threadIdx.x;
         Dump of assembler code for function main:
            0x0000555555555149 <+0>:\tpush   %rbp
         End of assembler dump.
         Dump of assembler code for function _Z1kv:
            0x00007ffd00000700 <+0>:\tLDC R1,c[0x0][0x28]
         => 0x00007ffd00000710 <+16>:\tCALL.REL.NOINC 0x7ffd00000730
            0x00007ffd00000720 <+32>:\tEXIT
            0x00007ffd00000730 <+0>:\tRET.REL.NODEC R30,0x7ffd00000700
         End of assembler dump.",
    );
    assert_eq!((&*dump.info.name, texts(&dump)), ("_Z1kv", CALL.to_vec()));
    assert_eq!(targets(&dump), [(0x10, vec![0x30])]);
    assert_whole(&dump);
}

#[test]
fn cuda_gdb_examining_a_few_instructions() {
    let few = kernel("=> 0x7ffd00000720 <k<int>(int)+32>:\tFADD R2,R2,R3\n   0x7ffd00000730 <k<int>(int)+48>:\tEXIT");
    assert_eq!((&*few.info.name, addresses(&few)), ("k<int>(int)", vec![0x20, 0x30]));
    assert_eq!(caveats(&few), ["an excerpt: it starts at 0x20, partway through the kernel"]);
}

const NSIGHT: &str = r##""Kernel Name","k(int, float)",
"Address","Source","# Samples"
"0x7f1000000200","      LDC R1, c[0x0][0x28]","1"
"0x7f1000000210","      CALL.REL.NOINC `(helper) 0x7f1000000230","0"
"0x7f1000000220","      EXIT","0"
"0x7f1000000230","      RET.REL.NODEC R30, 0x7f1000000200","0"
"##;

#[test]
fn nsight_compute_with_program_output_and_two_launches() {
    let profiled = kernel(&format!("==PROF== Connected\nsaid \"hello\n{NSIGHT}{NSIGHT}"));
    assert_eq!((&*profiled.info.name, texts(&profiled)), ("k(int, float)", CALL.to_vec()));
    assert_eq!(targets(&profiled), [(0x10, vec![0x30])]);
    assert_whole(&profiled);
    assert_eq!(read(&format!("{NSIGHT}{}", NSIGHT.replace("0x7f1", "0x7f2"))).kernels.len(), 2);
}

#[test]
fn nsight_compute_saved_again_by_a_spreadsheet() {
    for delimiter in [";", "\t"] {
        let saved = NSIGHT.replace("\",\"", delimiter).replace("\",", delimiter).replace('"', "");
        assert_eq!(kernel(&saved), kernel(NSIGHT));
    }
}

#[test]
fn nsight_compute_in_source_order() {
    let profiled = kernel(
        r#""File Path","/src/k.cu"
"Function Name","k"
"Line No","Source","Address","Source"
"2","return a * b;","-","-"
"","","0x7f1000000210","      FMUL R0, R2, R3"
"5","{","-","-"
"","","0x7f1000000200","      LDC R1, c[0x0][0x28]"
"","","...","..."
"","","0x7f1000000220","      EXIT"
"6","multiply(a, b);","-","-"
"","","0x7f1000000210","      FMUL R0, R2, R3""#,
    );
    assert_eq!(addresses(&profiled), [0, 0x10, 0x20]);
    let places: Vec<String> = (0..3).map(|index| profiled.code.location(index).unwrap().to_string()).collect();
    assert_eq!(places, ["k.cu:5", "k.cu:2", "k.cu:5"]);
}

#[test]
fn a_profile_row_cut_short_is_reported() {
    let parsed = read(&NSIGHT[..NSIGHT.find("0, 0x7f1000000200").unwrap()]);
    assert_eq!((parsed.kernels[0].code.instructions.len(), parsed.diagnostics[0].line), (3, 6));
    assert!(!parsed.kernels[0].code.caveats.is_empty());
}

#[test]
fn compiler_explorer_with_no_addresses() {
    let Parsed { kernels, diagnostics, .. } = read(
        "square(int*, int):\n MOV R1, c[0x0][0x28] \n @P0 BRA `(.L_x_0) \n WARPGROUP.ARRIVE \n EXIT \n\
         .L_x_0:\n BRA `(.L_x_0)\n.L_x_1:\n\
         cube:\n MOV R1, c[0x0][0x20] \n NOP\n S2R R0, SR_TID.X \n EXIT \n",
    );
    assert_eq!((kernels.len(), diagnostics.len()), (2, 0));
    assert_eq!((&*kernels[0].info.name, &*kernels[1].info.name), ("square(int*, int)", "cube"));
    assert_eq!(targets(&kernels[0]), [(0x10, vec![0x40]), (0x40, vec![0x40])]);
    assert_eq!(addresses(&kernels[1]), [8, 0x10, 0x18, 0x28]);
    kernels.iter().for_each(assert_whole);
}

#[test]
fn a_few_lines_however_they_were_pasted() {
    for (first, second) in [
        ("Why does it spill?\n```sass\n/*0040*/ LDL R4, [R1] ;", "/*0050*/ @P0 FADD R5, R4, R4 ;\n```\nTHANKS A LOT"),
        ("> > /*0040*/ LDL R4, [R1] ;", ">> /*0050*/ @P0 FADD R5, R4, R4 ; <-- here"),
        ("  9  /*0040*/ LDL R4, [R1] ;", "10 | /*0050*/ @P0 FADD R5, R4, R4 ;"),
        ("k.sass:9:  /*0040*/ LDL R4, [R1] ;", "10:/*0050*/ @P0 FADD R5, R4, R4 ;"),
        ("\u{a0}/*0040*/\u{a0}\u{a0}LDL\u{a0}R4, [R1] ;", "&nbsp;/*0050*/ @P0&nbsp;FADD R5, R4, R4 ;"),
        ("/0040/ LDL R4, [R1] ; / 0x0000000001047983 /", "/0050/ @P0 FADD R5, R4, R4 ;"),
        ("- `/*0040*/ LDL R4, [R1] ;`", "/*0050*/ @P0 \x1b[01;31m\x1b[KFADD\x1b[m\x1b[K R5, R4, R4 ;"),
        ("0040: LDL R4, [R1] ;", "0x0050  @P0  FADD R5, R4, R4;"),
    ] {
        let text = format!("{first}\n{second}");
        let parsed = read(&text);
        assert_eq!(parsed.diagnostics, [], "{text}");
        let all: Vec<&str> = parsed.kernels.iter().flat_map(texts).collect();
        assert_eq!(all, ["LDL R4, [R1]", "@P0 FADD R5, R4, R4"], "{text}");
        assert_eq!(parsed.kernels.iter().flat_map(addresses).collect::<Vec<_>>(), [0x40, 0x50], "{text}");
        assert!(caveats(&parsed.kernels[0])[0].starts_with("an excerpt"));
    }
}

#[test]
fn a_numeric_target_means_nothing_in_an_excerpt_without_addresses() {
    let excerpt = kernel("FFMA R0, R2, R3, R0;\nNOTE THAT THIS LOOPS\n@P0 BRA 0x10;\nFADD R0, R0, -QNAN;\nEXIT;");
    assert_eq!((excerpt.code.instructions.len(), targets(&excerpt)), (4, vec![]));
    assert!(caveats(&excerpt).iter().any(|caveat| caveat.contains("without addresses")));
}

#[test]
fn other_text_is_not_sass() {
    for text in [
        include_str!("../../../samples/sgemm.cu"),
        include_str!("../../../samples/README.md"),
        "THE SOFTWARE IS PROVIDED AS IS, WITHOUT WARRANTY\nEXIT\nFunction: adds two numbers\nNOP",
        ".version 8.0\n.target sm_90\n.entry k()\n{\n.reg .b32 %r<2>;\nL0:\nmov.u32 %r1, %tid.x;\n@%p1 bra L0;\n}",
        ".section .text.main,\"ax\"\nmain:\n MOV R0, R1\n ADD R0, R0, R2\n LDR R3, [R0]\n BX LR",
        "int table[] = {\n/*0000*/ 0x12, 0x13,\n/*0010*/ FOO(1, 2),\n/*0020*/ NOP;\n};",
        "const char* line = \"/*0000*/ FADD R0, R1, R2 ;\";\n// /*0010*/ FADD R0, R1, R2 ;",
        "Address,Source\n0x10,Main Street",
        "",
    ] {
        let parsed = read(text);
        assert_eq!((parsed.kernels, parsed.diagnostics), (vec![], vec![]), "{text}");
        assert!(!looks_like_sass(text.as_bytes()), "{text}");
    }
}

#[test]
fn a_scan_knows_listings_by_their_heads() {
    assert!(looks_like_sass(&SGEMM_SPILLS.as_bytes()[..512]));
    assert!(looks_like_sass(NSIGHT.as_bytes()));
    let triton = "\u{feff}Function:add\n--:-:0:-:1\tS2R R17, SR_TID.X;\n";
    assert!(looks_like_sass(&triton.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()));
    assert!(!looks_like_sass(format!("{}FADD R0, R1, R2;\n", "Some notes.\n".repeat(9)).as_bytes()));
    assert!(!looks_like_sass(include_bytes!("../../../samples/scale.cubin")));
}

#[test]
fn unknown_opcodes_amid_code_without_addresses_are_kept() {
    let future = kernel("Function : k\nS2R R0, SR_TID.X\nNEWFENCE\nNEWSLEEP 0x64\nNEWADD R0, R0\nEXIT");
    assert_eq!(future.code.instructions.len(), 5);
}

#[test]
fn nsight_compute_as_its_graphical_program_exports_it() {
    let exported = kernel(
        "#,Live Registers,Address,Source\n1,1,00007f10 00000200,\"S2R R0, SR_TID.X\"\n2,1,00007f10 00000210,EXIT",
    );
    assert_eq!((texts(&exported), addresses(&exported)), (vec!["S2R R0, SR_TID.X", "EXIT"], vec![0, 0x10]));
}

#[test]
fn cuda_jl_gives_lines_and_addresses_only_from_64_kib() {
    let start = ".headerflags @\"EF_CUDA_SM86\"\n.section .text.k,\"ax\",@progbits\nk:\n.text.k:\n\
        ; Location ./demo.jl:3\n.L_x_0:\nS2R R0, SR_TID.X ;\n; Location C:\\a b.jl:4 inlined at \"demo.jl\", line 9\n";
    let short = kernel(&format!("{start}STS [R0], R0 ;\nEXIT ;\n"));
    let places = [0, 1, 2].map(|index| short.code.location(index).map(|at| (&*at.file, at.line)).unwrap());
    assert_eq!(places, [("./demo.jl", 3), ("C:\\a b.jl", 4), ("C:\\a b.jl", 4)]);

    let long = kernel(&format!("{start}{}/*10000*/ @P0 BRA `(.L_x_0) ;\n/*10010*/ EXIT ;\n", "NOP ;\n".repeat(4095)));
    assert_eq!(addresses(&long), Vec::from_iter((0..=0x10010).step_by(16)));
    assert_eq!(targets(&long), [(0x10000, vec![0])]);
    assert_whole(&long);
}
