//! Kernel names for people to read.

use std::fmt;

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
    let types: Vec<&str> = types.map(str::trim).filter(|own| !own.is_empty()).collect();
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
mod tests {
    use super::*;

    #[test]
    fn demangles_cpp_and_rust() {
        assert_eq!(demangle("_Z5sgemmPKf"), "sgemm(float const*)");
        assert_eq!(demangle("_ZN7kernels3add17h0123456789abcdefE"), "kernels::add");
        assert_eq!(demangle("f"), "f");
    }

    #[test]
    fn splits_a_parameter_list_only_at_its_own_commas() {
        let types = parameter_types("void k<1, (Mode)2>(Tile<4, 8> const*, void (*)(int, int), int)");
        assert_eq!(types.unwrap(), ["Tile<4, 8> const*", "void (*)(int, int)", "int"]);
        assert_eq!(["k", "k(If<(1)>(2), int>, int)"].map(parameter_types), [None, None]);
    }

    #[test]
    fn a_name_that_doubles_at_each_step_or_nests_without_end_stays_mangled() {
        let doubling = |steps| {
            let pairs =
                "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().take(steps).map(|id| format!("S_IS{id}_S{id}_E"));
            format!("_Z1f1PIiiE{}", String::from_iter(pairs))
        };
        assert_eq!(demangle(&doubling(1)), "f(P<int, int>, P<P<int, int>, P<int, int> >)");
        for symbol in [doubling(30), format!("_Z1f{}i{}", "1PI".repeat(9000), "E".repeat(9000))] {
            assert_eq!(demangle(&symbol), symbol);
        }
    }

    #[test]
    fn shortens_the_least_telling_parts_first() {
        let name = "void ns::gemm<Tile<128, 64, Pad<4>>, float>(float const*, int)";
        assert_eq!(shorten(name, 80), &name[5..]);
        assert_eq!(shorten(name, 40), "ns::gemm<Tile<128, 64, Pad<4>>, float>");
        assert_eq!(shorten(name, 25), "ns::gemm<Tile<…>, float>");
        assert_eq!(shorten(name, 15), "ns::gemm<Tile…>");
        assert_eq!(shorten("a_very_long_plain_name", 9), "a_ve…name");
        for width in 0..70 {
            assert!(shorten(name, width).chars().count() <= width);
        }
    }
}
