//! The structuriser, on random reducible graphs and on the shapes that strain it.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use scoria_interface::{FailureKind, Geometry, VulkanVariant};
use scoria_ir::analysis::{Cfg, Dominators, Loops};
use scoria_ir::{
    BinaryOp, BlockId, Builder, Edge, Fence, Function, MemoryAccess, Module, Op, Predicate, Scope,
    Space, Terminator, Type, Value,
};

use super::{argument, bare, compile, kernel, output, text};
use crate::control::structurize;

/// The successors of each block. One with none returns.
type Graph = Vec<Vec<usize>>;

/// Forward edges at random, then back edges to dominators. A ladder of early exits at the start
/// takes some graphs past the deepest selection.
fn graphs() -> impl Strategy<Value = Graph> {
    let ladder = prop_oneof![Just(0usize), 28..36usize];
    let blocks = prop::collection::vec((0..12u8, 0..4usize, 0..12usize), 1..40);
    (ladder, blocks).prop_map(|(ladder, blocks)| {
        let (first, last) = (ladder + 1, ladder + 1 + blocks.len());
        let mut graph: Graph = (1..=first).map(|next| vec![next, last]).collect();
        for (block, &(kind, near, far)) in (first..).zip(&blocks) {
            let [near, far] = [near, far].map(|step| last.min(block + 1 + step));
            graph.push(match kind {
                0 if far == last => vec![],
                0..=6 => vec![near],
                7..=9 => vec![near, far],
                _ => vec![far, near],
            });
        }
        graph.push(vec![]);

        let module = program(&graph);
        let dominators = Dominators::of(&Cfg::of(&module.functions[module.kernel()]));
        for (block, &(kind, _, far)) in (first..).zip(&blocks) {
            let above = std::iter::successors(Some(id(block)), |&at| dominators.parent[at]);
            let header = above.take(far / 2 + 1).filter(|at| at.as_u32() != 0).last();
            let header = header.unwrap().as_u32() as usize;
            match kind {
                1 if far % 2 == 0 => graph[block] = vec![header],
                2 | 3 => graph[block].push(header),
                4 => graph[block].insert(0, header),
                _ => {}
            }
        }
        graph
    })
}

fn id(block: usize) -> BlockId {
    BlockId::from_u32(block as u32)
}

/// Each block reads an input, mixes in its parameters and values from its dominators, stores the
/// mix, and branches on the input.
fn program(graph: &Graph) -> Module {
    kernel(|builder| {
        let pointer = argument(builder, 0, Type::Ptr(Space::Global));
        for block in 1..graph.len() {
            let new = builder.function.new_block();
            (0..block % 3).for_each(|_| _ = builder.function.add_param(new, Type::I32));
        }
        let access = MemoryAccess { volatile: true, ..MemoryAccess::aligned(4) };
        let mut values = Vec::new();
        for (block, targets) in graph.iter().enumerate() {
            builder.block = id(block);
            let input = builder.load(access, pointer, Type::I32, 1)[0];
            let taken = builder.compare_constant(Predicate::ULt, input, 0xf000_0000);
            let even = builder.compare_constant(Predicate::ULt, input, 0x8000_0000);
            let mix = builder.binary_constant(BinaryOp::Add, input, block as u64);
            let edge = |&target: &usize| Edge {
                target: id(target),
                args: [input, mix].into_iter().take(target % 3).collect(),
            };
            let condition = if targets.get(1) == Some(&(graph.len() - 1)) { taken } else { even };
            builder.terminate(match &targets[..] {
                [] => Terminator::default(),
                [only] => Terminator::Jump(edge(only)),
                [yes, no, ..] => Terminator::Branch(condition, [edge(yes), edge(no)]),
            });
            values.push(mix);
        }
        let dominators = Dominators::of(&Cfg::of(builder.function));
        for block in 0..graph.len() {
            builder.block = id(block);
            let above = std::iter::successors(Some(id(block)), |&at| dominators.parent[at]);
            let mut operands: Vec<_> =
                above.take(4).map(|at| values[at.as_u32() as usize]).collect();
            operands.extend(builder.function.blocks[id(block)].params.iter());
            let mix = operands.into_iter().reduce(|sum, operand| {
                let sum = builder.binary_constant(BinaryOp::Mul, sum, 31);
                builder.binary(BinaryOp::Add, sum, operand)
            });
            builder.store(access, pointer, &[mix.unwrap()]);
        }
    })
}

/// The first values that the function stores, given a stream of inputs.
fn trace(function: &Function, mut input: u32) -> Vec<u32> {
    const LENGTH: usize = 150;
    let mut values = HashMap::<Value, u32>::new();
    let (mut block, mut stored) = (function.entry(), Vec::new());
    let read = |values: &HashMap<_, _>, args: &[Value]| -> Vec<u32> {
        let one = |&arg| function.as_constant(arg).map_or_else(|| values[&arg], |bits| bits as u32);
        args.iter().map(one).collect()
    };
    while stored.len() < LENGTH {
        for inst in &function.blocks[block].insts {
            let result = match (inst.op, &read(&values, &inst.args)[..]) {
                (Op::Argument { .. }, _) => 0,
                (Op::Load(_), _) => {
                    input = input.wrapping_mul(1664525).wrapping_add(1013904223);
                    input
                }
                (Op::Store(_), &[_, value]) => {
                    stored.push(value);
                    continue;
                }
                (Op::Binary(BinaryOp::Add), &[x, y]) => x.wrapping_add(y),
                (Op::Binary(BinaryOp::Mul), &[x, y]) => x.wrapping_mul(y),
                (Op::Binary(BinaryOp::And), &[x, y]) => x & y,
                (Op::Compare(Predicate::Ne), &[x, y]) => (x != y).into(),
                (Op::Compare(Predicate::Eq), &[x, y]) => (x == y).into(),
                (Op::Compare(Predicate::ULt), &[x, y]) => (x < y).into(),
                (op, _) => panic!("unexpected {op}"),
            };
            values.insert(inst.results[0], result);
        }
        let edge = match &function.blocks[block].terminator {
            Terminator::Return(_) => break,
            Terminator::Jump(edge) => edge,
            Terminator::Branch(test, edges) => &edges[1 - read(&values, &[*test])[0] as usize],
        };
        block = edge.target;
        let args = read(&values, &edge.args);
        values.extend(function.blocks[block].params.iter().copied().zip(args));
    }
    stored.truncate(LENGTH);
    stored
}

