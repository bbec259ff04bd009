//! Values that meet in one register, where paths join or a loop comes round, are the same variable's.

use super::flow::{Value, is_constant};
use super::{Owner, OwnerId, Purpose, Register, Result};
use crate::analysis::Analysis;
use crate::sass::{Author, Operation};

/// How many values one is followed through, to one with a name.
const MAX_HEIRS: usize = 8;

/// Gives a variable its first value: a constant, or what was taken for a step towards it.
pub fn adopt(
    analysis: &Analysis,
    values: &[Value],
    makers: &[usize],
    register: &Register,
    results: &mut [Option<Result>],
) {
    let heir = |&row: &usize| {
        let summing = values[row].readers.iter().find(|reader| reader.replaces && accumulates(analysis, reader.row));
        values[row].joins.or(summing.map(|reader| reader.row))
    };
    for &row in makers {
        let owner = |row: usize| results[row].as_ref().map(|result| &register.all[result.owner]);
        let adopter = match owner(row).map(|owner| &owner.purpose) {
            _ if is_constant(analysis, row) => {
                let mut heirs = std::iter::successors(heir(&row), heir).take(MAX_HEIRS);
                heirs.find(|&heir| owner(heir).is_some_and(|owner| !owner.names().is_empty()))
            }
            Some(Purpose::Towards(names)) => {
                values[row].joins.filter(|&heir| owner(heir).is_some_and(|owner| owner.names() == names))
            }
            _ => None,
        };
        if let Some(adopter) = adopter {
            results[row] = results[adopter].clone();
        }
    }
}

/// A step towards a variable is that variable if it uses up the old value, as the product in `m = m * beta + g` does.
pub fn succeed(values: &[Value], steps: &[(usize, OwnerId)], results: &mut [Option<Result>]) {
    for &(row, variable) in steps {
        let is_variable = |&earlier: &usize| results[earlier].as_ref().is_some_and(|result| result.owner == variable);
        if values[row].consumes.iter().any(is_variable)
            && let Some(result) = &mut results[row]
        {
            result.owner = variable;
        }
    }
}

fn accumulates(analysis: &Analysis, row: usize) -> bool {
    let operation = analysis.rows[row].effects.operation;
    matches!(operation, Operation::MultiplyAdd | Operation::SumOfProducts | Operation::WarpgroupMma)
}

/// The line table can mix up two calls of one library function, such as those that exchange a sort's keys and its
/// values. It shows when a result takes the place of another of the caller's variables, and then either may be right.
pub fn dispute(values: &[Value], makers: &[usize], register: &mut Register, results: &mut [Option<Result>]) {
    for &row in makers {
        let Some(heir) = values[row].joins else { continue };
        let (Some(earlier), Some(later)) = (&results[row], &results[heir]) else { continue };
        let (first, second) = (&register.all[earlier.owner], &register.all[later.owner]);
        let is_librarys = later.made_in.last().is_some_and(|function| function.author == Author::Library);
        let ([one], [other]) = (first.names(), second.names()) else { continue };
        if is_librarys && one != other && first.path == second.path && first.path.len() < later.made_in.len() {
            let mut names = vec![one.clone(), other.clone()];
            names.sort();
            let owner = register.enter(Owner { purpose: Purpose::Inferred(names), ..second.clone() });
            results[heir] = Some(Result { owner, made_in: later.made_in.clone() });
        }
    }
}
