//! Writes each instruction once for the tile or once for each row, as its shape asks.

use scoria_ir::{FunctionId, Inst, Op, Scope, Type};

use super::Context;
use super::arithmetic::Arithmetic;
use super::operand::{Operand, POINTER, list};
use super::values::{Emitter, Item};

impl Emitter<'_> {
    pub fn instruction(&mut self, inst: &Inst) {
        match inst.op {
            // These are made where they are used.
            Op::Argument { .. } | Op::Query(_) => {}
            Op::Load(access) => self.load(inst, access),
            Op::Store(access) => self.store(inst, access),
            Op::Atomic(op, ordering, _) => self.atomic(inst, op, ordering),
            Op::Fence(fence) | Op::Barrier(fence) => {
                // One thread runs the whole group.
                if fence.global && fence.scope == Scope::Device {
                    self.writer.line("fence seq_cst");
                }
            }
            Op::SubGroup(op) => self.sub_group(op, inst),
            Op::Call(callee) => self.call(inst, callee),
            _ => self.arithmetic(inst),
        }
    }

    fn arithmetic(&mut self, inst: &Inst) {
        let result = inst.results[0];
        let (shape, ty) = (self.plan.shape(result), self.function.ty(result));
        let mut args: Vec<_> = inst.args.iter().map(|&arg| self.convert(arg, shape)).collect();
        // Between masks, a scalar condition would become a branch, and a vector one is an `and`.
        if inst.op == Op::Select && ty != Type::Bool && self.plan.shape(inst.args[0]).is_scalar() {
            args[0].fill(self.part(inst.args[0], 0));
        }
        if inst.op.is_integer_division() && !shape.is_scalar() {
            for (divisor, mask) in args[1].iter_mut().zip(self.masks_for(shape.shared)) {
                *divisor = self.safe_divisor(divisor, &mask);
            }
        }
        let isa = self.context.variant.isa;
        let mut arithmetic = Arithmetic { writer: &mut self.writer, isa, flags: inst.flags };
        let parts = (0..args[0].len()).map(|row| {
            let operands: Vec<_> = args.iter().map(|parts| parts[row].clone()).collect();
            arithmetic.emit(inst.op, &operands, ty)
        });
        let parts = parts.collect();
        self.define(Item::Value(result), parts);
    }

    fn safe_divisor(&mut self, divisor: &Operand, mask: &Operand) -> Operand {
        let [zero, minus_one] = [0, u64::MAX].map(|bits| divisor.ty.constant(bits));
        if divisor.is_constant() && *divisor != zero && *divisor != minus_one {
            return divisor.clone();
        }
        let active = if divisor.ty.lanes.is_some() { mask.clone() } else { self.writer.any(mask) };
        self.writer.select(&active, divisor, &divisor.ty.constant(1))
    }

    fn call(&mut self, inst: &Inst, callee: FunctionId) {
        let context = self.context;
        let mut args: Vec<_> = Context::tile_params().chain(self.mask()).collect();
        for (&arg, &param) in inst.args.iter().zip(context.module.functions[callee].params()) {
            args.extend(self.convert(arg, context.plan.functions[callee].shape(param)));
        }
        let ty = context.result_struct(callee);
        let whole = self
            .writer
            .value(POINTER, format_args!("call fastcc {ty} @{callee}({})", list(args)))
            .name;
        let mut index = 0..;
        for (&result, types) in inst.results.iter().zip(context.result_parts(callee)) {
            let part = |(part, index)| {
                self.writer.value(part, format_args!("extractvalue {ty} {whole}, {index}"))
            };
            let parts = types.into_iter().zip(&mut index).map(part).collect();
            self.define(Item::Value(result), parts);
        }
    }
}
