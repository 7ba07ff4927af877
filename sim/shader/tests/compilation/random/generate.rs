//! Makes random shaders whose results are defined.

use super::syntax::*;
use crate::harness::Random;

/// What is allowed at a place.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// How much deeper statements may nest.
    room: usize,
    loops: usize,
    may_break: bool,
    /// The functions that may be called.
    functions: usize,
    is_main: bool,
    /// Whether lanes may leave their quad, after which derivatives are undefined.
    may_stop: bool,
}

pub fn shader(seed: u32) -> Shader {
    let random = &mut Random::new(seed);
    let function =
        |functions| Scope { room: 2, functions, may_stop: functions == 2, ..Scope::default() };
    let functions = (0..3).map(|index| statements(random, function(index))).collect();
    let scope = Scope { room: 3, functions: 2, is_main: true, ..Scope::default() };
    let mut main = Vec::new();
    for _ in 0..2 {
        main.extend([statement(random, scope), statement(random, scope)]);
        let (variable, value) = (random.index(VARIABLES), expression(random, scope, 1));
        main.push(Statement::Derivative {
            variable,
            value,
            along_y: random.index(2) == 0,
            fine: random.index(2) == 0,
        });
    }
    main.extend((0..4).map(|_| statement(random, Scope { functions: 3, may_stop: true, ..scope })));
    Shader { functions, main }
}

fn expression(random: &mut Random, scope: Scope, depth: usize) -> Expression {
    let inner = |random: &mut Random| expression(random, scope, depth - 1);
    match random.index(if depth == 0 { 6 } else { 16 }) {
        0 => Expression::Constant([0, 1, 2, 3, 8, 77, u32::MAX][random.index(7)]),
        1 => Expression::Input(random.index(4)),
        2 if scope.loops > 0 => Expression::Counter(random.index(scope.loops)),
        2..6 => Expression::Variable(random.index(VARIABLES)),
        6 => Expression::Element(random.index(2), inner(random).into()),
        7 => Expression::Table(inner(random).into()),
        8 => Expression::Divide(inner(random).into(), 1 + random.index(20) as u32),
        9 => Expression::MultiplySubtract([(); 3].map(|()| inner(random)).into()),
        10 => Expression::Choose(
            condition(random, scope, depth - 1).into(),
            [(); 2].map(|()| inner(random)).into(),
        ),
        _ => Expression::Binary(
            b"++-*^^&|>"[random.index(9)].into(),
            [(); 2].map(|()| inner(random)).into(),
        ),
    }
}

fn condition(random: &mut Random, scope: Scope, depth: usize) -> Condition {
    let inner = |random: &mut Random| condition(random, scope, depth - 1);
    match random.index(12) {
        0 if depth > 0 => Condition::Not(inner(random).into()),
        1 | 2 if depth > 0 => Condition::And([(); 2].map(|()| inner(random)).into()),
        3 | 4 if depth > 0 => Condition::Or([(); 2].map(|()| inner(random)).into()),
        5 => Condition::IsHelper,
        _ => Condition::Below(expression(random, scope, depth), 1 + random.index(12) as u32),
    }
}

fn statements(random: &mut Random, scope: Scope) -> Vec<Statement> {
    (0..=random.index(3)).map(|_| statement(random, scope)).collect()
}

fn jump(random: &mut Random, scope: Scope) -> Statement {
    match random.index(8) {
        0..3 if scope.may_break => Statement::Break,
        3 | 4 if scope.loops > 0 => Statement::Continue,
        5 if scope.may_stop => Statement::Discard,
        6 => Statement::Demote,
        _ if !scope.is_main => Statement::Return(Some(expression(random, scope, 1))),
        7 if scope.may_stop => Statement::Return(None),
        _ => Statement::Log(expression(random, scope, 1)),
    }
}

fn statement(random: &mut Random, scope: Scope) -> Statement {
    let inner = Scope { room: scope.room.saturating_sub(1), ..scope };
    let value = |random: &mut Random| expression(random, scope, 2);
    match random.index(if scope.room == 0 { 8 } else { 15 }) {
        0 => Statement::SetElement(random.index(2), value(random), value(random)),
        1 => Statement::Log(value(random)),
        2 if scope.functions > 0 => Statement::Call(
            random.index(VARIABLES),
            random.index(scope.functions),
            value(random),
            GLOBALS + random.index(4),
        ),
        3 | 4 => {
            let mut then: Vec<_> = (0..random.index(2))
                .map(|_| statement(random, Scope { room: 0, ..scope }))
                .collect();
            then.push(jump(random, scope));
            match (Condition::Below(value(random), 1 + random.index(4) as u32), random.index(4)) {
                (rare, 0) => {
                    Statement::If(Condition::Not(rare.into()), vec![statement(random, inner)], then)
                }
                (rare, _) => Statement::If(rare, then, Vec::new()),
            }
        }
        2..8 => Statement::Assign(random.index(VARIABLES), value(random)),
        8..11 => {
            let otherwise =
                if random.index(2) == 0 { statements(random, inner) } else { Vec::new() };
            Statement::If(condition(random, scope, 2), statements(random, inner), otherwise)
        }
        11..14 => {
            let form = [LoopForm::For, LoopForm::For, LoopForm::DoWhile, LoopForm::Endless]
                [random.index(4)];
            let trips = if random.index(2) == 0 {
                Expression::Constant(random.bits())
            } else {
                value(random)
            };
            let body =
                statements(random, Scope { loops: scope.loops + 1, may_break: true, ..inner });
            Statement::Loop(form, scope.loops, trips, body)
        }
        _ => {
            let default = random.index(6) as u32;
            let case = |label| {
                let mut body =
                    statements(random, Scope { may_break: true, room: inner.room / 2, ..inner });
                body.extend((random.index(3) > 0).then_some(Statement::Break));
                ((label != default).then_some(label), body)
            };
            let cases = (0..4).map(case).collect();
            Statement::Switch(value(random), cases)
        }
    }
}
