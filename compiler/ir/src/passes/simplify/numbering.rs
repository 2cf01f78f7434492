//! Walks the dominator tree, and replaces each result by an equal value that is known already.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::algebra::{self, Definitions, Outcome};
use crate::analysis::{Cfg, Dominators};
use crate::{Function, Op, Terminator, Value, ValueData};

pub fn number_values(function: &mut Function) {
    let mut cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    cfg.order.sort_by_key(|&block| dominators.preorder(block));

    let mut constants = FxHashMap::<ValueData, Value>::default();
    let mut leaders = SecondaryMap::<Value, Option<Value>>::new();
    let mut definitions = Definitions::new();
    // In pre-order, an entry that does not dominate this block dominates no later one either.
    let mut known = FxHashMap::default();
    let mut canonical = |function: &Function, value: Value| match function.as_constant(value) {
        Some(_) => *constants.entry(function.values[value]).or_insert(value),
        None => value,
    };
    for &block in &cfg.order {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain_mut(|inst| {
            inst.args.iter_mut().for_each(|arg| *arg = leaders[*arg].unwrap_or(*arg));
            while inst.op.is_pure() {
                match algebra::reduce(function, &definitions, inst) {
                    Some(Outcome::Value(value)) => {
                        leaders[inst.results[0]] = Some(canonical(function, value));
                        return false;
                    }
                    Some(Outcome::Changed) => {}
                    None => break,
                }
            }
            inst.args.iter_mut().for_each(|arg| *arg = canonical(function, *arg));
            let is_invariant = matches!(inst.op, Op::Load(access) if access.invariant);
            if inst.op.has_effects() || !inst.op.is_pure() && !is_invariant {
                return true;
            }
            let shape = (function.ty(inst.results[0]), inst.results.len());
            let key = (inst.op, inst.flags, inst.args.clone(), shape);
            let (home, results) = known.entry(key).or_insert((block, inst.results.clone()));
            if *results != inst.results && dominators.dominates(*home, block) {
                inst.results.iter().zip(results).for_each(|(&own, old)| leaders[own] = Some(*old));
                return false;
            }
            (*home, *results) = (block, inst.results.clone());
            definitions[inst.results[0]] = Some(inst.clone());
            true
        });

        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for value in terminator.uses_mut() {
            *value = canonical(function, leaders[*value].unwrap_or(*value));
        }
        if let Terminator::Branch(condition, edges) = &terminator
            && let Some(bits) = function.as_constant(*condition)
        {
            terminator = Terminator::Jump(edges[usize::from(bits == 0)].clone());
        }
        function.blocks[block].insts = insts;
        function.blocks[block].terminator = terminator;
    }
}
