use super::*;

/// Runs a program in which each of `rows` is inlined into the one before.
fn run_nested(mut lines: Lines, rows: usize) -> Result<(), Damage> {
    let header = b"\x01\x01\xfb\x0e\x02\0\0k.cu\0\0\0\0\0";
    let calls = (0..rows).flat_map(|row| [0, 3, INLINED_CALL.0, row as u8 | 0x80, (row >> 7) as u8, 1]);
    let unit = [&[2, 0], &(header.len() as u32).to_le_bytes()[..], header, &Vec::from_iter(calls)].concat();
    let bytes = [&(unit.len() as u32).to_le_bytes()[..], &unit].concat();
    let program = DebugLine::new(&bytes, LittleEndian).program(DebugLineOffset(0), 8, None, None).unwrap();
    lines.run(program.header(), &mut Symbols { strings: &[], read: HashMap::new() })
}

#[test]
fn a_table_past_a_limit_is_refused() {
    assert_eq!(run_nested(Lines::default(), MAX_INLINE_DEPTH), Ok(()));
    assert!(run_nested(Lines::default(), MAX_INLINE_DEPTH + 1).unwrap_err().0.contains("nest deeper"));
    assert!(run_nested(Lines { count: MAX_ROWS - 1, ..Lines::default() }, 2).unwrap_err().0.contains("more rows"));
}

#[test]
fn a_call_that_ptxas_gave_to_another_instance_goes_back_to_its_own() {
    let row = |line, caller, function: &str| Row {
        address: 0,
        file: Some("k.cu".into()),
        line,
        caller,
        function: Some(function.into()),
    };
    let rows = [
        row(10, None, "outer<int>"),
        row(20, Some(0), "inner<int>"),
        row(10, None, "outer<double>"),
        row(21, Some(2), "inner<int>"),
        row(21, Some(2), "inner<double>"),
    ];
    assert_eq!(callers::callers(&rows), [None, Some(0), None, Some(0), Some(2)]);
}
