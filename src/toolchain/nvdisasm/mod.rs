//! Turns a cubin's bytes into instruction text, with whichever installed nvdisasm can read them.

mod labels;
mod releases;
mod words;

use super::disassembler::{Batch, Disassembler, Function, Texts};
use super::process::{self, Failure};
use super::{Cancel, lock, toolkit};
use crate::binary::Target;
use crate::parse::{self, Parsed};
use crate::problem::Problem;
use crate::sass::{Caveat, Code, Version, Word};
use releases::Releases;
use signal_hook::consts::SIGXFSZ;
use std::collections::{HashMap, VecDeque};
use std::env;
use std::fmt;
use std::io::BufReader;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

const TIMEOUT_VARIABLE: &str = "SASSCOPE_NVDISASM_TIMEOUT";
const WHOLE_CUBINS_VARIABLE: &str = "SASSCOPE_WHOLE_CUBINS";
const MAKE_ROOM: &str =
    "Its output goes to a temporary file: check that TMPDIR has room, and the file size limit (`ulimit -f`).";

pub struct Nvdisasm {
    /// Named outright, so that no other is tried.
    pub named: Option<PathBuf>,
    pub time_limit: Option<Duration>,
    /// Looked for on first use, and again while none has been found.
    pub tools: Mutex<Vec<Tool>>,
}

#[derive(Clone)]
pub struct Tool {
    pub path: PathBuf,
    pub version: Option<Version>,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.version.map_or(String::new(), |version| format!(" {version}"));
        write!(f, "nvdisasm{version} at {}", self.path.display())
    }
}

struct Disassembly {
    parsed: Parsed,
    /// Set when the only nvdisasm that would run is older than the cubin needs.
    doubt: Option<Caveat>,
}

impl Disassembler for Nvdisasm {
    fn disassemble(&self, batch: &Batch, cancel: &Cancel) -> Vec<Result<Code, Problem>> {
        match self.try_each_tool(batch, cancel) {
            Ok(disassembly) => disassembly.into_functions(batch),
            Err(problem) => vec![Err(problem); batch.functions.len()],
        }
    }

    fn decode(&self, target: Target, words: &[Word], cancel: &Cancel) -> Option<Texts> {
        env::var_os(WHOLE_CUBINS_VARIABLE).is_none().then(|| self.decode_words(target, words, cancel))?
    }
}

/// About twenty times what it usually takes.
fn usual_time_limit(instructions: u64, cubin_bytes: usize) -> Duration {
    Duration::from_millis(15_000 + instructions / 2 + cubin_bytes as u64 / 1000)
}

impl Disassembly {
    fn into_functions(self, batch: &Batch) -> Vec<Result<Code, Problem>> {
        // nvdisasm prints sections in order, which tells apart any that share a name.
        let mut by_name = HashMap::<String, VecDeque<Code>>::new();
        for kernel in self.parsed.kernels {
            by_name.entry(kernel.info.name).or_default().push_back(kernel.code);
        }
        let mut results = Vec::new();
        for function in &batch.functions {
            let mut code = by_name.get_mut(function.name).and_then(VecDeque::pop_front).unwrap_or_default();
            code.caveats.extend(self.doubt.clone());
            results.push(match code.instructions.len() {
                printed if printed > 0 && printed == function.instructions as usize => Ok(code),
                printed => Err(miscounted(batch, function, printed)),
            });
        }
        results
    }
}

/// nvdisasm reports success even when it could not write its output.
fn miscounted(batch: &Batch, function: &Function, printed: usize) -> Problem {
    let Function { name, instructions: held, .. } = *function;
    let cause = match printed {
        0 => format!("nvdisasm printed no code for {name:.200}"),
        _ if printed < held as usize => {
            format!("nvdisasm's output is cut short: it has {printed} of the {held} instructions of {name:.200}")
        }
        _ => format!("nvdisasm printed {printed} instructions for {name:.200}, which has {held}"),
    };
    Problem::new(batch.path, cause, format!("{MAKE_ROOM} Otherwise name a working nvdisasm with SASSCOPE_NVDISASM."))
}

