//! Removes block parameters and jumps that decide nothing.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::{BlockId, Function, Terminator, Value};

/// Replaces each parameter that only ever gets one value, itself aside. True if there was any.
pub fn remove_trivial_params(function: &mut Function) -> bool {
    let cfg = Cfg::of(function);
    let mut replacements = HashMap::new();
    for &block in &cfg.order[1..] {
        let edges = cfg.edges_to(function, block);
        for (index, &param) in function.blocks[block].params.iter().enumerate() {
            let args = edges.iter().map(|&(from, edge)| {
                let arg = function.blocks[from].terminator.edges()[edge].args[index];
                let chain = std::iter::successors(Some(arg), |arg| replacements.get(arg).copied());
                chain.last().unwrap_or(arg)
            });
            let mut others = args.filter(|&arg| arg != param);
            if let Some(first) = others.next()
                && others.all(|arg| arg == first)
            {
                replacements.insert(param, first);
            }
        }
    }
    function.replace_uses(&replacements);
    retain_params(function, |param| !replacements.contains_key(&param));
    !replacements.is_empty()
}

/// Removes the other parameters of all blocks but the entry, with their arguments.
pub fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    let mut kept = SecondaryMap::<BlockId, Vec<bool>>::new();
    for (id, block) in function.blocks.iter_mut().skip(1) {
        kept[id] = block.params.iter().map(|&param| keep(param)).collect();
        block.params.retain(|param| keep(*param));
    }
    for edge in function.blocks.values_mut().flat_map(|block| block.terminator.edges_mut()) {
        let mut kept = kept[edge.target].iter();
        edge.args.retain(|_| kept.next() == Some(&true));
    }
}

/// Appends a block to its only predecessor if that jumps to it.
pub fn merge_chains(function: &mut Function) {
    let cfg = Cfg::of(function);
    for &block in &cfg.order {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && edge.args.is_empty()
            && cfg.predecessors[edge.target].len() == 1
        {
            let target = edge.target;
            let next = std::mem::take(&mut function.blocks[target]);
            function.blocks[block].insts.extend(next.insts);
            function.blocks[block].terminator = next.terminator;
        }
    }
}
