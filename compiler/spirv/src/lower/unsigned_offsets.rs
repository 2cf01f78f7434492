//! Makes the 32-bit offset from the start of a buffer unsigned, as GPUs add such an offset to a
//! base within the access itself. It needs small buffers and narrowed addresses.
//!
//! Beside a displacement an offset can be negative by as much, so it is raised by the largest
//! displacement, and the displacement is lowered to match.

use cranelift_entity::SecondaryMap;
use scoria_ir::passes::LARGEST_DISPLACEMENT;
use scoria_ir::{BinaryOp, CastOp, Function, Inst, Op, Type, Value};

pub fn run(function: &mut Function) {
    let mut definitions = SecondaryMap::<Value, Option<Inst>>::new();
    for inst in function.insts().filter(|inst| inst.op.is_pure()) {
        definitions[inst.results[0]] = Some(inst.clone());
    }
    let operands = |value: Value, op: Op| {
        definitions[value].as_ref().filter(|inst| inst.op == op).map(|inst| &inst.args)
    };
    function.rewrite(|b, inst| {
        let (Op::Load(_) | Op::Store(_) | Op::Atomic(..)) = inst.op else { return None };
        let outer = operands(inst.args[0], Op::PtrAdd)?;
        let (sum, displacement) = match b.function.as_constant(outer[1]) {
            Some(bits) => (operands(outer[0], Op::PtrAdd)?, bits as i64),
            None => (outer, 0),
        };
        let offset = operands(sum[1], Op::Cast(CastOp::SExt))?[0];
        // Any other root may lie in the middle of its buffer.
        let Op::Argument { .. } = definitions[sum[0]].as_ref()?.op else { return None };
        if (b.ty(offset), b.ty(sum[1])) != (Type::I32, Type::I64) {
            return None;
        }
        let raised = b.binary_constant(BinaryOp::Add, offset, LARGEST_DISPLACEMENT as u64);
        let raised = b.cast(CastOp::ZExt, raised, Type::I64);
        let base = b.ptr_add(sum[0], raised);
        let mut args = inst.args.clone();
        args[0] = b.ptr_add_constant(base, displacement - LARGEST_DISPLACEMENT);
        Some(b.inst(inst.op, inst.flags, &args, &b.function.types(&inst.results)))
    });
}
