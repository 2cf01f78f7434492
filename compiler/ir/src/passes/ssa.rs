//! Carries values to their uses through block parameters.
//!
//! From each use, climbs the dominator tree until a rule says where the value comes from. A new
//! parameter is in turn a use at the end of each of its block's predecessors.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, Dominators};
use crate::{BlockId, Function, Value};

/// Where a block gets a value that another block defines.
pub enum Source {
    Definition,
    Parameter,
    /// From wherever its immediate dominator does.
    Dominator,
    /// No execution uses what the value holds here.
    Nowhere,
}

/// `rule` takes the block that defines a value and a block that needs it.
pub fn repair(
    function: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
    rule: impl Fn(BlockId, BlockId) -> Source,
) {
    let mut homes = SecondaryMap::<Value, Option<BlockId>>::new();
    for &block in &cfg.order {
        function.blocks[block].definitions().for_each(|value| homes[value] = Some(block));
    }
    let mut params = FxHashMap::default();
    let mut find = |function: &mut Function, added: &mut Vec<_>, value: Value, mut block| loop {
        let Some(home) = homes[value].filter(|&home| home != block) else { return value };
        match rule(home, block) {
            Source::Definition => return value,
            Source::Nowhere => return function.constant(function.ty(value), 0),
            Source::Dominator => block = dominators.parent[block].expect("the entry has a source"),
            Source::Parameter => {
                return *params.entry((value, block)).or_insert_with(|| {
                    added.push((value, block));
                    function.add_param(block, function.ty(value))
                });
            }
        }
    };

    let mut added = Vec::new();
    for &block in &cfg.order {
        let mut uses: Vec<_> = function.blocks[block].uses().collect();
        uses.iter_mut().for_each(|value| *value = find(function, &mut added, *value, block));
        function.blocks[block].uses_mut().zip(uses).for_each(|(old, new)| *old = new);
    }
    // In the order of adding, so that arguments line up with parameters.
    let mut done = 0;
    while let Some(&(value, block)) = added.get(done) {
        for edge in cfg.edges_to(function, block) {
            let argument = find(function, &mut added, value, edge.0);
            function.edge_mut(edge).args.push(argument);
        }
        done += 1;
    }
}