fn for_graphs(cases: u32, check: impl Fn(Module)) {
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let rng = TestRng::deterministic_rng(RngAlgorithm::default());
    let outcome = TestRunner::new_with_rng(config, rng).run(&graphs(), |graph| {
        check(program(&graph));
        Ok(())
    });
    outcome.unwrap();
}

fn structured(mut module: Module, even_argument: Option<u32>) -> Function {
    let kernel = module.kernel();
    structurize(&mut module.functions[kernel], even_argument).unwrap();
    scoria_ir::verify(&module).unwrap();
    module.functions[kernel].clone()
}

#[test]
fn random_graphs_keep_their_meaning_and_their_size() {
    for_graphs(400, |module| {
        let before = module.functions[module.kernel()].clone();
        let after = structured(module, (before.blocks.len().is_multiple_of(2)).then_some(8));
        for seed in 0..6 {
            assert_eq!(trace(&before, seed), trace(&after, seed));
        }
        let stores = after.insts().filter(|inst| matches!(inst.op, Op::Store(_)));
        assert_eq!(stores.count(), Cfg::of(&before).order.len());
    });
}

#[test]
fn random_graphs_become_valid_spirv() {
    for_graphs(150, |module| _ = compile(module, &bare()));
}

#[test]
fn plain_control_flow_needs_no_selector() {
    // A guarded loop that holds an if-else, a break and an inner loop.
    let graph = [&[1, 7][..], &[2, 3], &[4], &[4], &[7, 5], &[5, 6], &[1, 7], &[]];
    let text = text(program(&graph.map(Vec::from).into()), &bare());
    assert_eq!(text.matches("OpLoopMerge").count(), 2);
    assert!(!text.contains("OpIEqual"), "{text}");
}

#[test]
fn only_kernels_with_loops_report_that_the_driver_cut_them() {
    let variant = VulkanVariant { cuts_loops: true, ..bare() };
    let reports = |graph: Graph| {
        compile(program(&graph), &variant).geometry.contains(&(Geometry::FaultAddress, 64))
    };
    assert!(reports(vec![vec![1], vec![1, 2], vec![]]));
    assert!(!reports(vec![vec![1, 2], vec![], vec![]]));
}

#[test]
fn a_long_ladder_stays_shallow_and_linear() {
    let rungs = 3000;
    let mut graph: Graph = (1..=rungs).map(|next| vec![next, rungs + next]).collect();
    graph.extend((0..=rungs).map(|_| vec![2 * rungs + 1]).chain([vec![]]));
    let function = structured(program(&graph), None);
    let params: usize = function.blocks.values().map(|block| block.params.len()).sum();
    assert!(function.blocks.len() + params < 40 * graph.len());
}

#[test]
fn loops_past_the_limit_are_refused() {
    let depth = 256;
    let mut graph: Graph = (1..=depth + 1).map(|next| vec![next]).collect();
    graph.extend((0..depth).map(|out| vec![depth - out, depth + 2 + out]).chain([vec![]]));
    assert_eq!(crate::generate(program(&graph), &bare()).unwrap_err().kind, FailureKind::Limit);
}

#[test]
fn barriers_are_not_copied_for_a_driver_that_compiles_them_slowly() {
    let barriers = |suspends_at_barriers| {
        let module = kernel(|builder| {
            let trips = builder.constant(Type::I32, 20);
            builder.repeat(trips, &[], |builder, index, _| {
                output(builder, index);
                let barrier = Op::Barrier(Fence { global: true, scope: Scope::Group });
                builder.inst(barrier, Default::default(), &[], &[])
            });
        });
        let text = text(module, &VulkanVariant { suspends_at_barriers, ..bare() });
        text.matches("OpControlBarrier").count()
    };
    assert_eq!([false, true].map(barriers), [20, 1]);
}

#[test]
fn a_divergent_loop_does_not_share_iterations_with_a_barrier() {
    let mut module = program(&vec![vec![1], vec![1, 2], vec![1, 3], vec![]]);
    let kernel = module.kernel();
    let mut builder = Builder { function: &mut module.functions[kernel], block: id(2) };
    let barrier = Op::Barrier(Fence { global: false, scope: Scope::Group });
    builder.inst(barrier, Default::default(), &[], &[]);

    let function = structured(module, None);
    let loops = Loops::of(&Cfg::of(&function));
    let depth_of = |wanted: fn(Op) -> bool| {
        let blocks = function.blocks.iter();
        let holders = blocks.filter(|(_, block)| block.insts.iter().any(|inst| wanted(inst.op)));
        holders.map(|(id, _)| loops.around(id).count()).max()
    };
    assert_eq!(depth_of(|op| matches!(op, Op::Load(_))), Some(2));
    assert_eq!(depth_of(|op| matches!(op, Op::Barrier(_))), Some(1));
}
