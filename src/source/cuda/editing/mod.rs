//! Edits to a file of CUDA C++, found by parsing it. Each is `None` where the parser is in any doubt.

mod header;
mod loops;
mod motion;
#[cfg(test)]
mod tests;

pub use loops::Unrolling;

use super::outline::{self, Function};
use super::plain::COMMENT_OR_LITERAL;
use super::{blank, pattern};
use crate::source::literals::{double_literals, is_double};
use crate::source::syntax::{children, parse};
use regex::{Captures, Regex};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;
use tree_sitter::{Node, Tree};

static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^[ \t]*#[ \t]*(\w*)(?:\\\r?\n|[^\n])*\n?"));

/// Replaces some bytes of the file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    fn insert(at: usize, text: impl Into<String>) -> Self {
        Self { range: at..at, text: text.into() }
    }
}

pub struct Editable {
    pub text: String,
    /// The same bytes, with blanks for comments, strings, directives and the branches of an `#if` that made no code.
    code: String,
    /// Whole lines, in order.
    directives: Vec<Directive>,
    functions: Vec<Function>,
}

struct Directive {
    name: String,
    range: Range<usize>,
}

impl Editable {
    /// `compiled` are the lines that line info names, which tell the branches of an `#if` apart.
    pub fn new(text: String, compiled: &BTreeSet<u32>) -> Self {
        let hide = |found: &Captures| match found[0].as_bytes()[0] {
            b'/' => blank(&found[0]),
            b'\'' => format!("0{}", &blank(&found[0])[1..]),
            _ => format!("\"\"{}", &blank(&found[0])[2..]),
        };
        let mut code = COMMENT_OR_LITERAL.replace_all(&text, hide).into_owned();
        let directive = |found: Captures| Directive { name: found[1].to_owned(), range: found.get_match().range() };
        let directives = Vec::from_iter(DIRECTIVE.captures_iter(&code).map(directive));
        let mut hidden = Vec::from_iter(directives.iter().map(|directive| directive.range.clone()));
        let conditions = Vec::from_iter(directives.iter().filter(|directive| directive.is_conditional()));
        for pair in conditions.windows(2).filter(|pair| pair[0].name != "endif" && !pair[1].name.starts_with("if")) {
            let branch = pair[0].range.end..pair[1].range.start;
            if compiled.range(line_of(&text, branch.start)..line_of(&text, branch.end)).next().is_none() {
                hidden.push(branch);
            }
        }
        for range in hidden {
            code.replace_range(range.clone(), &blank(&code[range]));
        }
        Self { functions: outline::functions(&code), text, code, directives }
    }

    fn function_at(&self, line: u32) -> Option<&Function> {
        self.functions.iter().find(|function| function.lines.contains(&line))
    }

    /// The function's body as a block, at the file's own offsets and lines.
    fn body(&self, function: &Function) -> Option<Tree> {
        let text = blank(&self.code[..function.body.start]) + &self.code[function.body.clone()];
        parse(&text, &tree_sitter_cuda::LANGUAGE.into())
    }

    fn code_of(&self, node: Node) -> &str {
        &self.code[node.byte_range()]
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Where its line starts, if only space comes before it there.
    fn own_line_start(&self, byte: usize) -> Option<usize> {
        let start = self.text[..byte].rfind('\n').map_or(0, |end| end + 1);
        self.text[start..byte].trim().is_empty().then_some(start)
    }

    /// The directives between a statement and the code before it.
    fn directives_before(&self, byte: usize) -> impl DoubleEndedIterator<Item = &Directive> {
        let gap = self.code[..byte].trim_end().len()..byte;
        self.directives.iter().filter(move |directive| gap.contains(&directive.range.start))
    }

    /// Puts a statement first in the function around a line.
    pub fn open_with(&self, line: u32, statement: &str) -> Option<Edit> {
        let brace = self.function_at(line)?.body.start;
        let first = brace + 1 + self.code[brace + 1..].find(|letter: char| !letter.is_whitespace())?;
        Some(match self.own_line_start(first) {
            Some(start) => {
                let next_line = brace + self.code[brace..].find('\n')? + 1;
                Edit::insert(next_line, format!("{}{statement}{}", &self.text[start..first], self.newline()))
            }
            None => Edit::insert(brace + 1, format!(" {statement}")),
        })
    }

    /// An `f` for each double literal in the function around a line, and in this file's macros that it uses.
    pub fn narrow_literals(&self, line: u32) -> Vec<Edit> {
        let Some(tree) = self.function_at(line).and_then(|function| self.body(function)) else { return Vec::new() };
        let nodes = descendants(tree.root_node());
        let is_wanted = |node: &&Node| {
            node.kind() == "number_literal" && is_double(self.code_of(**node).trim_start_matches(['-', '+']))
        };
        let mut ends = Vec::from_iter(nodes.iter().filter(is_wanted).map(Node::end_byte));
        for directive in self.directives.iter().filter(|directive| directive.name == "define") {
            let text = &self.text[directive.range.clone()];
            let name = text
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .filter(|word| !word.is_empty())
                .nth(1);
            if nodes.iter().any(|&node| Some(self.code_of(node)) == name) {
                ends.extend(double_literals(text).map(|literal| directive.range.start + literal.end));
            }
        }
        ends.into_iter().map(|end| Edit::insert(end, "f")).collect()
    }
}

impl Directive {
    fn is_conditional(&self) -> bool {
        ["if", "el", "endif"].iter().any(|start| self.name.starts_with(start))
    }
}

fn line_of(text: &str, byte: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..byte]).count() as u32 + 1
}

fn covers(node: Node, line: u32) -> bool {
    crate::source::syntax::lines_of(node, 1).contains(&line)
}

/// Itself and all within it, outermost first.
fn descendants(node: Node) -> Vec<Node> {
    let mut all = vec![node];
    let mut next = 0;
    while let Some(&node) = all.get(next) {
        all.extend(children(node));
        next += 1;
    }
    all
}
