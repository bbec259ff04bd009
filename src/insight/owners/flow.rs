//! Which rows read each row's result, looking through copies and spills.

use crate::analysis::Analysis;
use crate::insight::moves::{Moves, produced};
use crate::insight::origins::{self, Origins};
use crate::sass::{Class, Operation, Reg, RegFile, RegSet};

/// Address arithmetic is followed through this many steps.
const MAX_STEPS: usize = 12;
/// A value that more rows read is judged by the first of them.
const MAX_READERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reader {
    pub row: usize,
    pub is_address: bool,
    /// It writes its result over this value.
    pub replaces: bool,
}

#[derive(Clone, Default)]
pub struct Value {
    pub readers: Vec<Reader>,
    /// The row whose result takes its place where paths meet.
    pub joins: Option<usize>,
    /// The rows whose results it reads for the last time.
    pub consumes: Vec<usize>,
    /// An access whose address it ends up in.
    pub addresses: Option<usize>,
    /// Another, on a different line.
    pub also_addresses: Option<usize>,
    /// It is not worked out by integer arithmetic from constants and the thread's position alone.
    pub is_data: bool,
    /// The 64-bit kernel parameters that it, or for an access its address, comes from: one bit each.
    pub parameters: u64,
}

/// One for each row.
pub fn values(analysis: &Analysis, moves: &Moves, origins: &Origins) -> Vec<Value> {
    let mut values = vec![Value::default(); analysis.rows.len()];
    for id in analysis.graph.reachable(&analysis.rows) {
        let block = &analysis.graph.blocks[id];
        let mut state = origins.before(analysis, moves, block.rows.start);
        for at in block.rows.clone() {
            let row = &analysis.rows[at];
            if moves.at(at).is_empty() {
                let address = address_registers(analysis, at);
                let survivors =
                    analysis.rows.get(at + 1).map_or(RegSet::EMPTY, |next| next.live_in) - row.effects.writes;
                for reg in analysis.reads(at).iter().filter(|reg| matches!(reg.file(), RegFile::R | RegFile::UR)) {
                    let Some(maker) = state[reg.index()].row() else { continue };
                    let replaces = row.effects.writes.contains(reg);
                    let reader = Reader { row: at, is_address: address.contains(reg), replaces };
                    if values[maker].readers.last() != Some(&reader) && values[maker].readers.len() < MAX_READERS {
                        values[maker].readers.push(reader);
                    }
                    if !survivors.contains(reg) && !reader.is_address {
                        values[at].consumes.push(maker);
                    }
                }
            }
            let merged = produced(analysis, at).iter().find(|&reg| row.guard.is_some() && row.live_in.contains(reg));
            let earlier = merged.and_then(|reg| state[reg.index()].row());
            origins::step(analysis, moves, at, &mut state);
            if let Some(later) = merged.and_then(|reg| state[reg.index()].row()) {
                join(&mut values, earlier, later);
                join(&mut values, Some(at), later);
            }
        }
        for &next in &block.successors {
            let first = analysis.graph.blocks[next].rows.start;
            let met = origins.before(analysis, moves, first);
            let slots = Reg::COUNT..moves.places;
            let is_loop = analysis.rows[first].loop_depth > analysis.rows[block.last()].loop_depth;
            for place in analysis.rows[first].live_in.iter().map(Reg::index).chain(slots.filter(|_| is_loop)) {
                if let Some(winner) = met[place].row() {
                    join(&mut values, state[place].row(), winner);
                }
            }
        }
    }
    inherit_readers(&mut values);
    find_addresses(analysis, &mut values);
    find_parameters(analysis, &mut values);
    find_data(analysis, &mut values);
    values
}

fn join(values: &mut [Value], loser: Option<usize>, winner: usize) {
    if let Some(loser) = loser.filter(|&loser| loser != winner) {
        values[loser].joins.get_or_insert(winner);
    }
}

/// Where paths meet, reads are put down to one of the values, and are the others' as well.
fn inherit_readers(values: &mut [Value]) {
    for at in 0..values.len() {
        let winners = std::iter::successors(values[at].joins, |&winner| values[winner].joins).take(MAX_STEPS);
        let inherited = Vec::from_iter(winners.flat_map(|winner| values[winner].readers.clone()).take(MAX_READERS));
        values[at].readers.extend(inherited);
    }
}

/// The compiler puts these wherever there is room, and their lines mean little.
pub fn is_constant(analysis: &Analysis, row: usize) -> bool {
    let effects = &analysis.rows[row].effects;
    let inputs = effects.reads.only(RegFile::R) | effects.reads.only(RegFile::UR);
    inputs.is_empty()
        && !reads_position(analysis, row)
        && (is_integer_work(analysis, row) || effects.class == Class::Half)
}

