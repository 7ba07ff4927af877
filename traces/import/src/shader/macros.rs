//! Holds GLSL macros to a limit. glslang has none, and thirty lines of them can fill any memory.
//!
//! This follows no conditions, so its count is an estimate: a name expands to all of its
//! definitions, of which the longest gets the arguments.

use crate::limits::SHADER_BYTES;
use std::collections::HashMap;
use std::rc::Rc;

type Word = Rc<str>;

struct Definition {
    parameters: Option<Vec<Word>>,
    body: Vec<Word>,
}

/// A word, and the macros that it came out of, which cannot expand it again.
#[derive(Clone)]
struct Token {
    word: Word,
    origin: Option<Rc<Token>>,
}

/// The macros of a shader and its includes.
#[derive(Default)]
pub struct Macros {
    definitions: HashMap<Word, Vec<Definition>>,
}

impl Macros {
    /// Notes the definitions in a text.
    pub fn learn(&mut self, text: &str) {
        for line in without_comments(text).lines() {
            let Some(rest) = directive(line).and_then(|line| line.strip_prefix("define")) else {
                continue;
            };
            let mut words = words(rest);
            let Some(name) = words.next() else { continue };
            let parameters = rest.trim_start()[name.len()..].starts_with('(').then(|| {
                let list = words.by_ref().skip(1).take_while(|word| &**word != ")");
                list.filter(|word| &**word != ",").collect()
            });
            let definition = Definition { parameters, body: words.collect() };
            self.definitions.entry(name).or_default().push(definition);
        }
    }

    /// Adds what they make in a text to `made_bytes`.
    pub fn made_in(&self, text: &str, mut made_bytes: u64) -> Result<u64, String> {
        if self.definitions.is_empty() {
            return Ok(made_bytes);
        }
        let text = without_comments(text);
        let is_use = |line: &&str| directive(line).is_none_or(|line| !line.starts_with("define"));
        let uses = text.lines().filter(is_use).flat_map(words);
        let tokens = uses.map(|word| Token { word, origin: None }).collect();
        self.expand(tokens, &mut made_bytes, &mut drop)?;
        Ok(made_bytes)
    }

    fn expand(
        &self,
        mut pending: Vec<Token>,
        made_bytes: &mut u64,
        emit: &mut dyn FnMut(Token),
    ) -> Result<(), String> {
        // The next token is the last.
        pending.reverse();
        while let Some(token) = pending.pop() {
            let definitions = self.definitions.get(&token.word).map_or(&[][..], |all| all);
            let origins =
                || std::iter::successors(token.origin.as_deref(), |it| it.origin.as_deref());
            if !definitions.is_empty() {
                charge(made_bytes, origins().count() + definitions.len())?;
            }
            if definitions.is_empty() || origins().any(|origin| origin.word == token.word) {
                emit(token);
                continue;
            }
            let takes_arguments = definitions.iter().any(|it| it.parameters.is_some());
            let written = if takes_arguments { take_arguments(&mut pending) } else { None };
            let applies = |it: &&Definition| it.parameters.is_none() || written.is_some();
            let Some(longest) = definitions.iter().filter(applies).max_by_key(|it| it.body.len())
            else {
                emit(token);
                continue;
            };
            let mut arguments = Vec::new();
            for written in written.iter().flatten() {
                charge(made_bytes, written.len() + 1)?;
                let mut expanded = Vec::new();
                self.expand(written.clone(), made_bytes, &mut |token| expanded.push(token))?;
                arguments.push(Argument { written, expanded });
            }
            let (origin, start) = (Rc::new(token), pending.len());
            for definition in definitions.iter().filter(applies) {
                let given = if std::ptr::eq(definition, longest) { &arguments[..] } else { &[] };
                definition.substitute(&origin, given, &mut pending, made_bytes)?;
            }
            pending[start..].reverse();
        }
        Ok(())
    }
}

fn charge(made_bytes: &mut u64, more: usize) -> Result<(), String> {
    *made_bytes += more as u64;
    match *made_bytes {
        ..=SHADER_BYTES => Ok(()),
        _ => Err(format!("its macros expand to more than {} MiB", SHADER_BYTES >> 20)),
    }
}

struct Argument<'a> {
    written: &'a [Token],
    expanded: Vec<Token>,
}

impl Definition {
    /// Adds the body to `made`, with the arguments in it.
    fn substitute(
        &self,
        origin: &Rc<Token>,
        arguments: &[Argument],
        made: &mut Vec<Token>,
        made_bytes: &mut u64,
    ) -> Result<(), String> {
        let by_name: HashMap<_, _> = self.parameters.iter().flatten().zip(arguments).collect();
        let is_paste = |at: usize| self.body.get(at).is_some_and(|word| &**word == "#");
        let start = made.len();
        charge(made_bytes, self.body.len())?;
        for (at, word) in self.body.iter().enumerate().filter(|&(at, _)| !is_paste(at)) {
            let (own, mut pastes) = (
                [Token { word: word.clone(), origin: Some(origin.clone()) }],
                is_paste(at.wrapping_sub(1)),
            );
            let tokens = match by_name.get(word) {
                Some(argument) if pastes || is_paste(at + 1) => argument.written,
                Some(argument) => &argument.expanded,
                None => &own,
            };
            for token in tokens {
                let mut token = token.clone();
                if std::mem::take(&mut pastes)
                    && made.len() > start
                    && let Some(left) = made.pop()
                {
                    token.word = [&*left.word, &*token.word].concat().into();
                }
                charge(made_bytes, token.word.len())?;
                made.push(token);
            }
        }
        Ok(())
    }
}

/// Takes a list in brackets, if one comes next.
fn take_arguments(pending: &mut Vec<Token>) -> Option<Vec<Vec<Token>>> {
    pending.pop_if(|token| &*token.word == "(")?;
    let (mut arguments, mut depth) = (vec![Vec::new()], 0);
    while let Some(token) = pending.pop() {
        depth += i32::from(&*token.word == "(") - i32::from(&*token.word == ")");
        match (&*token.word, depth) {
            (_, -1) => break,
            (",", 0) => arguments.push(Vec::new()),
            _ => arguments.last_mut()?.push(token),
        }
    }
    Some(arguments)
}

/// What follows the `#` of a preprocessor line.
pub fn directive(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix('#')?.trim_start())
}

/// With continued lines joined.
pub fn without_comments(text: &str) -> String {
    let joined = text.replace("\\\r\n", "").replace("\\\n", "");
    let (mut kept, mut rest) = (String::new(), &*joined);
    while let Some((before, after)) = rest.split_once('/') {
        let (stands_for, end) = match after.as_bytes().first() {
            Some(b'/') => ("\n", "\n"),
            Some(b'*') => (" ", "*/"),
            _ => ("/", ""),
        };
        kept.extend([before, stands_for]);
        rest = after[end.len().min(1)..].split_once(end).map_or("", |(_, rest)| rest);
    }
    kept + rest
}

/// Names, numbers, and each other character by itself.
fn words(line: &str) -> impl Iterator<Item = Word> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let end = rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let word;
        (word, rest) =
            rest.split_at(end.unwrap_or(rest.len()).max(rest.chars().next()?.len_utf8()));
        Some(word.into())
    })
}
