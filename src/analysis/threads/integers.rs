//! What the instructions that make addresses compute. A uniform one is the same as its namesake.

use super::machine::{Machine, literal};
use super::operands::Operands;
use super::samples::{ARGUMENT_ALIGNMENT, made_up};
use super::value::{Lanes, Mask, Sources, Truth, Word};
use crate::analysis::values::half_literals;
use crate::sass::{Predicate, Reg, RegFile, access_bytes};

/// Those of vectors and tiles, in bytes or elements. A test of fewer bits may be of flags.
const ALIGNMENTS: [i64; 5] = [4, 8, 16, 32, 64];

impl Machine<'_> {
    /// `None`, with nothing written, for a form that is not followed.
    pub fn compute(&mut self, it: &Operands<'_>) -> Option<()> {
        let syntax = &it.syntax;
        let is_signed = !syntax.has("U32");
        let word = match (it.opcode, &it.sources[..]) {
            ("VIADD", &[one, other]) if syntax.has("16x2") => {
                let halves = |[a, b]: [u32; 2]| (a.wrapping_add(b) & 0xffff) | (a & !0xffff).wrapping_add(b & !0xffff);
                self.each([one, other], halves)?.cut()
            }
            (_, _) if syntax.modifiers().any(|modifier| modifier.ends_with("x2") || modifier.ends_with("x4")) => {
                return None;
            }
            ("MOV" | "LDC" | "LDCU" | "S2R" | "S2UR" | "CS2R", &[source]) => return self.copy(it, source),
            ("IADD3" | "IADD" | "VIADD", terms) => return self.add(it, terms),
            ("IMAD", &[one, other, addend]) => return self.multiply(it, [one, other], addend),
            ("LEA", _) => return self.shift_and_add(it),
            ("LOP3", &[a, b, c, table]) => return self.logic(it, [a, b, c], literal(table)?),
            ("SEL", &[one, other]) => return self.select(it, *it.conditions.first()?, [one, other]),
            ("IMNMX" | "VIMNMX" | "VIMNMX3", sources) => {
                let words = sources.iter().map(|source| self.read(source)).collect::<Option<Vec<_>>>()?;
                words.into_iter().reduce(|one, other| self.extreme(it, &one, &other))?
            }
            ("VIADDMNMX", &[one, other, limit]) => {
                let sum = Word::of([&self.read(one)?, &self.read(other)?], |[a, b]| a.wrapping_add(b));
                self.extreme(it, &sum, &self.read(limit)?)
            }
            ("SHF", &[low, count, high]) => self.funnel(it, [low, count, high])?,
            ("PRMT", &[a, picks, b]) if syntax.modifiers().next().is_none() => self.each([a, picks, b], permute)?.cut(),
            ("IABS", &[source]) => self.each([source], |[it]| (it as i32).unsigned_abs())?,
            ("POPC", &[source]) => self.each([source], |[it]| it.count_ones())?.cut(),
            ("BMSK", &[start, width]) => {
                self.each([start, width], |[at, bits]| (!u32::MAX.unbounded_shl(bits)).unbounded_shl(at))?.cut()
            }
            ("SGXT", &[source, width]) => self.each([source, width], |[it, bits]| extend(it, bits, is_signed))?.cut(),
            ("P2R" | "P2UR", &[bank, rest, mask]) if syntax.modifiers().next().is_none() => {
                self.pack(bank, rest, literal(mask)? as u32)?
            }
            ("R2UR", &[source]) => across(&self.read(source)?, None),
            ("SHFL", &[source, lane, "0x1f"]) if syntax.has("IDX") => {
                across(&self.read(source)?, Some(&self.read(lane)?))
            }
            // The three steps to a divisor's reciprocal.
            ("I2F", &[source]) if syntax.has("RP") && !syntax.has("U64") => {
                let divisor = self.each([source], |[it]| (it as f32).to_bits())?;
                // One made-up argument over another is about 1, which no real divisor need be.
                let doubt = if divisor.from.contains(Sources::QUOTIENT) { Sources::OPAQUE } else { Sources::empty() };
                let is_run_time = divisor.from.contains(Sources::ARGUMENT);
                divisor.also(doubt | if is_run_time { Sources::QUOTIENT } else { Sources::empty() })
            }
            ("MUFU", &[source]) if syntax.has("RCP") => {
                self.each([source], |[it]| f32::from_bits(it).recip().to_bits())?
            }
            ("F2I", &[source]) if syntax.has("U32") && !syntax.has("F64") => {
                self.each([source], |[it]| f32::from_bits(it) as u32)?
            }
            ("HFMA2", &["-RZ", "RZ", high, low]) => Word::constant(half_literals(high, low)?),
            _ => return None,
        };
        self.finish(it, word, it.is_wide())
    }

    fn each<const N: usize>(&self, operands: [&str; N], result: impl Fn([u32; N]) -> u32) -> Option<Word> {
        let words = operands.map(|operand| self.read(operand));
        let words: [&Word; N] = words.iter().flatten().collect::<Vec<_>>().try_into().ok()?;
        Some(Word::of(words, result))
    }

    /// Predicates that must wait go into the bits of a register.
    fn pack(&self, bank: &str, rest: &str, mask: u32) -> Option<Word> {
        let file = if bank == "UPR" { RegFile::UP } else { RegFile::P };
        let others = Word::of([&self.read(rest)?], |[it]| it & !mask);
        (0..u8::BITS).filter(|at| mask >> at & 1 == 1).try_fold(others, |word, at| {
            let truth = self.predicate(Predicate { reg: Some(Reg::new(file, at)?), negated: false });
            Some(Word::of([&word, &truth.bit()], |[bits, bit]| bits | bit << at))
        })
    }

    /// An index is taken to fit its low word.
    fn finish(&mut self, it: &Operands<'_>, low: Word, is_wide: bool) -> Option<()> {
        if is_wide {
            self.write(it.result?, 1, Word::of([&low], |[it]| (it as i32 >> 31) as u32).cut());
        }
        self.write(it.result?, 0, low);
        Some(())
    }

    fn copy(&mut self, it: &Operands<'_>, source: &str) -> Option<()> {
        let is_pair = it.opcode == "CS2R" && !it.syntax.has("32");
        let bytes = if is_pair { 8 } else { u32::from(access_bytes(&it.syntax)) };
        let words = (0..bytes.div_ceil(4)).map(|part| self.part(source, part)).collect::<Option<Vec<_>>>()?;
        for (part, word) in (0..).zip(words) {
            self.write(it.result?, part, if bytes < 4 { word.cut() } else { word });
        }
        Some(())
    }

    fn add(&mut self, it: &Operands<'_>, terms: &[&str]) -> Option<()> {
        let mut words = terms.iter().map(|term| self.read(term)).collect::<Option<Vec<_>>>()?;
        words.extend(it.carries_in());
        // Subtracting zero carries, though its negation does not.
        let subtracted = terms.iter().filter(|term| term.starts_with('-') && literal(term).is_none());
        let zeros = subtracted.filter_map(|term| self.each([term], |[it]| (it == 0).into()));
        let zeros = Vec::from_iter(zeros.take(if it.carries_out() { terms.len() } else { 0 }));
        let sum = self.sum(it, &words, &zeros)?;
        self.finish(it, sum, it.is_wide())
    }

    /// It also writes the carries, to which `extra` add.
    fn sum(&mut self, it: &Operands<'_>, words: &[Word], extra: &[Word]) -> Option<Word> {
        let plus = |one: &Word, other: &Word| Word::of([one, other], |[a, b]| a.wrapping_add(b));
        let mut sum = words.first()?.clone();
        let mut carries = extra.to_vec();
        for word in &words[1..] {
            if it.carries_out() {
                carries.push(Word::of([&sum, word], |[a, b]| a.overflowing_add(b).1.into()));
            }
            sum = plus(&sum, word);
        }
        let Some(carried) = carries.into_iter().reduce(|one, other| plus(&one, &other)) else { return Some(sum) };
        for (least, operand) in (1..).zip(&it.tests) {
            let value = Word::of([&carried], |[count]| (count >= least).into()).nonzero();
            self.write_truth(operand, Truth::open(value, sum.from));
        }
        Some(sum)
    }

    fn multiply(&mut self, it: &Operands<'_>, factors: [&str; 2], addend: &str) -> Option<()> {
        let (is_wide, is_high) = (it.syntax.has("WIDE"), it.syntax.has("HI"));
        let low_addend = self.read(addend)?;
        if factors.contains(&"RZ") && !is_wide && !is_high && !it.syntax.has("X") {
            return self.finish(it, low_addend, false);
        }
        let (one, other) = (self.read(factors[0])?, self.read(factors[1])?);
        // A product of sizes is a size, but that of the made-up ones would overflow.
        if addend.ends_with("RZ") && !is_wide && !is_high && [one.from, other.from] == [Sources::ARGUMENT; 2] {
            let size = Word::of([&one, &other], |[a, b]| made_up(a.wrapping_mul(b / ARGUMENT_ALIGNMENT), 0));
            return self.finish(it, Word { from: Sources::ARGUMENT, ..size }, false);
        }
        let carry = it.carries_in().next().map_or_else(|| self.read("RZ"), Some)?;
        let inputs = [&one, &other, &low_addend, &carry];
        let low = Word::of(inputs, |[a, b, c, carry]| a.wrapping_mul(b).wrapping_add(c).wrapping_add(carry));
        if !is_wide && !is_high {
            return self.finish(it, low, false);
        }
        let is_signed = !it.syntax.has("U32");
        let widen = move |it: u32| if is_signed { it as i32 as u64 } else { it.into() };
        let total = |[a, b, low, high, carry]: [u32; 5]| {
            widen(a).wrapping_mul(widen(b)).overflowing_add(joined(low, high).wrapping_add(carry.into()))
        };
        let inputs = [&one, &other, &low_addend, &self.part(addend, 1)?, &carry];
        let high = Word::of(inputs, |inputs| (total(inputs).0 >> 32) as u32);
        if it.carries_out() {
            let value = Word::of(inputs, |inputs| total(inputs).1.into()).nonzero();
            self.write_truth(it.tests[0], Truth::open(value, high.from));
        }
        self.write(it.result?, is_wide.into(), if is_wide { high } else { high.folded() });
        if is_wide { self.finish(it, low, false) } else { Some(()) }
    }

    fn shift_and_add(&mut self, it: &Operands<'_>) -> Option<()> {
        let count = literal(it.sources.last()?)? as u32 % 32;
        let top = move |whole: u64| (whole << count >> 32) as u32;
        let shifted = match it.sources[..] {
            [low, _, _] if it.syntax.has("SX32") => self.each([low], |[it]| top(it as i32 as u64))?,
            [low, _, _] if !it.syntax.has("HI") => self.each([low], |[it]| it << count)?,
            [low, _, high, _] => self.each([low, high], |[low, high]| top(joined(low, high)))?,
            _ => return None,
        };
        let words = Vec::from_iter([shifted, self.read(it.sources[1])?].into_iter().chain(it.carries_in()));
        let sum = self.sum(it, &words, &[])?;
        self.finish(it, sum, false)
    }

    fn funnel(&self, it: &Operands<'_>, operands: [&str; 3]) -> Option<Word> {
        let has = |modifier| it.syntax.has(modifier);
        let (is_left, is_signed, wraps) = (has("L"), has("S32") || has("S64"), has("W"));
        let bits = if has("U64") || has("S64") { 64 } else { 32 };
        let kept = if has("HI") { 32 } else { 0 };
        let word = self.each(operands, |[low, count, high]| {
            let (whole, count) = (joined(low, high), if wraps { count % bits } else { count.min(bits).min(63) });
            let shifted = match (is_left, is_signed) {
                (true, _) => whole << count,
                (false, true) => (whole as i64 >> count) as u64,
                (false, false) => whole >> count,
            };
            (shifted >> kept) as u32
        })?;
        // A size that is divided by a tile's is still a size.
        let keeps_size = literal(operands[1]).is_some_and(|count| count <= 12);
        Some(match () {
            () if keeps_size => word,
            () if is_left || literal(operands[1]).is_some() => word.cut(),
            () => word.folded(),
        })
    }

    fn logic(&mut self, it: &Operands<'_>, operands: [&str; 3], table: i64) -> Option<()> {
        let rows: [u32; 8] = std::array::from_fn(|row| if table >> row & 1 == 1 { u32::MAX } else { 0 });
        let pick = |bits: u32, then: u32, otherwise: u32| (bits & then) | (!bits & otherwise);
        let word = self.each(operands, |[a, b, c]| {
            let by_c = |row: usize| pick(c, rows[row + 1], rows[row]);
            pick(a, pick(b, by_c(6), by_c(4)), pick(b, by_c(2), by_c(0)))
        })?;
        // ptxas subtracts with a complement.
        let is_complement = operands.iter().filter(|it| !it.ends_with("RZ")).count() == 1;
        let is_low_bits = |it: &&str| literal(it).is_some_and(|mask| ALIGNMENTS.contains(&(mask + 1)));
        let tests_alignment = operands.iter().any(is_low_bits) && word.nonzero() == Mask::NONE;
        let is_plain = |it: &&str| self.read(it).is_some_and(|word| (word.from - Sources::ARGUMENT).is_empty());
        let word = match () {
            () if is_complement => word,
            // Arguments are taken to be aligned, as the made-up ones are.
            () if tests_alignment && operands.iter().all(is_plain) => Word::constant(0),
            () => word.cut(),
        };
        if it.carries_out() {
            let truth = self.is_nonzero(&word);
            self.write_truth(it.tests[0], it.conditions.iter().fold(truth, |truth, &other| truth.or(other)));
        }
        self.finish(it, word, false)
    }

    fn select(&mut self, it: &Operands<'_>, choice: Truth, [one, other]: [&str; 2]) -> Option<()> {
        let word = self.read(one)?.chosen(choice, &self.read(other)?);
        self.finish(it, word, it.is_wide())
    }

    /// A thread's row may be on either side of a loop's column, as in a packed triangle.
    pub fn sort(&mut self, it: &Operands<'_>) -> Option<()> {
        let &[one, other] = &it.sources[..] else { return None };
        let (one, other) = (self.read(one)?, self.read(other)?);
        let (row, column) = if one.varies() { (one, other) } else { (other, one) };
        let is_either = row.varies() && !column.varies() && column.from.contains(Sources::UNSURE);
        let word = if takes_the_least(it) { row.both(&column) } else { column.both(&row) };
        self.write(it.result.filter(|_| is_either)?, 0, word.cut());
        Some(())
    }

    fn extreme(&self, it: &Operands<'_>, one: &Word, other: &Word) -> Word {
        let is_less = self.less(one, other, it.sign_bit());
        let is_least = takes_the_least(it);
        let takes_one = if is_least { is_less } else { !is_less };
        // An index less an argument may well be above its floor, as at a band's edge.
        let is_offset = |word: &Word| word.varies() && word.from.contains(Sources::ARGUMENT);
        let greater = one.or_else(!is_less.value, other);
        if !is_least && (is_offset(one) || is_offset(other)) && !greater.varies() {
            return one.both(other).cut();
        }
        // Threads that were not sampled may be the very ones that it holds in.
        let is_by_index = !is_less.from.contains(Sources::ARGUMENT);
        if is_less.is_open() || is_by_index {
            one.or_else(takes_one.value, other).cut()
        } else {
            one.chosen(takes_one, other)
        }
    }
}

