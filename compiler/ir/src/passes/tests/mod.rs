//! Each pass runs on seeded random functions, which must then do what they did before.

mod random;

use cranelift_entity::SecondaryMap;
use fastrand::Rng;

use self::random::{accesses, kernel, pick, tangle, trace};
use super::*;
use crate::analysis::{Cfg, Dominators, Loops};
use crate::evaluator::Machine;
use crate::*;

const SEEDS: std::ops::Range<u64> = 0..200;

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
            run(module, "unroll", |f| unroll_in_full(f, |_| false));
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
        vanished += usize::from(before > 1 && blocks(|f| unroll_in_full(f, |_| false)) == 1);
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
