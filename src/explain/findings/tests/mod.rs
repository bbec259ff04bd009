mod limits;
mod phases;

use super::{Finding, Kind};
use crate::analysis::testing::assemble;
use crate::analysis::{Analysis, Launch};
use crate::explain::Explainer;
use crate::insight::Insight;
use crate::sass::{Arch, Kernel, Location};

const LOAD: &str = "LDG.E R8, desc[UR4][R2.64]; ";
const MATH: &str = "FFMA R4, R5, R6, R4; ";

fn kernel(body: &str) -> Kernel {
    let mut kernel = assemble(&format!("S2R R0, SR_TID.X; IMAD.WIDE R2, R0, 0x4, RZ; {body} EXIT"));
    kernel.info.arch = Some(Arch::new(80));
    kernel
}

fn first(kernel: Kernel) -> Finding {
    let analysis = &Analysis::of(kernel);
    let insight = &Insight::of(analysis);
    let explainer = Explainer { analysis, insight, launch: Launch::default(), source: &|_| None, width: 80, limit: 5 };
    explainer.findings(0).remove(0)
}

#[test]
fn a_main_loop_gives_its_bound_with_the_counts_and_barriers_behind_it() {
    let found = first(kernel(&format!("top: LDS R5, [R2]; {}BAR.SYNC 0x0; @P0 BRA `(top);", MATH.repeat(20))));
    assert_eq!(
        found.headline,
        "Its main loop, at 0x20, is likely FMA-bound on a large grid: 20 FFMA in 23 instructions."
    );
    assert!(found.evidence.starts_with("It also has 1 LDS of 4 B and 1 barrier."), "{found:?}");
}

#[test]
fn loops_that_may_each_lead_are_told_together() {
    let found = first(kernel(&format!("one: {LOAD}@P0 BRA `(one); other: {LOAD}{MATH}@P1 BRA `(other);")));
    assert_eq!(
        found.headline,
        "Its 2 chief loops are likely memory-bound on a large grid: 2 LDG of 4 B in 5 instructions."
    );
    assert!(found.evidence.contains("at 0x40 and 0x20, and counts at run time decide"), "{found:?}");
}

#[test]
fn no_bound_rests_on_the_count_of_a_fill_or_on_contention() {
    let fill = format!("fill: {}@P0 BRA `(fill);", format!("{LOAD}STS [R9], R8; ").repeat(8));
    let tiles = format!("tile: NOP; {fill} BAR.SYNC 0x0; {}@P1 BRA `(tile);", MATH.repeat(20));
    let found = first(kernel(&tiles));
    assert!(found.headline.starts_with("Its main loop, at 0x20, is likely FMA-bound"), "{found:?}");
    let found = first(kernel("top: ATOMS.ADD RZ, [R2], R4; @P0 BRA `(top);"));
    assert_eq!(found.headline, "Its main loop, at 0x20, has 1 ATOMS in 2 instructions.");
}

#[test]
fn a_kernel_that_only_exits_has_no_bound() {
    assert_eq!(first(assemble("EXIT")).headline, "It is empty: it only exits.");
}

#[test]
fn a_loop_is_not_placed_in_a_helper_that_ends_it() {
    let mut kernel = kernel(&format!("top: {}STS [R9], R8; @P0 BRA `(top);", MATH.repeat(8)));
    let [sort, helper] =
        ["sort.cuh", "copy.cuh"].map(|file| kernel.code.lines.intern(Location::new(file.into(), 7, None)));
    for (row, instruction) in kernel.code.instructions.iter_mut().enumerate() {
        instruction.location = Some(if row < 10 { sort } else { helper });
    }
    assert!(first(kernel).headline.starts_with("Its main loop, at sort.cuh:7,"));
}

#[test]
fn triton_is_offered_more_warps_where_registers_keep_warps_out() {
    let remedy = |registers, body: &str| {
        let mut kernel = kernel(body);
        (kernel.info.registers, kernel.info.block_size) = (Some(registers), Some(128));
        kernel.info.dynamic_shared_bytes = Some(0);
        let found = first(kernel);
        assert_eq!(found.kind, Kind::Calm);
        found.remedy.unwrap_or_default()
    };
    assert!(remedy(128, LOAD).starts_with("num_warps=8,"));
    assert_eq!(remedy(32, LOAD), "");
    assert_eq!(remedy(128, "HMMA.16816.F32 R4, R8, R12, R4;"), "");
}

