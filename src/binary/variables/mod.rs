//! Names registers in `-G` builds. DWARF ties variables to PTX registers, and ptxas ties those to SASS's.

mod dwarf;
mod placement;
#[cfg(test)]
mod tests;

use super::elf::Elf;
use crate::sass::{Arch, Code, Holding, Parameter, Variables, effects};
use dwarf::{Functions, Home, Variable};
use placement::Placement;
use std::collections::HashMap;
use std::ops::Range;

const PLACEMENT_SECTION: &[u8] = b".nv_debug_info_reg_sass";
/// Far above any real build's ratio. It keeps the cost of a damaged file in line with its size.
const MAX_PAIRS_PER_RECORD: usize = 64;

/// Empty for an optimised build.
#[derive(Default)]
pub struct DebugData<'a> {
    placements: HashMap<&'a [u8], Vec<Placement<'a>>>,
    functions: Functions,
    is_damaged: bool,
}

/// A variable, and those of its homes that are one PTX register.
type Claim<'a> = (&'a Variable, Vec<&'a Home>);

impl<'a> DebugData<'a> {
    pub fn read(elf: &Elf<'a>) -> Self {
        match placement::read(elf) {
            Some(placements) => Self { placements, functions: dwarf::read(elf).unwrap_or_default(), is_damaged: false },
            None => Self { is_damaged: elf.section(PLACEMENT_SECTION).is_some(), ..Self::default() },
        }
    }

    /// The linker may join `-G` objects with optimised ones, so each function has its own answer.
    /// Where it keeps the optimised copy of a template, it drops only the lines of the other's data.
    pub fn is_debug_build(&self, function: &[u8], section: usize, has_lines: bool) -> Option<bool> {
        let fits = has_lines && self.functions.variables.contains_key(&section);
        let is_replaced = self.functions.described.contains(&section) && !fits;
        (!self.is_damaged).then(|| self.placements.contains_key(function) && !is_replaced)
    }

    /// A rebuild that only renames a variable changes these and nothing else.
    pub fn names(&self, section: usize) -> Vec<&str> {
        self.functions.variables.get(&section).into_iter().flatten().map(|variable| &*variable.name).collect()
    }

    /// `code` already has its PTX.
    pub fn variables(&self, function: &Function, code: &Code) -> Option<Variables> {
        let (placements, variables) =
            (self.placements.get(function.name)?, self.functions.variables.get(&function.section)?);
        // The optimised copy of a template may have lines too, and by chance the same size.
        code.ptx.as_ref()?.iter().find(|line| line.starts_with(".target")).filter(|line| line.contains("debug"))?;
        let loaded = loaded_parameters(function, variables, code);
        let listed = variables.iter().flat_map(|variable| variable.homes.iter().map(move |home| (variable, home)));
        let (mut claims, mut records) = (HashMap::<u64, Vec<Claim>>::new(), placements.len());
        for (variable, home) in listed.chain(loaded.iter().map(|(variable, home)| (*variable, home))) {
            let claims = claims.entry(home.ptx).or_default();
            match claims.last_mut().filter(|(last, _)| std::ptr::eq(*last, variable)) {
                Some((_, homes)) => homes.push(home),
                None => claims.push((variable, vec![home])),
            }
            records += 1;
        }

        let (mut holdings, mut pairs_left) = (Vec::new(), records * MAX_PAIRS_PER_RECORD);
        for placement in placements {
            let Some(claims) = packed(placement.ptx).and_then(|ptx| claims.get(&ptx)) else { continue };
            let placed = rows(placement, code, function.arch)?;
            for (variable, homes) in claims {
                pairs_left = pairs_left.checked_sub(homes.len())?;
                holdings.extend(held(variable, homes, &placed, claims.len() > 1).map(|addresses| Holding {
                    reg: placement.reg,
                    addresses,
                    name: variable.name.clone(),
                    depth: variable.depth,
                }));
            }
        }
        Some(Variables::new(holdings))
    }
}

