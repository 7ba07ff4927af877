//! Runs the binary in a folder of its own.
#![allow(dead_code, reason = "each test program uses a part")]

use std::path::PathBuf;
use std::process::Command;

/// The body of a fragment shader that writes one colour.
pub const FLAT: &str = "void main() { color = vec4(1, 0.2, 0, 1); }";

pub struct Workspace(tempfile::TempDir);

impl Workspace {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("é fragsim").tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The chosen columns of a table, each row joined by `|`.
    pub fn columns(&self, table: &str, names: &[&str]) -> Vec<String> {
        let mut reader = csv::Reader::from_path(self.path(table)).unwrap();
        let headings = reader.headers().unwrap().clone();
        let position =
            |name: &&str| headings.iter().position(|heading| heading == *name).expect(name);
        let positions: Vec<_> = names.iter().map(position).collect();
        let row = |row: csv::StringRecord| {
            positions.iter().map(|&at| &row[at]).collect::<Vec<_>>().join("|")
        };
        reader.records().map(|record| row(record.unwrap())).collect()
    }

    /// Writes a 16×16 scene of full-screen draws, one a line from line 2, each with extra fields.
    /// The body of their shader starts on line 3 of `s.frag`.
    pub fn scene(&self, name: &str, shader: &str, draws: &[&str]) {
        self.write("s.obj", "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4");
        self.write("s.vert", "#version 450\nlayout(location = 0) in vec3 p;\nvoid main() { gl_Position = vec4(p, 1); }");
        self.write(
            "s.frag",
            format!("#version 450\nlayout(location = 0) out vec4 color;\n{shader}"),
        );
        let draw = |fields| {
            format!("(mesh: \"s.obj\", vertex: \"s.vert\", fragment: \"s.frag\", {fields}),\n")
        };
        let draws: String = draws.iter().map(draw).collect();
        self.write(name, format!("(target: (width: 16, height: 16), draws: [\n{draws}])"));
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fragsim"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Standard output.
    #[track_caller]
    pub fn succeed(&self, line: &str) -> String {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.succeed(line)).unwrap()
    }

    /// Expects status 1, no output, and a message with all of `parts`.
    #[track_caller]
    pub fn fail(&self, line: &str, parts: &[&str]) {
        let output = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{line}: {message}");
        assert!(parts.iter().all(|part| message.contains(part)), "{line}: {message}");
    }
}
