//! Removes what no effect, branch or return depends on.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::blocks::retain_params;
use crate::{Function, Terminator, Value, Values};

pub fn remove(function: &mut Function) {
    let mut inputs = SecondaryMap::<Value, Values>::new();
    let mut needed = Vec::new();
    for block in function.blocks.values() {
        for inst in &block.insts {
            if inst.op.has_effects() {
                needed.extend_from_slice(&inst.args);
            } else {
                inst.results.iter().for_each(|&result| inputs[result] = inst.args.clone());
            }
        }
        match &block.terminator {
            Terminator::Jump(_) => {}
            Terminator::Branch(condition, _) => needed.push(*condition),
            Terminator::Return(values) => needed.extend_from_slice(values),
        }
        for edge in block.terminator.edges() {
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                inputs[param].push(arg);
            }
        }
    }

    let mut live = EntitySet::new();
    while let Some(value) = needed.pop() {
        if live.insert(value) {
            needed.extend_from_slice(&inputs[value]);
        }
    }
    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| {
            inst.op.has_effects() || inst.results.iter().any(|&result| live.contains(result))
        });
    }
    retain_params(function, |param| live.contains(param));
}
