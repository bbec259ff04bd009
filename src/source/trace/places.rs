//! The variable or the memory that an expression stands for, through references, pointers, views and parameters.

use super::{Memory, Named, Site, Trace};
use crate::source::syntax::{Expr, Number, Referent, Storage, Variable, VariableId};

/// Functions of CuTe and the standard library that give another view of their first argument.
const VIEWS: [&str; 36] = [
    "addressof",
    "as_position_independent_swizzle_tensor",
    "begin",
    "coalesce",
    "composition",
    "data",
    "domain_offset",
    "filter",
    "filter_zeros",
    "flat_divide",
    "flatten",
    "get",
    "group_modes",
    "local_partition",
    "local_tile",
    "logical_divide",
    "make_gmem_ptr",
    "make_rmem_ptr",
    "make_smem_ptr",
    "make_tensor",
    "partition_A",
    "partition_B",
    "partition_C",
    "partition_D",
    "partition_S",
    "raw_pointer_cast",
    "recast",
    "recast_ptr",
    "retile_D",
    "retile_S",
    "select",
    "span",
    "take",
    "tensor",
    "tiled_divide",
    "zipped_divide",
];
/// Methods that give a view of their object.
const SELF_VIEWS: [&str; 5] = ["at", "begin", "compose", "data", "tile"];
/// Parts of a vector type, which are no owners in their own right.
const LANES: [&str; 4] = ["x", "y", "z", "w"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Variable(Held),
    Memory(Memory),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    pub site: Site,
    pub variable: VariableId,
    pub member: Option<String>,
    /// The write went into one of its elements.
    pub is_element: bool,
}

/// How an expression is used.
#[derive(Clone, Debug, Default)]
pub struct Way {
    /// What it points to is meant.
    is_through: bool,
    member: Option<String>,
    /// It is reached through a member that refers elsewhere.
    referent: Option<Referent>,
    /// Which expansion of a call it is in, once a parameter pack has blurred its position.
    pub group: Option<usize>,
}

impl Way {
    pub fn through() -> Self {
        Self { is_through: true, ..Self::default() }
    }

    /// For an argument that its callee writes.
    pub fn passed(argument: &Expr) -> Self {
        Self { is_through: !matches!(argument, Expr::AddressOf(_)), ..Self::default() }
    }
}

impl Place {
    pub fn into_memory(self) -> Option<Memory> {
        match self {
            Self::Memory(memory) => Some(memory),
            Self::Variable(_) => None,
        }
    }
}

