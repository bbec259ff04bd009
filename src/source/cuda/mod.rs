//! CUDA C++ functions as [`Definition`]s.
//!
//! Headers run to a megabyte, and macros derail a parser. So braces find the function around a line, and only
//! that function is parsed, once its macros are out of the way.

mod editing;
mod expressions;
mod macros;
mod outline;
mod plain;
mod statements;

pub use editing::{Edit, Editable, Unrolling};
pub use macros::Macros;

use super::syntax::{Callable, Definition, Referent, parse};
use outline::Function;
use std::ops::RangeInclusive;

pub struct File {
    /// With no comments or directives.
    code: String,
    functions: Vec<Function>,
    pub macros: Macros,
    /// Those in quotes.
    pub includes: Vec<String>,
}

impl File {
    pub fn read(text: &str) -> Self {
        let plain::Plain { code, directives, includes } = plain::Plain::of(text);
        Self { functions: outline::functions(&code), macros: Macros::defined_by(&directives), includes, code }
    }

    pub fn function_lines(&self, line: u32) -> Option<RangeInclusive<u32>> {
        self.functions.iter().map(|function| function.lines.clone()).find(|lines| lines.contains(&line))
    }

    /// The first line of each function of this name.
    pub fn defining(&self, name: &str) -> impl Iterator<Item = u32> {
        let is_it = move |function: &&Function| {
            let header = &self.code[function.start..function.body.start];
            let callable = header.contains(name).then(|| outline::Header::of(header)).flatten().map(|it| it.callable);
            matches!(callable, Some(Callable::Named(own)) if own == name)
        };
        self.functions.iter().filter(is_it).map(|function| *function.lines.start())
    }

    /// For a member that is a reference or a pointer. It is looked for in the whole file, not in one class.
    pub fn referent(&self, member: &str) -> Option<Referent> {
        let declares = |(at, _): (usize, &str)| {
            let (before, after) = (&self.code[..at], &self.code[at + member.len()..]);
            let is_in_function = self.functions.iter().any(|function| function.body.contains(&at));
            before.trim_end().ends_with(['&', '*']) && after.trim_start().starts_with(';') && !is_in_function
        };
        if !self.code.match_indices(member).any(declares) {
            return None;
        }
        let initialiser = pattern(&format!(r"[:,]\s*{}\s*[({{]\s*(\w+)\s*[)}}]", regex::escape(member)));
        let position = self.functions.iter().find_map(|function| {
            let header = outline::Header::of(&self.code[function.start..function.body.start])?;
            let name = initialiser.captures(&header.parameters_and_initialisers)?.get(1)?.as_str().to_owned();
            let constructor = self.definition(&function.lines, &[&self.macros])?;
            constructor.own_body().parameters.iter().position(|&id| constructor.variables[id].name == name)
        });
        Some(position.map_or(Referent::Unknown, Referent::Argument))
    }

    /// `macros` are those in force, the nearest first.
    pub fn definition(&self, lines: &RangeInclusive<u32>, macros: &[&Macros]) -> Option<Definition> {
        let function = self.functions.iter().find(|function| function.lines == *lines)?;
        let header = outline::Header::of(&self.code[function.start..function.body.start])?;
        let first_line = lines.start() + header.lines_skipped;
        // As a constructor, it needs no return type and may initialise members.
        let text = format!("S::S{}{}", header.parameters_and_initialisers, &self.code[function.body.clone()]);
        let text = macros::with_plain_assembly(&macros::without_unknown(&macros::expand(&text, macros)));
        let text = macros::without_typename(&text);
        let tree = parse(&text, &tree_sitter_cuda::LANGUAGE.into())?;
        statements::lower(tree.root_node(), &text, first_line, header.callable)
    }
}

/// The index of the bracket that closes the one at `open`.
fn closing(text: &str, open: usize) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, byte) in text.bytes().enumerate().skip(open) {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth <= 1 => return Some(at),
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Spaces of the same length, on the same lines.
fn blank(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a fixed pattern")
}
