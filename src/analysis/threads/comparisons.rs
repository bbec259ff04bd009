//! Which comparisons come out the same in any usual launch, and which could go either way.

use super::machine::{Machine, literal};
use super::operands::Operands;
use super::samples::{FAR_BLOCK, FIRST_BLOCK, Premise};
use super::value::{Mask, Reach, Sources, Truth, Word};
use std::ops::RangeInclusive;

/// An argument that is compared with one of these is a size, set against a tile's. Smaller numbers may be modes.
const TILE_SIZES: RangeInclusive<u32> = 32..=1 << 16;

impl Machine<'_> {
    /// `None`, with nothing written, for a form that is not followed.
    pub fn compare(&mut self, it: &Operands<'_>) -> Option<()> {
        let truths = match (it.opcode, &it.sources[..], &it.conditions[..]) {
            // The low words have settled it.
            ("ISETP", _, &[other, low]) if it.syntax.has("EX") => [low, !low].map(|truth| combine(it, truth, other)),
            ("ISETP", &[left, right], &[other]) => {
                let truth = self.order(it, &self.read(left)?, &self.read(right)?)?;
                [truth, !truth].map(|truth| combine(it, truth, other))
            }
            ("PLOP3", &[first, second], &[a, b, c]) => {
                [literal(first)?, literal(second)?].map(|table| by_table(table as u32, &[a, b, c]))
            }
            ("ELECT", ..) => [Truth::decided(Mask([1; _]), Sources::THREAD); 2],
            _ => return None,
        };
        it.tests.iter().zip(truths).for_each(|(operand, truth)| self.write_truth(operand, truth));
        Some(())
    }

    fn order(&self, it: &Operands<'_>, left: &Word, right: &Word) -> Option<Truth> {
        let flip = if it.syntax.has("U32") || it.syntax.has("U64") { 0 } else { 1 << 31 };
        let less = |one, other| self.less(one, other, flip);
        Some(match it.syntax.modifiers().next()? {
            "EQ" => self.equal(left, right),
            "NE" => !self.equal(left, right),
            "LT" => less(left, right),
            "GE" => !less(left, right),
            "GT" => less(right, left),
            "LE" => !less(right, left),
            _ => return None,
        })
    }

    pub fn is_nonzero(&self, word: &Word) -> Truth {
        !self.equal(word, &Word::constant(0))
    }

    fn is_open(&self, from: Sources) -> bool {
        from.intersects(Sources::UNSURE | Sources::DATA)
            || (self.samples.premise == Premise::Nothing && from.intersects(Sources::ARGUMENT | Sources::BLOCK))
    }

    fn equal(&self, left: &Word, right: &Word) -> Truth {
        let value = Word::of([left, right], |[a, b]| (a == b).into()).nonzero();
        let from = left.from.with(right.from);
        let is_index = |word: &Word| self.samples.special("TID.X").is_some_and(|it| it.lanes.0 == word.lanes.0);
        let picks_a_thread = |one: &Word, other: &Word| one.from == Sources::THREAD && is_index(one) && !other.varies();
        let is_run_time = self.is_open(from) || from.contains(Sources::ARGUMENT);
        if is_run_time && !self.samples.has_rows && (picks_a_thread(left, right) || picks_a_thread(right, left)) {
            // The first stands for whichever it is.
            return Truth { yes: Reach::of(self.samples.first_thread()), ..Truth::open(value, from) };
        }
        // An argument may be a flag. The block whose index equals one, such as the last, is no ordinary block.
        if self.is_open(from) || (is_run_time && !from.intersects(Sources::BLOCK)) {
            return Truth::open(value, from);
        }
        let mut truth = Truth::decided(value, from);
        if from == Sources::BLOCK_X && value.0[FIRST_BLOCK] != 0 {
            truth.yes.blocks = self.crossing(left, right).unwrap_or(u32::MAX).saturating_add(1);
        }
        truth
    }

    fn less(&self, left: &Word, right: &Word, flip: u32) -> Truth {
        let value = Word::of([left, right], |[a, b]| (a ^ flip < b ^ flip).into()).nonzero();
        let from = left.from.with(right.from);
        let is_size_limit = |word: &Word| {
            let number = word.lanes.0[0][0];
            word.from.is_empty() && (number <= 1 || TILE_SIZES.contains(&number))
        };
        let may_be_mode = from == Sources::ARGUMENT && !is_size_limit(left) && !is_size_limit(right);
        if self.is_open(from) || may_be_mode {
            return Truth::open(value, from);
        }
        let mut truth = Truth::decided(value, from);
        if from - Sources::THREAD == Sources::BLOCK_X {
            truth.yes.blocks = self.crossing(left, right).unwrap_or(u32::MAX);
            truth.no.blocks = self.crossing(right, &Word::of([left], |[it]| it.wrapping_add(1))).unwrap_or(u32::MAX);
        }
        truth
    }

    /// The first block in which an index has reached a constant, if it grows evenly from block to block.
    fn crossing(&self, index: &Word, limit: &Word) -> Option<u32> {
        let at = |sample: usize| i64::from(index.lanes.0[sample].iter().min().copied().unwrap_or(0));
        let far = i64::from(self.samples.block(FAR_BLOCK));
        let step = (at(FAR_BLOCK) - at(FIRST_BLOCK)) / far;
        let is_even = |sample: usize| at(sample) == at(FIRST_BLOCK) + step * i64::from(self.samples.block(sample));
        let grows = step > 0 && is_even(0) && is_even(FAR_BLOCK);
        let room = u64::try_from(i64::from(limit.lanes.0[0][0]) - at(FIRST_BLOCK)).unwrap_or(0);
        (grows && limit.from.is_empty()).then(|| u32::try_from(room.div_ceil(step as u64)).ok())?
    }
}

fn combine(it: &Operands<'_>, own: Truth, other: Truth) -> Truth {
    match () {
        () if it.syntax.has("OR") => own.or(other),
        () if it.syntax.has("XOR") => own.choose(!other, other),
        () => own.and(other),
    }
}

/// The first input picks the table's upper half or its lower. One that makes no difference adds no doubt.
fn by_table(table: u32, inputs: &[Truth]) -> Truth {
    let Some((&first, rest)) = inputs.split_first() else {
        return if table & 1 == 1 { Truth::TRUE } else { !Truth::TRUE };
    };
    let half = 1 << rest.len();
    let full = (1 << half) - 1;
    match (table >> half & full, table & full) {
        (upper, lower) if upper == lower => by_table(upper, rest),
        (upper, lower) if upper == full => first.or(by_table(lower, rest)),
        (upper, lower) if lower == full => (!first).or(by_table(upper, rest)),
        (upper, lower) => first.choose(by_table(upper, rest), by_table(lower, rest)),
    }
}