const fn joined(low: u32, high: u32) -> u64 {
    (high as u64) << 32 | low as u64
}

fn permute([low, picks, high]: [u32; 3]) -> u32 {
    let bytes = joined(low, high).to_le_bytes();
    u32::from_le_bytes(std::array::from_fn(|at| {
        let pick = picks >> (4 * at);
        let byte = bytes[pick as usize & 7];
        if pick & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
    }))
}

fn extend(value: u32, bits: u32, is_signed: bool) -> u32 {
    let spare = u32::BITS.saturating_sub(bits);
    let top = value.unbounded_shl(spare);
    if is_signed { (top as i32).unbounded_shr(spare) as u32 } else { top.unbounded_shr(spare) }
}

/// Each lane takes the value of the lane that it names, or of the first.
fn across(word: &Word, named: Option<&Word>) -> Word {
    let lane = |sample: usize, own: u32| named.map_or(0, |named| named.lanes.0[sample][own as usize] % 32);
    let lanes = Lanes::by_lane(|sample, own| word.lanes.0[sample][lane(sample, own) as usize]);
    match named.filter(|named| named.varies()) {
        Some(named) => Word::new(lanes, word.from | named.from),
        None if word.from.intersects(Sources::DATA) => {
            Word::new(lanes, (word.from - Sources::DATA) | Sources::RUN_TIME)
        }
        None => Word::new(lanes, word.from),
    }
}

/// The lesser under `PT`, and the greater under `!PT`.
fn takes_the_least(it: &Operands<'_>) -> bool {
    it.conditions.first().is_some_and(|truth| truth.value == Truth::TRUE.value)
}
