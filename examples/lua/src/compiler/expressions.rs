//! Expressions that give one value, and conditions.

use vm_core::Label;

use super::Result;
use super::emitter::{CLOSURE, Emitter};
use super::sites::{Subject, Varargs};
use crate::heap::object::Closure;
use crate::heap::string::MAX_SHORT;
use crate::number::{Number, Operator};
use crate::syntax::ast::{Binary, Constant, ExprId, FunctionId, Kind, Place, Unary};

impl<'a> Emitter<'a> {
    pub fn kind(&self, id: ExprId) -> &'a Kind {
        &self.chunk[id].kind
    }

    pub fn short_literal(&self, id: ExprId) -> Option<&'a [u8]> {
        self.chunk
            .literal(id)
            .filter(|bytes| bytes.len() <= MAX_SHORT)
    }

    pub fn small_int(&self, id: ExprId) -> Option<i32> {
        match *self.kind(id) {
            Kind::Constant(Constant::Number(Number::Int(i))) => i.try_into().ok(),
            _ => None,
        }
    }

    /// The operand that an expression evaluates first, if a chain of those can be of any length.
    fn leftmost(&self, id: ExprId) -> Option<ExprId> {
        match *self.kind(id) {
            Kind::Call(callee, _) if self.intrinsic_name(callee).is_some() => None,
            Kind::Or(left, _) if matches!(self.kind(left), Kind::And(..)) => None,
            Kind::Index(left, _)
            | Kind::Call(left, _)
            | Kind::Method(left, _)
            | Kind::Binary(_, left, _) => Some(left),
            Kind::And(left, _) | Kind::Or(left, _) => Some(left),
            _ => None,
        }
    }

    /// Pushes the first value of an expression. After a call, that begins an open list.
    pub fn value(&mut self, mut id: ExprId) -> Result<()> {
        let mut chain = Vec::new();
        while let Some(left) = self.leftmost(id) {
            chain.push(std::mem::replace(&mut id, left));
        }
        self.whole(id)?;
        chain.into_iter().rev().try_for_each(|id| self.rest(id))
    }

    fn whole(&mut self, id: ExprId) -> Result<()> {
        let (line, subject) = (self.chunk[id].line, Subject::Evaluating(id));
        match *self.kind(id) {
            Kind::Constant(constant) => self.constant(constant)?,
            Kind::Variable(place) => self.get(place, line),
            Kind::Varargs => match self.sites.varargs.clone() {
                Varargs::InSlots(slots) if slots.is_empty() => _ = self.operand().nil(),
                Varargs::InSlots(slots) => self.get_slot(slots.start),
                Varargs::Packed(slot) => {
                    self.get_slot(slot);
                    self.at(line).unpack();
                }
            },
            Kind::Function(function) => self.closure(function, line),
            Kind::First(inner) => self.value(inner)?,
            Kind::Table(_) => self.table(id, 0)?,
            Kind::Call(callee, ref arguments) => self.intrinsic(callee, arguments)?,
            Kind::Concat(ref parts) => {
                parts.iter().try_for_each(|&part| self.value(part))?;
                self.about(line, subject).concatenate(parts.len() as u8);
            }
            Kind::Unary(unary, operand) => {
                self.value(operand)?;
                let code = self.about(line, subject);
                match unary {
                    Unary::Negate => code.negate(),
                    Unary::BitNot => code.bit_not(),
                    Unary::Length => code.length(),
                    Unary::Not => code.is_truthy().boolean(0),
                };
            }
            // In `a and b or c`, the value of `a` is never the result.
            Kind::Or(left, otherwise) => {
                let Kind::And(condition, wanted) = *self.kind(left) else {
                    unreachable!("`leftmost` takes any other")
                };
                let (second, done) = (self.label(), self.label());
                self.jump_on(condition, false, second, line)?;
                self.value(wanted)?;
                self.branch(line).or(done);
                self.bind(second);
                self.value(otherwise)?;
                self.bind(done);
            }
            _ => unreachable!("`leftmost` takes it"),
        }
        Ok(())
    }

    /// What follows the leftmost operand, which has been pushed.
    fn rest(&mut self, id: ExprId) -> Result<()> {
        let (line, subject) = (self.chunk[id].line, Subject::Evaluating(id));
        match *self.kind(id) {
            Kind::Index(_, key) => self.index(key, line, subject)?,
            Kind::Binary(Binary::Arithmetic(operator), left, right) => {
                self.note_operands([left, right]);
                self.arithmetic(operator, right, line, subject)?;
            }
            Kind::Binary(comparison, _, right) => {
                let expected = self.compare(comparison, right, line, subject)?;
                self.at(line).boolean(expected.into());
            }
            ref logical @ (Kind::And(_, right) | Kind::Or(_, right)) => {
                let done = self.label();
                if matches!(logical, Kind::And(..)) {
                    self.branch(line).and(done)
                } else {
                    self.branch(line).or(done)
                };
                self.value(right)?;
                self.bind(done);
            }
            _ => self.rest_of_call(id, false, false)?,
        }
        Ok(())
    }

    pub fn constant(&mut self, constant: Constant) -> Result<()> {
        match constant {
            Constant::Nil => self.operand().nil(),
            Constant::Bool(true) => self.operand().r#true(),
            Constant::Bool(false) => self.operand().r#false(),
            Constant::Number(Number::Int(i)) => self.operand().int(i),
            Constant::Number(Number::Float(x)) => self.operand().float(x),
            Constant::Str(text) => {
                let index = self.string(self.chunk.text(text))?;
                self.operand().string(index)
            }
        };
        Ok(())
    }

    pub fn index(&mut self, key: ExprId, line: u32, subject: Subject) -> Result<()> {
        if let Some(name) = self.short_literal(key) {
            let name = self.string(name)?;
            self.about(line, subject).get_field(name);
        } else {
            self.value(key)?;
            let is_item = self.seems_a_number(key);
            let code = self.about(line, subject);
            if is_item {
                code.get_item()
            } else {
                code.get_index()
            };
        }
        Ok(())
    }

    fn closure(&mut self, id: FunctionId, line: u32) {
        let position = self
            .function
            .children
            .partition_point(|child| child.0 < id.0);
        let upvalues = &self.chunk[id].upvalues;
        let class = vm_heap::class_of(Closure::size_for(upvalues.len()));
        self.at(line)
            .closure(position as u32, class, vm_heap::size_of_class(class) as u16);
        for (place, upvalue) in (0..=u8::MAX).zip(upvalues) {
            match upvalue.origin {
                Place::Local(variable) => {
                    let home = self.home(variable);
                    self.silent().capture_cell(place, home)
                }
                Place::Upvalue(index) => self.silent().capture_upvalue(place, CLOSURE, index),
            };
        }
    }

    fn arithmetic(
        &mut self,
        operator: Operator,
        right: ExprId,
        line: u32,
        subject: Subject,
    ) -> Result<()> {
        let small = self
            .small_int(right)
            .filter(|_| matches!(operator, Operator::Add | Operator::Sub));
        if small.is_none() {
            self.value(right)?;
        }
        let code = self.about(line, subject);
        match (operator, small) {
            (Operator::Add, Some(y)) => code.add_int(y),
            (_, Some(y)) => code.subtract_int(y),
            (Operator::Add, _) => code.add(),
            (Operator::Sub, _) => code.subtract(),
            (Operator::Mul, _) => code.multiply(),
            (Operator::Div, _) => code.divide(),
            (Operator::Mod, _) => code.modulo(),
            (Operator::Pow, _) => code.power(),
            (Operator::IDiv, _) => code.floor_divide(),
            (Operator::BAnd, _) => code.bit_and(),
            (Operator::BOr, _) => code.bit_or(),
            (Operator::BXor, _) => code.bit_xor(),
            (Operator::Shl, _) => code.shift_left(),
            (Operator::Shr, _) => code.shift_right(),
            (Operator::Unm | Operator::BNot, _) => unreachable!("it is unary"),
        };
        Ok(())
    }

    /// Tests the top value against `right`, and gives the outcome that makes the comparison true.
    fn compare(
        &mut self,
        comparison: Binary,
        right: ExprId,
        line: u32,
        subject: Subject,
    ) -> Result<bool> {
        let (small, is_equality) = (
            self.small_int(right),
            matches!(comparison, Binary::Equal | Binary::NotEqual),
        );
        if let (Some(text), true) = (self.short_literal(right), is_equality) {
            let text = self.string(text)?;
            self.at(line).equal_string(text);
        } else if is_equality && matches!(self.kind(right), Kind::Constant(Constant::Nil)) {
            self.at(line).is_nil();
        } else {
            if small.is_none() {
                self.value(right)?;
            }
            let code = self.about(line, subject);
            match (comparison, small) {
                (Binary::Less, Some(y)) => code.less_int(y),
                (Binary::LessEqual, Some(y)) => code.less_equal_int(y),
                (Binary::Greater, Some(y)) => code.greater_int(y),
                (Binary::GreaterEqual, Some(y)) => code.greater_equal_int(y),
                (_, Some(y)) => code.equal_int(y),
                (Binary::Less, _) => code.less(),
                (Binary::LessEqual, _) => code.less_equal(),
                (Binary::Greater, _) => code.greater(),
                (Binary::GreaterEqual, _) => code.greater_equal(),
                _ => code.equal(),
            };
        }
        Ok(comparison != Binary::NotEqual)
    }

    /// Jumps if the truth of a condition is `wanted`. `line` is where a plain value is tested.
    pub fn jump_on(
        &mut self,
        mut id: ExprId,
        mut wanted: bool,
        mut target: Label,
        line: u32,
    ) -> Result<()> {
        // The right operands on the way down to the leftmost, each with the label that follows it.
        let mut rights = Vec::new();
        loop {
            match *self.kind(id) {
                Kind::Unary(Unary::Not, operand) => (id, wanted) = (operand, !wanted),
                ref logical @ (Kind::And(left, right) | Kind::Or(left, right)) => {
                    let decides = matches!(logical, Kind::Or(..));
                    let after = (decides != wanted).then(|| self.label());
                    rights.push((right, wanted, target, after, self.chunk[id].line));
                    (id, wanted, target) = (left, decides, after.unwrap_or(target));
                }
                _ => break,
            }
        }
        self.test(
            id,
            wanted,
            target,
            rights.last().map_or(line, |next| next.4),
        )?;
        while let Some((right, wanted, target, after, _)) = rights.pop() {
            self.jump_on(
                right,
                wanted,
                target,
                rights.last().map_or(line, |next| next.4),
            )?;
            after.into_iter().for_each(|after| self.bind(after));
        }
        Ok(())
    }

    fn test(&mut self, id: ExprId, wanted: bool, target: Label, mut line: u32) -> Result<()> {
        let expected = match *self.kind(id) {
            Kind::Constant(constant) => {
                if wanted != matches!(constant, Constant::Nil | Constant::Bool(false)) {
                    self.branch(line).jump(target);
                }
                return Ok(());
            }
            Kind::Binary(comparison, left, right)
                if !matches!(comparison, Binary::Arithmetic(_)) =>
            {
                line = self.chunk[id].line;
                self.value(left)?;
                self.compare(comparison, right, line, Subject::Evaluating(id))?
            }
            _ => {
                self.value(id)?;
                self.at(line).is_truthy();
                true
            }
        };
        if expected == wanted {
            self.branch(line).jump_if(target)
        } else {
            self.branch(line).jump_unless(target)
        };
        Ok(())
    }
}
