//! The sampled threads' registers: reading operands, and writing results.

use super::samples::{Samples, made_up};
use super::value::{Lanes, Mask, Sources, Truth, Word};
use crate::sass::{Effects, Predicate, Reg, RegFile, RegSet};
use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Spilled values, by their word in the frame.
pub type Slots = Rc<HashMap<i32, Word>>;

/// The live registers on one edge of the graph.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub words: Vec<(Reg, Word)>,
    pub truths: Vec<(Reg, Truth)>,
    pub slots: Slots,
}

pub struct Machine<'a> {
    pub samples: &'a Samples<'a>,
    /// By [`Reg::index`], as are `truths`.
    words: Vec<Word>,
    truths: Vec<Truth>,
    pub slots: Slots,
    /// That of the instruction being run.
    guard: Option<Predicate>,
    /// Before it. The threads that skip a write to any other register never read that.
    live: RegSet,
    /// What was written under a guard, which is all that is read under the same one.
    guarded: Vec<(Predicate, Reg, Word)>,
    /// What stands for a result that is not followed.
    unknown: Word,
    /// Literals by value, and the constant banks by place.
    constants: RefCell<HashMap<(Option<u32>, u32), Word>>,
}

fn predicates() -> RegSet {
    RegFile::P.all() | RegFile::UP.all()
}

impl<'a> Machine<'a> {
    pub fn new(samples: &'a Samples<'a>) -> Self {
        let unknown = Word::new(Lanes::by_lane(|sample, _| made_up(0, sample)), Sources::RUN_TIME | Sources::GUESSED);
        let words = vec![unknown.clone(); Reg::COUNT];
        let truths = vec![Truth::open(Mask::ALL, Sources::empty()); Reg::COUNT];
        Self {
            samples,
            words,
            truths,
            slots: Slots::default(),
            guard: None,
            live: RegSet::EMPTY,
            guarded: Vec::new(),
            unknown,
            constants: RefCell::default(),
        }
    }

    pub const fn start(&mut self, guard: Option<Predicate>, live: RegSet) {
        (self.guard, self.live) = (guard, live);
    }

    pub fn guard(&self) -> Option<Truth> {
        self.guard.map(|guard| self.predicate(guard))
    }

    fn forget_guarded(&mut self, regs: RegSet) {
        self.guarded.retain(|(guard, reg, _)| !regs.contains(*reg) && guard.reg.is_none_or(|it| !regs.contains(it)));
    }

    pub fn snapshot(&self, live: RegSet) -> Snapshot {
        Snapshot {
            slots: self.slots.clone(),
            words: (live - predicates()).iter().map(|reg| (reg, self.words[reg.index()].clone())).collect(),
            truths: (live & predicates()).iter().map(|reg| (reg, self.truths[reg.index()])).collect(),
        }
    }

    pub fn restore(&mut self, snapshot: Snapshot) {
        self.guarded.clear();
        self.slots = snapshot.slots;
        snapshot.words.into_iter().for_each(|(reg, word)| self.words[reg.index()] = word);
        snapshot.truths.into_iter().for_each(|(reg, truth)| self.truths[reg.index()] = truth);
    }

    /// Where paths join. The threads in `settled` keep what they have, and `doubt` is for those that could have either.
    pub fn merge(&mut self, snapshot: Snapshot, settled: Mask, doubt: Sources, is_open: bool) {
        let either = |own: &Word, other: &Word| match own.is_same(other) {
            true => own.clone().also(other.from),
            false if is_open => own.either(settled, other).also(doubt),
            false => own.or_else(settled, other).also(doubt),
        };
        for (reg, word) in snapshot.words {
            self.words[reg.index()] = either(&self.words[reg.index()], &word);
        }
        if !Rc::ptr_eq(&self.slots, &snapshot.slots) {
            for (&slot, word) in snapshot.slots.iter() {
                let own = Rc::make_mut(&mut self.slots).entry(slot).or_insert_with(|| word.clone());
                *own = either(own, word);
            }
        }
        for (reg, truth) in snapshot.truths {
            let own = &mut self.truths[reg.index()];
            let value = (own.value & settled) | (truth.value & !settled);
            *own = Truth { value, yes: own.yes.or(truth.yes), no: own.no.or(truth.no), from: own.from | truth.from };
        }
    }

    /// A loop changes these, so their present values are those of one turn only.
    pub fn unsettle(&mut self, regs: RegSet) {
        (regs - predicates()).iter().for_each(|reg| self.words[reg.index()].from |= Sources::UNSURE);
        for reg in (regs & predicates()).iter() {
            let truth = &mut self.truths[reg.index()];
            *truth = Truth::open(truth.value, truth.from);
        }
    }

    /// For an instruction that is not followed. Its results differ by lane only if its sources do.
    pub fn run_blindly(&mut self, effects: &Effects) {
        let words = || (effects.reads - predicates()).iter().map(|reg| self.register(reg));
        let by_truths: Sources = (effects.reads & predicates()).iter().map(|it| self.truths[it.index()].from).collect();
        let from = words().map(|word| word.from).collect::<Sources>() | by_truths.of_choice();
        let varies = from.intersects(Sources::DATA) || by_truths.contains(Sources::THREAD) || words().any(Word::varies);
        self.forget(effects.writes, if varies { from | Sources::OPAQUE } else { from });
    }

