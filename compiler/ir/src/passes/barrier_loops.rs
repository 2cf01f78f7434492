//! Separates nested loops that optimisation has left with one header.
//!
//! Work-items must reach a barrier in the same iteration of every loop around it. In
//! `for (..) { do {..} while (divergent); barrier(); }` they would not, were both back edges to
//! close one loop. So the back edges that follow no barrier get an inner loop of their own.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Loops};
use crate::{BlockId, Function, Inst, Terminator};

pub fn separate_barrier_loops(function: &mut Function) {
    let is_barrier = |inst: &Inst| inst.op.is_meeting();
    if !function.insts().any(is_barrier) {
        return;
    }
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg);
    // The position of the latest barrier, or loop with a barrier, that leads to each block.
    let mut latest = SecondaryMap::<BlockId, Option<u32>>::new();
    for &block in &cfg.order {
        if function.blocks[block].insts.iter().any(is_barrier) {
            loops.around(block).chain([block]).for_each(|at| latest[at] = cfg.position[at]);
        }
    }
    for &block in &cfg.order {
        for &from in cfg.predecessors[block].iter().filter(|&&p| !cfg.is_back_edge(p, block)) {
            latest[block] = latest[block].max(latest[from]);
        }
    }

    for &header in cfg.order.iter().filter(|&&block| loops.is_header(block)) {
        let closes = |&from: &BlockId| cfg.is_back_edge(from, header);
        let (inner, outer): (Vec<_>, Vec<_>) = (cfg.predecessors[header].iter().copied())
            .partition(|from| closes(from) && latest[*from] <= cfg.position[header]);
        if inner.is_empty() || !outer.iter().any(closes) {
            continue;
        }
        let outer_header = function.new_block();
        let params = function.blocks[header].params.clone().into_iter();
        let args = params.map(|old| function.add_param(outer_header, function.ty(old))).collect();
        function.blocks[outer_header].terminator = Terminator::jump(header, args);
        for from in outer {
            let edges = function.blocks[from].terminator.edges_mut().iter_mut();
            edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = outer_header);
        }
    }
}