impl Trace<'_> {
    pub(super) fn place(&self, site: Site, expr: &Expr, way: Way) -> Vec<Place> {
        if self.is_spent() {
            return Vec::new();
        }
        let through = Way { is_through: true, ..way.clone() };
        match expr {
            Expr::Variable(id) => self.variable(site, *id, way),
            Expr::This => self.object(site, way),
            Expr::Outer(name) => self.outer(site, name, way),
            Expr::Element { of, .. } => self.place(site, of, through),
            Expr::Member { of, name } => self.place(site, of, self.with_member_named(site, name, way)),
            Expr::AddressOf(of) => self.place(site, of, Way { is_through: false, ..way }),
            Expr::Expansion(pattern) => self.place(site, pattern, way),
            Expr::Offset(parts) if way.is_through => self.first_of(site, parts, way),
            Expr::Tuple(parts) if parts.len() == 1 => self.first_of(site, parts, way),
            Expr::Choice(parts) => parts.iter().skip(1).flat_map(|part| self.place(site, part, way.clone())).collect(),
            Expr::Call { callee, arguments } => match (&**callee, callee.last_word()) {
                (Expr::Member { of, .. }, Some(name)) if SELF_VIEWS.contains(&name) => self.place(site, of, through),
                (_, Some(name)) if VIEWS.contains(&name) => self.first_of(site, arguments, through),
                (Expr::Outer(name), _) if arguments.len() == 1 && is_macro(name) => self.first_of(site, arguments, way),
                (Expr::Outer(name), _) if self.is_member_tensor(site, name) => self.place(site, callee, through),
                (Expr::Outer(_), _) => Vec::new(),
                (Expr::Member { of, .. }, _) => self.place(site, of, through),
                _ => self.place(site, callee, through),
            },
            _ => Vec::new(),
        }
    }

    /// `sums_(i)` looks like a call of a function.
    fn is_member_tensor(&self, site: Site, name: &str) -> bool {
        name.ends_with('_') && !name.starts_with('_')
            || self.program.referent(&self.frames[site.frame].file, name).is_some()
    }

    fn first_of(&self, site: Site, parts: &[Expr], way: Way) -> Vec<Place> {
        parts.first().map(|first| self.place(site, first, way)).unwrap_or_default()
    }

    /// A library's members are its own business.
    fn with_member_named(&self, site: Site, name: &str, way: Way) -> Way {
        let is_telling = self.frames[site.frame].is_users() && !LANES.contains(&name);
        Way { member: is_telling.then(|| name.to_owned()), ..way }
    }

    /// A member of the object that the function was called on. With no object, it is a global.
    fn outer(&self, site: Site, name: &str, way: Way) -> Vec<Place> {
        let is_through = way.is_through;
        let referent = self.program.referent(&self.frames[site.frame].file, name).filter(|_| is_through);
        let way = if referent.is_some() { Way { referent, ..way } } else { self.with_member_named(site, name, way) };
        let places = self.object(site, way);
        if places.is_empty() && is_through && site.frame + 1 == self.frames.len() {
            return vec![Place::Memory(Memory { name: name.to_owned(), parameter: None })];
        }
        places
    }

    fn object(&self, site: Site, way: Way) -> Vec<Place> {
        let Some(method) = self.running(site, 0.into()) else { return Vec::new() };
        let calls = self.calls(method).into_iter();
        calls.flat_map(|call| self.place(call.site, call.object.unwrap_or(&Expr::This), way.clone())).collect()
    }

    fn variable(&self, used_in: Site, id: VariableId, way: Way) -> Vec<Place> {
        let Some(definition) = self.definition(used_in.frame) else { return Vec::new() };
        let variable = &definition.variables[id];
        let site = self.running(used_in, variable.body).unwrap_or(used_in);
        let position = definition.bodies[variable.body].parameters.iter().position(|&parameter| parameter == id);
        let member = way.member.clone();
        let itself = vec![Place::Variable(Held { site, variable: id, member, is_element: way.is_through })];
        let memory = |parameter| vec![Place::Memory(Memory { name: with_member(variable, &way.member), parameter })];
        let is_alias = match variable.storage {
            Storage::Memory => return memory(None),
            Storage::Array => false,
            Storage::Reference => true,
            Storage::Pointer => way.is_through,
            Storage::Value => way.is_through && variable.number == Number::Unknown,
        };
        if let Some(referent) = way.referent.filter(|_| variable.storage == Storage::Value && position.is_none()) {
            return self.referred_to(site, variable, referent);
        }
        if !is_alias {
            return itself;
        }
        if position.is_some() && site.frame + 1 == self.frames.len() {
            return memory(position.filter(|_| definition.keeps_parameters && variable.storage == Storage::Pointer));
        }
        let places = match (position, &variable.initial) {
            // A lambda's frame is there, and that of the function around it is not.
            (Some(_), _) if site.body != variable.body => Vec::new(),
            (Some(position), _) => self.argument(site, position, way.clone()),
            (None, Some(initial)) if variable.storage != Storage::Value || is_view(initial) => {
                self.place(site, initial, way.clone())
            }
            _ => Vec::new(),
        };
        match variable.storage {
            // It points into an object that could not be followed, which may well be in registers.
            Storage::Pointer if matches!(&variable.initial, Some(Expr::AddressOf(of)) if matches!(**of, Expr::Variable(_))) => {
                places
            }
            Storage::Pointer if places.is_empty() && position.is_none() => memory(None),
            // An object passed by value is a copy, and only a view of another reaches that.
            Storage::Value if places.is_empty() => itself,
            _ => places,
        }
    }

    fn referred_to(&self, site: Site, object: &Variable, referent: Referent) -> Vec<Place> {
        let argument = match (&object.initial, referent) {
            (Some(Expr::Tuple(arguments) | Expr::Call { arguments, .. }), Referent::Argument(at)) => arguments.get(at),
            _ => None,
        };
        let memory = || vec![Place::Memory(Memory { name: object.name.clone(), parameter: None })];
        let places = argument.map(|argument| self.place(site, argument, Way::through()));
        places.filter(|places| !places.is_empty()).unwrap_or_else(memory)
    }

    pub(super) fn declaration(&self, held: &Held) -> Option<&Variable> {
        Some(&self.definition(held.site.frame)?.variables[held.variable])
    }

    /// Whether it is one pointer or index, by its declaration.
    pub(super) fn is_address(&self, held: &Held) -> bool {
        self.declaration(held)
            .is_some_and(|variable| variable.storage == Storage::Pointer && variable.number == Number::Integer)
    }

    pub(super) fn named(&self, held: &Held) -> Option<Named> {
        let variable = self.declaration(held).filter(|variable| !variable.name.is_empty())?;
        Some(Named { name: with_member(variable, &held.member), frame: held.site.frame, line: variable.line })
    }
}

fn with_member(variable: &Variable, member: &Option<String>) -> String {
    member.as_ref().map_or_else(|| variable.name.clone(), |member| format!("{}.{member}", variable.name))
}

/// Whether an object made from this shares its elements with another.
fn is_view(initial: &Expr) -> bool {
    match initial {
        Expr::AddressOf(_) | Expr::Offset(_) => true,
        Expr::Call { callee, arguments } => match callee.last_word() {
            // With only a shape, it makes new storage.
            Some("make_tensor") => arguments.len() > 1 && !is_shape(&arguments[0]),
            Some(name) => VIEWS.contains(&name) || SELF_VIEWS.contains(&name),
            // A slice: `tensor(_, _, k)`.
            None => arguments.iter().flat_map(Expr::walk).any(|part| part.last_word() == Some("_")),
        },
        _ => false,
    }
}

/// One that can be written to, such as `FLOAT4(tile[i])`, is a cast.
fn is_macro(name: &str) -> bool {
    name.len() > 3 && !name.contains(char::is_lowercase)
}

fn is_shape(expr: &Expr) -> bool {
    matches!(expr, Expr::Call { callee, .. } if matches!(callee.last_word(), Some("shape" | "make_shape")))
}
