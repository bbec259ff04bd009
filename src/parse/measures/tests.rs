use crate::sass::Profile;

fn profile(text: &str) -> Option<Profile> {
    crate::parse::parse(text.as_bytes()).unwrap().kernels.remove(0).code.profile.map(|profile| (*profile).clone())
}

fn launch(samples: &str) -> String {
    format!(
        "\"Kernel Name\",\"k\"\nAddress,Source,# Samples,Instructions Executed,stall_lg,stall_wait,stall_lg (Not Issued)\n\
         0x7f0000000000,\"MOV R4, RZ\",\"{samples}\",8,1,2,50\n0x7f0000000010,EXIT,-,8,0,0,0\n"
    )
}

#[test]
fn launches_add_up_but_one_printed_twice_counts_once() {
    let twice =
        profile(&["program output, first\n".to_owned(), launch("3"), launch("3"), launch("1,004")].concat()).unwrap();
    assert_eq!((twice.launches, twice.total.samples, twice.total.executed), (2, Some(1007), Some(32)));
    assert_eq!(twice.stalls(&twice.total), [("wait", 4), ("lg", 2)]);
}

#[test]
fn a_zero_fraction_is_read_and_a_rounded_number_is_reported() {
    assert_eq!(profile(&launch("1,004.0")).unwrap().total.samples, Some(1004));
    let diagnostics = crate::parse::parse(launch("2.8E+09").as_bytes()).unwrap().diagnostics;
    assert_eq!(
        (diagnostics[0].line, &*diagnostics[0].message),
        (3, "cannot read this as an exact count, in column # Samples: 2.8E+09")
    );
}

#[test]
fn a_table_that_another_program_respelled_reads_the_same() {
    let expected = profile(&launch("1004")).unwrap();
    for text in [
        launch("1.004E+03"),
        launch("1.004000e3"),
        "kernel name,k\nADDRESS,SOURCE,# SAMPLES,INSTRUCTIONS_EXECUTED,STALL_LG,Stall Wait,STALL_LG (NOT ISSUED)\n\
         0x7f0000000000,\"MOV R4, RZ\",1004,8,1,2,50\n0x7f0000000010,EXIT,0,8,0,0,0\n"
            .to_owned(),
        "source, of output\nKernel Name; k\n stall_lg ; stall_wait; Instructions  Executed; # Samples; Source ; Address\n\
         1; 2; 8; 1004; \"MOV R4, RZ\"; 0x7f0000000000\n0; 0; 8; 0; EXIT; 0x7f0000000010\n"
            .to_owned(),
    ] {
        assert_eq!(profile(&text).as_ref(), Some(&expected), "{text}");
    }
}

#[test]
fn a_tie_between_reasons_does_not_depend_on_the_order_of_columns() {
    for columns in ["stall_lg,stall_wait", "stall_wait,stall_lg"] {
        let text = launch("2").replace("stall_lg,stall_wait", columns).replace(",1,2,50", ",1,1,50");
        let profile = profile(&text).unwrap();
        assert_eq!(profile.stalls(&profile.total), [("lg", 1), ("wait", 1)]);
    }
}

#[test]
fn a_missing_or_unreadable_column_is_unknown() {
    assert_eq!(
        profile(&launch("2.8E+09")).map(|profile| (profile.total.samples, profile.total.executed)),
        Some((None, Some(16)))
    );
    assert_eq!(profile("Address,Source\n0x7f0000000000,\"MOV R4, RZ\"\n0x7f0000000010,EXIT\n"), None);
}

#[test]
fn an_instruction_under_several_lines_and_files_counts_once() {
    let file = |name: &str| {
        format!(
            "File Path,{name}\nFunction Name,k\nLine No,Source,Address,Source,# Samples\n3,f();,-,-,5\n\
             ,,0x7f0000000000,\"MOV R4, RZ\",5\n4,g();,-,-,6\n,,0x7f0000000000,\"MOV R4, RZ\",5\n,,0x7f0000000010,EXIT,1\n"
        )
    };
    let once = profile(&(file("a.cuh") + &file("b.cu"))).unwrap();
    assert_eq!((once.launches, once.total.samples), (1, Some(6)));
}
