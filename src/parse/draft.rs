//! A kernel while its lines are being read, and the checks that turn it into a [`Kernel`].

use super::source::Position;
use super::statement::{Statement, hex_prefix, push_symbol};
use super::{Diagnostic, bare};
use crate::sass::{
    Arch, Caveat, Code, Condition, Flow, Instruction, Kernel, KernelInfo, Label, Syntax, flow, printable,
    takes_code_address,
};
use std::collections::HashMap;

/// No kernel is this long, so a larger offset is an address in some other function.
const MAX_KERNEL_BYTES: u64 = 1 << 28;
/// CUDA.jl strips the addresses that have four digits. Before sm_70 a scheduling word lies at the first with five.
const FIRST_LONG_ADDRESSES: [u32; 2] = [0x1_0000, 0x1_0008];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addresses {
    /// The lines have none, so they are counted.
    #[default]
    Missing,
    /// From the start of the kernel.
    Offsets,
    /// In the GPU's memory, where the kernel starts at `base`.
    Absolute { base: u64 },
}

/// What a disassembler prints after a kernel's last instruction.
#[derive(PartialEq, Eq)]
pub enum Closing {
    /// cuobjdump's.
    Dots,
    /// The one that nvdisasm's `.size` names.
    Label(String),
}

#[derive(Default)]
pub struct Draft {
    /// The name is empty until a header gives one.
    pub info: KernelInfo,
    pub addresses: Addresses,
    pub position: Position,
    /// A disassembler's own header introduced it.
    pub has_header: bool,
    /// It holds something that only SASS would.
    pub is_sass: bool,
    /// Announced, and not yet seen.
    pub closing: Option<Closing>,
    pub unreadable: Vec<Diagnostic>,
    code: Code,
    /// Each with the index of the instruction that follows it.
    labels: Vec<(usize, String)>,
    /// An instruction's index, and the labels in its `BRANCH_TARGETS`.
    tables: Vec<(usize, String)>,
    in_pair: bool,
    /// The next line may hold the last instruction's other word, and with it the `-plr` count.
    awaits_word: bool,
}

impl Draft {
    pub fn named(name: &str) -> Self {
        Self { info: KernelInfo { name: printable(name.trim()), ..KernelInfo::default() }, ..Self::default() }
    }

    pub fn last(&self) -> Option<&Instruction> {
        self.code.instructions.last()
    }

    pub fn is_empty(&self) -> bool {
        self.code.instructions.is_empty()
    }

    /// Whether control cannot run on past the last instruction.
    pub fn is_at_an_end(&self) -> bool {
        let backwards = self.code.instructions.iter().rev().map(Instruction::syntax);
        // Padding is short, and the bound keeps repeated questions cheap.
        backwards.take(256).find(|syntax| syntax.opcode != "NOP" || syntax.has("S")).is_none_or(|last| {
            let (flow, condition) = flow(&last);
            matches!(flow, Flow::Jump | Flow::IndirectJump | Flow::Return | Flow::Exit | Flow::Pop(_))
                && last.guard.is_none()
                && condition == Condition::Always
        })
    }

    /// Whether it ends as a whole kernel does: with padding, or a branch to itself.
    pub fn is_padded(&self) -> bool {
        let Some(last) = self.last() else { return false };
        let own_label = self.labels.iter().rev().take(2).find(|(index, _)| index + 1 == self.code.instructions.len());
        &*last.text == "NOP" && self.is_at_an_end()
            || own_label.is_some_and(|(_, name)| last.syntax().label() == Some(name))
    }

    pub fn label(&mut self, name: &str) {
        self.closing.take_if(|closing| matches!(closing, Closing::Label(awaited) if awaited == name));
        self.labels.push((self.code.instructions.len(), printable(name)));
    }

    pub fn push(&mut self, address: u32, text: &str, statement: &Statement<'_>) {
        if let Some(table) = statement.branch_targets {
            self.tables.push((self.code.instructions.len(), String::from_utf8_lossy(table).into_owned()));
        }
        let has_offset = self.addresses == Addresses::Offsets;
        self.is_sass = self.is_sass || statement.word.is_some() || bare::is_proof(text, has_offset);
        self.info.has_spill_tags |= statement.spill_tag;
        self.code.instructions.push(Instruction {
            address,
            text: text.into(),
            targets: Box::default(),
            encoding: statement.word.map(|low| [low, 0]),
            written_control: statement.control,
            location: self.position.location(&mut self.code.lines),
            ptx_line: self.position.ptx_line,
            spill_tag: statement.spill_tag,
            dual_issued: self.in_pair && !statement.opens_pair,
            nvdisasm_live: statement.live,
        });
        self.in_pair = statement.opens_pair && !statement.closes_pair;
        self.awaits_word = statement.word.is_some() || statement.closes_pair;
    }

