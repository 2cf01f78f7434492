//! Finds the blocks that run with the same lanes as an earlier one, and so need no mask of their own.

use scoria_ir::Function;

use super::{Order, Position, Schedule};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mask {
    /// The lanes with which the function was entered.
    Entry,
    /// The lanes that edges have sent to the block at this position.
    Of(Position),
}

pub fn find(function: &Function, order: &Order, schedule: &Schedule) -> Vec<Mask> {
    let count = order.blocks.len();
    let mut sources = vec![Vec::new(); count];
    // The furthest target of an edge from a block or from those that it dominates.
    let mut furthest = vec![0; count];
    for (position, &block) in order.blocks.iter().enumerate() {
        for target in function.blocks[block].successors().map(|target| order.position[target]) {
            furthest[position] = furthest[position].max(target);
            if target > position {
                sources[target].push(position);
            }
        }
    }
    let mut furthest_so_far = furthest.clone();
    for position in (1..count).rev() {
        let parent = order.parent[position];
        furthest[parent] = furthest[parent].max(furthest[position]);
    }

    let mut masks = vec![Mask::Entry; count];
    for position in 1..count {
        let parent = order.parent[position];
        let nothing_passes_by = furthest_so_far[parent] <= position;
        furthest_so_far[parent] = furthest_so_far[parent].max(furthest[position]);

        let from = &sources[position];
        masks[position] = if let Some(latch) = order.latch[position] {
            let is_exit = |&block: &Position| (position..latch).contains(&sources[block][0]);
            let loses_lanes = schedule.waiting[position].iter().any(is_exit);
            if loses_lanes { Mask::Of(position) } else { masks[from[0]] }
        } else if nothing_passes_by {
            let follows_loop = order.latch[parent].is_some_and(|latch| latch < position);
            masks[if follows_loop { sources[parent][0] } else { parent }]
        } else if !schedule.may_be_empty[position]
            && from.iter().all(|&source| {
                masks[source] == masks[from[0]] && !schedule.is_waiting(source, position)
            })
        {
            masks[from[0]]
        } else {
            Mask::Of(position)
        };
    }
    masks
}