pub struct Function<'a> {
    pub name: &'a [u8],
    pub section: usize,
    pub arch: Arch,
    pub parameters: &'a [Parameter],
}

/// DWARF's number for a PTX register: the letters of its name, the first in the highest byte.
fn packed(name: &[u8]) -> Option<u64> {
    (name.len() <= 8).then(|| name.iter().fold(0, |number, &letter| number << 8 | u64::from(letter)))
}

/// The rows that show a placed value. One that overwrites the register shows the new value instead.
fn rows(placement: &Placement, code: &Code, arch: Arch) -> Option<Range<u32>> {
    let last = &code.instructions
        [code.instructions.partition_point(|instruction| instruction.address <= placement.last).checked_sub(1)?];
    let is_overwritten = last.address == placement.last && effects(last, Some(arch)).writes.contains(placement.reg);
    Some(placement.first..placement.last.saturating_add(u32::from(!is_overwritten)))
}

/// The parts of `placed` over which a PTX register holds the variable's current value.
///
/// DWARF gives one home per address, in the order of the listing and not of execution: after a loop
/// it names a dead copy, while the code goes on with another. So a register that no other variable
/// shares counts from where it is written, until the variable is assigned again or leaves its scope.
fn held(
    variable: &Variable,
    homes: &[&Home],
    placed: &Range<u32>,
    is_shared: bool,
) -> impl Iterator<Item = Range<u32>> {
    let overlap = |home: &&Home| {
        let (start, end) =
            if is_shared { home.start.zip(home.end)? } else { (home.start.unwrap_or(0), home.end.unwrap_or(u32::MAX)) };
        Some(start.max(placed.start)..end.min(placed.end)).filter(|part| !part.is_empty())
    };
    let mut parts: Vec<_> = homes.iter().filter_map(overlap).collect();
    if !is_shared {
        match parts.iter_mut().min_by_key(|part| part.start) {
            Some(first) => first.start = placed.start,
            None => parts.push(placed.clone()),
        }
    }
    let (start, end) = (if is_shared { variable.scope.start } else { 0 }, variable.scope.end);
    parts.into_iter().map(move |part| part.start.max(start)..part.end.min(end)).filter(|part| !part.is_empty())
}

/// DWARF leaves a kernel's parameters in constant memory. The PTX shows the registers that they are loaded into.
fn loaded_parameters<'a>(function: &Function, variables: &'a [Variable], code: &Code) -> Vec<(&'a Variable, Home)> {
    let by_offset: HashMap<u64, &Variable> =
        variables.iter().filter_map(|variable| Some((variable.constant_offset?, variable))).collect();
    let mut lines: Vec<_> = code.instructions.iter().filter_map(|instruction| instruction.ptx_line).collect();
    lines.sort_unstable();
    lines.dedup();
    // As in `ld.param.u64 %rd2, [scale_param_0];`. A load of one field of a struct does not count.
    let load = |line: &str| {
        let (kind, operands) = line.trim().strip_prefix("ld.param")?.split_once(' ')?;
        let (register, source) = operands.split_once(", [")?;
        let (owner, index) = source.strip_suffix("];")?.rsplit_once("_param_")?;
        let parameter = function.parameters.get(index.parse::<usize>().ok()?)?;
        let bits: u32 = kind.rsplit_once('.')?.1.get(1..)?.parse().ok()?;
        let variable = *by_offset.get(&u64::from(parameter.offset))?;
        let home = Home { ptx: packed(register.trim().as_bytes())?, start: Some(0), end: Some(u32::MAX) };
        (owner.as_bytes() == function.name && bits / 8 == parameter.bytes).then_some((variable, home))
    };
    lines.into_iter().filter_map(|line| load(code.ptx.as_ref()?.get(line.get() as usize - 1)?)).collect()
}
