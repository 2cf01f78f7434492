//! Each pass runs on seeded random functions, which must then do what they did before.

use cranelift_entity::SecondaryMap;
use fastrand::Rng;

use super::*;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::evaluator::Machine;
use crate::*;

const SEEDS: std::ops::Range<u64> = 0..200;
const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const SPACES: [Space; 3] = [Space::Private, Space::Local, Space::Global];

fn kernel(build: impl FnOnce(&mut Builder)) -> Module {
    let mut function = Function::new("test".into(), Vec::new());
    build(&mut Builder { block: function.entry(), function: &mut function });
    let functions = [function].into_iter().collect();
    let module = Module { functions, objects: Default::default(), block_bytes: 8 };
    verify(&module).unwrap();
    module
}

fn pick<T: Copy>(rng: &mut Rng, list: &[T]) -> T {
    list[rng.usize(..list.len())]
}

fn trace(b: &mut Builder, value: Value) {
    let null = b.constant(Type::Ptr(Space::Global), 0);
    b.store(MemoryAccess { volatile: true, ..MemoryAccess::aligned(1) }, null, &[value]);
}

fn check(seed: u64, before: &Module, pass: impl FnOnce(&mut Module)) -> Module {
    let mut after = before.clone();
    pass(&mut after);
    assert!(verify(&after).is_ok(), "seed {seed}: {:?}\n{before}\n{after}", verify(&after));
    for input in [0, seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), !seed] {
        let [expected, got] = [before, &after].map(|module| {
            let argument_block = input.to_le_bytes().into();
            let mut machine = Machine { argument_block, max_trace: 60, ..Machine::default() };
            machine.run(module);
            machine
        });
        assert!(expected == got, "seed {seed}:\n{before}\n{after}");
    }
    after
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
fn tangle(seed: u64) -> Module {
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
        compact::compact(b.function);
    })
}

/// Loads and stores around a few bases, in every space, some through generic pointers.
fn accesses(seed: u64, generic: bool) -> Module {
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

fn only(module: &Module) -> &Function {
    &module.functions[module.kernel()]
}

#[test]
fn simplifying_keeps_the_meaning() {
    for seed in SEEDS {
        check(seed, &tangle(seed), |module| run(module, "simplify", simplify));
    }
}

#[test]
fn unrolling_keeps_the_meaning_of_any_graph() {
    for seed in SEEDS {
        check(seed, &tangle(seed), |module| {
            run(module, "reducible", make_reducible);
            run(module, "unroll", unroll_in_full);
        });
    }
}

/// Each test, with either operand first and either edge staying, on both sides of every wrap.
#[test]
fn unrolled_loops_make_the_same_trips() {
    use Predicate::*;
    let (mut vanished, mut grown) = (0, 0);
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let step = pick(rng, &[1, 1, 1, 2, 7, u64::MAX]);
        let near = pick(rng, &[0, 1 << 31, 1000u64]).wrapping_sub(rng.u64(..30));
        let (far, is_known) = (near.wrapping_add(step.wrapping_mul(rng.u64(..30))), rng.bool());
        let module = kernel(|b| {
            let input = b.op(Op::Argument { offset: 0 }, &[], Type::I32);
            let noise = b.binary_constant(BinaryOp::And, input, if is_known { 0 } else { 3 });
            let [first, bound] = [near, far].map(|x| b.binary_constant(BinaryOp::Add, noise, x));
            let fuel = b.constant(Type::I32, 0);
            let last = b.repeat_until(&[first, fuel], |b, state| {
                let next = b.binary_constant(BinaryOp::Add, state[0], step);
                let null = b.constant(Type::Ptr(Space::Global), 0);
                let loaded = b.load(MemoryAccess::aligned(4), null, Type::I32, 1)[0];
                let hash = b.binary_constant(BinaryOp::Mul, state[1], 31);
                let hash = b.binary(BinaryOp::Add, hash, loaded);
                let hash = b.binary(BinaryOp::Xor, hash, state[0]);
                trace(b, hash);
                let mut sides = [pick(rng, &[state[0], next]), bound];
                rng.shuffle(&mut sides);
                let test = b.compare(pick(rng, &[Eq, Ne, ULt, ULe, SLt, SLe]), sides[0], sides[1]);
                (test, [next, hash][..].into())
            });
            trace(b, last[0]);
            let body = b.function.blocks.values_mut().nth(1).unwrap();
            body.terminator.edges_mut().rotate_left(rng.usize(..2));
            simplify(b.function);
        });
        let blocks = |pass: fn(&mut Function)| {
            only(&check(seed, &module, |module| run(module, "unroll", pass))).blocks.len()
        };
        let before = only(&module).blocks.len();
        vanished += usize::from(before > 1 && blocks(unroll_in_full) == 1);
        grown += usize::from(blocks(unroll_in_part) > before);
    }
    assert!(vanished > 500 && grown > 1000, "{vanished} loops vanished, and {grown} grew");
}

