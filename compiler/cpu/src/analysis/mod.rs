//! Which values need vectors and which blocks need masks.
//!
//! Each depends on the other: a branch on a varying value parts the lanes, and where parted lanes
//! meet again, block parameters vary. Both start from the best case and are weakened together,
//! over all functions, until nothing changes.

mod masks;
mod order;
mod schedule;
mod shape;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use scoria_ir::{FunctionId, Module, Op, Terminator, Value};

pub use masks::Mask;
pub use order::{Order, Position};
pub use schedule::{Exit, Schedule};
pub use shape::{Lanes, Shape};

use crate::tiling::Tiling;

pub struct Plan {
    pub functions: PrimaryMap<FunctionId, FunctionPlan>,
}

pub struct FunctionPlan {
    pub order: Order,
    pub schedule: Schedule,
    /// By position.
    pub masks: Vec<Mask>,
    pub results: Vec<Shape>,
    shapes: SecondaryMap<Value, Option<Shape>>,
}

impl FunctionPlan {
    pub fn shape(&self, value: Value) -> Shape {
        // Only a function that is never called has values with no shape.
        self.shapes[value].unwrap_or(Shape::constant(0))
    }

    pub fn is_in_loop(&self, position: Position) -> bool {
        self.order.enclosing[position].or(self.order.latch[position]).is_some()
    }

    /// The block is the header of a loop that lanes leave at different times.
    pub fn heads_divergent_loop(&self, position: Position) -> bool {
        self.order.latch[position].is_some() && self.masks[position] == Mask::Of(position)
    }

    /// Weakens the shape of `value` to cover `shape`. True if that changed it.
    fn cover(&mut self, value: Value, shape: Shape) -> bool {
        let joined = Some(self.shapes[value].map_or(shape, |old| old.join(shape)));
        std::mem::replace(&mut self.shapes[value], joined) != joined
    }
}

impl Plan {
    pub fn of(module: &Module, tiling: &Tiling) -> Self {
        let functions = module.functions.values().map(|function| {
            let order = Order::of(function);
            let shapes = function.values.iter();
            FunctionPlan {
                schedule: Schedule::new(&order),
                order,
                masks: Vec::new(),
                results: vec![Shape::constant(0); function.results.len()],
                shapes: shapes
                    .map(|(value, data)| (value, data.constant.map(Shape::constant)))
                    .collect(),
            }
        });
        let mut plan = Self { functions: functions.collect() };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            // Callers first, so that parameters have a shape before it is needed.
            for id in module.functions.keys().rev() {
                while plan.weaken(module, id, tiling) {
                    changed = true;
                }
            }
        }
        for (id, own) in &mut plan.functions {
            own.masks = masks::find(&module.functions[id], &own.order, &own.schedule);
        }
        plan
    }

    /// One pass over a function. True if anything changed.
    fn weaken(&mut self, module: &Module, id: FunctionId, tiling: &Tiling) -> bool {
        let function = &module.functions[id];
        let mut changed = false;
        for position in 0..self.functions[id].order.blocks.len() {
            let block = &function.blocks[self.functions[id].order.blocks[position]];
            for inst in &block.insts {
                let Op::Call(callee) = inst.op else {
                    let own = &mut self.functions[id];
                    let shape = Shape::of(function, inst, tiling, |value| own.shape(value));
                    changed |=
                        inst.results.iter().filter(|&&value| own.cover(value, shape)).count() > 0;
                    continue;
                };
                for (&param, &arg) in module.functions[callee].params().iter().zip(&inst.args) {
                    let shape = self.functions[id].shape(arg);
                    changed |= self.functions[callee].cover(param, shape);
                }
                for (index, &result) in inst.results.iter().enumerate() {
                    let shape = self.functions[callee].results[index];
                    changed |= self.functions[id].cover(result, shape);
                }
            }

            let own = &mut self.functions[id];
            let divergent = matches!(block.terminator, Terminator::Branch(condition, _) if !own.shape(condition).is_scalar());
            changed |= own.schedule.leave(&own.order, position, block, divergent);
            for edge in block.terminator.edges() {
                let merges = own.schedule.is_waiting(position, own.order.position[edge.target]);
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    let shape = own.shape(arg);
                    changed |= own.cover(param, if merges { shape.merged(tiling) } else { shape });
                }
            }
            if let Terminator::Return(values) = &block.terminator {
                for (index, &value) in values.iter().enumerate() {
                    let joined = own.results[index].join(own.shape(value));
                    changed |= std::mem::replace(&mut own.results[index], joined) != joined;
                }
            }
        }
        changed
    }
}