pub fn reads_position(analysis: &Analysis, row: usize) -> bool {
    matches!(analysis.instruction(row).syntax().opcode, "S2R" | "S2UR")
}

pub fn is_integer_work(analysis: &Analysis, row: usize) -> bool {
    let class = analysis.rows[row].effects.class;
    matches!(class, Class::Integer | Class::Move | Class::Uniform | Class::ConstantMemory)
}

fn address_registers(analysis: &Analysis, row: usize) -> RegSet {
    let effects = &analysis.rows[row].effects;
    if effects.class == Class::Tensor || effects.class == Class::Sync {
        return effects.reads.only(RegFile::UR);
    }
    if effects.operation == Operation::Load {
        return effects.reads;
    }
    let is_wide = matches!(effects.class, Class::GlobalMemory | Class::GenericMemory);
    let mut registers = RegSet::EMPTY;
    let syntax = analysis.instruction(row).syntax();
    for operand in syntax.operands().filter(|operand| operand.contains('[') && effects.operation.accesses_memory()) {
        for reg in operand.split(['[', ']', '+', '.']).filter_map(Reg::parse) {
            registers.insert_run(reg, 1 + u32::from(is_wide));
        }
    }
    registers
}

fn find_addresses(analysis: &Analysis, values: &mut [Value]) {
    for _ in 0..MAX_STEPS {
        let mut is_settled = true;
        for at in (0..values.len()).rev().filter(|&at| is_integer_work(analysis, at)) {
            if values[at].addresses.is_some() {
                continue;
            }
            let direct = values[at].readers.iter().find(|reader| reader.is_address).map(|reader| reader.row);
            let found = direct.or_else(|| values[at].readers.iter().find_map(|reader| values[reader.row].addresses));
            is_settled &= found.is_none();
            values[at].addresses = found;
        }
        if is_settled {
            break;
        }
    }
    let line = |row: usize| analysis.instruction(row).location;
    for at in (0..values.len()).rev() {
        let Some(first) = values[at].addresses else { continue };
        let onward = |reader: &Reader| match reader.is_address {
            true => [Some(reader.row), None],
            false => [values[reader.row].addresses, values[reader.row].also_addresses],
        };
        let mut accesses = values[at].readers.iter().flat_map(onward).flatten();
        values[at].also_addresses = accesses.find(|&other| line(other) != line(first));
    }
}

fn find_data(analysis: &Analysis, values: &mut [Value]) {
    // Comparisons are not followed, so any predicate may come from data.
    let is_source = |&at: &usize| {
        let reads = analysis.rows[at].effects.reads;
        let inputs = if is_integer_work(analysis, at) { reads.only(RegFile::P) } else { reads };
        !inputs.is_empty()
    };
    let mut pending = Vec::from_iter((0..values.len()).filter(is_source));
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut values[at].is_data, true) {
            pending.extend(values[at].readers.iter().map(|reader| reader.row));
        }
    }
}

/// The kernel parameter that a row reads, by its position.
pub fn parameter_read(analysis: &Analysis, row: usize) -> Option<usize> {
    let offset = analysis.instruction(row).syntax().launch_constant()?;
    let mut parameters = analysis.kernel.info.parameters.iter();
    parameters.position(|parameter| offset.checked_sub(parameter.offset).is_some_and(|into| into < parameter.bytes))
}

fn find_parameters(analysis: &Analysis, values: &mut [Value]) {
    let is_wide = |&position: &usize| position < 64 && analysis.kernel.info.parameters[position].bytes == 8;
    let mut pending = Vec::new();
    for at in (0..values.len()).filter(|&at| is_integer_work(analysis, at)) {
        if let Some(position) = parameter_read(analysis, at).filter(is_wide) {
            // One load of 128 bits brings two pointers, and nothing here says which is which.
            let is_pair = analysis.instruction(at).syntax().has("128");
            values[at].parameters = (if is_pair { 0b11 } else { 1 }) << position;
            pending.push(at);
        }
    }
    while let Some(at) = pending.pop() {
        let parameters = values[at].parameters;
        for reader in values[at].readers.clone() {
            let passes_on = is_integer_work(analysis, reader.row);
            if (passes_on || reader.is_address) && values[reader.row].parameters & parameters != parameters {
                values[reader.row].parameters |= parameters;
                pending.extend(passes_on.then_some(reader.row));
            }
        }
    }
}
