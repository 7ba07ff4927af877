//! Functions of whole vectors and matrices. Matrices are column-major, and nothing is empty.

use crate::compile::graph::{Graph, Value};
use crate::ir::AluOp::*;

pub fn dot(graph: &mut Graph, a: &[Value], b: &[Value]) -> Value {
    let first = graph.build((FMul, a[0], b[0]));
    a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| graph.build((FAdd, sum, (FMul, a, b))))
}

pub fn transpose(matrix: &[Value], rows: usize) -> Vec<Value> {
    (0..rows).flat_map(|row| matrix.iter().skip(row).step_by(rows)).copied().collect()
}

fn scale(graph: &mut Graph, vector: &[Value], factor: Value) -> Vec<Value> {
    vector.iter().map(|&word| graph.build((FMul, word, factor))).collect()
}

pub fn length(graph: &mut Graph, vector: &[Value]) -> Value {
    if let [only] = *vector {
        return graph.build((FAbs, only));
    }
    let square = dot(graph, vector, vector);
    graph.build((Sqrt, square))
}

pub fn distance(graph: &mut Graph, a: &[Value], b: &[Value]) -> Value {
    let difference: Vec<_> = a.iter().zip(b).map(|(&a, &b)| graph.build((FSub, a, b))).collect();
    length(graph, &difference)
}

pub fn normalize(graph: &mut Graph, vector: &[Value]) -> Vec<Value> {
    let square = dot(graph, vector, vector);
    let factor = graph.build((InverseSqrt, square));
    scale(graph, vector, factor)
}

pub fn cross(graph: &mut Graph, a: &[Value], b: &[Value]) -> Vec<Value> {
    let component =
        |(i, j): (usize, usize)| graph.build((FSub, (FMul, a[i], b[j]), (FMul, a[j], b[i])));
    [(1, 2), (2, 0), (0, 1)].map(component).to_vec()
}

pub fn face_forward(
    graph: &mut Graph,
    normal: &[Value],
    incident: &[Value],
    reference: &[Value],
) -> Vec<Value> {
    let faces = (FLess, dot(graph, reference, incident), 0.0);
    normal.iter().map(|&n| graph.build((Select, faces, n, (FNeg, n)))).collect()
}

pub fn reflect(graph: &mut Graph, incident: &[Value], normal: &[Value]) -> Vec<Value> {
    let twice = (FMul, dot(graph, normal, incident), 2.0);
    incident.iter().zip(normal).map(|(&i, &n)| graph.build((FSub, i, (FMul, twice, n)))).collect()
}

pub fn refract(graph: &mut Graph, incident: &[Value], normal: &[Value], eta: Value) -> Vec<Value> {
    let cosine = dot(graph, normal, incident);
    let k = graph.build((FSub, 1.0, (FMul, (FMul, eta, eta), (FSub, 1.0, (FMul, cosine, cosine)))));
    let bend = graph.build((FAdd, (FMul, eta, cosine), (Sqrt, k)));
    let refracted = |(&i, &n)| {
        graph.build((Select, (FLess, k, 0.0), 0.0, (FSub, (FMul, eta, i), (FMul, bend, n))))
    };
    incident.iter().zip(normal).map(refracted).collect()
}

/// The determinant without one column and one row. Value numbering shares the smaller ones.
fn minor(graph: &mut Graph, matrix: &[Value], size: usize, column: usize, row: usize) -> Value {
    let kept = matrix.iter().enumerate().filter(|(at, _)| at / size != column && at % size != row);
    determinant(graph, &kept.map(|(_, &word)| word).collect::<Vec<_>>(), size - 1)
}

pub fn determinant(graph: &mut Graph, matrix: &[Value], size: usize) -> Value {
    if size == 1 {
        return matrix[0];
    }
    let first = (FMul, matrix[0], minor(graph, matrix, size, 0, 0));
    (1..size).fold(graph.build(first), |sum, row| {
        let term = (FMul, matrix[row], minor(graph, matrix, size, 0, row));
        graph.build(([FAdd, FSub][row % 2], sum, term))
    })
}

pub fn inverse(graph: &mut Graph, matrix: &[Value], size: usize) -> Vec<Value> {
    let factor = (Reciprocal, determinant(graph, matrix, size));
    let entry = |at: usize| {
        let (column, row) = (at / size, at % size);
        let minor = minor(graph, matrix, size, row, column);
        graph.build((FMul, minor, ([Move, FNeg][(column + row) % 2], factor)))
    };
    (0..size * size).map(entry).collect()
}
