//! `SCORIA_CHECK=bounds`: each access is tested against the buffers or variables that its pointer may
//! come from. One that lies in none of them is left out, and the first such is reported.
//!
//! A pointer that was made from an integer, or that leads to an image or to program-scope data, is
//! not checked.

use std::mem::offset_of;

use scoria_interface::{ArgumentKind, BoundsInputs, KernelInfo, Overrun};
use scoria_ir::analysis::Origins;
use scoria_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, Inst, MemoryAccess, Module, ObjectId, Op, Ordering,
    Predicate, Query, Scope, Space, Type, Value, Values,
};

use super::signature::reserve;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Argument { index: u32, offset: u32 },
    Variable { object: ObjectId, bytes: u32 },
    Unknown,
}

/// An access, as seen from one origin. All are 64-bit.
struct Place {
    argument: Value,
    offset: Value,
    size: Value,
}

/// The module's objects have been placed.
pub fn check(module: &mut Module, info: &mut KernelInfo) {
    let inputs = BoundsInputs {
        report_offset: reserve(&mut info.block_bytes, 8, 8),
        sizes_offset: reserve(&mut info.block_bytes, 8 * info.arguments.len() as u32, 8),
    };
    (module.block_bytes, info.bounds) = (info.block_bytes, Some(inputs));
    let origins =
        Origins::of(module, Origin::Unknown, |_, inst| match inst.op {
            Op::PtrAdd | Op::Select => None,
            Op::ObjectAddress(object) => {
                Some(Origin::Variable { object, bytes: module.objects[object].bytes })
            }
            Op::Argument { offset } => {
                let index = info.arguments.iter().position(|argument| {
                    argument.offset == offset
                        && matches!(
                            argument.kind,
                            ArgumentKind::Buffer { .. } | ArgumentKind::Local { .. }
                        )
                });
                Some(index.map_or(Origin::Unknown, |index| Origin::Argument {
                    index: index as u32,
                    offset,
                }))
            }
            _ => Some(Origin::Unknown),
        });
    for (id, function) in &mut module.functions {
        function.rewrite(|b, inst| {
            let (Op::Load(_) | Op::Store(_) | Op::Atomic(..)) = inst.op else { return None };
            let places =
                origins.get(id, inst.args[0]).iter().map(|&origin| place(b, inst, origin, inputs));
            let places = places.collect::<Option<Vec<_>>>()?;
            Some(guard(b, inst, places.first()?, &places, inputs))
        });
    }
}

fn place(b: &mut Builder, inst: &Inst, origin: Origin, inputs: BoundsInputs) -> Option<Place> {
    let ty = b.ty(inst.args[0]);
    let (argument, start, size) = match origin {
        Origin::Argument { index, offset } => {
            let size =
                b.op(Op::Argument { offset: inputs.sizes_offset + 8 * index }, &[], Type::I64);
            (index.into(), Op::Argument { offset }, size)
        }
        Origin::Variable { object, bytes } => {
            (Overrun::VARIABLE, Op::ObjectAddress(object), b.constant(Type::I64, bytes.into()))
        }
        Origin::Unknown => return None,
    };
    let ends = [inst.args[0], b.op(start, &[], ty)];
    let [pointer, start] = ends.map(|end| b.cast(CastOp::PtrToInt, end, ty.as_integer()));
    let offset = b.binary(BinaryOp::Sub, pointer, start);
    let offset = b.resize(CastOp::SExt, offset, Type::I64);
    Some(Place { argument: b.constant(Type::I64, argument), offset, size })
}

fn guard(
    b: &mut Builder,
    inst: &Inst,
    blamed: &Place,
    places: &[Place],
    inputs: BoundsInputs,
) -> Values {
    let types = b.function.types(&inst.results);
    let bytes = inst.accessed_values().iter().map(|&number| u64::from(b.ty(number).bytes())).sum();
    let mut is_inside = b.constant(Type::Bool, 0);
    for &Place { offset, size, .. } in places {
        let end = b.binary_constant(BinaryOp::Add, offset, bytes);
        let [starts, ends] = [offset, end].map(|at| b.compare(Predicate::ULe, at, size));
        let fits = b.binary(BinaryOp::And, starts, ends);
        is_inside = b.binary(BinaryOp::Or, is_inside, fits);
    }
    let refuse = |b: &mut Builder| {
        report(b, inst, bytes, blamed, inputs);
        types.iter().map(|&ty| b.constant(ty, 0)).collect()
    };
    b.if_else(is_inside, |b| b.inst(inst.op, inst.flags, &inst.args, &types), refuse)
}

fn report(b: &mut Builder, inst: &Inst, bytes: u64, place: &Place, inputs: BoundsInputs) {
    let report = b.op(Op::Argument { offset: inputs.report_offset }, &[], Type::Ptr(Space::Global));
    let (claim, one) = (
        Op::Atomic(AtomicOp::Exchange, Ordering::Relaxed, Scope::Device),
        b.constant(Type::I32, 1),
    );
    let claimed = b.op(claim, &[report, one], Type::I32);
    let is_first = b.compare_constant(Predicate::Eq, claimed, 0);
    let describe = |b: &mut Builder| {
        let writes = inst.op.writes_memory();
        let mut fields = vec![
            (offset_of!(Overrun, line), b.constant(Type::I64, inst.flags.line.into())),
            (offset_of!(Overrun, writes), b.constant(Type::I64, writes.into())),
            (offset_of!(Overrun, bytes), b.constant(Type::I64, bytes)),
            (offset_of!(Overrun, argument), place.argument),
            (offset_of!(Overrun, offset), place.offset),
            (offset_of!(Overrun, size), place.size),
        ];
        fields.extend((0..3).map(|d| {
            let id = b.op(Op::Query(Query::GlobalId(d)), &[], Type::I64);
            (offset_of!(Overrun, global_id) + 8 * usize::from(d), id)
        }));
        for (offset, value) in fields {
            let pointer = b.ptr_add_constant(report, offset as i64);
            b.store(MemoryAccess::aligned(8), pointer, &[value]);
        }
        Values::new()
    };
    b.if_else(is_first, describe, |_| Values::new());
}
