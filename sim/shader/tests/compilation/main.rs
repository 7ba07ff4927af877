//! Compiles GLSL and SPIR-V, and checks the code and what it computes.

mod checker;
mod damage;
mod features;
mod functions;
mod harness;
mod passes;
mod random;
mod refusals;
mod resources;
#[path = "../seeded/mod.rs"]
mod seeded;
mod subgroups;
mod undefined;
mod whole_quads;
