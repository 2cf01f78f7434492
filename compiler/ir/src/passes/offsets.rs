//! Rebuilds each address as a root, a 32-bit offset and a constant displacement.
//!
//! When every buffer is under 2 GiB, the distance from a pointer into one to any other place in it
//! is known from its low 32 bits. So indices need no 64-bit lanes, and a wrap or a widening in the
//! source's arithmetic no longer hides that lanes are evenly spaced. Pulling the constants out lets
//! neighbouring accesses share one offset.
//!
//! The pass computes the low half of every integer and pointer, in that form, beside the original.
//! What the accesses do not need is left for `simplify` to remove.

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::{BinaryOp, BlockId, Builder, CastOp, Function, Inst, Op, Space, Type, Value, Values};

/// A larger constant stays in the offset: the sum must not wrap where the parts would not.
pub const LARGEST_DISPLACEMENT: i64 = 1 << 22;

const GLOBAL: Type = Type::Ptr(Space::Global);

/// `root + variable + constant`, where all but the root is modulo 2^32.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// Only pointers have one.
    root: Option<Value>,
    variable: Option<Value>,
    constant: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Addressing {
    /// All buffers are under 2 GiB. If not, global addresses stay as they are.
    pub small_buffers: bool,
    /// Local and private addresses keep a root too, which tells their object.
    pub roots_everywhere: bool,
}

#[derive(Default)]
struct Narrowing {
    addressing: Addressing,
    low: SecondaryMap<Value, Option<Sum>>,
    /// The high half of a 64-bit value whose low half is zero. LLVM writes a sign extension as a
    /// shift up and a shift down, and moves arithmetic between the two.
    high: SecondaryMap<Value, Option<Sum>>,
}

pub fn narrow_addresses(function: &mut Function, addressing: Addressing) {
    let mut narrowing = Narrowing { addressing, ..Narrowing::default() };
    let order = Cfg::of(function).order;
    let mut twinned = SecondaryMap::<BlockId, Vec<usize>>::new();
    for &block in &order {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let builder = &mut Builder { function, block };
        for (index, param) in builder.function.blocks[block].params.clone().into_iter().enumerate()
        {
            if block != order[0] && matches!(builder.ty(param), Type::I64 | GLOBAL) {
                narrowing.twin_param(builder, param);
                twinned[block].push(index);
            } else {
                narrowing.low[param] = narrowing.opaque(builder, param);
            }
        }
        for inst in insts {
            narrowing.visit(builder, inst);
        }
    }

    for &block in &order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let builder = &mut Builder { function, block };
        for edge in terminator.edges_mut() {
            for &index in &twinned[edge.target] {
                let sum = narrowing.low(builder, edge.args[index]);
                edge.args.extend(sum.root);
                edge.args.push(offset(builder, sum));
            }
        }
        builder.terminate(terminator);
    }
}

impl Narrowing {
    fn twin_param(&mut self, builder: &mut Builder, param: Value) {
        let is_pointer = builder.ty(param) == GLOBAL;
        let root = is_pointer.then(|| builder.function.add_param(builder.block, GLOBAL));
        let variable = Some(builder.function.add_param(builder.block, Type::I32));
        self.low[param] = Some(Sum { root, variable, constant: 0 });
    }

    fn visit(&mut self, builder: &mut Builder, mut inst: Inst) {
        if let Op::Load(_) | Op::Store(_) | Op::Atomic(..) = inst.op
            && (self.addressing.small_buffers || builder.ty(inst.args[0]) != GLOBAL)
        {
            let sum = self.low(builder, inst.args[0]);
            inst.args[0] = address(builder, sum, builder.ty(inst.args[0]));
        }
        builder.push(inst.clone());
        for &result in &inst.results {
            let ty = builder.ty(result);
            if matches!(ty, Type::I32 | Type::I64 | Type::Ptr(_)) {
                self.high[result] =
                    (ty == Type::I64).then(|| self.high_of(builder, &inst)).flatten();
                self.low[result] =
                    self.low_of(builder, &inst).or_else(|| self.opaque(builder, result));
            }
        }
    }

    fn has_root(&self, ty: Type) -> bool {
        ty == GLOBAL || self.addressing.roots_everywhere && ty.space().is_some()
    }

    /// The low half of a value that cannot be taken apart, if its type has one.
    fn opaque(&self, builder: &mut Builder, value: Value) -> Option<Sum> {
        Some(match builder.ty(value) {
            ty if self.has_root(ty) => Sum { root: Some(value), ..Sum::default() },
            Type::Ptr(_) => variable(builder.cast(CastOp::PtrToInt, value, Type::I32)),
            Type::I32 | Type::I64 => variable(builder.resize(CastOp::ZExt, value, Type::I32)),
            _ => return None,
        })
    }

    fn low(&self, builder: &Builder, value: Value) -> Sum {
        match builder.function.as_constant(value) {
            Some(_) if self.has_root(builder.ty(value)) => {
                Sum { root: Some(value), ..Sum::default() }
            }
            Some(bits) => Sum { constant: bits as u32, ..Sum::default() },
            None => self.low[value].expect("a definition is visited before its uses"),
        }
    }

    fn high(&self, builder: &Builder, value: Value) -> Option<Sum> {
        match builder.function.as_constant(value) {
            Some(bits) if bits as u32 == 0 => {
                Some(Sum { constant: (bits >> 32) as u32, ..Sum::default() })
            }
            _ => self.high[value],
        }
    }

