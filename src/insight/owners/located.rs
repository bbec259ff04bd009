//! The statement behind each row, where the line table is known to be wrong about it.

use crate::analysis::Analysis;
use crate::insight::lines::location_of;
use crate::sass::{Class, LineTable, Location, LocationId, Operation, RegFile};
use crate::source::{Frame, Line, Made, Program, Trace};
use std::borrow::Cow;
use std::collections::HashMap;

pub struct Located<'a> {
    /// The kernel's, with the statements that it lacks.
    pub lines: Cow<'a, LineTable>,
    pub by_row: Vec<Option<LocationId>>,
}

impl<'a> Located<'a> {
    pub fn of(analysis: &'a Analysis, program: &Program) -> Self {
        let by_row = (0..analysis.rows.len()).map(|row| location_of(analysis, row)).collect();
        let mut located = Self { lines: Cow::Borrowed(&analysis.kernel.code.lines), by_row };
        super::inherited::correct(analysis, &mut located.by_row);
        located.place_products(analysis, program);
        located.undo_drift(analysis, program);
        located
    }

    /// The products of a batch go to the statements after its fence, in order.
    fn place_products(&mut self, analysis: &Analysis, program: &Program) {
        let operation = |row: usize| analysis.rows[row].effects.operation;
        let is_part = |&row: &usize| matches!(operation(row), Operation::WarpgroupFence | Operation::WarpgroupMma);
        let parts = Vec::from_iter((0..analysis.rows.len()).filter(is_part));
        let mut known = HashMap::new();
        for batch in parts.chunk_by(|_, &next| operation(next) == Operation::WarpgroupMma) {
            let Some(fence) = analysis.instruction(batch[0]).location else { continue };
            let statements = known.entry(fence).or_insert_with(|| self.products_after(fence, program));
            let products = batch.iter().copied().filter(|&row| operation(row) == Operation::WarpgroupMma);
            let sum = |row: usize| analysis.rows[row].effects.writes.only(RegFile::R);
            let mut sums = Vec::new();
            for row in products.clone() {
                if !sums.contains(&sum(row)) {
                    sums.push(sum(row));
                }
            }
            for row in products {
                let position = sums.iter().position(|&other| other == sum(row));
                let statement = match statements[..] {
                    [only] => Some(only),
                    _ if statements.len() == sums.len() => position.map(|position| statements[position]),
                    _ => None,
                };
                self.by_row[row] = statement.or(self.by_row[row]);
            }
        }
    }

    /// One for each variable that they add to.
    fn products_after(&mut self, fence: LocationId, program: &Program) -> Vec<LocationId> {
        let mut found = Vec::new();
        let mut verdicts = Vec::new();
        for frame in Vec::from_iter(self.lines.chain(fence).cloned()) {
            let batch = program.batch_from(&frame.file, frame.line);
            for calls in &batch.products {
                let id = self.enter(&frame, calls);
                let frames = self.lines.chain(id).map(Frame::outlived).collect();
                let verdict = Trace::new(program, frames).owner(Made::PRODUCT);
                if !verdicts.contains(&verdict) {
                    verdicts.push(verdict);
                    found.push(id);
                }
            }
            if batch.is_committed || !found.is_empty() {
                break;
            }
        }
        found
    }

    /// `calls` lead inwards from another line of `frame`'s function.
    fn enter(&mut self, frame: &Location, calls: &[Line]) -> LocationId {
        let lines = self.lines.to_mut();
        let mut id = lines.intern(Location { line: calls[0].line, ..frame.clone() });
        for Line { file, line } in &calls[1..] {
            id = lines.intern(Location { author: frame.author, ..Location::new(file.clone(), *line, Some(id)) });
        }
        id
    }

    /// Triton loads by assembly that first clears each word, a line apiece, and its newer compilers count
    /// those lines into the load's own. The source shows whether this one did.
    fn undo_drift(&mut self, analysis: &Analysis, program: &Program) {
        let mut moved = Vec::new();
        let mut evidence = 0_i64;
        for (row, data) in analysis.rows.iter().enumerate() {
            let is_load = data.effects.operation == Operation::Load && data.effects.class == Class::GlobalMemory;
            let stated = self.by_row[row].map(|id| self.lines.get(id));
            let Some(stated) = stated.filter(|stated| is_load && stated.file.ends_with(".py")) else { continue };
            let line = stated.line.saturating_sub(data.effects.writes.only(RegFile::R).len());
            if program.loads_at(&stated.file, line) {
                evidence += 1;
                moved.push((row, Location { line, ..stated.clone() }));
            }
            evidence -= i64::from(program.loads_at(&stated.file, stated.line));
        }
        for (row, location) in moved.into_iter().filter(|_| evidence > 0) {
            self.by_row[row] = Some(self.lines.to_mut().intern(location));
        }
    }
}
