//! What a PTX file defines, which decides what ptxas can be asked to build alone.

use crate::binary::unescape_path;
use regex::bytes::Regex;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;

#[derive(Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    /// Some function's address is taken. ptxas then compiles it once for all kernels, and each one's code depends on the rest.
    pub has_function_pointers: bool,
}

pub struct Function {
    pub symbol: String,
    pub is_kernel: bool,
    /// Where it is defined.
    pub file: Option<PathBuf>,
}

impl Outline {
    pub fn of(ptx: &[u8]) -> Self {
        static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
            let forms = [
                r"(?:\.(?:visible|weak)\s+)?\.(?<kind>entry|func)\s+(?:\.attribute\S*\s*)?(?:\([^)]*\)\s*)?(?<symbol>[\w$%]+)[^;{]*(?<end>[;{])",
                r"\.loc\s+(?<loc>\d+)",
                r#"\.file\s+(?<number>\d+)\s+"(?<path>[^\n]*)""#,
                r"mov\.[ub]64\s+[%\w]+,\s*(?<moved>[A-Za-z_$][\w$]*)",
                r"(?:\.(?:visible|weak|common)\s+)?\.(?:global|const)\s[^=;]*=(?<initial>[^;]*)",
            ];
            Regex::new(&format!(r"(?-u)^[ \t]*(?:{})", forms.join("|"))).expect("a valid pattern")
        });
        let mut definitions: Vec<(Function, Option<&str>)> = Vec::new();
        let mut files = HashMap::new();
        let mut mentioned = HashSet::new();
        for statement in statements(ptx, &STATEMENT) {
            let part = |name| statement.name(name).and_then(|found| str::from_utf8(found.as_bytes()).ok());
            if let (Some(symbol), Some("{")) = (part("symbol"), part("end")) {
                let is_kernel = part("kind") == Some("entry");
                definitions.push((Function { symbol: symbol.to_owned(), is_kernel, file: None }, None));
            } else if let (Some(number), Some((_, first))) = (part("loc"), definitions.last_mut()) {
                first.get_or_insert(number);
            } else if let Some((number, path)) = part("number").zip(part("path")) {
                files.insert(number, PathBuf::from(&*unescape_path(path)));
            } else if let Some(text) = part("moved").or(part("initial")) {
                mentioned.extend(text.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)));
            }
        }
        let placed = |(function, number): (Function, Option<&str>)| Function {
            file: number.and_then(|number| files.get(number)).cloned(),
            ..function
        };
        let functions = Vec::from_iter(definitions.into_iter().map(placed));
        let has_function_pointers =
            functions.iter().any(|function| !function.is_kernel && mentioned.contains(function.symbol.as_str()));
        Self { functions, has_function_pointers }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().filter(|function| function.is_kernel)
    }
}

/// Most lines are instructions, and looking at how each starts is far quicker than the pattern.
fn statements<'a>(ptx: &'a [u8], pattern: &'a Regex) -> impl Iterator<Item = regex::bytes::Captures<'a>> {
    let starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', ptx).map(|end| end + 1));
    let lines = starts.map(|start| &ptx[start..]);
    lines
        .filter(|rest| matches!(rest.iter().find(|byte| !b" \t".contains(byte)), Some(b'.' | b'm')))
        .filter_map(|rest| pattern.captures(rest))
}
