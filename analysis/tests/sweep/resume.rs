//! However a sweep is split or interrupted, its tables are the same, and never stale.

use super::{assert_same_tables, stored, workspace};
use std::fs;
use std::process::{Command, Stdio};

const SIX_POINTS: &str =
    r#"traces: ["s.ron"], vary: {"core.count": [1, 2, 3], "trace.target.samples": [1, 4]}"#;
const SWEEP: &str = "sweep sweep.ron --out out";

#[test]
fn a_killed_sweep_does_only_what_is_missing() {
    let workspace =
        workspace(r#"traces: ["s.ron"], vary: {"dram.latency_cycles": Range(from: 1, to: 200)}"#);
    let mut sweep = workspace.command(SWEEP).arg("--jobs=1").stdout(Stdio::null()).spawn().unwrap();
    while stored(&workspace, "out").len() < 10 && sweep.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    // A power cut may also leave a file short, or with another's contents.
    let done = stored(&workspace, "out");
    fs::write(&done[0], &fs::read(&done[0]).unwrap()[..100]).unwrap();
    fs::copy(&done[2], &done[1]).unwrap();
    let reused = done.len() - 2;
    assert!(
        workspace.succeed(SWEEP).contains(&format!("{} simulated, {reused} reused", 200 - reused))
    );

    workspace.succeed("sweep sweep.ron --out whole --jobs 3");
    assert_same_tables(&workspace, "out", "whole");
}

#[test]
#[cfg(unix)]
fn a_failed_write_loses_nothing() {
    let workspace = workspace(SIX_POINTS);
    workspace.succeed("sweep sweep.ron --out whole");
    let point_bytes =
        stored(&workspace, "whole").iter().map(|path| path.metadata().unwrap().len()).max();
    let fail_past = |blocks: u64| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {SWEEP}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_fragsim")]).current_dir(workspace.path(""));
        let output = shell.output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"), "{output:?}");
        assert_eq!(output.status.code(), Some(1));
    };
    fail_past(1);
    assert_eq!(fs::read_dir(workspace.path("out/points")).unwrap().count(), 0);
    // There is room for each point, but not for the tables.
    let blocks = point_bytes.unwrap().div_ceil(512);
    fail_past(blocks);
    assert!(!workspace.path("out/results.csv").exists());
    assert!(workspace.succeed(SWEEP).contains("0 simulated, 6 reused"));
    fail_past(blocks);
    assert_same_tables(&workspace, "out", "whole");
}

#[test]
fn shards_give_the_same_tables() {
    let workspace = workspace(SIX_POINTS);
    workspace.succeed(SWEEP);

    assert!(workspace.succeed("sweep sweep.ron --out turns --shard 1/2").contains("3 simulated"));
    assert!(!workspace.path("turns/results.csv").exists());
    workspace.succeed("sweep sweep.ron --out turns --shard 0/2");
    assert_same_tables(&workspace, "out", "turns");

    // Some of these have no points.
    let start = |index| {
        let mut shard =
            workspace.command(&format!("sweep sweep.ron --out together --shard {index}/8"));
        shard.stdout(Stdio::null()).spawn().unwrap()
    };
    let shards: Vec<_> = (0..8).map(start).collect();
    shards.into_iter().for_each(|mut shard| assert!(shard.wait().unwrap().success()));
    assert_same_tables(&workspace, "out", "together");

    workspace.succeed("sweep sweep.ron --out alone --shard 3/4 --no-merge");
    assert!(workspace.succeed("sweep sweep.ron --out alone").contains("5 simulated, 1 reused"));
    assert_same_tables(&workspace, "out", "alone");

    let past_the_end = workspace.command(SWEEP).arg("--shard=2/2").output().unwrap();
    assert_eq!(past_the_end.status.code(), Some(2));
}

#[test]
fn a_result_is_reused_only_while_all_its_inputs_stand() {
    let workspace = workspace(r#"traces: ["s.ron"], configs: ["gpu.ron"]"#);
    workspace.scene("s.ron", "#include \"body.glsl\"", &[""]);
    workspace.write("body.glsl", super::FLAT);
    workspace.write("gpu.ron", "(base: \"base.ron\")");
    workspace.write("base.ron", "(core: (count: 4))");
    let simulates = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).contains("1 simulated")
    };
    assert!(simulates(&mut workspace.command(SWEEP)));
    assert!(!simulates(
        workspace.command("sweep ../sweep.ron --out .").current_dir(workspace.path("out"))
    ));

    for (file, old, new, shaded) in [
        ("body.glsl", "0.2", "0.3", "256"),
        ("s.obj", "v 1 -1 0\nv 1 1 0", "v 0 -1 0\nv 0 1 0", "128"),
        ("s.ron", "height: 16", "height: 8", "64"),
        ("base.ron", "4", "2", "64"),
    ] {
        workspace.write(file, workspace.read(file).replace(old, new));
        assert!(simulates(&mut workspace.command(SWEEP)), "{file}");
        assert_eq!(workspace.columns("out/results.csv", &["fragments_shaded"]), [shaded]);
    }
    workspace
        .write("base.ron", "// The same GPU.\n(base: \"simd8\", core: (warp_width: 32, count: 2))");
    assert!(!simulates(&mut workspace.command(SWEEP)));

    // The shell writes the copy, as a file that this process has open for writing cannot be run.
    #[cfg(target_os = "linux")]
    for (change, is_new) in [("true", false), ("echo >>copy", true)] {
        let script = format!("cp \"$0\" copy && {change} && ./copy {SWEEP}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_fragsim")]).current_dir(workspace.path(""));
        assert_eq!(simulates(&mut shell), is_new);
    }
}

#[test]
fn an_edited_table_is_not_replaced() {
    let workspace = workspace(SIX_POINTS);
    workspace.succeed(SWEEP);
    workspace.write("out/results.csv", "my notes");
    workspace.fail(SWEEP, &["results.csv", "has changed"]);
    assert_eq!(workspace.read("out/results.csv"), "my notes");
}
