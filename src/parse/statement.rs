//! Takes one instruction line apart. This is the hot path, so it works on bytes.

use crate::sass::ControlCode;

/// What a line holds besides its address and its text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statement<'a> {
    /// A `;`, a `}` or a comment follows the text, so the line was not cut short.
    pub terminated: bool,
    pub opens_pair: bool,
    pub closes_pair: bool,
    pub spill_tag: bool,
    /// The comma-separated labels of a `BRANCH_TARGETS` annotation.
    pub branch_targets: Option<&'a [u8]>,
    /// The word in a `/* 0x… */` comment.
    pub word: Option<u64>,
    pub control: Option<ControlCode>,
    /// The first count in `nvdisasm -plr`'s columns.
    pub live: Option<u8>,
}

/// Most of a listing is padding, so it is skipped eight bytes at a time.
pub fn skip_blanks(mut bytes: &[u8]) -> &[u8] {
    while let Some(rest) = bytes.strip_prefix(b"        ") {
        bytes = rest;
    }
    bytes.trim_ascii_start()
}

/// The number that `bytes` starts with, if it has 1 to 16 hex digits, and what follows it.
pub fn hex_prefix(bytes: &[u8]) -> Option<(u64, &[u8])> {
    const DIGITS: [u8; 256] = {
        let mut table = [u8::MAX; 256];
        let mut value = 0;
        while value < 16 {
            table[b"0123456789abcdef"[value] as usize] = value as u8;
            table[b"0123456789ABCDEF"[value] as usize] = value as u8;
            value += 1;
        }
        table
    };
    let (mut value, mut length) = (0_u64, 0);
    for digit in bytes.iter().map(|&byte| DIGITS[usize::from(byte)]).take_while(|&digit| digit < 16) {
        value = value << 4 | u64::from(digit);
        length += 1;
    }
    (1..=16).contains(&length).then(|| (value, &bytes[length..]))
}

/// Splits off a leading `/*0a70*/`.
pub fn address_comment(line: &[u8]) -> Option<(u64, &[u8])> {
    let (address, rest) = hex_prefix(line.strip_prefix(b"/*")?)?;
    Some((address, rest.strip_prefix(b"*/")?))
}

/// Reads what follows a line's address, and leaves the instruction's tidied text in `text`.
/// That is empty where the line holds only an encoding. `None` means that it is not well formed.
pub fn read<'a>(line: &'a [u8], text: &mut Vec<u8>) -> Option<Statement<'a>> {
    text.clear();
    let mut statement = Statement::default();
    let mut rest = skip_blanks(line);
    // Before CUDA 5.5 the encoding came first.
    while rest.starts_with(b"/*") {
        rest = skip_blanks(read_comment(rest, &mut statement));
    }
    if let Some(after) = rest.strip_prefix(b"{") {
        statement.opens_pair = true;
        rest = skip_blanks(after);
    }
    rest = read_text(rest, text)?;
    read_trailer(rest, &mut statement)?;
    (text.is_empty() || is_well_formed(text)).then_some(statement)
}

/// The bytes that need no thought wherever they stand in an instruction.
const PLAIN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] = u8::is_ascii_alphanumeric(&byte)
            || matches!(byte, b'_' | b'.' | b',' | b'+' | b'-' | b'!' | b'~' | b'|' | b'@' | b'$' | b'`' | b'=');
        byte += 1;
    }
    table
};

/// Copies the instruction with single spaces, and returns what follows it.
fn read_text<'a>(mut rest: &'a [u8], text: &mut Vec<u8>) -> Option<&'a [u8]> {
    let mut open_brackets = 0_usize;
    loop {
        let plain = rest.iter().position(|&byte| !PLAIN[usize::from(byte)]).unwrap_or(rest.len());
        text.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        match rest {
            [b' ' | b'\t', after @ ..] => {
                rest = skip_blanks(after);
                if let [b'&' | b'?', b'a'..=b'z' | b'A'..=b'Z', ..] = rest {
                    break;
                }
                text.push(b' ');
                continue;
            }
            [] | [b';' | b'/', ..] | [b'(', b'*', b'"', ..] => break,
            [b'}', ..] if open_brackets == 0 => break,
            [b'(', ..] => {
                rest = read_symbol(rest, text)?;
                continue;
            }
            [b'[' | b'{', ..] => open_brackets += 1,
            [b']' | b'}', ..] => open_brackets = open_brackets.checked_sub(1)?,
            // nvdisasm's mark for a modifier that it has no name for.
            [b'?', ..] if matches!(text.last(), Some(b'.' | b'?')) => {}
            _ => return None,
        }
        text.push(rest[0]);
        rest = &rest[1..];
    }
    text.pop_if(|last| *last == b' ');
    (open_brackets == 0).then_some(rest)
}

