//! Which comparisons come out the same in any usual launch, and which could go either way.

use super::machine::{Machine, literal};
use super::operands::Operands;
use super::samples::{FAR_BLOCK, FIRST_BLOCK, ORDINARY, Premise};
use super::value::{Mask, Reach, Sources, Truth, Word};
use std::ops::RangeInclusive;

/// An argument that is compared with one of these is a size, set against a tile's. Smaller numbers may be modes.
const TILE_SIZES: RangeInclusive<u32> = 32..=1 << 16;

const SMALLEST_TILE: u32 = 8;

impl Machine<'_> {
    /// `None`, with nothing written, for a form that is not followed.
    pub fn compare(&mut self, it: &Operands<'_>) -> Option<()> {
        let truths = match (it.opcode, &it.sources[..], &it.conditions[..]) {
            // The low words have settled it.
            ("ISETP", sides, &[other, low]) if it.syntax.has("EX") => {
                // A pointer is taken to be there.
                let is_null_test = self.is_null_test(it, sides);
                let low = if is_null_test { Truth::decided(low.value, Sources::ARGUMENT) } else { low };
                [low, !low].map(|truth| combine(it, truth, other))
            }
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
        let less = |one, other| self.less(one, other, it.sign_bit());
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

    /// The high words' half of a test for equality between an argument and zero.
    fn is_null_test(&self, it: &Operands<'_>, sides: &[&str]) -> bool {
        let is_argument =
            |side: &&str| self.read(side).is_some_and(|word| word.from == Sources::RUN_TIME | Sources::HIGH_HALF);
        (it.syntax.has("EQ") || it.syntax.has("NE"))
            && sides.iter().any(|it| it.ends_with("RZ"))
            && sides.iter().any(is_argument)
    }

    pub fn is_nonzero(&self, word: &Word) -> Truth {
        !self.equal(word, &Word::constant(0))
    }

    fn is_open(&self, from: Sources) -> bool {
        from.intersects(Sources::UNSURE | Sources::DATA)
            // The sampled blocks are all on the grid's diagonal.
            || (from.mixes_dimensions() && !from.contains(Sources::ARGUMENT))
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
        // What is left of a size, up to a tile's, is a whole tile.
        let is_tile = |word: &Word| {
            word.from.is_empty() && word.lanes.0[0][0].is_power_of_two() && word.lanes.0[0][0] >= SMALLEST_TILE
        };
        let is_made_of_sizes = from.contains(Sources::ARGUMENT) && !from.intersects(Sources::DATA | Sources::THREAD);
        if value == Mask::ALL && is_made_of_sizes && (is_tile(left) || is_tile(right)) {
            return Truth::decided(value, Sources::ARGUMENT);
        }
        // Few blocks are on the grid's diagonal, though all the sampled ones are.
        if from.mixes_dimensions() && (from - Sources::BLOCK).is_empty() {
            return Truth { from, ..!Truth::TRUE };
        }
        // An argument may be a flag. The block whose index equals one, such as the last, is no ordinary block.
        if self.is_open(from) || (is_run_time && !from.intersects(Sources::BLOCK)) {
            let is_thin = !from.intersects(Sources::DATA) && (left.varies() || right.varies());
            return Truth { yes: Reach { is_thin, ..Reach::ALL }, ..Truth::open(value, from) };
        }
        let mut truth = Truth::decided(value, from);
        if from == Sources::BLOCK_X && value.0[FIRST_BLOCK] != 0 {
            let last = self.crossing(left, right).or_else(|| self.crossing(right, left));
            truth.yes.blocks = last.unwrap_or(u32::MAX).saturating_add(1);
        }
        truth
    }

    pub fn less(&self, left: &Word, right: &Word, flip: u32) -> Truth {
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
        match value {
            Mask::NONE if !self.may_turn(left, right) => Truth { yes: Reach::NONE, ..truth },
            Mask::ALL if !self.may_turn(left, right) => Truth { no: Reach::NONE, ..truth },
            _ => truth,
        }
    }

    /// Whether a thread that was not sampled may order the two otherwise: one between the samples, or beyond them.
    fn may_turn(&self, left: &Word, right: &Word) -> bool {
        let gaps = Word::of([left, right], |[a, b]| a.abs_diff(b));
        let gap = |sample: usize| gaps.lanes.0[sample].iter().min().copied();
        let wraps = |word: &Word| !matches!(Word::of([word], |[it]| it >> 31).nonzero(), Mask::ALL | Mask::NONE);
        let is_by_warp = gaps.from.contains(Sources::THREAD) && !self.samples.has_whole_block();
        let nears_with_warps = gap(ORDINARY.end - 1) < gap(0) || !gaps.varies() || self.samples.has_rows;
        wraps(left) || wraps(right) || gap(FAR_BLOCK) < gap(FIRST_BLOCK) || (is_by_warp && nears_with_warps)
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
