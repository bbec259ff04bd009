use crate::analysis::Analysis;
use crate::diff::{Studied, owner_changes};
use crate::insight::Insight;
use crate::listing::changes;
use crate::source::{Program, Unread};

const KERNEL: &str = "__global__ void k(float* out) {
  float bias = in[0];
  float gain = in[1];
  float other = scaled(in[2]);
  out[0] = bias + gain + other;
}";
const HEADER: &str = "__device__ float scaled(float x) {
  float gain = table[0];
  return gain * x;
}";
const BIAS: &str = r#""k.cu", line 2"#;
const GAIN: &str = r#""k.cu", line 3"#;
const INNER_GAIN: &str = "\"k.cuh\", line 2 inlined at \"k.cu\", line 4\n//## File \"k.cu\", line 4";

/// A kernel that loads so many registers at each place, and then stores them all. It is named from `readable`.
fn build(loads: &[(&str, usize)], readable: &'static [&str]) -> (Analysis, Insight) {
    let places = Vec::from_iter(loads.iter().flat_map(|&(place, count)| std::iter::repeat_n(place, count)));
    let mut rows =
        Vec::from_iter((2..).zip(&places).map(|(reg, &place)| (place.to_owned(), format!("LDS R{reg}, [RZ]"))));
    for (reg, &place) in (2..).zip(&places) {
        let place = if place == INNER_GAIN { place.replace("line 2", "line 3") } else { "\"k.cu\", line 5".to_owned() };
        rows.push((place, format!("STS [RZ], R{reg}")));
    }
    rows.push((BIAS.to_owned(), "EXIT".to_owned()));
    let mut listing = "\tcode for sm_90\n\t\tFunction : k\n".to_owned();
    for (row, (place, text)) in rows.iter().enumerate() {
        listing += &format!("//## File {place}\n/*{:04x}*/ {text} ;\n", 16 * row);
    }
    let analysis = Analysis::of(crate::parse::parse(listing.as_bytes()).unwrap().kernels.remove(0));
    let read = |file: &str| {
        let text = if file == "k.cu" { KERNEL } else { HEADER };
        readable.contains(&file).then(|| text.lines().map(Box::from).collect()).ok_or(Unread::Missing)
    };
    let insight = Insight::named(&analysis, &Program::new(Box::new(read)));
    (analysis, insight)
}

fn compared(old: &(Analysis, Insight), new: &(Analysis, Insight)) -> Option<String> {
    let [old, new] = [old, new].map(|(analysis, insight)| Studied { analysis, insight });
    changes::owners(&owner_changes(old, new)?, 9)
}

const BOTH: &[&str] = &["k.cu", "k.cuh"];

#[test]
fn variables_that_changed_come_largest_first() {
    let old = build(&[(BIAS, 40), (GAIN, 2)], BOTH);
    assert_eq!(compared(&old, &build(&[(GAIN, 5)], BOTH)).unwrap(), "bias 40→0, gain 2→5");
    assert_eq!(compared(&old, &old), None);
}

#[test]
fn namesakes_are_told_apart_by_function_and_a_lone_one_may_move() {
    let old = build(&[(GAIN, 2), (INNER_GAIN, 8)], BOTH);
    assert_eq!(compared(&old, &build(&[(GAIN, 8), (INNER_GAIN, 3)], BOTH)).unwrap(), "gain 2→8, gain in scaled 8→3");
    assert_eq!(compared(&build(&[(GAIN, 4)], BOTH), &build(&[(INNER_GAIN, 6)], BOTH)).unwrap(), "gain 4→6");
}

#[test]
fn nothing_is_claimed_where_either_build_lacks_a_source() {
    let loads = [(BIAS, 40), (INNER_GAIN, 8)];
    let named = build(&loads, BOTH);
    for readable in [&[][..], &["k.cu"], &["k.cuh"]] {
        let lacking = build(&loads, readable);
        assert_eq!((compared(&named, &lacking), compared(&lacking, &named)), (None, None), "{readable:?}");
    }
}
