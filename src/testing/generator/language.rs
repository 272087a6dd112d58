//! The language, and random programs in it.

use super::Dice;

/// A function calls only later ones of its group, so every program ends, and in time linear in its size.
const GROUP: usize = 4;
const MAX_DEPTH: usize = 3;

/// The address of each variable. The first two lie on the start-up code.
const VARIABLES: [&str; 7] = ["00", "10", "12", "22", "32", "42", "52"];
const VARIABLES_OUTSIDE: [&str; 3] = ["01-0", "99*:*2", "099*:*:*:*-:"];

/// Code that turns an index into an address.
const ARRAYS: [&str; 5] = ["8%8+3", ":*9%4", "99+%:6%\\6/3+", "2%3+9\\", "4"];
const ARRAYS_OUTSIDE: [&str; 9] = [
    "99*:*+3",
    "99*:*%99*:*+0\\",
    "0\\99*:*:*+",
    ":9%\\9/99*:*+",
    ":7%99*:*+\\7/",
    "0\\-1-5",
    ":",
    "2:*:*:*:*:*:2/*+:",
    "1",
];

const EXTREMES: [i64; 10] =
    [i64::MIN, i64::MAX, -1, 1 << 31, (1 << 31) - 1, 1 << 32, (1 << 32) - 1, -(1 << 32), 3_037_000_500, 1 << 62];

