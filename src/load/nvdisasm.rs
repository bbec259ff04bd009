//! Turns a cubin's bytes into instruction text, with whichever installed nvdisasm can read them.

use super::process::{self, Cancel, Failure};
use super::{Problem, lock, toolkit};
use crate::binary::Target;
use crate::parse::{self, Parsed};
use crate::sass::{Caveat, Code, Version};
use std::collections::HashMap;
use std::env;
use std::fmt;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

const TIMEOUT_VARIABLE: &str = "SASSCOPE_NVDISASM_TIMEOUT";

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

/// Some functions of one cubin.
pub struct Batch<'a> {
    /// The file to name in a message.
    pub path: &'a Path,
    pub cubin: &'a [u8],
    pub target: Target,
    pub symbols: Vec<u32>,
    pub instructions: u64,
}

pub struct Disassembly {
    pub parsed: Parsed,
    /// Set when the only nvdisasm that would run is older than the cubin needs.
    pub doubt: Option<Caveat>,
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

    pub fn disassemble(&self, batch: &Batch, cancel: &Cancel) -> Result<Disassembly, Problem> {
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
        command.args(["-c", "-fun"]).arg(batch.symbols.iter().map(u32::to_string).collect::<Vec<_>>().join(","));
        // About twenty times what it usually takes.
        let usual_limit = Duration::from_millis(15_000 + batch.instructions / 2 + batch.cubin.len() as u64 / 1000);
        let output =
            process::run(command.arg("/dev/stdin"), Some(copy), self.time_limit.unwrap_or(usual_limit), cancel)?;
        let mut parsed = parse::parse(BufReader::with_capacity(1 << 16, output))?;
        parsed.kernels.iter_mut().for_each(|kernel| renumber_labels(&mut kernel.code));
        Ok(parsed)
    }
}

/// nvdisasm numbers labels across its whole output. Counting from zero in each kernel makes a
/// kernel read the same whatever it was disassembled with.
fn renumber_labels(code: &mut Code) {
    let number = |name: &str| name.strip_prefix(".L_x_").or(name.strip_prefix(".L_"))?.parse::<u32>().ok();
    let mut numbers: Vec<u32> = code.labels.iter().filter_map(|label| number(&label.name)).collect();
    numbers.sort_unstable();
    let names: HashMap<u32, String> =
        numbers.iter().enumerate().map(|(rank, &old)| (old, format!(".L_x_{rank}"))).collect();
    let rename = |name: &str| names.get(&number(name)?);
    for label in &mut code.labels {
        label.name = rename(&label.name).unwrap_or(&label.name).clone();
    }
    for instruction in code.instructions.iter_mut().filter(|instruction| instruction.text.contains(".L_")) {
        // A label can also stand inside an operand, as in `32@lo((kernel + .L_x_0@srel))`.
        let is_end = |letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '.' | '_');
        let pieces = instruction.text.split_inclusive(is_end).flat_map(|piece| {
            let name = piece.trim_end_matches(is_end);
            [rename(name).map_or(name, String::as_str), &piece[name.len()..]]
        });
        instruction.text = pieces.collect::<String>().into();
    }
}

/// The CUDA releases whose nvdisasm reads a target.
struct Releases {
    first: Version,
    last: Option<Version>,
}

impl Releases {
    fn that_read(target: Target) -> Self {
        let release = |(major, minor)| Version { major, minor };
        let by_arch = match target.arch.sm {
            ..75 => (0, 0),
            75 => (10, 0),
            76..=86 => (11, 1),
            87 | 89 | 90 => (11, 8),
            100 | 101 | 120 => (12, 8),
            103 | 121 => (12, 9),
            88 | 110 => (13, 0),
            _ => (13, 1),
        };
        let by_abi = if target.abi >= 8 { (12, 8) } else { (0, 0) };
        let last = match target.arch.sm {
            ..35 => Some((10, 2)),
            35..50 => Some((11, 8)),
            50..75 => Some((12, 9)),
            _ => None,
        };
        Self { first: release(by_arch.max(by_abi)), last: last.map(release) }
    }

    /// A tool that gives no version gets the benefit of the doubt.
    fn include(&self, tool: &Tool) -> bool {
        tool.version.is_none_or(|version| version >= self.first && self.last.is_none_or(|last| version <= last))
    }

    fn how_to_install(&self) -> String {
        let command = match self.last {
            None => "with `pip install -U nvidia-cuda-nvdisasm`".to_owned(),
            Some(last) if last.major >= 12 => format!("with `conda install -c conda-forge cuda-nvdisasm={last}`"),
            Some(last) => format!("from the CUDA {last} toolkit"),
        };
        format!("Install it {command}, or name one with SASSCOPE_NVDISASM.")
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last {
            Some(last) => write!(f, "nvdisasm {last} or earlier"),
            None => write!(f, "nvdisasm {} or later", self.first),
        }
    }
}
