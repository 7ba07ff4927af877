//! Puts the shared library of a dependency inside the crate that depends on it.
//!
//! `cargo install` installs executables alone, so `fragsim` has to carry its Vulkan layer. Cargo
//! builds a dependency of the types `rlib` and `cdylib` in one step, before its dependents, with
//! their target and profile. Only the compiler's command line says where the result lies, and only
//! a procedural macro can read that.

use proc_macro::{Literal, TokenStream};
use std::{env, fs, path::Path};

/// The shared library of the named dependency, as a `&'static [u8]`.
///
/// It is empty where there is none: under `cargo check`, and on targets with no `.so` files.
#[proc_macro]
pub fn shared_library(dependency: TokenStream) -> TokenStream {
    let prefix = format!("{dependency}=");
    let library = compiler_arguments().find_map(|argument| {
        let linked = Path::new(argument.strip_prefix(&prefix)?);
        let shared = linked.with_extension("so").canonicalize().ok()?;
        (linked.extension()? == "rlib").then_some(shared)
    });
    let bytes = match library {
        Some(path) => format!("include_bytes!({})", Literal::string(&path.to_string_lossy())),
        None => "b\"\"".into(),
    };
    format!("{bytes}.as_slice()").parse().expect("both forms are expressions")
}

/// Cargo moves a long command line into a file, which it names after an `@`.
fn compiler_arguments() -> impl Iterator<Item = String> {
    env::args().flat_map(|argument| {
        match argument.strip_prefix('@').and_then(|path| fs::read_to_string(path).ok()) {
            Some(text) => text.lines().map(String::from).collect(),
            None => vec![argument],
        }
    })
}
