//! Attempts that record nothing explain themselves, and lose no file.

use crate::common::{FLAT, Workspace};
use fragsim_format::Writer;

fn files(workspace: &Workspace) -> usize {
    std::fs::read_dir(workspace.path("")).unwrap().count()
}

#[test]
fn a_program_that_draws_nothing_is_explained() {
    let workspace = Workspace::new();
    workspace.fail("record --out a.ftrace -- ./absent", &["./absent", "no such program"]);
    workspace.fail("record --out a.ftrace -- true", &["never loaded Vulkan", "--gl"]);
    workspace.fail("record --out a.ftrace -- false", &["failed", "exit status: 1"]);
    assert_eq!(files(&workspace), 0);
}

#[test]
fn a_failed_attempt_keeps_the_old_recording() {
    let workspace = Workspace::new();
    let mut writer = Writer::create(workspace.path("a.ftrace")).unwrap();
    writer.add(&Default::default()).unwrap();
    writer.finish().unwrap();
    workspace.fail("record --out a.ftrace -- true", &["nothing was recorded"]);
    assert_eq!((crate::frames(&workspace, "a.ftrace").len(), files(&workspace)), (1, 1));
}

#[test]
fn only_a_recording_is_ever_replaced() {
    let workspace = Workspace::new();
    workspace.write("notes.ftrace", "my notes");
    workspace.fail("record --out notes.ftrace -- touch ran", &["notes.ftrace", "not a recording"]);
    workspace.scene("s.ron", FLAT, &[""]);
    workspace.fail("record --out s.ron -- touch ran", &["s.ron", "must end in .ftrace"]);
    assert_eq!(workspace.read("notes.ftrace"), "my notes");
    assert!(workspace.read("s.ron").contains("draws") && !workspace.path("ran").exists());
}

#[test]
fn a_timeout_ends_all_that_the_program_started() {
    let workspace = Workspace::new();
    // An orphan in a session of its own, a child with no environment, and one that ignores SIGTERM.
    let script = "(setsid sleep 100 & echo $! >ids)
        env -i sleep 100 & echo $! >>ids
        (trap '' TERM; exec sleep 100) & echo $! >>ids
        wait";
    workspace.write("script", format!("exec >/dev/null 2>&1\n{script}"));
    workspace.fail("record --out a.ftrace --timeout 2 -- sh script", &["timeout of 2s"]);
    let is_running = |id| {
        std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| !it.contains(") Z"))
    };
    assert_eq!(Vec::from_iter(workspace.read("ids").lines().map(is_running)), [false; 3]);
}

#[test]
fn bad_times_and_rates_are_explained() {
    let workspace = Workspace::new();
    for option in ["--fps=0", "--fps=nan", "--every=0", "--after=-1", "--timeout=1e99"] {
        let mut command = workspace.command(&format!("record --out a.ftrace {option} -- true"));
        let message = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(message.contains("invalid value"), "{option}: {message}");
    }
}
