//! Interprets a syntax tree, one lane at a time.

use super::syntax::*;

/// How a statement ends early.
enum Jump {
    Break,
    Continue,
    Return(u32),
    Stop,
}

#[derive(Default)]
struct Lane {
    inputs: [u32; 4],
    variables: [u32; VARIABLES],
    counters: [u32; 4],
    arrays: [Vec<u32>; 2],
    logged: u32,
    is_helper: bool,
    is_done: bool,
}

/// Each lane's output unless it was discarded, and each lane's logged word.
pub fn run(
    shader: &Shader,
    inputs: impl Iterator<Item = [u32; 4]>,
) -> (Vec<Option<[u32; 4]>>, Vec<u32>) {
    let start = |inputs @ [x, y, z, w]: [u32; 4]| Lane {
        inputs,
        variables: [x, y, z, w, x, y, 1, 2],
        arrays: ARRAY_LENGTHS.map(|length| (0..length).collect()),
        ..Lane::default()
    };
    let mut lanes: Vec<_> = inputs.map(start).collect();
    for statement in &shader.main {
        if let Statement::Derivative { variable, value, along_y, fine } = statement {
            let values: Vec<_> = lanes.iter().map(|lane| lane.evaluate(value) & 255).collect();
            let step = if *along_y { 2 } else { 1 };
            for (index, lane) in lanes.iter_mut().enumerate() {
                let first = index & if *fine { !step } else { !3 };
                lane.variables[*variable] = values[first + step].wrapping_sub(values[first]);
            }
            continue;
        }
        for lane in lanes.iter_mut().filter(|lane| !lane.is_done) {
            lane.is_done = lane.execute(shader, statement).is_err();
        }
    }
    let output = |lane: &Lane| {
        let [x, y, z, w, locals @ ..] = lane.variables;
        let mixed = locals
            .iter()
            .zip([1, 3, 5, 7])
            .fold(0u32, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)));
        (!lane.is_helper).then_some([if lane.is_done { x } else { x ^ mixed }, y, z, w])
    };
    (lanes.iter().map(output).collect(), lanes.iter().map(|lane| lane.logged).collect())
}

impl Lane {
    fn evaluate(&self, expression: &Expression) -> u32 {
        let element = |array: &[u32], index| array[self.evaluate(index) as usize % array.len()];
        match expression {
            Expression::Constant(value) => *value,
            Expression::Input(index) => self.inputs[*index],
            Expression::Variable(index) => self.variables[*index],
            Expression::Counter(depth) => self.counters[*depth],
            Expression::Element(array, index) => element(&self.arrays[*array], index),
            Expression::Table(index) => element(&TABLE, index),
            Expression::Binary(op, pair) => {
                let [a, b] = pair.each_ref().map(|side| self.evaluate(side));
                match op {
                    '+' => a.wrapping_add(b),
                    '-' => a.wrapping_sub(b),
                    '*' => a.wrapping_mul(b),
                    '^' => a ^ b,
                    '&' => a & b,
                    '|' => a | b,
                    _ => a >> (b & 31),
                }
            }
            Expression::Divide(value, divisor) => self.evaluate(value) / divisor,
            Expression::MultiplySubtract(terms) => {
                let [a, b, c] = terms.each_ref().map(|term| self.evaluate(term) & 255);
                (a * b).wrapping_sub(c)
            }
            Expression::Choose(condition, pair) => {
                self.evaluate(&pair[usize::from(!self.holds(condition))])
            }
        }
    }

    fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Below(value, limit) => self.evaluate(value) & 15 < *limit,
            Condition::Not(condition) => !self.holds(condition),
            Condition::And(pair) => pair.iter().all(|side| self.holds(side)),
            Condition::Or(pair) => pair.iter().any(|side| self.holds(side)),
            Condition::IsHelper => self.is_helper,
        }
    }

    fn execute_all(&mut self, shader: &Shader, statements: &[Statement]) -> Result<(), Jump> {
        statements.iter().try_for_each(|statement| self.execute(shader, statement))
    }

    fn execute(&mut self, shader: &Shader, statement: &Statement) -> Result<(), Jump> {
        match statement {
            Statement::Assign(variable, value) => self.variables[*variable] = self.evaluate(value),
            Statement::SetElement(array, index, value) => {
                let index = self.evaluate(index) % ARRAY_LENGTHS[*array];
                self.arrays[*array][index as usize] = self.evaluate(value);
            }
            Statement::If(condition, then, otherwise) => {
                self.execute_all(shader, if self.holds(condition) { then } else { otherwise })?;
            }
            Statement::Loop(form, depth, trips, body) => {
                let least = u32::from(matches!(form, LoopForm::DoWhile));
                for counter in 0..(self.evaluate(trips) % 4).max(least) {
                    self.counters[*depth] = counter;
                    match self.execute_all(shader, body) {
                        Ok(()) | Err(Jump::Continue) => {}
                        Err(Jump::Break) => break,
                        Err(jump) => return Err(jump),
                    }
                }
            }
            Statement::Switch(selector, cases) => {
                let find = |label| cases.iter().position(|case| case.0 == label);
                let first =
                    find(Some(self.evaluate(selector) % 5)).or(find(None)).unwrap_or(cases.len());
                match cases[first..].iter().try_for_each(|(_, body)| self.execute_all(shader, body))
                {
                    Err(Jump::Break) => {}
                    outcome => outcome?,
                }
            }
            Statement::Call(variable, function, given, both) => {
                let (callers, counters) = (self.variables, self.counters);
                let locals = [self.evaluate(given), self.variables[*both], 1, 2];
                self.variables[GLOBALS..].copy_from_slice(&locals);
                let result = match self.execute_all(shader, &shader.functions[*function]) {
                    Ok(()) => self.variables[GLOBALS + 2],
                    Err(Jump::Return(value)) => value,
                    Err(jump) => return Err(jump),
                };
                let handed_back = self.variables[GLOBALS + 1];
                self.variables[GLOBALS..].copy_from_slice(&callers[GLOBALS..]);
                (self.variables[*both], self.counters) = (handed_back, counters);
                self.variables[*variable] = result;
            }
            Statement::Log(_) if self.is_helper => {}
            Statement::Log(value) => {
                self.logged = self.logged.wrapping_mul(31).wrapping_add(self.evaluate(value))
            }
            Statement::Derivative { .. } => unreachable!("derivatives are taken by whole quads"),
            Statement::Break => return Err(Jump::Break),
            Statement::Continue => return Err(Jump::Continue),
            Statement::Return(value) => {
                return Err(Jump::Return(value.as_ref().map_or(0, |value| self.evaluate(value))));
            }
            Statement::Demote => self.is_helper = true,
            Statement::Discard => {
                self.is_helper = true;
                return Err(Jump::Stop);
            }
        }
        Ok(())
    }
}
