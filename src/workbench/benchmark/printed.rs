//! Finds the figure in what a benchmark printed.

use super::measurement::{Dimension, Measurement, Unit};
use regex::Regex;
use std::sync::LazyLock;

const NUMBER: &str = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?";
const UNIT: &str = r"[A-Za-zµμ]{1,16}(?:/[A-Za-z]{1,16})?";

fn pattern(text: &str) -> Regex {
    Regex::new(&text.replace("NUMBER", NUMBER).replace("UNIT", UNIT)).expect("the patterns are fixed")
}

static NUMBERS: LazyLock<Regex> = LazyLock::new(|| pattern("NUMBER"));
/// What makes the next number only a part of something: `sm_90`, `1,5`, `-3`, `1:30`, `2 min 5`, `± 2`.
static FRAGMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[\w.\-]|[0-9][,:]|[0-9] ?(?:h|m|min) |(?:±|\+/?-) ?)$"));
/// With what shows that it is the next number's label.
static UNIT_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *(UNIT)(?:( *[:=] *[0-9.])|[^\w/]|$)"));
static UNIT_BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|([(\[_])|[^\w/])(UNIT)[)\]]?\x22? *[:=] *$"));
static ALONE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:([A-Za-z][A-Za-z0-9_ ]{0,23}?) *(?:: +|= *))?(-?NUMBER)(?: +([A-Za-z]{1,16}(?:/[A-Za-z]{1,16})?))?$")
});

/// The first time or rate on the last line that has one, or else a number that is the whole last line. With its line.
pub fn figure(log: &[String]) -> Option<(Measurement, &str)> {
    let mut lines = log.iter().rev().map(|line| line.trim());
    let last = lines.clone().next()?;
    lines.find_map(|line| Some((time_or_rate(line)?, line))).or_else(|| Some((number_alone(last)?, last)))
}

fn time_or_rate(line: &str) -> Option<Measurement> {
    NUMBERS.find_iter(line).find_map(|number| {
        let before = &line[..number.start()];
        let after = &line[number.end()..];
        if FRAGMENT.is_match(before) {
            return None;
        }
        let unit = unit_after(after).or_else(|| unit_before(before).filter(|_| !continues_number(after)))?;
        Some(Measurement { value: value(number.as_str())?, unit })
    })
}

/// `1,5` and `1.2.3` are not 1 and 1.2, and `1.5k` is not 1.5.
fn continues_number(after: &str) -> bool {
    after.starts_with(char::is_alphabetic)
        || after.strip_prefix([',', '.', ':']).is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
}

fn unit_after(text: &str) -> Option<Unit> {
    let found = UNIT_AFTER.captures(text).filter(|found| found.get(2).is_none())?;
    known_unit(&found[1])
}

/// `GFLOPS: `, `time_ms=`, `Time (s): `. A lone `s=` is more often a size.
fn unit_before(text: &str) -> Option<Unit> {
    let found = UNIT_BEFORE.captures(text).filter(|found| found.get(1).is_some() || &found[2] != "s")?;
    known_unit(&found[2])
}

fn number_alone(line: &str) -> Option<Measurement> {
    let found = ALONE.captures(line)?;
    let label = found.get(1).map(|label| label.as_str().to_owned());
    let word = found.get(3).map_or("", |word| word.as_str()).to_owned();
    let unit = Unit { symbol: word.clone(), dimension: Dimension::Unknown { label, word }, size: 1.0 };
    Some(Measurement { value: value(&found[2])?, unit })
}

fn value(number: &str) -> Option<f64> {
    number.replace(',', "").parse().ok().filter(|value: &f64| value.is_finite())
}

fn known_unit(word: &str) -> Option<Unit> {
    let symbol = word.replace(['µ', 'μ'], "u");
    let (dimension, size) = match symbol.split_once('/') {
        Some((thing, per)) => match (cost(thing), seconds(per)) {
            (Some((base, size)), None) => (Dimension::Cost(format!("{base}/{per}")), size),
            (None, Some(seconds)) => {
                let (base, size) = multiple(thing).unwrap_or((thing, 1.0));
                (Dimension::Rate(base.to_owned()), size / seconds)
            }
            _ => return None,
        },
        None => match cost(&symbol) {
            Some((base, size)) => (Dimension::Cost(base.to_owned()), size),
            None => abbreviated_rate(&symbol).map(|(base, size)| (Dimension::Rate(base.to_owned()), size))?,
        },
    };
    Some(Unit { symbol, dimension, size })
}

fn cost(word: &str) -> Option<(&'static str, f64)> {
    if word.eq_ignore_ascii_case("cycles") { Some(("cycles", 1.0)) } else { Some(("s", seconds(word)?)) }
}

fn seconds(word: &str) -> Option<f64> {
    Some(match &*word.to_ascii_lowercase() {
        "s" if word == "s" => 1.0,
        "sec" | "secs" | "second" | "seconds" => 1.0,
        "ms" | "msec" | "msecs" | "millisecond" | "milliseconds" => 1e-3,
        "us" | "usec" | "usecs" | "microsecond" | "microseconds" => 1e-6,
        "ns" | "nsec" | "nsecs" | "nanosecond" | "nanoseconds" => 1e-9,
        _ => return None,
    })
}

/// `TFLOPS`, `GOPS`, `fps`. With no prefix, `flops` and `ops` are mostly counts.
fn abbreviated_rate(word: &str) -> Option<(&'static str, f64)> {
    if word.eq_ignore_ascii_case("fps") {
        return Some(("frames", 1.0));
    }
    multiple(word).filter(|&(base, size)| word.ends_with(['s', 'S']) && size > 1.0 && base != "B")
}

/// `GB`, `MiB`, `TFLOP`: what it counts, and how many.
fn multiple(word: &str) -> Option<(&'static str, f64)> {
    let base = |name: &str| match &*name.to_ascii_lowercase() {
        "b" if name == "B" => Some("B"),
        "byte" | "bytes" => Some("B"),
        "flop" | "flops" => Some("FLOP"),
        "op" | "ops" => Some("OP"),
        _ => None,
    };
    if let Some(base) = base(word) {
        return Some((base, 1.0));
    }
    let (prefix, rest) = word.split_at_checked(1)?;
    let power = "KMGTP".find(&prefix.to_ascii_uppercase())? as i32 + 1;
    let (name, step) = rest.strip_prefix('i').map_or((rest, 1000f64), |name| (name, 1024.0));
    Some((base(name)?, step.powi(power)))
}
