//! Edges on their way to their targets.

use scoria_ir::{BlockId, Function, Terminator, Type, Value, Values};

/// The source edges that have reached the end of `block` and not yet their targets. A work-item is
/// on one of them.
#[derive(Clone)]
pub struct Flow {
    pub block: BlockId,
    pub edges: u32,
    /// Names the target.
    pub selector: Value,
    /// The edge's arguments, by type. All targets share the slots, so that a merge needs no more
    /// parameters than the largest of them.
    pub slots: Vec<(Type, Values)>,
}

impl Flow {
    pub fn new(block: BlockId, selector: Value, args: &[Value], function: &Function) -> Self {
        let mut slots = Vec::new();
        for &arg in args {
            entry::<Values>(&mut slots, function.ty(arg)).push(arg);
        }
        Self { block, edges: 1, selector, slots }
    }

    /// The arguments for a target with parameters of these types.
    pub fn values(&self, types: &[Type], function: &mut Function) -> Values {
        let mut taken = Vec::new();
        let next = |&ty: &Type| {
            let count = entry::<usize>(&mut taken, ty);
            *count += 1;
            self.slot(ty, *count - 1, function)
        };
        types.iter().map(next).collect()
    }

    /// Leads the flows into a new block.
    pub fn join(flows: &[Self], function: &mut Function) -> Self {
        let block = function.new_block();
        let mut counts = Vec::new();
        for flow in flows {
            function.blocks[flow.block].terminator = Terminator::jump(block, Values::new());
            for (ty, values) in &flow.slots {
                let count = entry::<usize>(&mut counts, *ty);
                *count = values.len().max(*count);
            }
        }
        let mut merge = |pick: &dyn Fn(&Self, &mut Function) -> Value| {
            let values: Values = flows.iter().map(|flow| pick(flow, function)).collect();
            if values.iter().all(|&value| same(function, value, values[0])) {
                return values[0];
            }
            for (flow, &value) in flows.iter().zip(&values) {
                function.blocks[flow.block].terminator.edges_mut()[0].args.push(value);
            }
            function.add_param(block, function.ty(values[0]))
        };
        let selector = merge(&|flow, _| flow.selector);
        let slots = counts.into_iter().map(|(ty, count)| {
            let slot = |index| merge(&|flow, function| flow.slot(ty, index, function));
            (ty, (0..count).map(slot).collect())
        });
        let edges = flows.iter().map(|flow| flow.edges).sum();
        Self { block, edges, selector, slots: slots.collect() }
    }

    /// A slot that no edge fills is never read, and holds zero.
    fn slot(&self, ty: Type, index: usize, function: &mut Function) -> Value {
        let values = self.slots.iter().find(|(other, _)| *other == ty);
        let value = values.and_then(|(_, values)| values.get(index).copied());
        value.unwrap_or_else(|| function.constant(ty, 0))
    }
}

fn same(function: &Function, x: Value, y: Value) -> bool {
    x == y || function.as_constant(x).is_some_and(|bits| function.as_constant(y) == Some(bits))
}

fn entry<T: Default>(by_type: &mut Vec<(Type, T)>, ty: Type) -> &mut T {
    let index = by_type.iter().position(|(other, _)| *other == ty).unwrap_or_else(|| {
        by_type.push((ty, T::default()));
        by_type.len() - 1
    });
    &mut by_type[index].1
}
