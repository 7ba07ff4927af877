//! A small language on unsigned integers, and its spelling in GLSL.

use std::fmt::{Display, Formatter, Result};

/// Variables 0 to 3 are the output, 4 and 5 a function's parameters, and the rest its locals.
pub const GLOBALS: usize = 4;
pub const VARIABLES: usize = 8;
/// One array is short enough for selects, and the other is not.
pub const ARRAY_LENGTHS: [u32; 2] = [3, 11];
pub const TABLE: [u32; 5] = [3, 141, 59, 26, 535];
const NAMES: [&str; VARIABLES] =
    ["words.x", "words.y", "words.z", "words.w", "given", "both", "a", "b"];

pub enum Expression {
    Constant(u32),
    Input(usize),
    Variable(usize),
    /// The counter of the loop at this depth.
    Counter(usize),
    Element(usize, Box<Self>),
    Table(Box<Self>),
    Binary(char, Box<[Self; 2]>),
    Divide(Box<Self>, u32),
    /// `a × b − c` on floats that are small enough to be exact, fused or not.
    MultiplySubtract(Box<[Self; 3]>),
    Choose(Box<Condition>, Box<[Self; 2]>),
}

pub enum Condition {
    /// Whether the low four bits are below a number.
    Below(Expression, u32),
    Not(Box<Self>),
    And(Box<[Self; 2]>),
    Or(Box<[Self; 2]>),
    IsHelper,
}

#[derive(Clone, Copy)]
pub enum LoopForm {
    For,
    DoWhile,
    /// `while (true)`, with the test as a `break`.
    Endless,
}

pub enum Statement {
    Assign(usize, Expression),
    SetElement(usize, Expression, Expression),
    If(Condition, Vec<Self>, Vec<Self>),
    /// Its depth, the number of trips modulo 4, and the body.
    Loop(LoopForm, usize, Expression, Vec<Self>),
    /// Each case has a label, or is the default. The selector is taken modulo 5.
    Switch(Expression, Vec<(Option<u32>, Vec<Self>)>),
    /// The variable assigned, the function, an `in` argument, and an `inout` variable.
    Call(usize, usize, Expression, usize),
    /// Mixes a value into the lane's own word of a storage buffer.
    Log(Expression),
    /// Assigns the difference of a value's low byte along y or x, fine or coarse.
    Derivative {
        variable: usize,
        value: Expression,
        along_y: bool,
        fine: bool,
    },
    Break,
    Continue,
    /// `main` returns no value.
    Return(Option<Expression>),
    Discard,
    Demote,
}

pub struct Shader {
    pub functions: Vec<Vec<Statement>>,
    pub main: Vec<Statement>,
}

impl Display for Expression {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Constant(value) => write!(out, "{value}u"),
            Self::Input(index) => write!(out, "u[{index}]"),
            Self::Variable(index) => write!(out, "{}", NAMES[*index]),
            Self::Counter(depth) => write!(out, "i{depth}"),
            Self::Element(array, index) => {
                write!(out, "array{array}[{index} % {}u]", ARRAY_LENGTHS[*array])
            }
            Self::Table(index) => write!(out, "table[{index} % {}u]", TABLE.len()),
            Self::Binary('>', pair) => write!(out, "({} >> ({} & 31u))", pair[0], pair[1]),
            Self::Binary(op, pair) => write!(out, "({} {op} {})", pair[0], pair[1]),
            Self::Divide(value, divisor) => write!(out, "({value} / {divisor}u)"),
            Self::MultiplySubtract(terms) => {
                write!(out, "uint(int(low({}) * low({}) - low({})))", terms[0], terms[1], terms[2])
            }
            Self::Choose(condition, pair) => {
                write!(out, "({condition} ? {} : {})", pair[0], pair[1])
            }
        }
    }
}