#[test]
fn divisions_are_counted_unless_their_divisor_is_constant() {
    let evidence = |reciprocal: &str| {
        let division = format!("IMAD.HI.U32 R5, R4, {reciprocal}, RZ; IMAD R4, R5, R7, R4; ").repeat(4);
        first(kernel(&format!(
            "F2I.FTZ.U32.TRUNC.NTZ R11, R7; IMAD.HI.U32 R6, R11, R12, R10; top: {LOAD}{division}@P0 BRA `(top);"
        )))
        .evidence
    };
    assert!(evidence("R6").contains("about 4 integer divisions by run-time values"));
    assert!(!evidence("0x55555556").contains("division"));
    assert!(!evidence("R20").contains("division"), "the host worked that reciprocal out");
}

#[test]
fn fenced_atomics_get_no_bound_and_in_triton_a_remedy() {
    let add =
        format!("{LOAD}{}MEMBAR.ALL.GPU; ATOMG.E.ADD.F32.STRONG.GPU PT, RZ, desc[UR4][R2.64], R4; ", MATH.repeat(12));
    let mut kernel = kernel(&add.repeat(4));
    kernel.info.dynamic_shared_bytes = Some(0);
    let found = first(kernel);
    assert!(!found.headline.contains("-bound") && found.evidence.contains("4 device-wide fences"), "{found:?}");
    assert!(found.remedy.unwrap().starts_with("sem=\"relaxed\""));
}

#[test]
fn a_kernel_that_reads_no_block_index_is_taken_for_one_block() {
    let found = |index: &str| {
        let mut kernel = kernel(&format!("S2R R3, {index}; {}", format!("{LOAD}{MATH}").repeat(30)));
        kernel.info.is_entry = Some(true);
        first(kernel)
    };
    assert!(found("SR_TID.Y").headline.starts_with("It likely runs as one block"));
    assert!(!found("SR_TID.Y").headline.contains("-bound"));
    assert!(found("SR_CTAID.X").headline.contains("-bound"));
}

fn in_a_loop(address: &str, access: &str) -> Finding {
    first(kernel(&format!("{address}; top: {} IADD3 R2, R2, 0x10, RZ; @P0 BRA `(top);", access.repeat(4))))
}

#[test]
fn a_column_of_a_shared_tile_conflicts_until_its_rows_are_padded() {
    let found = in_a_loop("IMAD R2, R0, 0x80, RZ", "LDS R5, [R2]; ");
    assert_eq!(found.headline, "Shared memory has 32-way bank conflicts: 4 LDS from 0x30.");
    assert!(found.evidence.starts_with("At 0x30, lanes are 128 B apart, so a warp takes 32 passes where 1 would do."));
    assert_eq!(found.remedy.unwrap(), "pad each 128 B row by 4 B, or swizzle the index");
    assert_eq!(in_a_loop("IMAD R2, R0, 0x84, RZ", "LDS R5, [R2]; ").kind, Kind::Calm);
}

#[test]
fn a_row_for_each_thread_is_uncoalesced_but_a_stride_that_may_be_one_is_no_finding() {
    let start = "IMAD R2, R0, c[0x0][0x218], RZ";
    let found = in_a_loop(start, LOAD);
    assert_eq!((found.kind, &*found.headline), (Kind::UncoalescedAccess, "Uncoalesced accesses: 4 LDG from 0x30."));
    let found = first(kernel(&format!("{start}; top: {LOAD}IADD3 R2, R2, c[0x0][0x21c], RZ; @P0 BRA `(top);")));
    assert!(found.kind == Kind::Calm && found.evidence.contains("only a stride of 1 coalesces"), "{found:?}");
    assert!(in_a_loop("NOP", LOAD).evidence.contains("Global accesses are coalesced."));
}

#[test]
fn counts_take_one_side_of_a_branch_and_set_one_thread_s_work_apart() {
    let sides = format!("@P0 BRA `(other); {}BRA `(join); other: {}join: NOP;", LOAD.repeat(3), LOAD.repeat(5));
    let tail = format!("ISETP.NE.AND P1, PT, R0, RZ, PT; @P1 EXIT; {}STG.E desc[UR4][R2.64], R4;", MATH.repeat(50));
    let found = first(kernel(&format!("{sides} {tail}")));
    assert!(found.headline.contains("5 LDG") && !found.headline.contains("FFMA"), "{found:?}");
    assert!(found.evidence.contains("One thread of the block runs 52 more instructions alone"), "{found:?}");
}

