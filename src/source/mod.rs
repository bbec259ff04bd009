//! What a statement writes, and which code is a library's. It reads no file itself.

mod cuda;
pub mod inductor;
mod library;
mod literals;
mod objects;
mod products;
mod python;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod ttgir;

pub use cuda::{Edit, Editable, Unrolling};
pub use library::Libraries;
pub use literals::double_literals;
pub use objects::Mention;
pub use products::Line;
pub use trace::{Frame, Made, Memory, Named, Trace, Verdict, Work};

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use syntax::{Callable, Definition, Expr, Referent};
use ttgir::ValueNames;

/// How many headers are searched for a file's macros.
const MAX_INCLUDES: usize = 16;

pub type Lines = Arc<[Box<str>]>;

/// Gives a file that line info names, if it can be found and is as it was compiled.
pub type Reader<'a> = Box<dyn Fn(&str) -> Result<Lines, Unread> + 'a>;

/// Why a file gives no names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unread {
    Missing,
    /// It has changed since the build.
    Newer,
}

enum File {
    Cuda(cuda::File),
    Python(Lines),
}

/// The sources behind a kernel, parsed as far as questions need.
pub struct Program<'a> {
    read: Reader<'a>,
    triton_names: ValueNames,
    files: RefCell<HashMap<String, Option<Rc<File>>>>,
    definitions: RefCell<HashMap<FileAndLine, Option<Rc<Definition>>>>,
    /// By file and member.
    referents: RefCell<HashMap<(String, String), Option<Referent>>>,
}

type FileAndLine = (String, u32);

impl<'a> Program<'a> {
    pub fn new(read: Reader<'a>) -> Self {
        Self {
            read,
            triton_names: ValueNames::default(),
            files: RefCell::default(),
            definitions: RefCell::default(),
            referents: RefCell::default(),
        }
    }

    #[cfg(any(fuzzing, test))]
    pub fn without_sources() -> Self {
        Self::new(Box::new(|_| Err(Unread::Missing)))
    }

    pub fn with_ttgir(self, text: &str) -> Self {
        Self { triton_names: ValueNames::read(text), ..self }
    }

    pub fn why_unread(&self, file: &str) -> Option<Unread> {
        (self.read)(file).err()
    }

    /// For a listing, which has the lines of inlined functions but not their names.
    pub fn function_name(&self, file: &str, line: u32) -> Option<String> {
        let definition = self.definition(file, line)?;
        let is_in_lambda = definition.statements_at(line).any(|statement| statement.body != 0);
        Some(match &definition.own_body().callable {
            _ if is_in_lambda => "lambda".to_owned(),
            Callable::Named(name) => name.clone(),
            _ => "operator".to_owned(),
        })
    }

    /// Whether a line of Python reads from memory.
    pub fn loads_at(&self, file: &str, line: u32) -> bool {
        let Some(definition) = self.definition(file, line) else { return self.triton_names.loads_at(file, line) };
        let mut parts = definition.statements_at(line).flat_map(|statement| statement.value.walk());
        parts.any(|part| matches!(part, Expr::Element { .. }))
    }

    fn referent(&self, file: &str, member: &str) -> Option<Referent> {
        let find = || match &*self.file(file)? {
            File::Cuda(code) => code.referent(member),
            File::Python(_) => None,
        };
        *self.referents.borrow_mut().entry((file.to_owned(), member.to_owned())).or_insert_with(find)
    }

    fn file(&self, name: &str) -> Option<Rc<File>> {
        let read = || {
            let is_python = name.ends_with(".py");
            let is_other_language =
                [".jl", ".rs", ".f90", ".cuf", ".ptx", ".mlir"].iter().any(|end| name.ends_with(end));
            let lines = (self.read)(name).ok().filter(|_| !is_other_language)?;
            Some(Rc::new(if is_python { File::Python(lines) } else { File::Cuda(cuda::File::read(&lines.join("\n"))) }))
        };
        self.files.borrow_mut().entry(name.to_owned()).or_insert_with(read).clone()
    }

    fn definition(&self, name: &str, line: u32) -> Option<Rc<Definition>> {
        let file = self.file(name)?;
        let lines = match &*file {
            File::Cuda(file) => file.function_lines(line)?,
            File::Python(lines) => python::function_lines(lines, line)?,
        };
        let parse = || match &*file {
            File::Cuda(code) => {
                let files = Vec::from_iter(self.with_headers(name).iter().filter_map(|name| self.file(name)));
                let macros = files.iter().filter_map(|file| match &**file {
                    File::Cuda(code) => Some(&code.macros),
                    File::Python(_) => None,
                });
                code.definition(&lines, &Vec::from_iter(macros))
            }
            File::Python(text) => python::definition(text, lines.clone()),
        };
        let key = (name.to_owned(), *lines.start());
        self.definitions.borrow_mut().entry(key).or_insert_with(|| parse().map(Rc::new)).clone()
    }

    /// A file, and those that it includes from its own folder, directly or not. Include paths are not known.
    fn with_headers(&self, name: &str) -> Vec<String> {
        let mut names = vec![name.to_owned()];
        for index in 0..MAX_INCLUDES {
            let Some(name) = names.get(index).cloned() else { break };
            if let Some(File::Cuda(code)) = self.file(&name).as_deref() {
                let folder = Path::new(&name).parent().unwrap_or(Path::new(""));
                let headers = code.includes.iter().map(|include| folder.join(include).to_string_lossy().into_owned());
                let new = Vec::from_iter(headers.filter(|header| !names.contains(header)));
                names.extend(new);
            }
        }
        names.truncate(MAX_INCLUDES);
        names
    }
}