impl Display for Condition {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Below(value, limit) => write!(out, "(({value} & 15u) < {limit}u)"),
            Self::Not(condition) => write!(out, "!{condition}"),
            Self::And(pair) => write!(out, "({} && {})", pair[0], pair[1]),
            Self::Or(pair) => write!(out, "({} || {})", pair[0], pair[1]),
            Self::IsHelper => write!(out, "helperInvocationEXT()"),
        }
    }
}

fn block(statements: &[Statement]) -> String {
    let lines: Vec<_> = statements.iter().map(Statement::to_string).collect();
    format!("{{\n{}\n}}", lines.join("\n"))
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self {
            Self::Assign(variable, value) => write!(out, "{} = {value};", NAMES[*variable]),
            Self::SetElement(array, index, value) => {
                write!(out, "array{array}[{index} % {}u] = {value};", ARRAY_LENGTHS[*array])
            }
            Self::If(condition, then, otherwise) if otherwise.is_empty() => {
                write!(out, "if ({condition}) {}", block(then))
            }
            Self::If(condition, then, otherwise) => {
                write!(out, "if ({condition}) {} else {}", block(then), block(otherwise))
            }
            Self::Loop(form, depth, trips, body) => {
                let (i, n, body) = (format!("i{depth}"), format!("n{depth}"), block(body));
                write!(out, "{{ uint {i} = 0u, {n} = {trips} % 4u; ")?;
                match form {
                    LoopForm::For => write!(out, "for (; {i} < {n}; {i}++) {body} }}"),
                    LoopForm::DoWhile => write!(out, "do {body} while (++{i} < {n}); }}"),
                    LoopForm::Endless => {
                        write!(out, "{i}--; while (true) {{ if (++{i} >= {n}) break; {body} }} }}")
                    }
                }
            }
            Self::Switch(selector, cases) => {
                writeln!(out, "switch ({selector} % 5u) {{")?;
                for (label, body) in cases {
                    let label =
                        label.map_or("default".to_owned(), |label| format!("case {label}u"));
                    writeln!(out, "{label}: {}", block(body))?;
                }
                write!(out, "}}")
            }
            Self::Call(variable, function, given, both) => {
                write!(out, "{} = f{function}({given}, {});", NAMES[*variable], NAMES[*both])
            }
            Self::Log(value) => write!(out, "logged[u.w] = logged[u.w] * 31u + {value};"),
            Self::Derivative { variable, value, along_y, fine } => {
                let (axis, kind) =
                    (if *along_y { 'y' } else { 'x' }, if *fine { "Fine" } else { "Coarse" });
                write!(out, "{} = uint(int(dFd{axis}{kind}(low({value}))));", NAMES[*variable])
            }
            Self::Break => write!(out, "break;"),
            Self::Continue => write!(out, "continue;"),
            Self::Return(Some(value)) => write!(out, "return {value};"),
            Self::Return(None) => write!(out, "return;"),
            Self::Discard => write!(out, "discard;"),
            Self::Demote => write!(out, "demote;"),
        }
    }
}

impl Display for Shader {
    fn fmt(&self, out: &mut Formatter) -> Result {
        writeln!(out, "layout(binding = 0) buffer Log {{ uint logged[]; }};")?;
        writeln!(
            out,
            "const uint table[] = uint[]({});",
            TABLE.map(|word| word.to_string()).join(", ")
        )?;
        for (array, length) in ARRAY_LENGTHS.into_iter().enumerate() {
            let words: Vec<_> = (0..length).map(|word| word.to_string()).collect();
            writeln!(out, "uint array{array}[] = uint[]({});", words.join(", "))?;
        }
        writeln!(out, "float low(uint x) {{ return float(x & 255u); }}")?;
        for (index, body) in self.functions.iter().enumerate() {
            let head = format!("uint f{index}(uint given, inout uint both)");
            writeln!(out, "{head} {{ uint a = 1u, b = 2u; {} return a; }}", block(body))?;
        }
        writeln!(out, "void main() {{ words = u; uint given = u.x, both = u.y, a = 1u, b = 2u;")?;
        writeln!(out, "{} words.x ^= given + both * 3u + a * 5u + b * 7u; }}", block(&self.main))
    }
}
