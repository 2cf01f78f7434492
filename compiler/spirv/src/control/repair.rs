//! Makes definitions dominate their uses again.
//!
//! Breaks and guards add paths that no work-item takes, and these may pass a definition by. The
//! value then leaves each construct around its definition as a parameter of the merge block, with
//! zero on the other paths. It never crosses a back edge, so it is live no longer than it was.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;
use scoria_ir::analysis::{Cfg, Dominators};
use scoria_ir::{BlockId, Function, Value};

/// The blocks must be numbered in the order of the text, and merge blocks entered by jumps.
pub fn restore_dominance(function: &mut Function) {
    let cfg = Cfg::of(function);
    let dominators = Dominators::of(&cfg);
    let mut homes = SecondaryMap::<Value, Option<BlockId>>::new();
    for (id, block) in &function.blocks {
        block.definitions().for_each(|value| homes[value] = Some(id));
    }
    let mut strays = Vec::new();
    for (id, block) in &function.blocks {
        let uses = block.uses().filter_map(|value| Some((value, homes[value]?, id)));
        strays.extend(uses.filter(|&(_, home, _)| !dominators.dominates(home, id)));
    }
    if strays.is_empty() {
        return;
    }

    let ancestors = Ancestors::of(function, dominators);
    let mut repair = Repair { function, cfg: &cfg, ancestors, params: HashMap::new() };
    let found = |(value, home, block)| ((value, block), repair.value_in(block, value, home));
    let stand_ins: HashMap<_, _> = strays.into_iter().map(found).collect();
    for (id, block) in &mut function.blocks {
        for value in block.uses_mut() {
            *value = stand_ins.get(&(*value, id)).copied().unwrap_or(*value);
        }
    }
}

struct Repair<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    ancestors: Ancestors,
    params: HashMap<(Value, BlockId), Value>,
}

impl Repair<'_> {
    /// Recurses once for each construct around `home`.
    fn value_in(&mut self, block: BlockId, value: Value, home: BlockId) -> Value {
        let ty = self.function.ty(value);
        let merge = self.ancestors.highest_from(home, block);
        if merge == home {
            return value;
        }
        if merge < home || self.cfg.predecessors[merge].len() == 1 {
            return self.function.constant(ty, 0);
        }
        if let Some(&param) = self.params.get(&(value, merge)) {
            return param;
        }
        for &from in &self.cfg.predecessors[merge] {
            let arg = self.value_in(from, value, home);
            self.function.blocks[from].terminator.edges_mut()[0].args.push(arg);
        }
        let param = self.function.add_param(merge, ty);
        self.params.insert((value, merge), param);
        param
    }
}

/// The dominator tree with skew-binary jump pointers, which search a chain in logarithmic time.
struct Ancestors {
    parent: SecondaryMap<BlockId, Option<BlockId>>,
    jump: SecondaryMap<BlockId, Option<BlockId>>,
}

impl Ancestors {
    fn of(function: &Function, dominators: Dominators) -> Self {
        let mut depth = SecondaryMap::<BlockId, u32>::new();
        let mut jump = SecondaryMap::<BlockId, Option<BlockId>>::new();
        for block in function.blocks.keys() {
            let Some(parent) = dominators.parent[block] else { continue };
            depth[block] = depth[parent] + 1;
            let near = jump[parent].unwrap_or(parent);
            let far = jump[near].unwrap_or(near);
            let even = depth[parent] - depth[near] == depth[near] - depth[far];
            jump[block] = Some(if even { far } else { parent });
        }
        Self { parent: dominators.parent, jump }
    }

    /// The highest dominator of `block` that does not come before `first`, or else `block`.
    fn highest_from(&self, first: BlockId, mut block: BlockId) -> BlockId {
        let steps = |block| [self.jump[block], self.parent[block]].into_iter().flatten();
        while let Some(next) = steps(block).find(|&next| next >= first) {
            block = next;
        }
        block
    }
}
