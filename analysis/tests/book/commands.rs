//! Runs the commands in the README and the book, and follows their links.

use crate::{assert_current, files, repository};
use std::path::{Path, PathBuf};
use std::process::Command;

fn pages() -> Vec<(PathBuf, String)> {
    let paths = [files("*.md"), files("book/src/**/*.md")].concat();
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// The text between each `start` and the next `end`.
fn between<'a>(page: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    page.split(start).skip(1).filter_map(move |rest| Some(rest.split_once(end)?.0))
}

fn links(page: &str) -> impl Iterator<Item = &str> {
    between(page, "](", ")").chain(between(page, "src=\"", "\"")).filter(|it| !it.contains("://"))
}

/// Each page's `sh` blocks run in order in a new folder. Each picture `images/PATH` must be the
/// `PATH` that the commands of a page that shows it wrote.
#[test]
#[ignore = "needs Xvfb, lavapipe and the programs that the book records"]
fn every_command_succeeds_and_draws_the_pictures_shown() {
    let programs = Path::new(env!("CARGO_BIN_EXE_fragsim")).parent().unwrap();
    let search_path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let (mut failures, mut unchecked) = (Vec::new(), files("book/src/images/**/*.*"));
    for (path, page) in pages() {
        let script: String = between(&page, "```sh\n", "```").collect();
        if script.is_empty() {
            continue;
        }
        let folder = tempfile::tempdir().unwrap();
        for name in ["configs", "traces"] {
            std::os::unix::fs::symlink(repository().join(name), folder.path().join(name)).unwrap();
        }
        let output = Command::new("xvfb-run")
            .args(["--auto-servernum", "bash", "-euxo", "pipefail", "-c", &script])
            .env("PATH", &search_path)
            .current_dir(&folder)
            .output()
            .unwrap();
        if !output.status.success() {
            let said = [output.stdout, output.stderr].concat();
            let said = String::from_utf8_lossy(&said);
            let last: Vec<_> = said.lines().rev().take(5).collect();
            failures.push(format!("{}: {last:#?}", path.display()));
            continue;
        }
        for (_, name) in links(&page).filter_map(|link| link.split_once("images/")) {
            if let Ok(drawn) = std::fs::read(folder.path().join(name)) {
                assert_current(&format!("images/{name}"), &drawn);
                unchecked.retain(|path| !path.ends_with(format!("images/{name}")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(unchecked.is_empty(), "no command draws {unchecked:#?}");
}

/// The anchor that mdBook gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_to_a_file_and_heading_and_every_page_is_listed() {
    let summary = std::fs::read_to_string(repository().join("book/src/SUMMARY.md")).unwrap();
    let mut broken = Vec::new();
    for (path, page) in pages() {
        for link in links(&page) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = || {
                let text = std::fs::read_to_string(&target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                headings.any(|line| anchor(line.trim_start_matches('#')) == heading)
            };
            if !(target.exists() && (heading.is_empty() || has_heading())) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
        let name = path.to_str().unwrap().split_once("book/src/").map(|(_, name)| name);
        if name.is_some_and(|name| name != "SUMMARY.md" && !links(&summary).any(|it| it == name)) {
            broken.push(format!("{} is not in SUMMARY.md", path.display()));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}