#[test]
fn of_two_versions_of_a_loop_the_wider_is_told() {
    let narrow = format!("narrow: {}@P1 BRA `(narrow); EXIT;", LOAD.repeat(8));
    let wide = format!("wide: {}@P1 BRA `(wide);", "LDG.E.128 R8, desc[UR4][R2.64]; ".repeat(4));
    let found = first(kernel(&format!("@P0 BRA `(wide); {narrow} {wide}")));
    assert!(found.headline.contains("4 LDG of 16 B") && found.evidence.contains("1 other loop"), "{found:?}");
}

#[test]
fn a_search_waits_for_each_load() {
    let found = first(kernel(&format!("top: {LOAD}IMAD.WIDE R2, R8, 0x4, RZ; @P0 BRA `(top);")));
    assert!(found.headline.starts_with("Each turn's addresses depend on the last one's loads"), "{found:?}");
    assert!(!found.evidence.contains("are coalesced"), "only its first turn is");
}

#[test]
fn searches_in_a_row_are_all_counted_and_a_gather_is_no_search() {
    let search = |at| format!("s{at}: {LOAD}IMAD.WIDE R2, R8, 0x4, RZ; @P0 BRA `(s{at}); ");
    let searches: String = (0..6).map(search).collect();
    let found = first(kernel(&format!("{searches}{}", MATH.repeat(400))));
    assert!(found.headline.starts_with("It runs 6 searches in a row at 0x20"), "{found:?}");
    let gather = "LDG.E R9, desc[UR4][R6.64]; IMAD.WIDE R6, R8, 0x4, RZ; IADD3 R2, R2, 0x80, RZ;";
    let found = first(kernel(&format!("top: {gather} {LOAD}@P0 BRA `(top);")));
    assert!(!found.headline.contains("addresses depend"), "{found:?}");
}

#[test]
fn loads_that_are_each_used_before_the_next_wait_in_a_row() {
    let own = |at: usize| format!("LDG.E R{}, desc[UR4][R2.64+{:#x}]; ", 20 + at, 0x1000 * at);
    let add = |at: usize| format!("FADD R4, R4, R{}; ", 20 + at);
    let serial: String = (0..6).map(|at| own(at) + &add(at)).collect();
    let batched: String = (0..6).map(own).chain((0..6).map(add)).collect();
    assert!(first(kernel(&serial)).evidence.contains("waits for global memory 6 times in a row"));
    assert!(!first(kernel(&batched)).evidence.contains("in a row"));
}

#[test]
fn an_unrolled_search_is_a_chain() {
    let evidence = |steps| first(kernel(&format!("{LOAD}IMAD.WIDE R2, R8, 0x4, RZ; ").repeat(steps))).evidence;
    assert!(evidence(8).contains("a chain 8 deep"));
    assert!(!evidence(2).contains("chain"));
}

#[test]
fn the_tail_of_a_wide_sum_is_no_chief_loop() {
    let wide = format!("wide: {}{}@P0 BRA `(wide);", "LDG.E.128 R8, desc[UR4][R2.64]; ".repeat(4), MATH.repeat(16));
    let tail = format!("tail: {}@P0 BRA `(tail);", format!("{LOAD}{MATH}").repeat(16));
    let found = first(kernel(&format!("{wide} {tail}")));
    assert!(found.headline.starts_with("Its main loop, at 0x20,") && found.headline.contains("4 LDG"), "{found:?}");
}

#[test]
fn a_loop_that_works_between_two_products_is_the_main_one() {
    let product = |name| format!("{name}: {}@P0 BRA `({name});", "HMMA.16816.F32 R4, R8, R12, R4; ".repeat(8));
    let headline = |between: usize| {
        let turn = format!("{} {} {}", product("scores"), MATH.repeat(between), product("values"));
        first(kernel(&format!("keys: NOP; {turn} @P1 BRA `(keys);"))).headline
    };
    assert!(headline(64).starts_with("Its main loop, at 0x20,"), "{}", headline(64));
    let deeper = format!(
        "keys: NOP; {} {} columns: NOP; {} @P2 BRA `(columns); @P1 BRA `(keys);",
        product("scores"),
        MATH.repeat(64),
        product("values")
    );
    assert!(first(kernel(&deeper)).headline.starts_with("Its main loop, at 0x20,"));
    assert!(headline(0).starts_with("Its 2 chief loops"), "{}", headline(0));
}

