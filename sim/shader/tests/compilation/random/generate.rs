//! Makes random shaders whose results are defined.

use super::syntax::*;
use crate::harness::Dice;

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
    let dice = &mut Dice::new(seed);
    let function =
        |functions| Scope { room: 2, functions, may_stop: functions == 2, ..Scope::default() };
    let functions = (0..3).map(|index| statements(dice, function(index))).collect();
    let scope = Scope { room: 3, functions: 2, is_main: true, ..Scope::default() };
    let mut main = Vec::new();
    for _ in 0..2 {
        main.extend([statement(dice, scope), statement(dice, scope)]);
        let (variable, value) = (dice.roll(VARIABLES), expression(dice, scope, 1));
        main.push(Statement::Derivative {
            variable,
            value,
            along_y: dice.roll(2) == 0,
            fine: dice.roll(2) == 0,
        });
    }
    main.extend((0..4).map(|_| statement(dice, Scope { functions: 3, may_stop: true, ..scope })));
    Shader { functions, main }
}

fn expression(dice: &mut Dice, scope: Scope, depth: usize) -> Expression {
    let inner = |dice: &mut Dice| expression(dice, scope, depth - 1);
    match dice.roll(if depth == 0 { 6 } else { 16 }) {
        0 => Expression::Constant([0, 1, 2, 3, 8, 77, u32::MAX][dice.roll(7)]),
        1 => Expression::Input(dice.roll(4)),
        2 if scope.loops > 0 => Expression::Counter(dice.roll(scope.loops)),
        2..6 => Expression::Variable(dice.roll(VARIABLES)),
        6 => Expression::Element(dice.roll(2), inner(dice).into()),
        7 => Expression::Table(inner(dice).into()),
        8 => Expression::Divide(inner(dice).into(), 1 + dice.roll(20) as u32),
        9 => Expression::MultiplySubtract([(); 3].map(|()| inner(dice)).into()),
        10 => Expression::Choose(
            condition(dice, scope, depth - 1).into(),
            [(); 2].map(|()| inner(dice)).into(),
        ),
        _ => Expression::Binary(
            b"++-*^^&|>"[dice.roll(9)].into(),
            [(); 2].map(|()| inner(dice)).into(),
        ),
    }
}

fn condition(dice: &mut Dice, scope: Scope, depth: usize) -> Condition {
    let inner = |dice: &mut Dice| condition(dice, scope, depth - 1);
    match dice.roll(12) {
        0 if depth > 0 => Condition::Not(inner(dice).into()),
        1 | 2 if depth > 0 => Condition::And([(); 2].map(|()| inner(dice)).into()),
        3 | 4 if depth > 0 => Condition::Or([(); 2].map(|()| inner(dice)).into()),
        5 => Condition::IsHelper,
        _ => Condition::Below(expression(dice, scope, depth), 1 + dice.roll(12) as u32),
    }
}

fn statements(dice: &mut Dice, scope: Scope) -> Vec<Statement> {
    (0..=dice.roll(3)).map(|_| statement(dice, scope)).collect()
}

fn jump(dice: &mut Dice, scope: Scope) -> Statement {
    match dice.roll(8) {
        0..3 if scope.may_break => Statement::Break,
        3 | 4 if scope.loops > 0 => Statement::Continue,
        5 if scope.may_stop => Statement::Discard,
        6 => Statement::Demote,
        _ if !scope.is_main => Statement::Return(Some(expression(dice, scope, 1))),
        7 if scope.may_stop => Statement::Return(None),
        _ => Statement::Log(expression(dice, scope, 1)),
    }
}

fn statement(dice: &mut Dice, scope: Scope) -> Statement {
    let inner = Scope { room: scope.room.saturating_sub(1), ..scope };
    let value = |dice: &mut Dice| expression(dice, scope, 2);
    match dice.roll(if scope.room == 0 { 8 } else { 15 }) {
        0 => Statement::SetElement(dice.roll(2), value(dice), value(dice)),
        1 => Statement::Log(value(dice)),
        2 if scope.functions > 0 => Statement::Call(
            dice.roll(VARIABLES),
            dice.roll(scope.functions),
            value(dice),
            GLOBALS + dice.roll(4),
        ),
        3 | 4 => {
            let mut then: Vec<_> =
                (0..dice.roll(2)).map(|_| statement(dice, Scope { room: 0, ..scope })).collect();
            then.push(jump(dice, scope));
            match (Condition::Below(value(dice), 1 + dice.roll(4) as u32), dice.roll(4)) {
                (rare, 0) => {
                    Statement::If(Condition::Not(rare.into()), vec![statement(dice, inner)], then)
                }
                (rare, _) => Statement::If(rare, then, Vec::new()),
            }
        }
        2..8 => Statement::Assign(dice.roll(VARIABLES), value(dice)),
        8..11 => {
            let otherwise = if dice.roll(2) == 0 { statements(dice, inner) } else { Vec::new() };
            Statement::If(condition(dice, scope, 2), statements(dice, inner), otherwise)
        }
        11..14 => {
            let form =
                [LoopForm::For, LoopForm::For, LoopForm::DoWhile, LoopForm::Endless][dice.roll(4)];
            let trips =
                if dice.roll(2) == 0 { Expression::Constant(dice.word()) } else { value(dice) };
            let body = statements(dice, Scope { loops: scope.loops + 1, may_break: true, ..inner });
            Statement::Loop(form, scope.loops, trips, body)
        }
        _ => {
            let default = dice.roll(6) as u32;
            let case = |label| {
                let mut body =
                    statements(dice, Scope { may_break: true, room: inner.room / 2, ..inner });
                body.extend((dice.roll(3) > 0).then_some(Statement::Break));
                ((label != default).then_some(label), body)
            };
            let cases = (0..4).map(case).collect();
            Statement::Switch(value(dice), cases)
        }
    }
}
