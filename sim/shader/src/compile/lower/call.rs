//! Inlines calls, and joins the paths that meet at a block.

use std::collections::BTreeMap;
use std::mem::take;
use std::rc::Rc;

use super::memory::Variable;
use super::{Lowering, Object, Words};
use crate::compile::graph::{BlockId, Exit, Kind, Value};
use crate::compile::spirv::{Block, Function, Id, Instruction};
use crate::compile::{Fallible, damaged, unsupported};

/// The most calls and loops inside one another.
const MAX_DEPTH: usize = 48;

/// A path whose target is not lowered yet.
pub struct Edge {
    pub from: BlockId,
    /// Which of a branch's two targets it is, or `None` for a jump.
    pub arm: Option<usize>,
    pub contents: Vec<Words>,
}

/// An open call.
pub struct Frame<'a> {
    pub function: &'a Function<'a>,
    /// The edges into each block, by its position. Returns go to the position after the last.
    pub pending: BTreeMap<usize, Vec<Edge>>,
    /// The variable that holds the returned value.
    pub result: usize,
    pub result_words: usize,
    /// For the loop at each position, whether constants decided a test for leaving it.
    pub is_counted: Vec<bool>,
}

impl<'a> Lowering<'a> {
    /// Returns whether the function ever returns.
    pub(super) fn call(&mut self, instruction: &Instruction) -> Fallible<bool> {
        self.graph.cursor.source = instruction.source;
        let arguments =
            instruction.rest(1).iter().map(|&id| self.object(id)).collect::<Fallible<_>>()?;
        let size = self.types.result_size(instruction.ty)?;
        let Some(words) = self.inline(instruction.operand(0)?, arguments, size)? else {
            return Ok(false);
        };
        self.define(instruction.id, Object { ty: instruction.ty, words });
        Ok(true)
    }

    /// Runs `body` one call or loop deeper.
    pub(super) fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        if self.depth == MAX_DEPTH {
            return Err(unsupported(format!("calls and loops nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let outcome = body(self);
        self.depth -= 1;
        outcome
    }

    /// Returns `None` if the function never does.
    pub(super) fn inline(
        &mut self,
        id: Id,
        arguments: Vec<Object>,
        result_words: usize,
    ) -> Fallible<Option<Words>> {
        let function =
            self.module.functions.get(&id).filter(|function| !function.blocks.is_empty());
        let function =
            function.ok_or_else(|| damaged(format!("%{id} is not a function with a body")))?;
        if function.parameters.len() != arguments.len() {
            return Err(damaged(format!("%{id} is called with the wrong number of arguments")));
        }
        if self.variables.iter().any(|variable| variable.id == id) {
            return Err(unsupported("recursion"));
        }
        self.charge(self.variables.len() / 8 + function.blocks.len() + function.carried.len())?;
        let result = self.add_unnamed(Variable { id, ..Variable::default() });
        for (&parameter, argument) in function.parameters.iter().zip(arguments) {
            self.define(parameter, argument);
        }
        function.variables.iter().try_for_each(|variable| self.declare_private(variable, None))?;
        for (&carried, &ty) in &function.carried {
            let carrier = self.add_unnamed(Variable { ty, ..Variable::default() });
            self.carriers.insert(carried, carrier);
        }

        let end = function.blocks.len();
        let entry =
            Edge { from: self.graph.cursor.block, arm: None, contents: take(&mut self.contents) };
        let pending = BTreeMap::from([(0, vec![entry])]);
        let mut frame =
            Frame { function, pending, result, result_words, is_counted: vec![false; end] };
        self.nested(|this| this.region(&mut frame, 0..end))?;

        let mut returns = frame.pending.remove(&end).unwrap_or_default();
        returns.iter_mut().for_each(|edge| edge.contents.truncate(result + 1));
        self.variables.truncate(result);
        for carried in function.carried.keys() {
            self.carriers.remove(carried);
        }
        for id in function.carried.keys().chain(&function.parameters) {
            self.objects.remove(id);
        }
        self.forget_results(&function.blocks);
        if returns.is_empty() {
            return Ok(None);
        }
        self.join(returns)?;
        Ok(self.contents.pop())
    }

    /// Keeps damaged code from reaching nodes that are, or may yet be, rolled back.
    pub(super) fn forget_results(&mut self, blocks: &[Block]) {
        for instruction in blocks.iter().flat_map(|block| &block.body) {
            self.objects.remove(&instruction.id);
            self.work += 1;
        }
    }

    /// Moves the cursor to a last block that all the edges lead to. There is at least one.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>) -> Fallible {
        if let [edge] = &mut edges[..] {
            self.contents = take(&mut edge.contents);
            self.graph.cursor.block = edge.from;
            if edge.arm.is_some() || edge.from + 1 != self.graph.blocks.len() {
                self.enter(&edges);
            }
            return Ok(());
        }
        for edge in edges.iter_mut().filter(|edge| edge.arm.is_some()) {
            let from = self.enter(std::slice::from_ref(edge));
            self.graph.blocks[from].exit_source = self.graph.blocks[edge.from].exit_source;
            (edge.from, edge.arm) = (from, None);
        }
        self.enter(&edges);
        let variables = 0..edges[0].contents.len();
        self.contents =
            variables.map(|variable| self.merge(&edges, variable)).collect::<Fallible<_>>()?;
        Ok(())
    }

    fn enter(&mut self, edges: &[Edge]) -> BlockId {
        let block = self.graph.open_block(edges.iter().map(|edge| edge.from).collect());
        for edge in edges {
            match (&mut self.graph.blocks[edge.from].exit, edge.arm) {
                (Exit::Branch(_, targets), Some(arm)) => targets[arm] = block,
                (exit, _) => *exit = Exit::Jump(block),
            }
        }
        block
    }

    fn merge(&mut self, edges: &[Edge], variable: usize) -> Fallible<Words> {
        let all = || edges.iter().map(|edge| &edge.contents[variable]);
        let longest =
            all().fold(&edges[0].contents[variable], |a, b| if b.len() > a.len() { b } else { a });
        if all().all(|words| Rc::ptr_eq(words, longest) || longest.is_empty()) {
            return Ok(longest.clone());
        }
        self.charge(longest.len() * edges.len())?;
        let merge_word = |(at, &known): (usize, &Value)| {
            // A carried result has no value on a path that skipped it, so any will do.
            let filler = if known.node().is_some() { Value::ZERO } else { known };
            let incoming: Vec<_> =
                all().map(|words| words.get(at).copied().unwrap_or(filler)).collect();
            match incoming.iter().all(|&value| value == known) {
                true => known,
                false => self.graph.add(Kind::Phi, &incoming),
            }
        };
        Ok(longest.iter().enumerate().map(merge_word).collect())
    }
}