impl Nvdisasm {
    pub fn from_environment() -> Self {
        let named = toolkit::named("nvdisasm");
        let seconds = env::var(TIMEOUT_VARIABLE).ok().and_then(|seconds| seconds.parse().ok());
        Self {
            named,
            time_limit: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
            tools: Mutex::default(),
        }
    }

    fn try_each_tool(&self, batch: &Batch, cancel: &Cancel) -> Result<Disassembly, Problem> {
        let needed = Releases::that_read(batch.target);
        let mut tools = self.tools(cancel);
        tools.sort_by_key(|tool| !needed.include(tool));
        let mut first_failure = None;
        for tool in &tools {
            match self.run(tool, batch, cancel) {
                Ok(parsed) => {
                    let is_old = tool.version.is_some_and(|version| version < needed.first);
                    let doubt = Caveat::OldDisassembler { used: tool.to_string(), needed: needed.to_string() };
                    return Ok(Disassembly { parsed, doubt: is_old.then_some(doubt) });
                }
                Err(failure) => first_failure = first_failure.or(Some((tool, failure))),
            }
        }
        let (arch, install) = (batch.target.arch, needed.how_to_install());
        let Some((tool, failure)) = first_failure else {
            let cause = format!("its {arch} code needs {needed} to disassemble it, and none was found");
            return Err(Problem::new(batch.path, cause, install));
        };
        let remedy = match &failure {
            Failure::NoTemporaryFile(_) => "Point TMPDIR at a writable folder with room.".to_owned(),
            Failure::Failed { status, .. } if status.signal() == Some(SIGXFSZ) => MAKE_ROOM.to_owned(),
            // Its own complaint names another release than the last that works.
            _ if !needed.include(tool) => {
                let cause = format!("its {arch} code needs {needed}, but the one found is {tool}");
                return Err(Problem::new(batch.path, cause, install));
            }
            Failure::TimedOut(_) => {
                format!("Allow it more seconds with {TIMEOUT_VARIABLE}, or name another with SASSCOPE_NVDISASM.")
            }
            Failure::Io(_) if self.named.is_some() => {
                "Set SASSCOPE_NVDISASM to the nvdisasm program, or unset it.".to_owned()
            }
            _ => format!("Use the nvdisasm of the toolkit that built it, or a later one. {install}"),
        };
        Err(Problem::new(batch.path, format!("{tool} {failure}"), remedy))
    }

    fn tools(&self, cancel: &Cancel) -> Vec<Tool> {
        let mut known = lock(&self.tools);
        if known.is_empty() {
            let paths = self.named.clone().map_or_else(|| toolkit::find("nvdisasm"), |named| vec![named]);
            let tools = paths.into_iter().map(|path| Tool { version: toolkit::version(&path, cancel), path }).collect();
            // A cancelled search has not learnt the versions.
            if !cancel.is_cancelled() {
                *known = tools;
            }
        }
        known.clone()
    }

    fn run(&self, tool: &Tool, batch: &Batch, cancel: &Cancel) -> Result<Parsed, Failure> {
        // A private copy cannot change under nvdisasm.
        let copy = process::temporary(batch.cubin)?;
        let mut command = Command::new(&tool.path);
        let symbols: Vec<String> = batch.functions.iter().map(|function| function.symbol.to_string()).collect();
        command.args(["-c", "-fun", &symbols.join(","), "/dev/stdin"]);
        let instructions: u64 = batch.functions.iter().map(|function| u64::from(function.instructions)).sum();
        let usual_limit = usual_time_limit(instructions, batch.cubin.len());
        let output = process::run(command, Some(copy), self.time_limit.unwrap_or(usual_limit), cancel)?;
        let mut parsed = parse::parse(BufReader::with_capacity(1 << 16, output))?;
        parsed.kernels.iter_mut().for_each(|kernel| labels::renumber(&mut kernel.code));
        Ok(parsed)
    }
}
