//! What cuobjdump and nvdisasm print.

use super::*;
use crate::sass::{Arch, KernelInfo, Parameter, Version};

const CUOBJDUMP: &str = r#"
Fatbin elf code:
================
arch = sm_90a

Resource usage:
 Common:
  GLOBAL:0
 Function _Z4copyPf:
  REG:12 STACK:16 SHARED:1536 LOCAL:0 CONSTANT[0]:536

	code for sm_90a
		Function : _Z4copyPf
	.headerflags	@"EF_CUDA_SM90 EF_CUDA_VIRTUAL_SM(EF_CUDA_SM90)"
        /*0000*/                   LDC R1, c[0x0][0x28] ;      /* 0x00000a00ff017b82 */
                                                               /* 0x000e220000000800 */
        /*0010*/              @!P0 BRA 0x30 ;                  /* 0x0000000000048947 */
                                                               /* 0x000fea0003800000 */
        /*0020*/                   DEPBAR.LE SB0, {1,2} ;      /* 0x000080060000791a */
                                                               /* 0x000fc80000000000 */
        /*0030*/                   EXIT ;                      /* 0x000000000000794d */
                                                               /* 0x000fea0003800000 */
		..........

Fatbin ptx code:
================
.target sm_90a
.visible .entry _Z4copyPf()
{
	@%p1 bra 	$L__BB0_2;
$L__BB0_2:
	ret;
}

Fatbin elf code:
================
	code for sm_80
		Function : _Z4copyPf
        /*0000*/                   EXIT ;                      /* 0x000000000000794d */
                                                               /* 0x000fea0003800000 */
		..........
"#;

#[test]
fn cuobjdump_with_resource_usage_and_two_architectures() {
    let Parsed { kernels, diagnostics, .. } = read(CUOBJDUMP);
    assert_eq!((kernels.len(), diagnostics.len()), (2, 0));
    let expected = KernelInfo {
        awaits_link: false,
        name: "_Z4copyPf".to_owned(),
        arch: "sm_90a".parse().ok(),
        registers: Some(12),
        instruction_count: Some(4),
        stack_bytes: Some(16),
        shared_bytes: Some(512),
        ..KernelInfo::default()
    };
    assert_eq!(kernels[0].info, expected);
    assert_eq!(texts(&kernels[0]), ["LDC R1, c[0x0][0x28]", "@!P0 BRA 0x30", "DEPBAR.LE SB0, {1,2}", "EXIT"]);
    assert_eq!(kernels[0].code.instructions[0].encoding, Some([0x00000a00ff017b82, 0x000e220000000800]));
    assert_eq!(targets(&kernels[0]), [(0x10, vec![0x30])]);
    assert_whole(&kernels[0]);
    assert_eq!((kernels[1].info.arch, kernels[1].info.registers), (Some(Arch::new(80)), None));
}

#[test]
fn line_endings_and_buffer_boundaries_change_nothing() {
    let expected = read(CUOBJDUMP).kernels;
    for ending in ["\n", "\r\n", "\r"] {
        let text = format!("{CUOBJDUMP}Function : k\n/*0000*/ ?;").replace('\n', ending);
        for capacity in [1, 7, 4096] {
            let parsed = parse(std::io::BufReader::with_capacity(capacity, text.as_bytes())).unwrap();
            assert_eq!(parsed.kernels, expected);
            assert_eq!(parsed.diagnostics[0].line, CUOBJDUMP.lines().count() + 2);
        }
    }
}

#[test]
fn half_an_encoding_is_no_encoding() {
    let stripped = kernel("Function : k\n/*0000*/ NOP ; /* 0x0000000000007918 */\n/*0010*/ EXIT ;");
    assert!(stripped.code.instructions.iter().all(|instruction| instruction.encoding.is_none()));
}

#[test]
fn scheduling_notes_are_dropped() {
    let noted = kernel(
        "Function : k\n/*0000*/ LDG.E R4, desc[UR4][R4.64]   &req={1,2} &wr=0x5 ?trans1;\n/*0010*/ EXIT ?trans5;",
    );
    assert_eq!(texts(&noted), ["LDG.E R4, desc[UR4][R4.64]", "EXIT"]);
}

#[test]
fn addresses_past_0xffff() {
    let long = kernel("Function : k\n/*fff0*/ @P0 BRA 0x10000 ;\n/*10000*/ EXIT ;");
    assert_eq!(targets(&long), [(0xfff0, vec![0x10000])]);
}

