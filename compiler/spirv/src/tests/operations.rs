//! Each operation at each type, with and without the optional features.

use scoria_interface::{FailureKind, VulkanVariant};
use scoria_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, Fence, Flags, Function, FunctionId, MemoryAccess, Op,
    Ordering, Predicate, Query, Scope, Space, Terminator, TernaryOp, Type, UnaryOp, Values,
};

use super::{argument, bare, compile, full, kernel, output};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

/// Builds and validates a kernel for either variant, given that variant's float types.
fn on_both(build: impl Fn(&mut Builder, &[Type])) {
    let all_floats = [Type::F16, Type::F32, Type::F64];
    for (variant, floats) in [(bare(), &[Type::F32][..]), (full(), &all_floats)] {
        compile(kernel(|builder| build(builder, floats)), &variant);
    }
}

fn apply(builder: &mut Builder, op: Op, operands: u32, from: Type, to: Type) {
    let args: Values = (1..=operands).map(|index| argument(builder, 8 * index, from)).collect();
    let result = builder.op(op, &args, to);
    let bits = builder.to_bits(result, Type::I64);
    output(builder, bits);
}

fn apply_all(builder: &mut Builder, ty: Type, ops: (&[UnaryOp], &[BinaryOp], &[TernaryOp])) {
    ops.0.iter().for_each(|&op| apply(builder, Op::Unary(op), 1, ty, ty));
    ops.1.iter().for_each(|&op| apply(builder, Op::Binary(op), 2, ty, ty));
    ops.2.iter().for_each(|&op| apply(builder, Op::Ternary(op), 3, ty, ty));
}

#[test]
fn integer_arithmetic() {
    use {BinaryOp::*, Predicate::*, TernaryOp::*, UnaryOp::*};
    on_both(|builder, _| {
        for ty in INTEGERS {
            let unary = [Popcount, LeadingZeros, TrailingZeros, BitReverse];
            let binary = [
                Add, Sub, Mul, UMulHigh, SMulHigh, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And,
                Or, Xor, UMin, UMax, SMin, SMax,
            ];
            apply_all(builder, ty, (&unary, &binary, &[FunnelShl, FunnelShr]));
            for predicate in [Eq, Ne, ULt, ULe, SLt, SLe] {
                apply(builder, Op::Compare(predicate), 2, ty, Type::Bool);
            }
            for wider in INTEGERS.into_iter().filter(|other| other.bits() > ty.bits()) {
                apply(builder, Op::Cast(CastOp::ZExt), 1, ty, wider);
                apply(builder, Op::Cast(CastOp::SExt), 1, ty, wider);
                apply(builder, Op::Cast(CastOp::Trunc), 1, wider, ty);
            }
        }
    });
}

#[test]
fn float_arithmetic() {
    use {BinaryOp::*, Predicate::*, TernaryOp::*, UnaryOp::*};
    on_both(|builder, floats| {
        let native = [NativeRecip, NativeRsqrt, NativeExp2, NativeLog2, NativeSin, NativeCos];
        apply_all(builder, Type::F32, (&native, &[], &[]));
        for &ty in floats {
            let unary = [FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, Rint];
            let binary = [FAdd, FSub, FMul, FDiv, FMin, FMax, CopySign];
            apply_all(builder, ty, (&unary, &binary, &[Fma, MulAdd]));
            let unordered = [FUnordered, FUnorderedEq, FUnorderedNe, FUnorderedLt, FUnorderedLe];
            for predicate in [FOrdered, FEq, FNe, FLt, FLe].into_iter().chain(unordered) {
                apply(builder, Op::Compare(predicate), 2, ty, Type::Bool);
            }
            for integer in INTEGERS {
                apply(builder, Op::Cast(CastOp::FloatToSigned), 1, ty, integer);
                apply(builder, Op::Cast(CastOp::FloatToUnsigned), 1, ty, integer);
                apply(builder, Op::Cast(CastOp::SignedToFloat), 1, integer, ty);
                apply(builder, Op::Cast(CastOp::UnsignedToFloat), 1, integer, ty);
            }
            if ty != Type::F32 {
                apply(builder, Op::Cast(CastOp::FloatResize), 1, ty, Type::F32);
                apply(builder, Op::Cast(CastOp::FloatResize), 1, Type::F32, ty);
            }
        }
    });
}

#[test]
fn loads_and_stores() {
    for space in [Space::Global, Space::Local, Space::Private] {
        on_both(|builder, floats| {
            let pointer = argument(builder, 8, Type::Ptr(space));
            for &ty in INTEGERS.iter().chain(floats) {
                for (alignment, count) in [(1, 2), (2, 1), (4, 3), (8, 1), (16, 16)] {
                    let access = MemoryAccess { alignment, volatile: count == 1, invariant: false };
                    let source = MemoryAccess { invariant: count == 3, ..access };
                    let values = builder.load(source, pointer, ty, count);
                    builder.store(access, pointer, &values);
                }
            }
        });
    }
}

