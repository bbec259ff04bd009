//! Edits to what stands before a function's body: its attributes and its parameters.

use super::{Edit, Editable, descendants};
use crate::source::cuda::outline::{Function, Header};
use crate::source::cuda::{blank, closing, pattern};
use crate::source::syntax::{children, parse};
use regex::Regex;
use std::sync::LazyLock;

static LIMIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(__launch_bounds__|__maxnreg__)\s*\("));
static RETURN_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b__global__\b[^(]*?\bvoid\b|\bvoid\s+__global__\b"));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^[^=]*?(\w+)\s*(=.*)?$"));
static CONST: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bconst\b"));
static INLINING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(__noinline__|__forceinline__)\b"));

pub struct Parameter {
    pub name: String,
    start: usize,
    name_start: usize,
    pub is_pointer: bool,
    /// For a pointer, what it points to is.
    pub is_const: bool,
    pub is_restricted: bool,
}

impl Parameter {
    pub fn restrict(&self, file: &Editable) -> Edit {
        let is_tight = file.code[..self.name_start].ends_with('*');
        Edit::insert(self.name_start, if is_tight { " __restrict__ " } else { "__restrict__ " })
    }

    pub fn make_grid_constant(&self) -> Edit {
        Edit::insert(self.start, if self.is_const { "__grid_constant__ " } else { "const __grid_constant__ " })
    }
}

impl Editable {
    fn header(&self, function: &Function) -> &str {
        &self.code[function.start..function.body.start]
    }

    pub(super) fn kernel_at(&self, line: u32) -> Option<&Function> {
        self.function_at(line).filter(|function| self.header(function).contains("__global__"))
    }

    /// Whether the kernel around a line spells out launch bounds or a register cap, as opposed to a macro for them.
    pub fn spells_limit(&self, line: u32) -> bool {
        self.kernel_at(line).is_some_and(|kernel| LIMIT.is_match(self.header(kernel)))
    }

    /// Gives the kernel around a line this attribute, in place of any launch bounds or register cap.
    pub fn limit(&self, line: u32, attribute: &str) -> Option<Edit> {
        let kernel = self.kernel_at(line)?;
        let header = self.header(kernel);
        Some(match LIMIT.find(header) {
            Some(old) => {
                let end = closing(header, old.end() - 1)? + 1;
                Edit { range: kernel.start + old.start()..kernel.start + end, text: attribute.to_owned() }
            }
            None => Edit::insert(kernel.start + RETURN_TYPE.find(header)?.end(), format!(" {attribute}")),
        })
    }

    /// Changes only the second of its launch bounds, as the first may be a template's parameter.
    pub fn set_blocks(&self, line: u32, blocks: u32) -> Option<Edit> {
        let kernel = self.kernel_at(line)?;
        let found = LIMIT.captures(self.header(kernel)).filter(|found| &found[1] == "__launch_bounds__")?;
        let open = kernel.start + found.get_match().end() - 1;
        let close = closing(&self.code, open)?;
        let text = format!("{}f{};", blank(&self.code[..open - 1]), &self.code[open..=close]);
        let tree = parse(&text, &tree_sitter_cuda::LANGUAGE.into()).filter(|tree| !tree.root_node().has_error())?;
        let list = descendants(tree.root_node()).into_iter().find(|node| node.kind() == "argument_list")?;
        Some(match children(list).get(1) {
            Some(second) => Edit { range: second.byte_range(), text: blocks.to_string() },
            None => Edit::insert(close, format!(", {blocks}")),
        })
    }

    /// Those of the kernel around a line.
    pub fn parameters(&self, line: u32) -> Option<Vec<Parameter>> {
        let kernel = self.kernel_at(line)?;
        let list = Header::of(self.header(kernel))?.list;
        let list = kernel.start + list.start..kernel.start + list.end;
        const OPENING: &str = "void f";
        let text = format!("{}{OPENING}{};", blank(self.code.get(OPENING.len()..list.start)?), &self.code[list]);
        let tree = parse(&text, &tree_sitter_cuda::LANGUAGE.into())?;
        let list = descendants(tree.root_node()).into_iter().find(|node| node.kind() == "parameter_list")?;
        let describe = |node: tree_sitter::Node| {
            // A macro among its words makes the parser end it early.
            let end = node.end_byte() + self.code[node.end_byte()..].find([',', ')'])?;
            let words = &self.code[node.start_byte()..end];
            let name = NAME.captures(words)?.get(1)?;
            let before = &words[..name.start()];
            Some(Parameter {
                name: name.as_str().to_owned(),
                start: node.start_byte(),
                name_start: node.start_byte() + name.start(),
                is_pointer: before.matches('*').count() == 1 && !before.trim_end().ends_with('>'),
                is_const: CONST.is_match(before.split('*').next()?),
                is_restricted: before.to_lowercase().contains("restrict"),
            })
        };
        children(list).into_iter().filter(|node| node.kind() != "ERROR").map(describe).collect()
    }

    /// Makes the device function around a line `__forceinline__` or `__noinline__`.
    pub fn set_inlining(&self, line: u32, keyword: &str) -> Option<Edit> {
        let function = self.function_at(line).filter(|_| self.kernel_at(line).is_none())?;
        let header = self.header(function);
        match INLINING.find(header) {
            Some(old) if old.as_str() == keyword => None,
            Some(old) => {
                Some(Edit { range: function.start + old.start()..function.start + old.end(), text: keyword.to_owned() })
            }
            None => Some(Edit::insert(
                function.start + header.find("__device__")? + "__device__".len(),
                format!(" {keyword}"),
            )),
        }
    }
}
