//! Holds the book to the program. With `UPDATE_BOOK=1`, these tests rewrite what fragsim generates
//! for it in place of failing.

mod commands;
mod declarations;
mod references;

use std::path::{Path, PathBuf};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The files of the repository that fit a pattern.
fn files(pattern: &str) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(repository().to_str().unwrap());
    glob::glob(&format!("{root}/{pattern}")).unwrap().map(Result::unwrap).collect()
}

/// Asserts that a file of `book/src` has these contents.
#[track_caller]
fn assert_current(name: &str, contents: &[u8]) {
    let path = repository().join("book/src").join(name);
    if std::env::var_os("UPDATE_BOOK").is_some() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
    }
    assert!(
        std::fs::read(path).is_ok_and(|held| held == contents),
        "book/src/{name} is out of date: run this test with UPDATE_BOOK=1, and reread its page"
    );
}
