//! Keeps the compilers, which walk expressions by recursion, within their stack.

use crate::limits::EXPRESSION_DEPTH;

/// Several times what the deepest expression takes.
const STACK_BYTES: usize = 32 << 20;

/// Runs `compile` on a stack of its own, whatever the caller's thread has.
pub fn with_stack<T: Send>(compile: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let outcome = thread.spawn_scoped(scope, compile)?.join();
        Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Refuses source with an expression whose tree may be too deep, as that of a very long sum is.
pub fn check(source: &str) -> Result<(), String> {
    /// An open bracket: the operators of its current item, and the deepest bracket in it.
    #[derive(Default)]
    struct Level {
        operators: usize,
        inner: usize,
    }
    let (mut outer, mut level) = (Vec::new(), Level::default());
    for line in source.lines() {
        let code = line.split("//").next().unwrap_or_default().as_bytes();
        for (at, byte) in code.iter().enumerate() {
            match byte {
                b';' | b'{' | b'}' => (outer, level) = Default::default(),
                b'(' | b'[' => {
                    level.operators += 1;
                    outer.push(std::mem::take(&mut level));
                }
                b')' | b']' => {
                    let depth = level.operators + level.inner;
                    level = outer.pop().unwrap_or_default();
                    level.inner = level.inner.max(depth);
                }
                b',' => level.inner = level.inner.max(std::mem::take(&mut level.operators)),
                b'.' if code.get(at + 1).is_none_or(u8::is_ascii_digit) => {}
                _ => level.operators += usize::from(b"+-*/%&|^<>=?!~.".contains(byte)),
            }
            if outer.len() + level.operators + level.inner > EXPRESSION_DEPTH {
                return Err(format!("an expression chains more than {EXPRESSION_DEPTH} operators"));
            }
        }
    }
    Ok(())
}
