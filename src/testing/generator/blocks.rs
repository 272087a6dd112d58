//! Statements to basic blocks of Befunge code. Return addresses and loop counters are on the stack.

use super::language::{Expression, Statement};
use super::number;

#[derive(Default)]
pub struct Block {
    /// Pieces of code that may be put on different rows.
    pub atoms: Vec<String>,
    pub end: End,
}

#[derive(Clone, Copy, Default)]
pub enum End {
    #[default]
    Halt,
    Jump(usize),
    /// Pops a value, and goes to the first block on zero, else to the second.
    Branch(usize, usize),
    /// Calls the first block, which returns to the second.
    Call(usize, usize),
    Return,
}

struct Compiler {
    blocks: Vec<Block>,
}

/// The program starts at the first block.
pub fn compile(functions: &[Vec<Statement>]) -> Vec<Block> {
    let (mut compiler, mut starts) = (Compiler { blocks: Vec::new() }, Vec::new());
    for (index, body) in functions.iter().enumerate() {
        starts.push(compiler.begin());
        compiler.statements(body);
        compiler.current().end = if index == 0 { End::Halt } else { End::Return };
    }
    for block in &mut compiler.blocks {
        if let End::Call(function, _) = &mut block.end {
            *function = starts[*function];
        }
    }
    compiler.blocks
}

impl Compiler {
    /// Starts a block, and returns its number. The one before it falls through, until it is given another end.
    fn begin(&mut self) -> usize {
        let next = self.blocks.len();
        self.blocks.push(Block { atoms: Vec::new(), end: End::Jump(next + 1) });
        next
    }

    fn current(&mut self) -> &mut Block {
        self.blocks.last_mut().unwrap()
    }

    fn emit(&mut self, code: impl Into<String>) {
        self.current().atoms.push(code.into());
    }

    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Assign(variable, value) => self.apply(value, &format!("{variable}p")),
            Statement::SetElement(array, index, value) => {
                self.expression(value);
                self.apply(index, &format!("{array}p"));
            }
            Statement::Print(value) => self.apply(value, "."),
            Statement::If(condition, then, otherwise) => {
                self.expression(condition);
                let first = self.begin();
                self.statements(then);
                let second = self.begin();
                self.statements(otherwise);
                let join = self.begin();
                self.blocks[first - 1].end = End::Branch(second, first);
                self.blocks[second - 1].end = End::Jump(join);
            }
            Statement::Repeat(count, body) => {
                self.expression(count);
                let top = self.begin();
                self.statements(body);
                self.emit("1-:");
                let after = self.begin();
                self.blocks[after - 1].end = End::Branch(after, top);
                self.emit("$");
            }
            Statement::For(variable, limit, body) => {
                self.emit(format!("0{variable}p"));
                let test = self.begin();
                self.apply(limit, &format!("{variable}g`"));
                let top = self.begin();
                self.statements(body);
                self.emit(format!("{variable}g1+{variable}p"));
                let after = self.begin();
                self.blocks[top - 1].end = End::Branch(after, top);
                self.blocks[after - 1].end = End::Jump(test);
            }
            Statement::Call(function) => {
                let after = self.begin();
                self.blocks[after - 1].end = End::Call(*function, after);
            }
            Statement::Rewrite(value, column, row) => {
                self.expression(value);
                self.expression(column);
                self.apply(&Expression::Number(*row), "p");
            }
        }
    }

    fn apply(&mut self, operand: &Expression, code: &str) {
        self.expression(operand);
        self.emit(code);
    }

    fn expression(&mut self, expression: &Expression) {
        match expression {
            Expression::Number(n) => self.current().atoms.extend(number(*n)),
            Expression::Variable(variable) => self.emit(format!("{variable}g")),
            Expression::Element(array, index) => self.apply(index, &format!("{array}g")),
            Expression::Unary(code, operand) => self.apply(operand, code),
            Expression::Binary(operator, left, right) => {
                self.expression(left);
                self.apply(right, &operator.to_string());
            }
            Expression::Input(instruction) => self.emit(*instruction),
            Expression::Counter => self.emit(":"),
        }
    }
}
