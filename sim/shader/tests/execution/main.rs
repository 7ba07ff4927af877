//! The executor and the sampler, on programs written directly in the IR.

mod arithmetic;
mod flow;
mod harness;
mod memory;
mod reference_sampler;
mod sampling;
#[path = "../seeded/mod.rs"]
mod seeded;
mod texture_rules;
mod views;
