//! Holds GLSL macros to a limit. glslang has none, and thirty lines of them can fill any memory.
//!
//! This follows no conditions: a name expands to all of its definitions, so the count errs high.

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
        // The next token is the last.
        let mut pending = Vec::from_iter(uses.map(|word| Token { word, origin: None }));
        pending.reverse();
        while let Some(token) = pending.pop() {
            let Some(definitions) = self.definitions.get(&token.word) else { continue };
            let origins =
                || std::iter::successors(token.origin.as_deref(), |it| it.origin.as_deref());
            made_bytes += origins().count() as u64;
            if origins().any(|origin| origin.word == token.word) {
                continue;
            }
            let takes_arguments = definitions.iter().any(|it| it.parameters.is_some());
            let arguments = if takes_arguments { take_arguments(&mut pending) } else { None };
            let (origin, start) = (Rc::new(token), pending.len());
            let mut add = |token: Token| {
                made_bytes += token.word.len() as u64 + 1;
                pending.push(token);
                match made_bytes {
                    ..=SHADER_BYTES => Ok(()),
                    _ => Err(format!("its macros expand to more than {} MiB", SHADER_BYTES >> 20)),
                }
            };
            for definition in definitions {
                definition.expand(&origin, arguments.as_deref(), &mut add)?;
            }
            pending[start..].reverse();
        }
        Ok(made_bytes)
    }
}

impl Definition {
    fn expand(
        &self,
        origin: &Rc<Token>,
        arguments: Option<&[Vec<Token>]>,
        add: &mut impl FnMut(Token) -> Result<(), String>,
    ) -> Result<(), String> {
        if self.parameters.is_some() && arguments.is_none() {
            return Ok(());
        }
        let mut by_name = HashMap::new();
        for (at, argument) in arguments.unwrap_or_default().iter().enumerate() {
            match self.parameters.iter().flatten().nth(at).filter(|name| self.body.contains(name)) {
                Some(name) => _ = by_name.insert(name, &argument[..]),
                // glslang expands an argument even if nothing uses it.
                None => argument.iter().cloned().try_for_each(&mut *add)?,
            }
        }
        let (mut last, mut pastes) = (None::<Token>, false);
        for word in &self.body {
            if &**word == "#" {
                pastes = true;
                continue;
            }
            let own = [Token { word: word.clone(), origin: Some(origin.clone()) }];
            for token in by_name.get(word).copied().unwrap_or(&own) {
                match last.as_mut().filter(|_| std::mem::take(&mut pastes)) {
                    Some(last) => last.word = [&*last.word, &*token.word].concat().into(),
                    None => last.replace(token.clone()).map_or(Ok(()), &mut *add)?,
                }
            }
        }
        last.map_or(Ok(()), add)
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