#[test]
fn a_loop_through_a_shared_tile_ends_with_it() {
    let headline = |step: u32| {
        let turn = format!("LDS R5, [R3]; {}IADD3 R3, R3, {step:#x}, RZ;", MATH.repeat(10));
        let mut kernel = kernel(&format!("{} top: {turn} @P0 BRA `(top);", LOAD.repeat(60)));
        kernel.info.shared_bytes = Some(4096);
        first(kernel).headline
    };
    assert!(headline(0x10).starts_with("Its main loop"));
    assert!(
        headline(0x800).starts_with("Its code") && headline(0x800).contains("in 76 instructions"),
        "{}",
        headline(0x800)
    );
    assert!(headline(0x4000).contains("in 63 instructions"), "a turn that cannot fit never runs");
}

#[test]
fn the_path_is_that_of_a_whole_tile_off_the_diagonal() {
    let headline = |test: &str, one: &str, other: &str| {
        first(kernel(&format!("{test}; @P0 BRA `(other); {one}EXIT; other: {other}"))).headline
    };
    let checked = format!("ISETP.GE.AND P1, PT, R7, R9, PT; @!P1 {LOAD}").repeat(5);
    assert!(headline("NOP", &checked, &LOAD.repeat(7)).contains("7 LDG"));
    assert!(headline("ISETP.NE.AND P0, PT, R10, R11, PT", &LOAD.repeat(9), &LOAD.repeat(4)).contains("4 LDG"));
    // The guard that let these loads run also leads round the others.
    let exclusive = format!("{}@P0 BRA `(on); {}on: NOP;", format!("@P0 {LOAD}").repeat(3), LOAD.repeat(4));
    assert!(first(kernel(&exclusive)).headline.contains("4 LDG"));
}

#[test]
fn a_block_that_moves_a_few_bytes_waits_to_be_started() {
    let found = |loads: usize| {
        let own = "S2R R9, SR_CTAID.X; LEA R2, R9, R2, 0x10;";
        let loads: String = (0..loads).map(|at| format!("LDG.E R8, desc[UR4][R2.64+{:#x}]; ", 256 * at)).collect();
        let mut kernel = kernel(&format!("{own} {loads}"));
        (kernel.info.arch, kernel.info.block_size) = (Some(Arch::new(90)), Some(64));
        kernel.info.dynamic_shared_bytes = Some(0);
        first(kernel)
    };
    assert!(found(2).headline.contains("the rate at which blocks start"), "{:?}", found(2));
    assert!(found(2).remedy.unwrap().starts_with("a larger block size"));
    assert!(found(32).headline.contains("memory-bound"), "{:?}", found(32));
}

#[test]
fn bulk_copies_make_light_work_memory_bound_and_empty_copies_are_not_counted() {
    let found = first(kernel("UBLKCP.S.G [UR8], [UR10], UR4; top: LDS R5, [R2]; STS [R2], R5; @P0 BRA `(top);"));
    assert!(found.headline.starts_with("It is likely memory-bound, as bulk copies stream its data."), "{found:?}");
    let copy = "LDGSTS.E [R2], desc[UR4][R2.64]";
    assert!(first(kernel(&format!("{copy}; {copy}, !PT; {copy}, !PT;"))).headline.contains("1 LDGSTS"));
}

#[test]
fn gaps_are_waste_only_if_no_other_load_fills_them() {
    let evidence = |offsets: [u32; 4]| {
        let loads: String = offsets.map(|it| format!("LDG.E R8, desc[UR4][R2.64+{it:#x}]; ")).concat();
        first(kernel(&format!("IMAD.WIDE R2, R0, 0x8, RZ; {loads}"))).evidence
    };
    assert!(evidence([0, 4, 0x800, 0x804]).contains("piece by piece, in 4 LDG"));
    assert!(evidence([0, 0x800, 0x1000, 0x1800]).contains("only part of the sectors"));
}

#[test]
fn a_tile_s_width_tells_the_shape_of_a_block() {
    let found = |width: &str| {
        let indices = format!("S2R R7, SR_TID.Y; S2R R9, SR_CTAID.X; IMAD R9, R9, {width}, R0");
        in_a_loop(&format!("{indices}; IMAD R2, R0, 0x80, RZ; LEA R2, R7, R2, 0x2"), "LDS R5, [R2]; ")
    };
    assert!(found("0x20").headline.contains("32-way") && found("0x20").evidence.contains("32 threads wide"));
    assert!(found("c[0x0][0x0]").headline.contains("8-way") && found("c[0x0][0x0]").evidence.contains("not known"));
}