    pub fn forget(&mut self, regs: RegSet, from: Sources) {
        self.forget_guarded(regs);
        // Every lane of a warp sees the same in a uniform register.
        let seen = |reg: Reg| if matches!(reg.file(), RegFile::R | RegFile::P) { from } else { from - Sources::DATA };
        for reg in (regs - predicates()).iter() {
            self.words[reg.index()] = self.unknown.clone().also(seen(reg));
        }
        (regs & predicates()).iter().for_each(|reg| self.truths[reg.index()] = Truth::open(Mask::ALL, seen(reg)));
    }

    pub fn register(&self, reg: Reg) -> &Word {
        let under_guard = self.guarded.iter().find(|it| Some(it.0) == self.guard && it.1 == reg);
        under_guard.map_or(&self.words[reg.index()], |it| &it.2)
    }

    pub fn predicate(&self, predicate: Predicate) -> Truth {
        let truth = predicate.reg.map_or(Truth::TRUE, |reg| self.truths[reg.index()]);
        if predicate.negated { !truth } else { truth }
    }

    pub fn read(&self, operand: &str) -> Option<Word> {
        self.part(operand, 0)
    }

    /// The low word of an operand, or a later one. A minus negates the low word, and complements the rest.
    pub fn part(&self, operand: &str, part: u32) -> Option<Word> {
        let operand = operand.trim_end_matches(".reuse");
        if let Some(literal) = literal(operand) {
            return Some(self.constant(None, literal.unbounded_shr(32 * part) as u32));
        }
        match operand.as_bytes() {
            [b'-', ..] if part == 0 => Some(Word::of([&self.read(&operand[1..])?], |[it]| it.wrapping_neg())),
            [b'-' | b'~', ..] => Some(Word::of([&self.part(&operand[1..], part)?], |[it]| !it)),
            b"RZ" | b"URZ" | b"SRZ" => Some(self.constant(None, 0)),
            [b'S', b'R', b'_', ..] => self.samples.special(&operand[3..]),
            [b'c', b'[', .., b']'] => {
                let (bank, offset) = operand[2..operand.len() - 1].split_once("][")?;
                let offset = if offset.ends_with("RZ") { 0 } else { literal(offset)? as u32 };
                Some(self.constant(Some(literal(bank)? as u32), offset.wrapping_add(4 * part)))
            }
            _ => Some(self.register(later(Reg::parse(operand)?, part)?).clone()),
        }
    }

    fn constant(&self, bank: Option<u32>, number: u32) -> Word {
        let make = || bank.map_or_else(|| Word::constant(number), |bank| self.samples.constant(bank, number));
        self.constants.borrow_mut().entry((bank, number)).or_insert_with(make).clone()
    }

    /// The low word of the last address in an operand: `desc[UR4][R2.64+0x10]`, `[R3.X4+UR5+-0x8]`.
    pub fn address(&self, operand: &str) -> Option<Word> {
        let inside = operand.rsplit_once('[')?.1.strip_suffix(']')?;
        let mut terms = inside.split('+').map(|term| {
            let (name, suffix) = term.split_once('.').unwrap_or((term, ""));
            let word = self.read(name)?;
            let scale = suffix.strip_prefix('X').and_then(|digits| digits.parse::<u32>().ok());
            Some(scale.map_or_else(|| word.clone(), |scale| Word::of([&word], |[it]| it.wrapping_mul(scale))))
        });
        let first = terms.next()??;
        terms.try_fold(first, |sum, term| Some(Word::of([&sum, &term?], |[one, other]| one.wrapping_add(other))))
    }

    /// `RZ` takes anything.
    pub fn write(&mut self, operand: &str, part: u32, word: Word) {
        let Some(reg) = Reg::parse(operand).and_then(|reg| later(reg, part)) else { return };
        self.forget_guarded(reg.into());
        let skippable = self.guard().filter(|guard| self.live.contains(reg) && guard.no.threads != Mask::NONE);
        let own = &mut self.words[reg.index()];
        let Some((name, guard)) = self.guard.zip(skippable) else { return *own = word };
        *own = word.chosen(guard, own);
        self.guarded.push((name, reg, word));
    }

    pub fn write_truth(&mut self, operand: &str, truth: Truth) {
        let Some(reg) = Reg::parse(operand) else { return };
        self.forget_guarded(reg.into());
        let guard = self.guard();
        let own = &mut self.truths[reg.index()];
        *own = guard.filter(|_| self.live.contains(reg)).map_or(truth, |guard| guard.choose(truth, *own));
    }
}

fn later(reg: Reg, by: u32) -> Option<Reg> {
    Reg::new(reg.file(), reg.number() + by)
}

pub fn literal(operand: &str) -> Option<i64> {
    let (is_negative, digits) = operand.strip_prefix('-').map_or((false, operand), |digits| (true, digits));
    let bits = u64::from_str_radix(digits.strip_prefix("0x")?, 16).ok()? as i64;
    Some(if is_negative { bits.wrapping_neg() } else { bits })
}
