//! Seeded random kernels. What one does shows in its trace and in the memory that it writes.

use cranelift_entity::SecondaryMap;
use fastrand::Rng;

use crate::analysis::{Cfg, Dominators};
use crate::passes::compact::compact;
use crate::*;

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const SPACES: [Space; 3] = [Space::Private, Space::Local, Space::Global];

pub fn kernel(build: impl FnOnce(&mut Builder)) -> Module {
    let mut function = Function::new("test".into(), Vec::new());
    build(&mut Builder { block: function.entry(), function: &mut function });
    let functions = [function].into_iter().collect();
    let module = Module { functions, objects: Default::default(), block_bytes: 8 };
    verify(&module).unwrap();
    module
}

pub fn pick<T: Copy>(rng: &mut Rng, list: &[T]) -> T {
    list[rng.usize(..list.len())]
}

pub fn trace(b: &mut Builder, value: Value) {
    let null = b.constant(Type::Ptr(Space::Global), 0);
    b.store(MemoryAccess { volatile: true, ..MemoryAccess::aligned(1) }, null, &[value]);
}

/// A constant, or a value from `scope` made to fit `ty`.
fn operand(b: &mut Builder, rng: &mut Rng, scope: &[Value], ty: Type) -> Value {
    if rng.u8(..4) == 0 {
        let any = rng.u64(..);
        return b.constant(ty, pick(rng, &[0, 1, u64::MAX, any]));
    }
    let value = pick(rng, scope);
    b.resize(pick(rng, &[CastOp::ZExt, CastOp::SExt]), value, ty)
}

fn condition(b: &mut Builder, rng: &mut Rng, scope: &[Value]) -> Value {
    use Predicate::*;
    let ty = pick(rng, &INTEGERS);
    let [x, y] = [(); 2].map(|()| operand(b, rng, scope, ty));
    b.compare(pick(rng, &[Eq, Ne, ULt, ULe, SLt, SLe]), x, y)
}

fn computation(b: &mut Builder, rng: &mut Rng, scope: &[Value]) -> Value {
    use BinaryOp::*;
    let ty = pick(rng, &INTEGERS);
    let [x, y] = [(); 2].map(|()| operand(b, rng, scope, ty));
    match rng.u8(..6) {
        0 => {
            let condition = condition(b, rng, scope);
            b.select(condition, x, y)
        }
        1 => {
            let amount = b.binary_constant(And, y, 7);
            b.binary(pick(rng, &[Shl, LShr, AShr]), x, amount)
        }
        2 => b.op(
            Op::Ternary(pick(rng, &[TernaryOp::FunnelShl, TernaryOp::FunnelShr])),
            &[x, y, y],
            ty,
        ),
        _ => b.binary(pick(rng, &[Add, Sub, Mul, UMulHigh, And, Or, Xor, UMin, SMax]), x, y),
    }
}

/// Any graph, with values used wherever they are in scope.
pub fn tangle(seed: u64) -> Module {
    let rng = &mut Rng::with_seed(seed);
    kernel(|b| {
        let input = b.op(Op::Argument { offset: 0 }, &[], Type::I64);
        let blocks: Vec<_> = (0..rng.usize(2..14)).map(|_| b.function.new_block()).collect();
        for (index, &block) in [b.block].iter().chain(&blocks).enumerate() {
            let next = blocks[index.min(blocks.len() - 1)];
            let edges = [next, pick(rng, &blocks)].map(Edge::to);
            b.function.blocks[block].terminator = match rng.u8(..12) {
                0 if index > 0 => Terminator::default(),
                1 | 2 => Terminator::Jump(edges[rng.usize(..2)].clone()),
                _ => Terminator::Branch(input, edges),
            };
            for _ in 0..rng.usize(..3).min(index) {
                b.function.add_param(block, pick(rng, &INTEGERS));
            }
        }
        let cfg = Cfg::of(b.function);
        let dominators = Dominators::of(&cfg);
        let mut scopes = SecondaryMap::<_, Vec<_>>::new();
        for &block in &cfg.order {
            let mut scope = dominators.parent[block].map_or(vec![input], |up| scopes[up].clone());
            scope.extend_from_slice(&b.function.blocks[block].params);
            b.block = block;
            for _ in 0..rng.usize(..4) {
                let value = computation(b, rng, &scope);
                scope.push(value);
            }
            if rng.u8(..16) == 0 {
                let fence = Fence { global: false, scope: Scope::Group };
                b.inst(Op::Barrier(fence), Flags::default(), &[], &[]);
            }
            let mut terminator = b.function.blocks[block].terminator.clone();
            // Every cycle leaves a trace, so that the run ends.
            if rng.bool()
                || terminator.edges().iter().any(|edge| cfg.is_back_edge(block, edge.target))
            {
                trace(b, pick(rng, &scope));
            }
            if let Terminator::Branch(test, _) = &mut terminator {
                *test = condition(b, rng, &scope);
            }
            for edge in terminator.edges_mut() {
                let types = b.function.types(&b.function.blocks[edge.target].params);
                edge.args = types.into_iter().map(|ty| operand(b, rng, &scope, ty)).collect();
            }
            b.terminate(terminator);
            scopes[block] = scope;
        }
        compact(b.function);
    })
}

/// Loads and stores around a few bases, in every space, some through generic pointers.
pub fn accesses(seed: u64, generic: bool) -> Module {
    let rng = &mut Rng::with_seed(seed);
    kernel(|b| {
        let mut scope = vec![b.op(Op::Argument { offset: 0 }, &[], Type::I64)];
        let mut bases = Vec::new();
        for space in [pick(rng, &SPACES), pick(rng, &SPACES)] {
            let noise = operand(b, rng, &scope, space.index_type());
            let noise = b.binary_constant(BinaryOp::And, noise, 16);
            let address = b.binary_constant(BinaryOp::Add, noise, 4096);
            bases.push(b.cast(CastOp::IntToPtr, address, Type::Ptr(space)));
        }
        if generic {
            let [x, y] =
                [0, 1].map(|i| b.cast(CastOp::ChangeSpace, bases[i], Type::Ptr(Space::Generic)));
            bases = vec![x, y];
        }
        let (ty, mut offset) =
            (pick(rng, &[Type::I8, Type::I16, Type::I32, Type::F32, Type::F64]), 0);
        let (mut base, mut is_store) = (bases[0], false);
        for _ in 0..24 {
            if rng.u8(..4) == 0 {
                (base, is_store, offset) = (pick(rng, &bases), rng.bool(), rng.u32(..8) * 2);
            }
            let count = pick(rng, &[1, 1, 1, 1, 2, 3, 16]);
            let (access, pointer) =
                (MemoryAccess::aligned(16).at(offset), b.ptr_add_constant(base, offset.into()));
            offset += ty.bytes() * count as u32;
            if is_store {
                let values = (0..count).map(|_| {
                    let bits = operand(b, rng, &scope, ty.as_integer());
                    b.reinterpret(bits, ty)
                });
                let values: Values = values.collect();
                b.store(access, pointer, &values);
            } else {
                scope.extend(
                    b.load(access, pointer, ty, count)
                        .into_iter()
                        .map(|x| b.reinterpret(x, ty.as_integer())),
                );
            }
        }
        let sum = scope.into_iter().reduce(|sum, x| {
            let (x, sum) = (b.to_bits(x, Type::I64), b.binary_constant(BinaryOp::Mul, sum, 31));
            b.binary(BinaryOp::Add, sum, x)
        });
        trace(b, sum.unwrap());
    })
}
