use super::*;

fn objection(line: &str) -> Option<String> {
    check(&Vec::from_iter(line.split(' ').map(OsString::from))).err().map(|error| error.to_string())
}

#[test]
fn only_a_near_miss_that_is_no_path_is_corrected() {
    assert!(objection("sasscope reprot k.cubin --format json").unwrap().contains("`sasscope report`"));
    for line in ["sasscope report k.cubin", "sasscope dist --watch", "sasscope list.cu", "sasscope build"] {
        assert_eq!(objection(line), None, "{line}");
    }
}