#[test]
fn a_poll_that_divides_to_choose_its_sleep_is_no_loop_of_work() {
    let poll = "top: MUFU.RCP R9, R9; NANOSLEEP R9; LD.E.STRONG.GPU R7, [R10.64]; @P0 BRA `(top);";
    let found = first(kernel(&format!("{LOAD}{poll}")));
    assert!(!found.headline.contains("main loop") && found.evidence.contains("wait for other blocks"), "{found:?}");
}

#[test]
fn spills_that_are_much_of_a_kernel_lead_whatever_its_loop_is_taken_to_run() {
    let traffic = "STL [R1], R9!; LDL R9, [R1]!; ".repeat(150);
    let turn = MATH.repeat(500);
    let found = first(kernel(&format!("{traffic} outer: NOP; inner: {turn} @P0 BRA `(inner); @P1 BRA `(outer);")));
    assert!(found.kind == Kind::Spills && found.evidence.contains("37% of all its instructions"), "{found:?}");
}

#[test]
fn accesses_under_opposite_guards_count_once() {
    let pair = format!("ISETP.GE.AND P0, PT, R0, R9, PT; @P0 {LOAD}@!P0 {LOAD}");
    assert!(first(kernel(&pair.repeat(7))).headline.contains("7 LDG"));
}

#[test]
fn asynchronous_copies_behind_one_gate_are_no_chain() {
    let found = first(kernel(&"LDGSTS.E [R2], desc[UR4][R2.64], P0; ".repeat(8)));
    assert!(!found.evidence.contains("chain"), "{found:?}");
}

#[test]
fn a_cosine_s_reduction_is_left_out_whatever_holds_its_test() {
    let turn = "LDG.E.CONSTANT R9, desc[UR4][R6.64]; IMAD.WIDE.U32 R10, R9, R7, R10; STL [R12], R10;";
    let reduction = format!("LOP3.LUT R7, R7, 0x80000000, RZ, 0xfc, !PT; top: {turn} @P1 BRA `(top);");
    let found =
        first(kernel(&format!("{LOAD}ISETP.NE.AND P0, PT, R8, RZ, PT; @!P0 BRA `(on); {reduction} on: {MATH}")));
    assert!(found.headline.contains("1 LDG") && !found.evidence.contains("STL"), "{found:?}");
}

#[test]
fn atomics_on_halves_that_retry_are_named() {
    let add = |at| format!("a{at}: HADD2 R9, R8, R5; ATOMG.E.CAS.STRONG.GPU PT, R7, [R2], R8, R9; @P0 BRA `(a{at}); ");
    let found = first(kernel(&(0..3).map(add).collect::<String>()));
    assert!(found.headline.starts_with("3 of its atomics are loops that retry"), "{found:?}");
    assert!(found.remedy.unwrap().contains("32-bit float"));
}

#[test]
fn of_loops_that_leave_by_their_data_the_leanest_is_told() {
    let scan = |name, math| {
        format!(
            "{name}: {LOAD}FSETP.GT.AND P0, PT, R8, 1, PT; @P0 BRA `(after_{name}); {} @P1 BRA `({name}); after_{name}: NOP;",
            MATH.repeat(math)
        )
    };
    let found = first(kernel(&format!("{} {}", scan("small", 20), scan("usual", 1))));
    assert!(found.headline.starts_with("Each turn tests what it loaded"), "{found:?}");
    assert!(found.headline.contains("1 FFMA") && found.evidence.contains("take 1 other loop, at 0x20"), "{found:?}");
}

#[test]
fn counted_loops_are_weighed_by_their_turns() {
    let counted = |name, turns: u32, math| {
        let test = format!(
            "IADD3 R14, P0, R14, 0x1, RZ; ISETP.GE.U32.AND P0, PT, R14, {turns:#x}, PT; ISETP.GE.U32.AND.EX P0, PT, R15, RZ, PT, P0;"
        );
        format!("CS2R R14, SRZ; {name}: {}{test} @!P0 BRA `({name});", MATH.repeat(math))
    };
    let found = first(kernel(&format!("{} {}", counted("long", 5, 61), counted("short", 50, 20))));
    assert!(found.headline.starts_with("Its main loop") && found.headline.contains("20 FFMA"), "{found:?}");
}