pub enum Expression {
    Number(i64),
    Variable(&'static str),
    Element(&'static str, Box<Expression>),
    /// Code that replaces the top of the stack.
    Unary(&'static str, Box<Expression>),
    Binary(char, Box<Expression>, Box<Expression>),
    Input(char),
    /// The counter of the innermost loop, or whatever else is on top of the stack.
    Counter,
}

pub enum Statement {
    Assign(&'static str, Expression),
    SetElement(&'static str, Expression, Expression),
    Print(Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// Counts down from a number that is at least 1.
    Repeat(Expression, Vec<Statement>),
    /// Counts a variable up to a limit.
    For(&'static str, Expression, Vec<Statement>),
    Call(usize),
    /// Writes a value at a column of a row of the code.
    Rewrite(Expression, Expression, i64),
}

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub seed: u64,
    pub functions: usize,
    /// About how many top-level statements a function has.
    pub statements: usize,
    /// Whether the program uses cells outside the torus.
    pub uses_outside: bool,
    /// Whether the program uses input, extreme values, and indices that miss their arrays. If not, it keeps to its
    /// data.
    pub is_wild: bool,
    pub rewrites_itself: bool,
}

struct Author<'a> {
    recipe: &'a Recipe,
    dice: Dice,
    callees: std::ops::Range<usize>,
}

impl Recipe {
    /// Generates the body of each function. The first is the main function.
    pub(super) fn functions(&self, has_calls: bool) -> Vec<Vec<Statement>> {
        let count = if has_calls { self.functions } else { 0 };
        let mut author = Author { recipe: self, dice: Dice(self.seed), callees: 1..count.min(GROUP) + 1 };
        let mut main: Vec<Statement> =
            VARIABLES[2..].iter().map(|name| Statement::Assign(name, author.number())).collect();
        main.extend(author.statements(self.statements, 0));
        main.extend((1..=count).map(Statement::Call));
        main.extend(VARIABLES.map(|name| Statement::Print(Expression::Variable(name))));

        let mut functions = vec![main];
        for function in 1..=count {
            author.callees = function + 1..function.next_multiple_of(GROUP).min(count) + 1;
            functions.push(author.statements(self.statements, 1));
        }
        functions
    }
}

impl Author<'_> {
    fn statements(&mut self, most: usize, depth: usize) -> Vec<Statement> {
        (0..=self.dice.below(most.max(1))).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: usize) -> Statement {
        match self.dice.below(if depth < MAX_DEPTH { 17 } else { 11 }) {
            0..4 => Statement::Assign(self.variable(), self.first_expression()),
            4..6 => Statement::SetElement(self.array(), self.expression(1), self.first_expression()),
            6..8 if self.recipe.is_wild => Statement::Print(self.first_expression()),
            8 if self.recipe.rewrites_itself => self.rewrite(),
            9 | 10 if !self.callees.is_empty() => {
                Statement::Call(self.callees.start + self.dice.below(self.callees.len()))
            }
            6..11 => {
                let (name, step) = (self.variable(), self.dice.pick(&["1+", "1-", ":*", "2/", "3*1+"]));
                Statement::Assign(name, Expression::Unary(step, Expression::Variable(name).into()))
            }
            11..14 => Statement::If(self.condition(), self.statements(2, depth + 1), self.statements(2, depth + 1)),
            14 if self.recipe.is_wild => Statement::For(self.variable(), self.laps(), self.statements(3, depth + 1)),
            _ => Statement::Repeat(self.laps(), self.statements(3, depth + 1)),
        }
    }

    fn laps(&mut self) -> Expression {
        match self.dice.below(4) {
            0 if self.recipe.is_wild => Expression::Unary("7%7+", self.expression(0).into()),
            1 if self.recipe.is_wild => Expression::Number(1 + self.dice.below(60) as i64),
            _ => Expression::Number(1 + self.dice.below(5) as i64),
        }
    }

    fn condition(&mut self) -> Expression {
        let comparison = Expression::Binary(
            self.dice.pick(&['`', '`', '-', '%']),
            self.first_expression().into(),
            self.expression(0).into(),
        );
        if self.dice.below(3) == 0 { Expression::Unary("!", comparison.into()) } else { comparison }
    }

    /// A `p` aimed at the start-up code, the rungs or the first columns of code, with a constant or a computed address.
    fn rewrite(&mut self) -> Statement {
        let instruction = Expression::Number(self.dice.pick(b"  x12+-:$!>v<^_#").into());
        let value = if self.dice.below(4) == 0 { self.expression(1) } else { instruction };
        let columns = self.dice.pick(&[30, 30, 90]);
        let column = Expression::Number(self.dice.below(columns) as i64);
        let shift = Expression::Unary("2%", self.expression(0).into());
        let column =
            if self.dice.below(2) == 0 { column } else { Expression::Binary('+', column.into(), shift.into()) };
        let rows = self.dice.pick(&[1, 31, 31, 31, 300]);
        Statement::Rewrite(value, column, self.dice.below(rows) as i64)
    }

    /// An expression that is computed while the loop's counter is on top of the stack, and so may use `Counter`.
    fn first_expression(&mut self) -> Expression {
        match self.dice.below(5) {
            0 if self.recipe.is_wild => {
                Expression::Binary(self.operator(), Expression::Counter.into(), self.expression(1).into())
            }
            _ => self.expression(2),
        }
    }

    fn expression(&mut self, depth: usize) -> Expression {
        match self.dice.below(if depth == 0 { 6 } else { 13 }) {
            0 | 1 => self.number(),
            2 if self.recipe.is_wild => Expression::Input(self.dice.pick(&['&', '&', '~'])),
            2..6 => Expression::Variable(self.variable()),
            6 => Expression::Element(self.array(), self.expression(depth - 1).into()),
            7 | 8 => {
                let code = self.dice.pick(&[":*", ":*:*", ":*:*:*", "!", "9%", "8%", "7/", "4/"]);
                Expression::Unary(code, self.expression(depth - 1).into())
            }
            _ => Expression::Binary(
                self.operator(),
                self.expression(depth - 1).into(),
                self.expression(depth - 1).into(),
            ),
        }
    }

    fn operator(&mut self) -> char {
        self.dice.pick(&['+', '+', '-', '-', '*', '*', '/', '%', '`'])
    }

    fn number(&mut self) -> Expression {
        Expression::Number(match self.dice.below(5) {
            0 if self.recipe.is_wild => self.dice.pick(&EXTREMES),
            0 | 1 => self.dice.below(300) as i64 - 30,
            _ => self.dice.below(10) as i64,
        })
    }

    fn variable(&mut self) -> &'static str {
        match self.dice.below(5) {
            0 if self.recipe.uses_outside => self.dice.pick(&VARIABLES_OUTSIDE),
            _ if self.recipe.is_wild => self.dice.pick(&VARIABLES),
            _ => self.dice.pick(&VARIABLES[2..]),
        }
    }

    fn array(&mut self) -> &'static str {
        match (self.recipe.is_wild, self.recipe.uses_outside) {
            (true, true) if self.dice.below(3) > 0 => self.dice.pick(&ARRAYS_OUTSIDE),
            (true, _) => self.dice.pick(&ARRAYS),
            // This array lies past the last row of any torus.
            (false, true) => "99*:*%99*:*:*+0\\",
            (false, false) => ARRAYS[0],
        }
    }
}
