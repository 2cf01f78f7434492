//! Puts a reducible function into the shape that back ends start from.
//!
//! - Every block is reachable, and blocks are numbered in reverse post-order.
//! - One block returns, or none if the function never ends.
//! - A loop header has two predecessors, a preheader and a latch. Each holds only a jump.
//! - An edge that leaves a loop goes to an exit block of its own, which holds only a jump.
//! - A value defined in a loop is used outside it only through parameters of those exit blocks.
//! - The two edges of a branch have different targets.

use super::compact::compact;
use super::ssa::{self, Source};
use crate::analysis::{Cfg, Dominators, Loops};
use crate::{BlockId, Edge, Function, Terminator};

pub fn canonicalize_loops(function: &mut Function) {
    compact(function);
    merge_returns(function);
    add_preheaders_and_latches(function);
    split_edges(function);
    close_loops(function);
    compact(function);
}

fn merge_returns(function: &mut Function) {
    let returns = function.blocks.iter().filter_map(|(id, block)| match &block.terminator {
        Terminator::Return(values) => Some((id, values.clone())),
        _ => None,
    });
    let returns: Vec<_> = returns.collect();
    if returns.len() > 1 {
        let exit = function.new_block();
        let results = function.results.clone().into_iter().map(|ty| function.add_param(exit, ty));
        function.blocks[exit].terminator = Terminator::Return(results.collect());
        for (block, values) in returns {
            function.blocks[block].terminator = Terminator::jump(exit, values);
        }
    }
}

fn add_preheaders_and_latches(function: &mut Function) {
    let cfg = Cfg::of(function);
    for &header in &cfg.order {
        let edges = cfg.edges_to(function, header).into_iter();
        let (back, entering): (Vec<_>, Vec<_>) =
            edges.partition(|&(from, _)| cfg.is_back_edge(from, header));
        if !back.is_empty() {
            funnel(function, &entering);
            funnel(function, &back);
        }
    }
}

fn split_edges(function: &mut Function) {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg);
    for &block in &cfg.order {
        let targets: Vec<_> = function.blocks[block].successors().collect();
        for (index, &target) in targets.iter().enumerate() {
            let leaves = loops.innermost[block].is_some_and(|own| !loops.contains(own, target));
            if leaves || targets[..index].contains(&target) {
                funnel(function, &[(block, index)]);
            }
        }
    }
}

/// Leads edges with a common target through a new block.
fn funnel(function: &mut Function, edges: &[(BlockId, usize)]) {
    let block = function.new_block();
    let mut onward = function.edge_mut(edges[0]).clone();
    if let [only] = *edges {
        *function.edge_mut(only) = Edge::to(block);
    } else {
        onward.args.iter_mut().for_each(|arg| *arg = function.add_param(block, function.ty(*arg)));
        edges.iter().for_each(|&edge| function.edge_mut(edge).target = block);
    }
    function.blocks[block].terminator = Terminator::Jump(onward);
}

fn close_loops(function: &mut Function) {
    let cfg = Cfg::of(function);
    let (dominators, loops) = (Dominators::of(&cfg), Loops::of(&cfg));
    ssa::repair(function, &cfg, &dominators, |home, block| {
        let left = loops.around(home).take_while(|&header| !loops.contains(header, block));
        let Some(outermost_left) = left.last() else { return Source::Definition };
        match dominators.parent[block] {
            Some(parent) if loops.contains(outermost_left, parent) => Source::Parameter,
            _ => Source::Dominator,
        }
    });
}