#[test]
fn atomics_and_fences() {
    use {AtomicOp::*, Ordering::*};
    on_both(|builder, floats| {
        let wide = floats.contains(&Type::F64);
        let widths = [(Type::I32, Type::F32), (Type::I64, Type::F64)];
        for (space, scope) in [(Space::Global, Scope::Device), (Space::Local, Scope::Group)] {
            let pointer = argument(builder, 8, Type::Ptr(space));
            for ordering in [Relaxed, Acquire, Release, AcquireRelease, SequentiallyConsistent] {
                for &(integer, float) in &widths[..=wide.into()] {
                    let (x, y) = (argument(builder, 16, integer), argument(builder, 16, float));
                    let mut atomic = |op, args: &[_], results: &[_]| {
                        let op = Op::Atomic(op, ordering, scope);
                        builder.inst(op, Flags::default(), &[&[pointer], args].concat(), results);
                    };
                    atomic(Load, &[], &[integer]);
                    atomic(Store, &[x], &[]);
                    atomic(CompareExchange, &[x, x], &[integer]);
                    atomic(FAdd, &[y], &[float]);
                    for op in [Exchange, Add, Sub, And, Or, Xor, UMin, UMax, SMin, SMax] {
                        atomic(op, &[x], &[integer]);
                    }
                }
            }
            let fence = Fence { global: space == Space::Global, scope };
            for op in [Op::Fence(fence), Op::Barrier(fence)] {
                builder.inst(op, Flags::default(), &[], &[]);
            }
        }
    });
}

#[test]
fn inputs_spill_when_they_outgrow_the_push_constants() {
    use Query::*;
    let module = kernel(|builder| {
        let kinds = [
            GlobalId,
            GlobalOffset,
            GlobalSize,
            GroupId,
            GroupCount,
            LocalId,
            LocalSize,
            EnqueuedLocalSize,
        ];
        for query in kinds.iter().flat_map(|kind| (0..3).map(kind)).chain([WorkDimensions]) {
            apply(builder, Op::Query(query), 0, query.ty(), query.ty());
        }
    });
    let [small, large] = [bare(), full()].map(|variant| compile(module.clone(), &variant));
    assert_eq!(
        (small.input_bytes, small.spilled, large.spilled),
        (64 + 15 * 8 + 4 * 4, true, false)
    );
}

#[test]
fn calls_take_and_give_many_values() {
    let types: Vec<_> = INTEGERS.into_iter().cycle().take(300).collect();
    let mut callee = Function::new("callee".into(), types.clone());
    let params = types.iter().map(|&ty| callee.add_param(callee.entry(), ty)).collect();
    Builder { block: callee.entry(), function: &mut callee }.terminate(Terminator::Return(params));
    let mut module = kernel(|builder| {
        let args: Values = types.iter().map(|&ty| argument(builder, 8, ty)).collect();
        let call = Op::Call(FunctionId::from_u32(0));
        let results = builder.inst(call, Flags::default(), &args, &types);
        results.into_iter().for_each(|result| output(builder, result));
    });
    module.functions = [callee, module.functions[module.kernel()].clone()].into_iter().collect();
    compile(module, &bare());
}

#[test]
fn calls_that_multiply_are_shared_or_refused() {
    // Each function calls two of those before it.
    let generate = |steps_back: [usize; 2]| {
        let mut module = kernel(|_| {});
        for _ in 0..80 {
            let earlier: Vec<_> = module.functions.keys().collect();
            let callees = steps_back.map(|back| earlier[earlier.len().saturating_sub(back)]);
            let caller = kernel(|builder| {
                for callee in callees {
                    builder.inst(Op::Call(callee), Flags::default(), &[], &[]);
                }
            });
            module.functions.push(caller.functions[caller.kernel()].clone());
        }
        crate::generate(module, &bare()).map(drop).map_err(|failure| failure.kind)
    };
    assert_eq!(generate([1, 1]), Ok(()));
    assert_eq!(generate([1, 2]), Err(FailureKind::Limit));
}

#[test]
fn a_missing_feature_is_named() {
    let refusal = |variant: VulkanVariant, build: fn(&mut Builder)| {
        let failure = crate::generate(kernel(build), &variant).unwrap_err();
        assert_eq!(failure.kind, FailureKind::Program);
        failure.log
    };
    let root =
        |builder: &mut Builder| apply(builder, Op::Unary(UnaryOp::Sqrt), 1, Type::F64, Type::F64);
    assert!(refusal(bare(), root).contains("double arithmetic"));
    let count = |builder: &mut Builder| {
        let pointer = argument(builder, 0, Type::Ptr(Space::Local));
        let op = Op::Atomic(AtomicOp::Load, Ordering::Relaxed, Scope::Group);
        builder.op(op, &[pointer], Type::I64);
    };
    let variant = VulkanVariant { local_int64_atomics: false, ..full() };
    assert!(refusal(variant, count).contains("64-bit atomics"));
}
