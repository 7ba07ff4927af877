//! Ends every process that a recorded program started.
//!
//! A process group would miss those that leave it, and would cut the program off from its terminal.

use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::time::{Duration, Instant};
use std::{fs, thread};

/// How long they get to end after each signal. An X server needs the first to remove its lock file.
const GRACE: Duration = Duration::from_secs(2);

struct Process {
    id: i32,
    parent: i32,
}

/// Those that have not ended.
fn running() -> Vec<Process> {
    let read = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The fields follow the process's name, which is in brackets and may hold anything.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let (state, parent) = (fields.next()?, fields.next()?.parse().ok()?);
        (state != "Z").then_some(Process { id, parent })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

fn is_marked(id: i32, mark: &OsStr) -> bool {
    let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
    environment.split(|&byte| byte == 0).any(|entry| entry == mark.as_encoded_bytes())
}

/// The running processes that are known, or have the mark, or descend from either.
fn family(known: &HashSet<i32>, mark: &OsStr) -> HashSet<i32> {
    let all = running();
    let ids = all.iter().map(|process| process.id);
    let mut family: HashSet<_> =
        ids.filter(|id| known.contains(id) || is_marked(*id, mark)).collect();
    while let Some(child) =
        all.iter().find(|it| family.contains(&it.parent) && !family.contains(&it.id))
    {
        family.insert(child.id);
    }
    family
}

/// Ends the program, if it still runs, and all that it started. `mark` is an entry of the
/// environment that it was given, which finds those whose parents have ended.
pub fn end_all(program: Option<u32>, mark: &OsStr) {
    let mut known = HashSet::from_iter(program.map(u32::cast_signed));
    for signal in [Signal::TERM, Signal::KILL] {
        let (start, mut signalled) = (Instant::now(), HashSet::new());
        while start.elapsed() < GRACE {
            known = family(&known, mark);
            if known.is_empty() {
                return;
            }
            let new = known.iter().filter(|&&id| signalled.insert(id));
            // One may have ended meanwhile.
            new.filter_map(|&id| Pid::from_raw(id)).for_each(|id| _ = kill_process(id, signal));
            thread::sleep(super::program::POLL_INTERVAL);
        }
    }
}
