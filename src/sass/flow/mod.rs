//! What an instruction does to the program counter, judged from its text alone.

use super::{Predicate, Syntax};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Jump,
    /// Through a register: a jump table.
    IndirectJump,
    Call,
    /// Through a register, or to a function outside the listing.
    OpaqueCall,
    Return,
    Exit,
    /// SSY, PBK and PCNT before sm_70: pushes a target for a later [`Flow::Pop`].
    Push(Token),
    /// SYNC, BRK and CONT before sm_70: goes to the target last pushed with this token.
    Pop(Token),
}

/// The kinds of entry on the reconvergence stack before sm_70.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Sync,
    Break,
    Continue,
}

/// What decides whether a transfer happens, apart from the guard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Condition {
    #[default]
    Always,
    Operand(Predicate),
    /// The warp's state or the condition code.
    Other,
}

/// Whether this opcode's last operand, when it is a number or a label, is the address of code.
pub fn takes_code_address(opcode: &str) -> bool {
    matches!(opcode, "BRA" | "JMP" | "CALL" | "CAL" | "JCAL" | "BSSY" | "SSY" | "PBK" | "PCNT" | "PRET" | "WARPSYNC")
}

/// Whether its last operand, if that is a number, is encoded as a distance from the instruction.
pub fn ends_with_relative_address(syntax: &Syntax<'_>) -> bool {
    match syntax.opcode {
        "BRA" | "BSSY" | "LEPC" => true,
        "CALL" | "RET" => syntax.has("REL"),
        "WARPSYNC" => syntax.has("COLLECTIVE"),
        _ => false,
    }
}

pub fn flow(syntax: &Syntax<'_>) -> (Flow, Condition) {
    let flow = match syntax.opcode {
        "BRA" | "JMP" => Flow::Jump,
        "BRX" | "BRXU" | "JMX" | "JMXU" => Flow::IndirectJump,
        "CALL" if syntax.operands().any(|operand| operand.trim_start_matches('U').starts_with('R')) => Flow::OpaqueCall,
        "CALL" | "CAL" | "JCAL" => Flow::Call,
        "RET" => Flow::Return,
        "EXIT" | "KILL" | "KIL" | "RTT" => Flow::Exit,
        "BPT" if syntax.has("TRAP") => Flow::Exit,
        "SSY" => Flow::Push(Token::Sync),
        "PBK" => Flow::Push(Token::Break),
        "PCNT" => Flow::Push(Token::Continue),
        "SYNC" => Flow::Pop(Token::Sync),
        "BRK" => Flow::Pop(Token::Break),
        "CONT" => Flow::Pop(Token::Continue),
        // On these later opcodes `.S` means shared memory.
        "FENCE" | "QSPC" | "UBLKCP" | "UBLKRED" | "UTCCP" => return (Flow::Next, Condition::Always),
        // Kepler has no SYNC: any instruction can carry the pop as a last modifier.
        _ if syntax.mnemonic.ends_with(".S") => return (Flow::Pop(Token::Sync), Condition::Always),
        _ => return (Flow::Next, Condition::Always),
    };
    let first = syntax.operands().next().unwrap_or_default();
    let condition = match Predicate::parse(first) {
        _ if syntax.has("DIV") || syntax.has("CONV") || first.starts_with("CC.") => Condition::Other,
        Some(predicate) if predicate.reg.is_some() || predicate.negated => Condition::Operand(predicate),
        _ => Condition::Always,
    };
    (flow, condition)
}

#[cfg(test)]
mod tests;
