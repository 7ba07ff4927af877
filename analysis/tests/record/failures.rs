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