    /// `None` if there is no better way to the low half than to compute the whole.
    fn low_of(&self, builder: &mut Builder, inst: &Inst) -> Option<Sum> {
        let args = &inst.args;
        let ty = builder.ty(inst.results[0]);
        let constant = args.get(1).and_then(|&arg| builder.function.as_constant(arg));
        let operands = |builder: &Builder| (self.low(builder, args[0]), self.low(builder, args[1]));
        Some(match inst.op {
            Op::PtrAdd | Op::Binary(BinaryOp::Add) => add(builder, operands(builder)),
            Op::Binary(BinaryOp::Sub) => subtract(builder, operands(builder)),
            Op::Binary(BinaryOp::Mul) => multiply(builder, operands(builder)),
            Op::Binary(BinaryOp::Shl) => shift_up(builder, self.low(builder, args[0]), constant?),
            Op::Binary(BinaryOp::LShr | BinaryOp::AShr) => {
                shift_up(builder, self.high(builder, args[0])?, 32u64.checked_sub(constant?)?)
            }
            Op::Binary(BinaryOp::And) if constant.is_some_and(|mask| mask as u32 == u32::MAX) => {
                self.low(builder, args[0])
            }
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)) if ty == Type::I64 => {
                let (x, y) = operands(builder);
                let (x, y) = (offset(builder, x), offset(builder, y));
                variable(builder.binary(op, x, y))
            }
            Op::Select if ty.bits() == 64 => {
                let (x, y) = (self.low(builder, args[1]), self.low(builder, args[2]));
                let root = x.root.zip(y.root).map(|(x, y)| builder.select(args[0], x, y));
                let (x, y) = (offset(builder, x), offset(builder, y));
                Sum { root, ..variable(builder.select(args[0], x, y)) }
            }
            Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)) if builder.ty(args[0]).bits() < 32 => {
                variable(builder.cast(op, args[0], Type::I32))
            }
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => self.low(builder, args[0]),
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr)
                if ty.bits() == 32 && !self.addressing.roots_everywhere =>
            {
                self.low(builder, args[0])
            }
            _ => return None,
        })
    }

    fn high_of(&self, builder: &mut Builder, inst: &Inst) -> Option<Sum> {
        let Op::Binary(op) = inst.op else { return None };
        let (x, y) = (inst.args[0], inst.args[1]);
        let (high_x, high_y) = (self.high(builder, x), self.high(builder, y));
        Some(match op {
            BinaryOp::Add => add(builder, high_x.zip(high_y)?),
            BinaryOp::Sub => subtract(builder, high_x.zip(high_y)?),
            BinaryOp::Mul if high_x.is_some() => multiply(builder, (high_x?, self.low(builder, y))),
            BinaryOp::Mul => multiply(builder, (self.low(builder, x), high_y?)),
            BinaryOp::Shl => {
                let bits = builder.function.as_constant(y)?.checked_sub(32)?;
                shift_up(builder, self.low(builder, x), bits)
            }
            _ => return None,
        })
    }
}

fn variable(value: Value) -> Sum {
    Sum { variable: Some(value), ..Sum::default() }
}

/// All of `sum` but its root, as one value.
fn offset(builder: &mut Builder, sum: Sum) -> Value {
    match sum.variable {
        Some(variable) if sum.constant == 0 => variable,
        Some(variable) => builder.binary_constant(BinaryOp::Add, variable, sum.constant.into()),
        None => builder.constant(Type::I32, sum.constant.into()),
    }
}

fn address(builder: &mut Builder, sum: Sum, ty: Type) -> Value {
    let displacement = i64::from(sum.constant as i32);
    let displacement = if displacement.abs() <= LARGEST_DISPLACEMENT { displacement } else { 0 };
    let rest = Sum { constant: sum.constant.wrapping_sub(displacement as u32), ..sum };
    let offset = offset(builder, rest);
    let base = match sum.root {
        Some(root) => {
            let offset = builder.resize(CastOp::SExt, offset, ty.as_integer());
            builder.ptr_add(root, offset)
        }
        None => builder.cast(CastOp::IntToPtr, offset, ty),
    };
    builder.ptr_add_constant(base, displacement)
}

fn add(builder: &mut Builder, (x, y): (Sum, Sum)) -> Sum {
    let terms: Values = x.variable.into_iter().chain(y.variable).collect();
    let variable = terms.into_iter().reduce(|x, y| builder.binary(BinaryOp::Add, x, y));
    Sum { root: x.root, variable, constant: x.constant.wrapping_add(y.constant) }
}

fn subtract(builder: &mut Builder, (x, y): (Sum, Sum)) -> Sum {
    let variable = y.variable.map(|subtrahend| {
        let minuend = offset(builder, Sum { constant: 0, ..x });
        builder.binary(BinaryOp::Sub, minuend, subtrahend)
    });
    Sum {
        root: None,
        variable: variable.or(x.variable),
        constant: x.constant.wrapping_sub(y.constant),
    }
}

fn multiply(builder: &mut Builder, (x, y): (Sum, Sum)) -> Sum {
    let (sum, factor) = match (x.variable, y.variable) {
        (_, None) => (x, y.constant),
        (None, _) => (y, x.constant),
        _ => {
            let (x, y) = (offset(builder, x), offset(builder, y));
            return variable(builder.binary(BinaryOp::Mul, x, y));
        }
    };
    let scale = |variable| builder.binary_constant(BinaryOp::Mul, variable, factor.into());
    Sum {
        root: None,
        variable: sum.variable.map(scale),
        constant: sum.constant.wrapping_mul(factor),
    }
}

fn shift_up(builder: &mut Builder, sum: Sum, bits: u64) -> Sum {
    let factor = if bits < 32 { 1 << bits } else { 0 };
    multiply(builder, (sum, Sum { constant: factor, ..Sum::default() }))
}
