//! Expands the macros whose definitions are at hand, and takes out others that would derail the parser.

use super::{blank, closing, pattern};
use regex::{Captures, Regex};
use std::collections::HashMap;
use std::sync::LazyLock;

const MAX_ROUNDS: usize = 6;
const MAX_EXPANDED_BYTES: usize = 1 << 20;

static DEFINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^define\s+(\w+)(?:\(([^)]*)\))?(.*)$"));
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b[A-Za-z_]\w*"));
static PASTE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*##\s*"));
static STRINGIFIED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[^#])#\s*\w+"));
static LIKELY_MACRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(_*[A-Z][A-Z0-9_]{3,}|_Pragma|__[a-z_]+__)\b"));
static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let words = "DEVICE|HOST|INLINE|RESTRICT|LAMBDA|GRID_CONSTANT|PRAGMA|_UNROLL$|ALIGNAS|MAYBE_UNUSED";
    pattern(&format!("_({words})|^(_Pragma|__(restrict|align|grid_constant|device|host|attribute|forceinline)__)$"))
});
/// Up to its first operand.
static ASSEMBLY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\b_*asm_*\b[\s\w]*\()([^:;]*):"));
static TYPENAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"\btypename\b"));
static BEFORE_STATEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(for|while|do|if)\b"));

struct Macro {
    parameters: Option<Vec<String>>,
    text: String,
}

#[derive(Default)]
pub struct Macros(HashMap<String, Macro>);

impl Macros {
    /// Of several definitions, the longest says most: the others are mostly empty, for builds that leave it out.
    pub fn defined_by(directives: &[String]) -> Self {
        let mut macros = Self::default();
        for found in directives.iter().filter_map(|directive| DEFINE.captures(directive)) {
            let names = |list: regex::Match| Vec::from_iter(list.as_str().split(',').map(|name| name.trim().into()));
            let text = STRINGIFIED.replace_all(found[3].trim(), "$1\"\"").into_owned();
            if macros.0.get(&found[1]).is_none_or(|known| known.text.len() < text.len()) {
                macros.0.insert(found[1].to_owned(), Macro { parameters: found.get(2).map(names), text });
            }
        }
        macros
    }
}

/// An expansion lies on the line of its name, as it does for the compiler.
pub fn expand(text: &str, macros: &[&Macros]) -> String {
    let mut text = text.to_owned();
    for _ in 0..MAX_ROUNDS {
        match expand_once(&text, macros) {
            Some(expanded) if expanded != text => text = expanded,
            _ => break,
        }
    }
    text
}

fn expand_once(text: &str, macros: &[&Macros]) -> Option<String> {
    let mut expanded = String::new();
    let mut done = 0;
    for word in WORD.find_iter(text) {
        let known = macros.iter().find_map(|macros| macros.0.get(word.as_str()));
        let Some(known) = known.filter(|_| word.start() >= done) else { continue };
        let (replacement, end) = match &known.parameters {
            None => (known.text.clone(), word.end()),
            Some(parameters) => {
                let Some((open, close)) = list_after(text, word.end()) else { continue };
                (substitute(&known.text, parameters, &arguments(&text[open + 1..close])), close + 1)
            }
        };
        expanded.push_str(&text[done..word.start()]);
        expanded.push_str(&replacement.replace('\n', " "));
        expanded.extend(text[word.start()..end].matches('\n'));
        done = end;
        if expanded.len() > MAX_EXPANDED_BYTES {
            return None;
        }
    }
    Some(expanded + &text[done..])
}

fn substitute(text: &str, parameters: &[String], arguments: &[&str]) -> String {
    let replaced = WORD.replace_all(text, |word: &Captures| {
        if &word[0] == "__VA_ARGS__" {
            return arguments.get(parameters.len() - 1..).unwrap_or_default().join(",");
        }
        let position = parameters.iter().position(|name| *name == word[0]);
        position.and_then(|position| arguments.get(position)).map_or(&word[0], |argument| argument.trim()).to_owned()
    });
    PASTE.replace_all(&replaced, "").into_owned()
}

/// The parentheses that come next, if any do.
fn list_after(text: &str, at: usize) -> Option<(usize, usize)> {
    let open = text.len() - text[at..].trim_start().len();
    text[open..].starts_with('(').then(|| Some((open, closing(text, open)?)))?
}

fn arguments(list: &str) -> Vec<&str> {
    let mut depth = 0_i64;
    let at_top_comma = |letter: char| {
        depth += i64::from("([{".contains(letter)) - i64::from(")]}".contains(letter));
        letter == ',' && depth == 0
    };
    list.split(at_top_comma).collect()
}

/// Blanks qualifiers and pragmas. A macro that takes statements, as `NV_IF_TARGET` does, gives way to them.
pub fn without_unknown(text: &str) -> String {
    let mut text = text.to_owned();
    let mut at = 0;
    while let Some(word) = LIKELY_MACRO.find_at(&text, at).map(|word| word.range()) {
        at = word.end;
        let name = &text[word.clone()];
        let takes_arguments = !["restrict", "DEVICE", "device", "RESTRICT"].iter().any(|part| name.contains(part));
        let list = list_after(&text, word.end).filter(|_| takes_arguments);
        let end = list.map_or(word.end, |(_, close)| close + 1);
        let replacement = if QUALIFIER.is_match(name) || BEFORE_STATEMENT.is_match(&text[end..]) {
            blank(&text[word.start..end])
        } else if let Some((open, close)) = list.filter(|&(open, close)| text[open..close].contains(';')) {
            let blocks = Vec::from_iter(arguments(&text[open + 1..close]).into_iter().map(as_block));
            format!("{}{{{}}}", blank(&text[word.start..open]), blocks.join(" "))
        } else {
            continue;
        };
        text.replace_range(word.start..end, &replacement);
    }
    text
}

/// The grammar takes no `typename` in an expression, and one can cost it the whole function. Nothing here needs the word.
pub fn without_typename(text: &str) -> String {
    TYPENAME.replace_all(text, |found: &Captures| blank(&found[0])).into_owned()
}

/// Macros among the strings of an `asm` are not C++ until they are expanded, so it all becomes strings.
pub fn with_plain_assembly(text: &str) -> String {
    let quoted = |line: &str| format!("\"{}\"", line.replace(['"', '\\'], ""));
    let plain =
        |found: &Captures| format!("{}{}:", &found[1], Vec::from_iter(found[2].split('\n').map(quoted)).join("\n"));
    ASSEMBLY.replace_all(text, plain).into_owned()
}

/// Of the same length as the argument.
fn as_block(argument: &str) -> String {
    if !argument.contains(';') {
        return blank(argument);
    }
    match list_after(argument, 0) {
        Some((open, close)) => {
            format!("{}{{{}}}{}", &argument[..open], &argument[open + 1..close], &argument[close + 1..])
        }
        None => argument.to_owned(),
    }
}
