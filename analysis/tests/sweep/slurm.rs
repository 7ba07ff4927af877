//! `--slurm` against a real Slurm of one node, which lives and dies in namespaces of its own.

use super::{Workspace, assert_same_tables, stored, workspace};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

const INSIDE: &str = "FRAGSIM_TEST_CLUSTER";
const TEST: &str = "slurm::an_array_gives_the_same_tables";
/// Text that means something to the shell or to `sbatch`.
const OUT: &str = "it's \"<script>\" =1+1 $(touch x) 100%a";

/// Process 1 of the namespaces: starts the cluster in the folder given, then runs the test.
const CLUSTER: &str = r#"
set -e
ip link set lo up
# With no address but 127.0.0.1, name look-ups fail.
ip address add 127.0.0.2/8 dev lo
hostname localhost
export SLURM_CONF="$PWD/slurm.conf"
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD
SlurmdSpoolDir=$PWD
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MailProg=/bin/true
MaxArraySize=4
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=localhost Default=YES
END
mungekey --create --keyfile munge.key
munged --force --key-file munge.key --socket "$PWD/munge.socket" --pid-file "$PWD/munge.pid" \
    --log-file "$PWD/munge.log" --seed-file "$PWD/munge.seed"
slurmctld -D 2>slurmctld.log &
slurmd -D 2>slurmd.log &
timeout 300 "$@" || { tail -n 20 *.log; exit 1; }
"#;

#[test]
#[ignore = "needs root, Slurm and munge"]
fn an_array_gives_the_same_tables() {
    if std::env::var_os(INSIDE).is_some() {
        return on_the_cluster();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut unshare = Command::new("unshare");
    unshare.args(["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]);
    unshare.args(["sh", "-c", CLUSTER, "sh"]).arg(std::env::current_exe().unwrap());
    unshare.args(["--ignored", "--exact", TEST]).env(INSIDE, "1").current_dir(folder.path());
    let output = unshare.output().unwrap();
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && log.contains("1 passed"), "{log}");
}

fn on_the_cluster() {
    while slurm("sinfo --noheader --format=%T").trim() != "idle" {
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    let workspace = workspace(r#"traces: ["s.ron"], vary: {"core.count": Range(from: 1, to: 10)}"#);
    workspace.succeed("sweep sweep.ron --out local");
    workspace
        .fail("sweep sweep.ron --out no --slurm -- --partition=none", &["sbatch", "partition"]);
    workspace.fail("sweep sweep.ron --out no --slurm -- --array=0-1", &["--tasks"]);

    // The job is held, so that it outlasts both its submitter and the executable that submitted it.
    std::fs::copy(env!("CARGO_BIN_EXE_fragsim"), workspace.path("build")).unwrap();
    let mut build = Command::new(workspace.path("build"));
    build.args(["sweep", "sweep.ron"]).current_dir(workspace.path(""));
    let (mut first, note) = start(build);
    assert!(note.contains("of 4 tasks"), "{note}");
    first.kill().unwrap();
    first.wait().unwrap();
    std::fs::remove_file(workspace.path("build")).unwrap();
    let job = slurm("squeue --noheader --format=%F").trim().to_string();

    let (second, note) = start(sweep(&workspace));
    assert!(note.contains(&format!("Job {job} is still in the queue")), "{note}");
    slurm(&format!("scancel {job}_1"));
    slurm(&format!("scontrol release {job}"));
    let output = second.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("left 3 points"), "{message}");
    assert_eq!(stored(&workspace, OUT).len(), 7);
    assert!(workspace.read(&format!("{OUT}/slurm/{job}_0.log")).contains("3 points in shard 0/4"));

    let (mut third, note) = start(sweep(&workspace));
    assert!(note.contains("of 1 task."), "{note}");
    slurm(&format!("scontrol release {}", slurm("squeue --noheader --format=%F")));
    assert!(third.wait().unwrap().success());
    assert_same_tables(&workspace, "local", OUT);

    workspace.succeed(r"sweep sweep.ron --out back\slash%a --slurm --tasks 2");
    assert_same_tables(&workspace, "local", r"back\slash%a");
}

fn sweep(workspace: &Workspace) -> Command {
    workspace.command("sweep sweep.ron")
}

/// Submits a held job, and returns the waiting process with the first line that it wrote.
fn start(mut sweep: Command) -> (Child, String) {
    sweep.args(["--out", OUT, "--slurm", "--", "--hold"]).env("SQUEUE_STATES", "running");
    let mut child = sweep.stderr(Stdio::piped()).spawn().unwrap();
    let mut note = String::new();
    BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
    (child, note)
}

fn slurm(line: &str) -> String {
    let mut words = line.split_whitespace();
    let output = Command::new(words.next().unwrap()).args(words).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}