    /// Takes a line that holds only a word. Before sm_70 that is mostly a scheduling word, which
    /// [`Self::finish`] discards.
    pub fn continue_last(&mut self, statement: &Statement<'_>) {
        if let (true, Some(word), Some(last)) = (self.awaits_word, statement.word, self.code.instructions.last_mut()) {
            last.encoding = Some(last.encoding.map_or([word, 0], |[low, _]| [low, word]));
            last.nvdisasm_live = last.nvdisasm_live.or(statement.live);
        }
        self.awaits_word = false;
    }

    pub fn reject(&mut self, diagnostic: Diagnostic) {
        self.awaits_word = false;
        self.unreadable.push(diagnostic);
    }

    /// Gives addresses to lines that have none, if one at `address` continues them.
    pub fn count_up_to(&mut self, address: u32, arch: Option<Arch>) {
        if self.is_empty() || !FIRST_LONG_ADDRESSES.contains(&address) {
            return;
        }
        self.info.arch = arch;
        self.count_addresses(self.bundle_bytes());
        if self.last().is_some_and(|last| last.address < address) {
            self.addresses = Addresses::Offsets;
        }
    }

    /// Resolves addresses and targets, and says what is missing. There must be an instruction.
    pub fn finish(mut self) -> Kernel {
        let bundle = self.bundle_bytes();
        if self.addresses == Addresses::Missing {
            self.count_addresses(bundle);
        }
        for instruction in &mut self.code.instructions {
            instruction.written_control.take_if(|_| bundle.is_some());
            instruction.encoding = match instruction.encoding {
                Some([low, _]) if bundle.is_some() => Some([low, 0]),
                words => words.filter(|[_, high]| *high != 0),
            };
        }
        let instructions = &self.code.instructions;
        let labels = self.labels.drain(..);
        self.code.labels = labels
            .filter_map(|(index, name)| Some(Label { address: instructions.get(index)?.address, name }))
            .collect();
        let has_true_addresses = self.addresses != Addresses::Missing || self.count_holds();
        let lost_targets = self.resolve_targets(has_true_addresses);
        self.code.caveats = self.caveats(bundle, has_true_addresses, lost_targets);
        self.code.instructions.shrink_to_fit();
        self.info.instruction_count = u32::try_from(self.code.instructions.len()).ok();
        Kernel { info: self.info, code: self.code }
    }

    /// Before sm_70, instructions are 8 bytes long and come in bundles that each start with a scheduling word.
    fn bundle_bytes(&self) -> Option<u32> {
        let (kepler, maxwell) = (Some(64), Some(32));
        if let Some(arch) = self.info.arch {
            return if arch.sm < 50 { kepler } else { maxwell.filter(|_| arch.predates_volta()) };
        }
        // The stack pointer's place in the constant bank, which the first instruction reads, moved each time.
        match &*self.code.instructions[0].text {
            "MOV R1, c[0x0][0x44]" => kepler,
            "MOV R1, c[0x0][0x20]" => maxwell,
            _ => maxwell.filter(|_| self.code.instructions.iter().any(|instruction| instruction.address % 16 == 8)),
        }
    }

    fn count_addresses(&mut self, bundle: Option<u32>) {
        let (step, bundle) = bundle.map_or((16, None), |bytes| (8, Some(bytes)));
        let addresses = (0..=u32::MAX).step_by(step).filter(|address| bundle.is_none_or(|bytes| address % bytes != 0));
        for (instruction, address) in self.code.instructions.iter_mut().zip(addresses) {
            instruction.address = address;
        }
    }

    /// Whether counted addresses are the real ones. A closing branch to itself checks the count.
    fn count_holds(&self) -> bool {
        let instructions = &self.code.instructions;
        let last = instructions.iter().rfind(|instruction| &*instruction.text != "NOP");
        let closing = last.and_then(|last| Some((last.address, hex(last.text.strip_prefix("BRA ")?)?)));
        let first = &instructions[0].text;
        let starts_at_entry = self.has_header || first.contains(" R1, ") && first.contains("c[0x0]");
        let closes_in_place =
            closing.map(|(address, target)| u64::from(address).checked_sub(target).is_some_and(|by| by <= 8));
        self.unreadable.is_empty() && closes_in_place.unwrap_or(starts_at_entry)
    }

    /// Returns how many targets are not in the listing.
    fn resolve_targets(&mut self, has_true_addresses: bool) -> usize {
        let spelled = |label: &Label| {
            let mut name = Vec::new();
            push_symbol(label.name.as_bytes(), &mut name);
            (name, label.address)
        };
        let labels: HashMap<Vec<u8>, u32> = self.code.labels.iter().map(spelled).collect();
        let find = |name: &str| labels.get(name.as_bytes()).copied();
        let mut lost = 0;
        for index in 0..self.code.instructions.len() {
            let instruction = &mut self.code.instructions[index];
            let was_absolute = matches!(self.addresses, Addresses::Absolute { base } if rebase(instruction, base));
            let syntax = instruction.syntax();
            if !takes_code_address(syntax.opcode) {
                continue;
            }
            let target = match named_target(&syntax, was_absolute) {
                None => continue,
                Some(Target::Address(address)) => u32::try_from(address).ok().filter(|_| has_true_addresses),
                Some(Target::Label(name)) if find(name).is_none() && is_other_function(&syntax, name) => continue,
                Some(Target::Label(name)) => find(name),
                Some(Target::Word(name)) => {
                    let (head, target) = (&instruction.text[..instruction.text.len() - name.len()], find(name));
                    instruction.text = format!("{head}`({name})").into();
                    target
                }
            };
            let landing = target.and_then(|address| Some(self.code.instructions[self.code.index_at(address)?].address));
            lost += usize::from(landing.is_none());
            self.code.instructions[index].targets = landing.or(target).into_iter().collect();
        }
        for (index, table) in &self.tables {
            // Half a jump table would pass for a whole one.
            match table.split(',').map(|name| find(name.trim())).collect() {
                Some(targets) => self.code.instructions[*index].targets = targets,
                None => lost += 1,
            }
        }
        lost
    }

