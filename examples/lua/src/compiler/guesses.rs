//! Guessing which keys are integers. A wrong guess only costs time.

use super::emitter::Emitter;
use crate::number::Number;
use crate::syntax::ast::{Binary, Constant, ExprId, Kind, Place, Unary};

impl Emitter<'_> {
    fn position_of(&self, place: Place) -> usize {
        match place {
            Place::Local(variable) => variable as usize,
            Place::Upvalue(index) => self.function.variables.len() + usize::from(index),
        }
    }

    pub fn note_number(&mut self, place: Place) {
        let position = self.position_of(place);
        self.numbers[position] = true;
    }

    /// Takes the operands of arithmetic for numbers.
    pub fn note_operands(&mut self, operands: [ExprId; 2]) {
        for operand in operands {
            if let Kind::Variable(place) = *self.kind(operand) {
                self.note_number(place);
            }
        }
    }

    pub fn seems_a_number(&self, id: ExprId) -> bool {
        match *self.kind(id) {
            Kind::Variable(place) => self.numbers[self.position_of(place)],
            Kind::Constant(Constant::Number(Number::Int(_)))
            | Kind::Binary(Binary::Arithmetic(_), ..)
            | Kind::Unary(Unary::Length, _) => true,
            _ => false,
        }
    }
}
