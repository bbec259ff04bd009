//! Kernel names for people to read.

mod distinct;

pub use distinct::{distinct_names, lone_name};

use regex::Regex;
use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

/// A symbol can refer back to its own parts, so a short one can spell out to any length.
const MAX_GROWTH: usize = 256;

/// The C++ or Rust name behind a symbol, or the symbol itself.
pub fn demangle(symbol: &str) -> String {
    // Rust's older scheme is also valid C++ mangling; only its hash tells them apart.
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    symbol.starts_with("_Z").then(|| demangle_cpp(symbol)).flatten().unwrap_or_else(|| symbol.to_owned())
}

/// A callee in its kernel's section is named `$kernel$callee`, and the linker numbers its copies of a function.
/// Triton's are `module.name__signature`, with `_$_` for each character that a symbol cannot hold.
pub fn own_symbol(symbol: &str) -> &str {
    let triton_name = |part: &'_ str| {
        let (name, signature) = part.trim_start_matches('_').split_once("__")?;
        (!signature.is_empty()).then(|| part.len() - part.trim_start_matches('_').len() + name.len())
    };
    let is_triton = symbol.contains("_$_") && !symbol.starts_with("$__internal");
    let in_module =
        symbol.split("_$_").skip(1).filter(|_| is_triton).find_map(|part| Some(&part[..triton_name(part)?]));
    let last = || symbol.rsplit('$').find(|part| !part.is_empty() && part.parse::<u32>().is_err());
    in_module.or_else(last).unwrap_or(symbol)
}

/// A function's own name, with no namespace, template arguments or parameters. An operator keeps its class.
pub fn function_name(symbol: &str) -> String {
    let symbol = own_symbol(symbol);
    let name = collapse_templates(&demangle(symbol).replace("operator<<", "operator shift").replace("->", ""), 0);
    let name = name.replace("<…>", "").replace("(anonymous namespace)::", "");
    let name = without_parameters(name.trim_end_matches(['&', ' ']).trim_end_matches(" const"));
    if name.ends_with("}::operator()") {
        return "lambda".to_owned();
    }
    let start = name.find("operator").map_or(name.len(), |operator| operator.saturating_sub(2));
    let unqualified =
        name[..name.floor_char_boundary(start)].rfind([':', ' ']).map_or(name, |before| &name[before + 1..]);
    if unqualified.is_empty() { symbol.to_owned() } else { unqualified.to_owned() }
}

/// nvcc puts hashes of the file into the names of static and anonymous things.
pub fn without_hashes(name: &str) -> String {
    static HASH: LazyLock<Regex> = LazyLock::new(|| Regex::new("_[0-9a-f]{8}(_[0-9]+)?").expect("a valid pattern"));
    HASH.replace_all(name, "").into_owned()
}

/// A path to read, not to open. Inductor and Triton name files and folders by hashes, whose start is enough.
pub fn short_path(path: &str) -> Cow<'_, str> {
    static HASH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(?:[a-z2-7]{52}|[A-Z2-7]{52}|[0-9a-f]{64})(?-u:\b)").expect("a valid pattern")
    });
    HASH.replace_all(path, |hash: &regex::Captures<'_>| format!("{:.8}…", &hash[0]))
}

fn demangle_cpp(symbol: &str) -> Option<String> {
    let mut name = Bounded { text: String::new(), limit: symbol.len() * MAX_GROWTH };
    cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut name, &Default::default()).ok()?;
    Some(name.text)
}

struct Bounded {
    text: String,
    limit: usize,
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.text.push_str(more);
        if self.text.len() > self.limit { Err(fmt::Error) } else { Ok(()) }
    }
}

/// A demangled name in at most `width` characters. The parameter list goes first, then template
/// arguments from the innermost outwards, then the middle of what is left.
pub fn shorten(name: &str, width: usize) -> String {
    let fits = |text: &str| text.chars().count() <= width;
    let name = name.replace("(anonymous namespace)::", "");
    let name = name.strip_prefix("void ").unwrap_or(&name);
    if fits(name) {
        return name.to_owned();
    }
    let name = without_parameters(name);
    let mut collapsed = [usize::MAX, 3, 2, 1].into_iter().map(|depth| collapse_templates(name, depth));
    if let Some(short) = collapsed.find(|short| fits(short)) {
        return short;
    }
    // The first arguments tell variants apart better than none do.
    let stem = name.split('<').next().unwrap_or(name).chars().count();
    if stem + 4 <= width {
        return name.chars().take(width - 2).chain("…>".chars()).collect();
    }
    let letters: Vec<char> = collapse_templates(name, 0).chars().collect();
    if letters.len() <= width || width == 0 {
        return letters.into_iter().take(width).collect();
    }
    let head = (width - 1) / 2;
    letters[..head].iter().chain(&['…']).chain(&letters[letters.len() - (width - 1 - head)..]).collect()
}

/// The types in a demangled name's parameter list. `None` if it has no list, or its brackets do not pair up.
pub fn parameter_types(name: &str) -> Option<Vec<&str>> {
    let list = name[without_parameters(name).len()..].strip_prefix('(')?.strip_suffix(')')?;
    let (mut depth, mut lowest) = (0, 0);
    let types = list.split(|letter| {
        depth += i32::from("<([{".contains(letter)) - i32::from(">)]}".contains(letter));
        lowest = depth.min(lowest);
        letter == ',' && depth == 0
    });
    let types: Vec<&str> = types.map(str::trim).filter(|part| !part.is_empty()).collect();
    (depth == 0 && lowest == 0).then_some(types)
}

fn without_parameters(name: &str) -> &str {
    let mut depth = 0_i32;
    let open = name.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth <= 0
    });
    open.filter(|&at| at > 0 && name.ends_with(')')).map_or(name, |at| &name[..at])
}

/// Replaces template arguments nested deeper than `keep` with an ellipsis.
fn collapse_templates(name: &str, keep: usize) -> String {
    let (mut short, mut depth, mut from) = (String::with_capacity(name.len()), 0_usize, 0);
    for at in memchr::memchr2_iter(b'<', b'>', name.as_bytes()) {
        if name.as_bytes()[at] == b'<' {
            if depth == keep {
                short.extend([&name[from..=at], "…"]);
            }
            depth += 1;
        } else if depth > 0 {
            depth -= 1;
            from = if depth == keep { at } else { from };
        }
    }
    short.extend((depth <= keep).then(|| &name[from..]));
    short
}

#[cfg(test)]
mod tests;
