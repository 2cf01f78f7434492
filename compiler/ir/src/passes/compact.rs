//! Drops unreachable blocks and unmentioned values, and numbers the rest in reverse post-order.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::analysis::Cfg;
use crate::{BlockId, Function, Value};

pub fn compact(function: &mut Function) {
    let cfg = Cfg::of(function);
    let mut old_blocks = std::mem::take(&mut function.blocks);
    let mut values = PrimaryMap::new();
    let mut numbers = SecondaryMap::<Value, Option<Value>>::new();
    let mut renumber = |value: &mut Value| {
        *value = *numbers[*value].get_or_insert_with(|| values.push(function.values[*value]));
    };
    for &id in &cfg.order {
        let mut block = std::mem::take(&mut old_blocks[id]);
        let results = block.insts.iter_mut().flat_map(|inst| &mut inst.results);
        block.params.iter_mut().chain(results).for_each(&mut renumber);
        for edge in block.terminator.edges_mut() {
            let position = cfg.position[edge.target].expect("a successor is reachable");
            edge.target = BlockId::new(position as usize);
        }
        function.blocks.push(block);
    }
    function.blocks.values_mut().flat_map(|block| block.uses_mut()).for_each(renumber);
    function.values = values;
}
