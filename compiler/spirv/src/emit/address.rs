//! Turns the byte address of a local or private access into an array index.
//!
//! Shifting the finished address would hide its constant part from the driver, which could then
//! neither fold it into the access nor join neighbouring accesses. So each pointer is also kept as
//! a variable and a constant, and the two are scaled apart. Drivers cancel the shift of the
//! variable against their own when they can see that its low bits are zero.

use rspirv::spirv::{self, Word};
use scoria_interface::{FIRST_ADDRESS, LOCAL_ARGUMENT_ALIGNMENT};
use scoria_ir::{Inst, Op, Space, Type, Value};

use super::function::Emitter;

/// Below this, a constant part cannot make the variable part of a valid address wrap.
const LARGEST_CONSTANT: i64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Address {
    variable: Option<Word>,
    constant: i64,
}

impl Emitter<'_, '_> {
    /// The index of the element of `size` bytes at `pointer + offset`.
    pub fn index(&mut self, pointer: Value, offset: i64, size: u32) -> Word {
        let Address { variable, constant } = self.address(pointer);
        let (constant, shift) = (constant + offset, size.trailing_zeros());
        let (elements, rest) = ((constant >> shift) as u32, constant as u32 % size);
        let Some(bytes) = variable else { return self.out.word(elements) };
        let bytes = self.unless_zero(spirv::Op::IAdd, bytes, rest);
        let variable = self.unless_zero(spirv::Op::ShiftRightArithmetic, bytes, shift);
        self.unless_zero(spirv::Op::IAdd, variable, elements)
    }

    /// Follows an instruction that has been written. What no access needs is dropped later, with
    /// the rest of the unused code.
    pub fn track_address(&mut self, inst: &Inst) {
        let [result] = inst.results[..] else { return };
        let address = match (inst.op, self.function.ty(result)) {
            (Op::ObjectAddress(object), _) => Address {
                variable: None,
                constant: self.shader.module.objects[object].address.into(),
            },
            (Op::Argument { .. }, Type::Ptr(Space::Local)) => {
                let pointer = self.value(result);
                let start = self.unless_zero(spirv::Op::ISub, pointer, FIRST_ADDRESS);
                let mask = !(LOCAL_ARGUMENT_ALIGNMENT - 1);
                let start = self.unless_zero(spirv::Op::BitwiseAnd, start, mask);
                Address { variable: Some(start), constant: FIRST_ADDRESS.into() }
            }
            (Op::PtrAdd, Type::Ptr(Space::Local | Space::Private)) => {
                let [x, y] = [0, 1].map(|index| self.address(inst.args[index]));
                let variables = x.variable.into_iter().chain(y.variable);
                Address {
                    variable: variables
                        .reduce(|x, y| self.out.op(spirv::Op::IAdd, Type::I32, &[x, y])),
                    constant: x.constant + y.constant,
                }
            }
            _ => return,
        };
        self.addresses[result] = (address.constant.abs() < LARGEST_CONSTANT).then_some(address);
    }

    fn address(&mut self, value: Value) -> Address {
        self.addresses[value].unwrap_or_else(|| match self.function.as_constant(value) {
            Some(bits) => Address { variable: None, constant: Type::I32.sign_extend(bits) },
            None => Address { variable: Some(self.value(value)), constant: 0 },
        })
    }

    fn unless_zero(&mut self, op: spirv::Op, x: Word, y: u32) -> Word {
        if y == 0 { x } else { self.out.op_constant(op, Type::I32, x, y.into()) }
    }
}
