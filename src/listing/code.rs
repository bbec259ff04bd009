//! Source code as spans: CUDA C++, Python and PTX.

use super::{Role, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Cuda,
    Python,
    Ptx,
}

/// The mark that will end a comment or string left open at the end of a line.
pub type Unclosed = Option<&'static str>;

const CUDA_KEYWORDS: &str = "asm break case catch class const constexpr continue default delete do else enum extern \
    false for goto if inline namespace new nullptr operator private protected public return sizeof static \
    static_assert static_cast reinterpret_cast struct switch template this true typedef typename union using volatile while";
const CUDA_TYPES: &str = "auto bool char dim3 double double2 float float2 float4 half half2 int int2 int4 long short \
    signed uint2 uint4 unsigned void";
const CUDA_BUILT_INS: &str = "blockDim blockIdx gridDim threadIdx warpSize";
const PYTHON_KEYWORDS: &str = "False None True and as assert break class continue def elif else except finally for \
    from if import in is lambda not or pass raise return try while with yield";

impl Language {
    pub fn of(file: &str) -> Self {
        match file.rsplit('.').next() {
            Some("py") => Self::Python,
            Some("ptx") => Self::Ptx,
            _ => Self::Cuda,
        }
    }

    /// What is open at the start of each line, so that any line can be highlighted by itself.
    pub fn openings(self, lines: &[Box<str>]) -> Vec<Unclosed> {
        let mut open = None;
        let advance = |line: &str| {
            let before = open;
            if before.is_some() || line.contains(if self == Self::Python { &['"', '\''][..] } else { &['*'] }) {
                open = self.highlight(line, before).1;
            }
            before
        };
        lines.iter().map(|line| &**line).map(advance).collect()
    }

    /// The spans add up to exactly `line`.
    pub fn highlight(self, line: &str, mut open: Unclosed) -> (Vec<Span<'_>>, Unclosed) {
        let mut spans = Vec::new();
        let mut rest = line;
        let mut is_first_word = true;
        let blocks: &[(&str, &'static str)] =
            if self == Self::Python { &[("\"\"\"", "\"\"\""), ("'''", "'''")] } else { &[("/*", "*/")] };
        while !rest.is_empty() {
            let begun =
                || blocks.iter().find(|(start, _)| rest.starts_with(start)).map(|(start, end)| (start.len(), *end));
            let (length, role) = match open.map(|end| (0, end)).or_else(begun) {
                Some((skip, end)) => {
                    let closed = rest[skip..].find(end);
                    open = closed.is_none().then_some(end);
                    (closed.map_or(rest.len(), |at| skip + at + end.len()), Role::Faint)
                }
                None => self.token(rest, is_first_word),
            };
            is_first_word &= matches!(role, Role::Plain | Role::Predicate);
            spans.push(Span::new(&rest[..length], role));
            rest = &rest[length..];
        }
        (spans, open)
    }

    fn token(self, rest: &str, is_first_word: bool) -> (usize, Role) {
        let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
        let first = rest.chars().next().unwrap_or_default();
        let run = |belongs: &dyn Fn(char) -> bool| {
            rest.char_indices().skip(1).find(|&(_, letter)| !belongs(letter)).map_or(rest.len(), |(at, _)| at)
        };
        match (self, first) {
            (Self::Python, '#') => (rest.len(), Role::Faint),
            (Self::Cuda | Self::Ptx, '/') if rest.starts_with("//") => (rest.len(), Role::Faint),
            (_, '"' | '\'') => (quoted_length(rest, first), Role::Good),
            (_, '0'..='9') => (run(&|letter| is_word(letter) || matches!(letter, '.' | '\'')), Role::Number),
            (Self::Cuda, '#') | (Self::Python, '@') => {
                (run(&|letter| is_word(letter) || letter == '.'), Role::Constant)
            }
            (Self::Ptx, '@') => (run(&|letter| letter != ' '), Role::Predicate),
            (Self::Ptx, '.') => (run(&|letter| is_word(letter) || letter == ':'), Role::Modifier),
            (Self::Ptx, '%') => (run(&is_word), Role::Uniform),
            _ if is_word(first) => {
                let (word, after) = rest.split_at(run(&is_word));
                (word.len(), self.word_role(word, after, is_first_word))
            }
            _ => (if first == ' ' { run(&|letter| letter == ' ') } else { first.len_utf8() }, Role::Plain),
        }
    }

    fn word_role(self, word: &str, after: &str, is_first_word: bool) -> Role {
        let among = |list: &str| list.split(' ').any(|listed| listed == word);
        match self {
            Self::Ptx if word.starts_with('$') || after.starts_with(':') => Role::Label,
            Self::Ptx if matches!(word, "ld" | "st" | "atom" | "red" | "cp" | "ldmatrix") => Role::MemoryOpcode,
            Self::Ptx if matches!(word, "bra" | "call" | "ret" | "exit") => Role::FlowOpcode,
            Self::Ptx if is_first_word => Role::Opcode,
            Self::Cuda if among(CUDA_KEYWORDS) => Role::FlowOpcode,
            Self::Cuda if among(CUDA_TYPES) || word.ends_with("_t") => Role::Uniform,
            Self::Cuda if among(CUDA_BUILT_INS) || word.starts_with("__") => Role::Constant,
            Self::Python if among(PYTHON_KEYWORDS) => Role::FlowOpcode,
            Self::Cuda | Self::Python if after.starts_with('(') => Role::Strong,
            _ => Role::Plain,
        }
    }
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let end = text.char_indices().skip(1).find(|&(_, letter)| {
        let closes = letter == quote && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        closes
    });
    end.map_or(text.len(), |(at, _)| at + 1)
}