#[test]
fn shared_calls_keep_the_meaning() {
    let is_call = |inst: &&Inst| matches!(inst.op, Op::Call(_));
    for seed in SEEDS {
        // Each 32-bit operation becomes a call of a function that subtracts and leaves a trace.
        let mut callee = Function::new("callee".into(), vec![Type::I32]);
        let [x, y] = [(); 2].map(|()| callee.add_param(callee.entry(), Type::I32));
        let mut b = Builder { block: callee.entry(), function: &mut callee };
        let difference = b.binary(BinaryOp::Sub, x, y);
        trace(&mut b, difference);
        b.terminate(Terminator::Return([difference][..].into()));
        let (mut module, mut caller) = (kernel(|_| {}), only(&tangle(seed)).clone());
        let id = module.kernel();
        caller.rewrite(|b, inst| {
            (matches!(inst.op, Op::Binary(_)) && b.ty(inst.results[0]) == Type::I32)
                .then(|| b.inst(Op::Call(id), Flags::default(), &inst.args, &[Type::I32]))
        });
        if caller.insts().filter(is_call).count() < 2 {
            continue;
        }
        module.functions[id] = callee;
        let caller = module.functions.push(caller);
        let shared = check(seed, &module, |module| share_call(&mut module.functions[caller], id));
        assert!(shared.functions[caller].insts().filter(is_call).count() <= 1, "seed {seed}");
    }
}

#[test]
fn any_graph_gets_canonical_loops() {
    for seed in SEEDS {
        let reducible =
            check(seed, &tangle(seed), |module| run(module, "reducible", make_reducible));
        let module = check(seed, &reducible, |module| run(module, "loops", canonicalize_loops));
        let (function, cfg) = (only(&module), Cfg::of(only(&module)));
        let (dominators, loops) = (Dominators::of(&cfg), Loops::of(&cfg));
        let is_bare = |block: BlockId| {
            let block = &function.blocks[block];
            block.insts.is_empty() && block.successors().count() == 1
        };
        let mut homes = SecondaryMap::new();
        for (id, block) in &function.blocks {
            block.definitions().for_each(|value| homes[value] = loops.innermost[id]);
            assert!(block.uses().filter_map(|x| homes[x]).all(|home| loops.contains(home, id)));
            let from = &cfg.predecessors[id];
            assert!(!loops.is_header(id) || from.len() == 2 && from.iter().all(|&b| is_bare(b)));
            assert!(from.windows(2).all(|pair| pair[0] != pair[1]));
            for to in block.successors() {
                assert!(!cfg.is_back_edge(id, to) || dominators.dominates(to, id), "seed {seed}");
                let leaves = loops.innermost[id].is_some_and(|own| !loops.contains(own, to));
                assert!(!leaves || is_bare(to) && cfg.predecessors[to].len() == 1);
            }
        }
        assert!(
            function.blocks.values().filter(|block| block.successors().count() == 0).count() <= 1
        );
    }
}

#[test]
fn split_accesses_are_single_and_aligned() {
    for seed in SEEDS {
        let widest = 1 << (seed % 4);
        let module = check(seed, &accesses(seed, false), |module| {
            run(module, "split", |f| split_accesses(f, |_, _, a| (!a.volatile).then_some(widest)));
            run(module, "simplify", simplify);
        });
        for inst in only(&module).insts() {
            if let Op::Load(access) | Op::Store(access @ MemoryAccess { volatile: false, .. }) =
                inst.op
            {
                let types = only(&module).types(&[&inst.args[1..], &inst.results].concat());
                assert!(
                    matches!(types[..], [ty] if ty.is_integer() && ty.bytes() <= widest.min(access.alignment))
                );
            }
        }
    }
}

#[test]
fn merging_accesses_keeps_their_order_where_it_matters() {
    let count = |module: &Module| only(module).insts().filter(|inst| !inst.op.is_pure()).count();
    let merged = SEEDS.filter(|&seed| {
        let before =
            check(seed, &accesses(seed, false), |module| run(module, "simplify", simplify));
        count(&check(seed, &before, |module| run(module, "merge", merge_accesses))) < count(&before)
    });
    assert!(merged.count() > 50);
}

#[test]
fn generic_pointers_reach_what_named_ones_do() {
    for seed in SEEDS {
        check(seed, &accesses(seed, false), |module| {
            *module = accesses(seed, true);
            resolve_generic_pointers(module);
        });
    }
}

#[test]
fn simplifying_folds_branches_and_merges_equal_values() {
    let mut module = kernel(|b| {
        let [x, again] = [0; 2].map(|offset| b.op(Op::Argument { offset }, &[], Type::I32));
        let is_same = b.compare(Predicate::Eq, x, again);
        let chosen = b.if_else(
            is_same,
            |b| [b.binary_constant(BinaryOp::Add, x, 3)][..].into(),
            |_| [x][..].into(),
        );
        let sum = b.binary_constant(BinaryOp::Add, chosen[0], 4);
        trace(b, sum);
    });
    run(&mut module, "simplify", simplify);
    insta::assert_snapshot!(only(&module), @r"
    test -> ()
    b0:
      v0: i32 = Argument(0)
      v1: i32 = Add v0, 7i32
      Store(align 1 volatile) 0x0_global*, v1
      Return
    ");
}

#[test]
#[should_panic(
    expected = "the pass `careless` left invalid IR: test, b0: v0 has no valid definition"
)]
#[cfg(debug_assertions)]
fn a_faulty_pass_is_named() {
    let mut module = kernel(|b| {
        let x = b.op(Op::Argument { offset: 0 }, &[], Type::I32);
        trace(b, x);
    });
    run(&mut module, "careless", |function| {
        drop(function.blocks[BlockId::from_u32(0)].insts.remove(0))
    });
}
