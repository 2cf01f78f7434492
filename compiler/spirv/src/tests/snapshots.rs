//! Whole modules, so that a change to the back end can be read as a diff.

use insta::assert_snapshot;
use scoria_ir::{
    BinaryOp, Builder, Edge, Fence, Flags, MemoryAccess, Module, ObjectId, Op, Predicate, Query,
    Scope, Space, Terminator, TernaryOp, Type, Value,
};

use super::{argument, bare, full, kernel, output, text};

fn object(builder: &mut Builder, number: u32, space: Space) -> Value {
    builder.op(Op::ObjectAddress(ObjectId::from_u32(number)), &[], Type::Ptr(space))
}

fn element(builder: &mut Builder, base: Value, index: Value, size: u32) -> Value {
    let ty = builder.ty(index);
    let args = [index, builder.constant(ty, size.into())];
    let flags = Flags { no_signed_wrap: true, ..Flags::default() };
    let offset = builder.inst(Op::Binary(BinaryOp::Mul), flags, &args, &[ty])[0];
    builder.ptr_add(base, offset)
}

#[test]
fn counted_loop_over_a_vector() {
    let module = kernel(|builder| {
        let source = argument(builder, 8, Type::Ptr(Space::Global));
        let id = builder.op(Op::Query(Query::GlobalId(0)), &[], Type::I64);
        let pointer = element(builder, source, id, 16);
        let access = MemoryAccess { invariant: true, ..MemoryAccess::aligned(16) };
        let vector = builder.load(access, pointer, Type::F32, 4);
        let [body, exit] = [(); 2].map(|()| builder.function.new_block());
        let zero = builder.constant(Type::I32, 0);
        builder.terminate(Terminator::jump(body, [zero, vector[0]].into()));

        builder.block = body;
        let [count, sum] = [Type::I32, Type::F32].map(|ty| builder.function.add_param(body, ty));
        let sum =
            builder.op(Op::Ternary(TernaryOp::MulAdd), &[sum, vector[1], vector[3]], Type::F32);
        let count = builder.binary_constant(BinaryOp::Add, count, 1);
        let again = builder.compare_constant(Predicate::ULt, count, 100);
        let edges = [(body, [count, sum].into()), (exit, [].into())];
        builder.terminate(Terminator::Branch(
            again,
            edges.map(|(target, args)| Edge { target, args }),
        ));

        builder.block = exit;
        output(builder, sum);
    });
    assert_snapshot!(text(module, &bare()));
}

/// Writes a byte of local memory, and after a barrier reads two floats.
fn mixed_local_widths() -> Module {
    kernel(|builder| {
        let base = object(builder, 2, Space::Local);
        let id = builder.op(Op::Query(Query::LocalId(0)), &[], Type::I32);
        let (place, byte) = (builder.ptr_add(base, id), builder.from_bits(id, Type::I8));
        builder.store(MemoryAccess::aligned(1), place, &[byte]);
        let barrier = Op::Barrier(Fence { global: false, scope: Scope::Group });
        builder.inst(barrier, Flags::default(), &[], &[]);
        let place = element(builder, base, id, 8);
        let place = builder.ptr_add_constant(place, 16);
        let pair = builder.load(MemoryAccess::aligned(8), place, Type::F32, 2);
        let sum = builder.binary(BinaryOp::FAdd, pair[0], pair[1]);
        output(builder, sum);
    })
}

#[test]
fn local_memory_as_views() {
    assert_snapshot!(text(mixed_local_widths(), &full()));
}

#[test]
fn local_memory_as_words() {
    assert_snapshot!(text(mixed_local_widths(), &bare()));
}

#[test]
fn private_objects_share_an_array_only_when_a_pointer_may_reach_both() {
    let arrays = |third: fn(&mut Builder, [Value; 2]) -> Value| {
        let module = kernel(|builder| {
            let objects = [0, 1].map(|number| object(builder, number, Space::Private));
            for pointer in [objects[0], objects[1], third(builder, objects)] {
                let byte = builder.load(MemoryAccess::aligned(1), pointer, Type::I8, 1)[0];
                output(builder, byte);
            }
        });
        let text = text(module, &bare());
        text.lines().filter(|line| line.contains("OpVariable") && line.ends_with("Private")).count()
    };
    assert_eq!(arrays(|builder, [first, _]| builder.ptr_add_constant(first, 5)), 2);
    let chosen = |builder: &mut Builder, [first, second]: [Value; 2]| {
        let choice = argument(builder, 8, Type::I32);
        let choice = builder.from_bits(choice, Type::Bool);
        builder.select(choice, first, second)
    };
    assert_eq!(arrays(chosen), 1);
    let rebuilt = |builder: &mut Builder, objects: [Value; 2]| {
        let [first, second] = objects.map(|pointer| builder.to_bits(pointer, Type::I32));
        let larger = builder.binary(BinaryOp::UMax, first, second);
        builder.from_bits(larger, Type::Ptr(Space::Private))
    };
    assert_eq!(arrays(rebuilt), 1);
}
