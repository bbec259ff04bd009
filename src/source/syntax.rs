//! A function as far as naming needs it, the same for CUDA C++ and Python.

use std::ops::RangeInclusive;

index_vec::define_index_type! { pub struct VariableId = u32; }
index_vec::define_index_type! { pub struct BodyId = u32; }

/// Deeper code than this is generated, and loses its names.
pub const MAX_NESTING: usize = 100;

/// A function with the lambdas inside it.
#[derive(Debug, Default)]
pub struct Definition {
    /// The function's own comes first.
    pub bodies: index_vec::IndexVec<BodyId, Body>,
    pub variables: index_vec::IndexVec<VariableId, Variable>,
    /// In the order of the text, selections aside.
    pub statements: Vec<Statement>,
    /// As a kernel, it would be launched with just its parameters. Triton leaves out those that it specialises.
    pub keeps_parameters: bool,
}

#[derive(Debug, Default)]
pub struct Body {
    pub callable: Callable,
    pub parameters: Vec<VariableId>,
    /// Those with no default.
    pub required: usize,
}

/// How a call to a body is spelled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Callable {
    Named(String),
    /// A lambda, or `operator()`.
    #[default]
    Object,
    /// `operator=`, `operator+=`, `operator++` and the like.
    Assignment,
    OtherOperator,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub line: u32,
    pub body: BodyId,
    pub storage: Storage,
    pub number: Number,
    /// `Args&&... args`
    pub is_pack: bool,
    pub initial: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Value,
    Array,
    Pointer,
    Reference,
    /// `__shared__` or `static`.
    Memory,
}

/// What a member refers to that is no part of its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// The constructor's, at this position.
    Argument(usize),
    Unknown,
}

/// What a declaration's type says of its values. A pointer counts as an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Float,
    Integer,
    Unknown,
}

#[derive(Debug)]
pub struct Statement {
    pub lines: RangeInclusive<u32>,
    pub body: BodyId,
    pub action: Action,
    pub targets: Vec<Expr>,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Assign,
    /// `+=` and the like.
    Update,
    /// The start or step of a `for`.
    Count,
    /// An assignment under an `if`, on the line of that `if`: the compiler turns it into a selection.
    Select,
    Return,
    Evaluate,
    Assembly,
    /// Assembly that starts a warpgroup's matrix product.
    WarpgroupMma,
    /// Assembly that ends a batch of those.
    WarpgroupCommit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Variable(VariableId),
    /// Declared outside the function: a member, a global or another function.
    Outer(String),
    This,
    /// `array[index]`, `*pointer`, or Triton's `load`.
    Element {
        of: Box<Expr>,
        indices: Vec<Expr>,
    },
    Member {
        of: Box<Expr>,
        name: String,
    },
    AddressOf(Box<Expr>),
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    /// `a + b` or `a - b`, which point into `a` if that is a pointer.
    Offset(Vec<Expr>),
    /// The condition, and the two results.
    Choice(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// `pattern...`
    Expansion(Box<Expr>),
    Lambda,
    Computed(Vec<Expr>),
}

impl Expr {
    pub const CONSTANT: Self = Self::Computed(Vec::new());

    pub fn element(of: Self, indices: Vec<Self>) -> Self {
        Self::Element { of: Box::new(of), indices }
    }

    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Variable(_) | Self::Outer(_) | Self::This | Self::Lambda => Vec::new(),
            Self::Member { of: part, .. } | Self::AddressOf(part) | Self::Expansion(part) => vec![part],
            Self::Element { of: first, indices: rest } | Self::Call { callee: first, arguments: rest } => {
                std::iter::once(&**first).chain(rest).collect()
            }
            Self::Offset(parts) | Self::Choice(parts) | Self::Tuple(parts) | Self::Computed(parts) => {
                parts.iter().collect()
            }
        }
    }

    /// Itself and all within it, outermost first.
    pub fn walk(&self) -> Vec<&Self> {
        let mut all = vec![self];
        let mut next = 0;
        while let Some(&expr) = all.get(next) {
            all.extend(expr.parts());
            next += 1;
        }
        all
    }

    /// What it is an element or a member of: `s` for `s.tile[i]`.
    pub fn root(&self) -> &Self {
        match self {
            Self::Element { of, .. } | Self::Member { of, .. } | Self::AddressOf(of) => of.root(),
            // CuTe's tensors are indexed by a call.
            Self::Call { callee, .. } if matches!(**callee, Self::Variable(_)) => callee,
            _ => self,
        }
    }

    /// The last word of a function's name: `dot` for `tl.dot`.
    pub fn last_word(&self) -> Option<&str> {
        match self {
            Self::Outer(name) | Self::Member { name, .. } => Some(name),
            _ => None,
        }
    }
}

impl Statement {
    pub fn mentions(&self, variable: VariableId) -> bool {
        self.targets.iter().chain([&self.value]).flat_map(Expr::walk).any(|expr| *expr == Expr::Variable(variable))
    }

    /// Whether its new value comes from the old one.
    pub fn reads_its_target(&self) -> bool {
        let read = self.value.walk();
        self.action == Action::Update || self.targets.iter().any(|target| read.contains(&target.root()))
    }
}

impl Definition {
    pub fn statements_at(&self, line: u32) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(move |statement| statement.lines.contains(&line))
    }

    pub fn own_body(&self) -> &Body {
        &self.bodies[0]
    }
}

/// The lines that a node covers, in a text whose first is `first_line`.
pub fn lines_of(node: tree_sitter::Node, first_line: u32) -> RangeInclusive<u32> {
    first_line + node.start_position().row as u32..=first_line + node.end_position().row as u32
}

pub fn children(node: tree_sitter::Node) -> Vec<tree_sitter::Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

/// `None` if it takes too long, as recovering from errors can.
pub fn parse(text: &str, language: &tree_sitter::Language) -> Option<tree_sitter::Tree> {
    /// The parser reports progress every hundred steps or so.
    const MAX_REPORTS: usize = 20_000;
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(language).ok()?;
    let mut reports = 0;
    let mut progress = |_: &tree_sitter::ParseState| {
        reports += 1;
        if reports > MAX_REPORTS { std::ops::ControlFlow::Break(()) } else { std::ops::ControlFlow::Continue(()) }
    };
    let options = tree_sitter::ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}