#[test]
fn only_real_code_addresses_are_targets() {
    let calls = kernel(
        "Function : k
         /*0000*/ CALL.ABS.NOINC 0x0 ;
         /*0010*/ CALL.REL.NOINC R6 0x0 ;
         /*0020*/ CALL.ABS.NOINC `(vprintf) ;
         /*0030*/ WARPSYNC 0xffffffff ;
         /*0040*/ WARPSYNC.COLLECTIVE R3, 0x60 ;
         /*0050*/ BSSY B0, 0x70 ;
         /*0060*/ CALL.REL.NOINC 0x80 ;
         /*0070*/ BRX R2 -0x80 ;
         /*0080*/ RET.REL.NODEC R20 0x0 ;",
    );
    assert_eq!(targets(&calls), [(0x40, vec![0x60]), (0x50, vec![0x70]), (0x60, vec![0x80])]);
    assert_whole(&calls);
}

#[test]
fn dual_issue_in_both_spellings() {
    let listing = |second: &str| {
        format!(
            "code for sm_52
             Function : k
                                                   /* 0x001c4400fe0007f6 */
             /*0008*/     MOV R1, c[0x0][0x20];    /* 0x4c98078000870001 */
             /*0010*/  {{ MOV R2, RZ;              /* 0x5c9807800ff70002 */
             /*0018*/     {second}
                                                   /* 0x001ffc00ffe007ff */
             /*0028*/     BRA 0x20;                /* 0xe2400fffff07000f */"
        )
    };
    let old = kernel(&listing("S2R R0, SR_TID.X; } /* 0xf0c8000002170000 */"));
    assert_eq!(old, kernel(&listing("S2R R0, SR_TID.X }\n /* 0xf0c8000002170000 */")));
    let flags: Vec<bool> = old.code.instructions.iter().map(|instruction| instruction.dual_issued).collect();
    assert_eq!(flags, [false, false, true, false]);
    assert_eq!(old.code.instructions[2].encoding, Some([0xf0c8000002170000, 0]));
    assert_eq!(targets(&old), [(0x28, vec![0x28])]);
    assert_whole(&old);
}

#[test]
fn nvdisasm_with_its_info_sections() {
    let sgemm = kernel(SGEMM_SPILLS);
    let parameter = |offset, bytes| Parameter { offset, bytes };
    let expected = KernelInfo {
        awaits_link: false,
        name: "sgemm".to_owned(),
        arch: Some(Arch::new(90)),
        is_entry: Some(true),
        registers: Some(80),
        instruction_count: Some(1328),
        frame_bytes: Some(104),
        stack_bytes: Some(104),
        shared_bytes: Some(8192),
        dynamic_shared_bytes: None,
        block_size: Some(256),
        barriers: Some(1),
        register_cap: Some(80),
        parameters: vec![parameter(0x210, 8), parameter(0x218, 8), parameter(0x220, 8), parameter(0x228, 4)],
        ptxas: Some(Version { major: 13, minor: 4 }),
        has_spill_tags: true,
        ..KernelInfo::default()
    };
    assert_eq!(sgemm.info, expected);
    assert_eq!(sgemm.code.instructions.iter().filter(|instruction| instruction.spill_tag).count(), (440 + 380) / 4);
    assert_whole(&sgemm);
}

#[test]
fn records_supply_the_tags_that_an_older_nvdisasm_drops() {
    assert_eq!(kernel(&SGEMM_SPILLS.replace("(*\"SpillRefill\"*)", "")), kernel(SGEMM_SPILLS));
}

#[test]
fn no_tags_prove_no_spills_only_with_the_records_of_a_new_ptxas() {
    let fits = include_str!("../../../samples/sgemm_fits.sass");
    assert!(kernel(fits).info.has_spill_tags);
    let old = fits.replace("release 13.4", "release 12.4").replace(".word 0x00000086", ".word 0x0000007c");
    assert!(!kernel(&old).info.has_spill_tags);
    assert!(!kernel(&fits[fits.find(" .section .text").unwrap()..]).info.has_spill_tags);
}

#[test]
fn no_shared_section_means_none_only_where_one_would_show() {
    let scale = include_str!("../../../samples/scale.sass");
    assert_eq!(kernel(scale).info.shared_bytes, Some(0));
    assert_eq!(kernel(&scale[..scale.find(" .section .nv.shared").unwrap()]).info.shared_bytes, None);
    assert_eq!(kernel(&scale.replace("EXIT ;", "EXIT ; // | 1 |")).info.shared_bytes, None);
}

#[test]
fn labels_callees_and_jump_tables() {
    let switch = kernel(
        r#".headerflags @"EF_CUDA_ACCELERATORS EF_CUDA_SM90 EF_CUDA_VIRTUAL_SM(EF_CUDA_SM90)"
           .section .text.pick(int&, int),"ax",@progbits
           .sectioninfo @"SHI_REGISTERS=24"
           .type pick(int&, int),@function
           .text.pick(int&, int):
           //## File "a.cu", line 3
           /*0000*/ BRX R6 -0x10    (*"BRANCH_TARGETS .L_x_0,.L_x_1"*);
           .L_x_0:
           /*0010*/ CALL.REL.NOINC `($pick(int&, int)$call(void (*)(int &))) ;
           .L_x_1:
           /*0020*/ EXIT ;
           $pick(int&, int)$call(void (*)(int &)):
           /*0030*/ RET.REL.NODEC R20 `(pick(int&, int)) ;
           .L_x_2:"#,
    );
    let info = &switch.info;
    assert_eq!((&*info.name, info.arch), ("pick(int&, int)", "sm_90a".parse().ok()));
    assert_eq!((info.registers, info.is_entry), (Some(24), Some(false)));
    assert_eq!(targets(&switch), [(0, vec![0x10, 0x20]), (0x10, vec![0x30])]);
    assert_eq!(switch.code.labels.iter().map(|label| label.address).collect::<Vec<_>>(), [0x10, 0x20, 0x30]);
    assert_eq!((switch.code.location(2).map(|place| place.line), switch.code.location(3)), (Some(3), None));
    assert_whole(&switch);
}

#[test]
fn inline_chains_and_ptx_lines() {
    let code = kernel(
        r#"Function:k
           //## File "inner.h", line 1 inlined at "outer.h", line 2
           //## File "outer.h", line 2 inlined at "k.cu", line 3
           //## File "k.cu", line 3
           //## File ".nv_debug_ptx_txt", line 40
           /*0000*/ NOP ;
           /*0010*/ NOP ;
           //## File "k.cu", line 3
           /*0020*/ EXIT ;"#,
    )
    .code;
    let chain = |index: usize| -> Vec<String> {
        code.lines.chain(code.instructions[index].location.unwrap()).map(ToString::to_string).collect()
    };
    assert_eq!(chain(1), ["inner.h:1", "outer.h:2", "k.cu:3"]);
    assert_eq!(chain(2), ["k.cu:3"]);
    assert_eq!(code.instructions[0].ptx_line.map(u32::from), Some(40));
}

#[test]
fn life_range_columns_in_every_mode() {
    for columns in ["|  12  |  2 |", "| 12 :^^v  | 2 :: |", "| 12   : ^ ^ v  | 2 : : |"] {
        let ranges = kernel(&format!(
            ".section .text.k,\"ax\",@progbits
                                       // |  GPR  | PRED |
             .L_x_0:                   // |       |      |
             /*0000*/ @P0 BRA `(.L_x_0) ;  // {columns}
             /*0010*/ EXIT ;  /* 0x000000000000794d */  // |   |   |
                              /* 0x000fea0003800000 */  // {columns}"
        ));
        assert!(ranges.code.instructions.iter().all(|instruction| instruction.nvdisasm_live == Some(12)));
        assert_eq!(targets(&ranges), [(0, vec![0])]);
    }
}

#[test]
fn listings_joined_into_one_file_keep_their_own_facts() {
    let joined = [SGEMM_SPILLS, include_str!("../../../samples/sgemm_fits.sass")];
    assert_eq!(read(&joined.concat()).kernels, joined.map(kernel));
}

#[test]
fn facts_survive_demangling() {
    let scale = include_str!("../../../samples/scale.sass");
    let demangled =
        scale.replace("index@(scale)", "index@(scale(float*, int))").replace("\nscale:", "\nscale(float*, int):");
    assert_eq!(kernel(&demangled).info, kernel(scale).info);
}

#[test]
fn resource_usage_of_unlinked_code_is_unknown_rather_than_zero() {
    let kernels = read(
        "Function k:\nREG:38 STACK:0\nFunction f:\nREG:0 STACK:0\ncode for sm_90
         Function : k\n/*0000*/ EXIT ;\nFunction : f\n/*0000*/ RET.ABS.NODEC R20 0x0 ;",
    )
    .kernels;
    let usage: Vec<_> = kernels.iter().map(|kernel| (kernel.info.registers, kernel.info.stack_bytes)).collect();
    assert_eq!(usage, [(Some(38), None), (None, None)]);
}
