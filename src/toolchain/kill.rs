//! Ends a child process and all that it started.
//!
//! Killing its process group is not enough: ninja gives each job a group of its own. So descendants are found in /proc.

use process_wrap::std::ChildWrapper;
use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashSet;
use std::fs;
use std::time::{Duration, Instant};

/// How long a child has to end by itself. `make` needs a moment to delete a half-written target.
const GRACE: Duration = Duration::from_millis(300);

pub fn kill(mut child: Box<dyn ChildWrapper>) {
    let asked = Instant::now();
    let mut family = HashSet::from([child.id().cast_signed()]);
    let mut warned = HashSet::new();
    loop {
        let living = find_living(&mut family);
        if living.is_empty() || asked.elapsed() > GRACE * 2 {
            break;
        }
        let is_overdue = asked.elapsed() > GRACE;
        for id in living {
            if is_overdue {
                send(id, Signal::KILL);
            } else if !warned.contains(&id) {
                send(id, Signal::TERM);
                warned.insert(id);
            }
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    // Its group, and then itself in case it has left that.
    _ = child.start_kill();
    _ = child.inner_mut().start_kill();
    _ = child.inner_mut().wait();
}

fn send(id: i32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(id) {
        // The only failure is that it has already ended.
        _ = kill_process(pid, signal);
    }
}

/// The members of `family` that still run. Their children, and the members of their groups, join it.
fn find_living(family: &mut HashSet<i32>) -> Vec<i32> {
    let mut others = processes();
    let mut living = Vec::new();
    loop {
        let is_kin =
            |process: &mut Process| [process.id, process.parent, process.group].iter().any(|id| family.contains(id));
        let kin: Vec<i32> = others.extract_if(.., is_kin).map(|process| process.id).collect();
        if kin.is_empty() {
            return living;
        }
        family.extend(&kin);
        living.extend(kin);
    }
}

struct Process {
    id: i32,
    parent: i32,
    group: i32,
}

/// Every process that has not ended.
fn processes() -> Vec<Process> {
    let folders = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = folders.filter_map(|folder| {
        let id = folder.file_name().to_str()?.parse().ok()?;
        let stat = fs::read_to_string(folder.path().join("stat")).ok()?;
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let state = fields.next()?;
        let parent = fields.next()?.parse().ok()?;
        let group = fields.next()?.parse().ok()?;
        (state != "Z").then_some(Process { id, parent, group })
    });
    processes.collect()
}