/// Copies a parenthesised symbol, which can hold anything once it is demangled.
fn read_symbol<'a>(rest: &'a [u8], text: &mut Vec<u8>) -> Option<&'a [u8]> {
    let mut depth = 0_usize;
    let close = rest.iter().position(|&byte| {
        depth = depth + usize::from(byte == b'(') - usize::from(byte == b')');
        depth == 0
    })?;
    push_symbol(&rest[..=close], text);
    Some(&rest[close + 1..])
}

/// Spells a symbol as an instruction's text does: in printable ASCII with single spaces.
pub fn push_symbol(symbol: &[u8], text: &mut Vec<u8>) {
    for &byte in symbol {
        match byte {
            b' ' if text.last() == Some(&b' ') => {}
            b' '..=b'~' => text.push(byte),
            0x80.. => text.push(b'?'),
            _ => {}
        }
    }
}

fn read_trailer<'a>(mut rest: &'a [u8], statement: &mut Statement<'a>) -> Option<()> {
    let mut control = Some(ControlCode::default());
    loop {
        rest = match skip_blanks(rest) {
            [] => return Some(()),
            [mark @ (b';' | b'}'), after @ ..] => {
                statement.terminated = true;
                statement.closes_pair |= *mark == b'}';
                after
            }
            comment @ [b'/', b'*', ..] => {
                statement.terminated = true;
                read_comment(comment, statement)
            }
            [b'/', b'/', comment @ ..] => {
                statement.terminated = true;
                statement.live = live_count(comment);
                return Some(());
            }
            [b'(', b'*', annotation @ ..] => {
                let end = memchr::memmem::find(annotation, b"*)")?;
                read_annotation(&annotation[..end], statement);
                &annotation[end + 2..]
            }
            // Scheduling notes: `&req={1} &wr=0x2 ?trans1`.
            note @ [b'&' | b'?', ..] => {
                let end = note.iter().position(|byte| matches!(byte, b' ' | b'\t' | b';')).unwrap_or(note.len());
                control = control.and_then(|control| control.with_note(str::from_utf8(&note[..end]).ok()?));
                // The stall count comes last, and completes the code.
                statement.control = control.filter(|_| note[0] == b'?');
                &note[end..]
            }
            // Whatever someone wrote after the instruction's end.
            _ => return statement.terminated.then_some(()),
        };
    }
}

fn read_comment<'a>(comment: &'a [u8], statement: &mut Statement<'_>) -> &'a [u8] {
    let inside = &comment[2..];
    let digits = inside.trim_ascii_start().strip_prefix(b"0x").unwrap_or_default();
    if let Some((word, after)) = hex_prefix(digits).filter(|(_, after)| digits.len() - after.len() == 16)
        && let Some(after) = after.trim_ascii_start().strip_prefix(b"*/")
    {
        statement.word = Some(word);
        return after;
    }
    memchr::memmem::find(inside, b"*/").map_or(&[], |end| &inside[end + 2..])
}

/// One annotation can hold several quoted notes.
fn read_annotation<'a>(annotation: &'a [u8], statement: &mut Statement<'a>) {
    for note in annotation.split(|&byte| byte == b'"') {
        statement.spill_tag |= note.starts_with(b"SpillRefill");
        statement.branch_targets = note.strip_prefix(b"BRANCH_TARGETS").or(statement.branch_targets);
    }
}

fn live_count(comment: &[u8]) -> Option<u8> {
    let cell = skip_blanks(comment.trim_ascii_start().strip_prefix(b"|")?);
    let digits = cell.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&cell[..digits]).ok()?.parse().ok()
}

/// An optional guard, an upper-case opcode, and operands that do not stop at a comma.
fn is_well_formed(text: &[u8]) -> bool {
    let mut rest = text;
    if let Some(guard) = text.strip_prefix(b"@") {
        let guard = guard.strip_prefix(b"!").unwrap_or(guard);
        let [b'P', b'0'..=b'7' | b'T', b' ', after @ ..] = guard.strip_prefix(b"U").unwrap_or(guard) else {
            return false;
        };
        rest = after;
    }
    let opcode = rest.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')).count();
    opcode >= 2
        && rest[0].is_ascii_uppercase()
        && matches!(rest.get(opcode), None | Some(b'.' | b' '))
        && !matches!(text.last(), Some(b',' | b'.'))
}
