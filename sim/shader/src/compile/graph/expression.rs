//! Arithmetic written as nested tuples, such as `(FAdd, (FMul, a, b), 1.0)`.

use super::{Graph, Value};
use crate::ir::AluOp;

/// Something that gives a value once it is added to a graph.
pub trait Expression {
    fn add_to(self, graph: &mut Graph) -> Value;
}

impl Graph {
    pub fn build(&mut self, expression: impl Expression) -> Value {
        expression.add_to(self)
    }
}

impl Expression for Value {
    fn add_to(self, _: &mut Graph) -> Value {
        self
    }
}

impl Expression for f32 {
    fn add_to(self, _: &mut Graph) -> Value {
        Value::float(self)
    }
}

impl Expression for u32 {
    fn add_to(self, _: &mut Graph) -> Value {
        Value::Constant(self)
    }
}

impl<A: Expression> Expression for (AluOp, A) {
    fn add_to(self, graph: &mut Graph) -> Value {
        let arguments = [graph.build(self.1)];
        graph.alu(self.0, &arguments)
    }
}

impl<A: Expression, B: Expression> Expression for (AluOp, A, B) {
    fn add_to(self, graph: &mut Graph) -> Value {
        let arguments = [graph.build(self.1), graph.build(self.2)];
        graph.alu(self.0, &arguments)
    }
}

impl<A: Expression, B: Expression, C: Expression> Expression for (AluOp, A, B, C) {
    fn add_to(self, graph: &mut Graph) -> Value {
        let arguments = [graph.build(self.1), graph.build(self.2), graph.build(self.3)];
        graph.alu(self.0, &arguments)
    }
}