    fn caveats(&self, bundle: Option<u32>, has_true_addresses: bool, lost_targets: usize) -> Vec<Caveat> {
        let instructions = &self.code.instructions;
        let (first, last) = (instructions[0].address, instructions[instructions.len() - 1].address);
        let is_gap = |pair: &&[Instruction]| match (pair[1].address - pair[0].address, bundle) {
            (16, Some(_)) => pair[1].address % 32 != 8,
            (step, _) => step > 16,
        };
        let gaps: Vec<_> = instructions.windows(2).filter(is_gap).collect();
        let mut caveats = Vec::new();
        if first > 8 {
            caveats.push(Caveat::StartsPartway { address: first });
        } else if self.info.name.is_empty() {
            caveats.push(Caveat::NoHeader);
        }
        if !self.is_at_an_end() {
            caveats.push(Caveat::StopsEarly { address: last });
        }
        if gaps.len() > self.unreadable.len() {
            caveats.push(Caveat::Gaps { after: gaps[0][0].address, count: gaps.len() });
        }
        if let Some(diagnostic) = self.unreadable.first() {
            caveats.push(Caveat::UnreadableLines { first: diagnostic.line, count: self.unreadable.len() });
        }
        if !has_true_addresses {
            caveats.push(Caveat::CountedAddresses);
        }
        if lost_targets > 0 {
            caveats.push(Caveat::LostTargets { count: lost_targets });
        }
        caveats
    }
}

enum Target<'a> {
    Address(u64),
    Label(&'a str),
    /// A label without nvdisasm's backtick, such as Triton's `LBB0`.
    Word(&'a str),
}

fn named_target<'a>(syntax: &Syntax<'a>, was_absolute: bool) -> Option<Target<'a>> {
    // What follows the register of an indirect call is a base.
    if flow(syntax).0 == Flow::OpaqueCall {
        return None;
    }
    if let Some(label) = syntax.label() {
        return Some(Target::Label(label));
    }
    let operand = last_word(syntax.operand_text);
    if let Some(address) = hex(operand) {
        // The loader fills in absolute addresses, and only a collective WARPSYNC has more than a mask.
        let awaits_relocation = (syntax.has("ABS") || matches!(syntax.opcode, "JCAL" | "JMP")) && !was_absolute;
        let is_mask = syntax.opcode == "WARPSYNC" && !syntax.has("COLLECTIVE");
        return (!awaits_relocation && !is_mask).then_some(Target::Address(address));
    }
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$');
    (syntax.opcode != "WARPSYNC" && !operand.is_empty() && operand.chars().all(is_name))
        .then_some(Target::Word(operand))
}

/// A function with a section of its own, as opposed to a local label or an embedded callee.
fn is_other_function(syntax: &Syntax<'_>, label: &str) -> bool {
    matches!(syntax.opcode, "CALL" | "CAL" | "JCAL" | "JMP") && !label.starts_with(['.', '$'])
}

/// Rewrites a code address in the GPU's memory as an offset. Returns whether there was one.
fn rebase(instruction: &mut Instruction, base: u64) -> bool {
    let syntax = instruction.syntax();
    let operand = last_word(syntax.operand_text);
    let names_code = takes_code_address(syntax.opcode) || matches!(syntax.opcode, "RET" | "LEPC");
    let offset = hex(operand).and_then(|address| address.checked_sub(base));
    let Some(offset) = offset.filter(|&offset| names_code && base > 0 && offset < MAX_KERNEL_BYTES) else {
        return false;
    };
    let head = &instruction.text[..instruction.text.len() - operand.len()];
    // Nsight Compute may put a label before the address, though it lists no labels.
    let head = head.split_once("`(").map_or(head, |(before, _)| before);
    instruction.text = format!("{head}{offset:#x}").into();
    true
}

fn last_word(operands: &str) -> &str {
    operands.rsplit([' ', ',']).next().unwrap_or_default()
}

fn hex(word: &str) -> Option<u64> {
    hex_prefix(word.strip_prefix("0x")?.as_bytes()).and_then(|(value, rest)| rest.is_empty().then_some(value))
}
