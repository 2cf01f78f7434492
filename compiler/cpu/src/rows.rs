//! How many rows a kernel should have.
//!
//! Rows hide latency and share the cost of loops and barriers, but they multiply the code and the
//! registers in use. The choice is made from the plan for a tiling with as many as possible.

use std::collections::HashSet;

use cranelift_entity::SecondaryMap;
use scoria_interface::{Isa, MOST_ROWS};
use scoria_ir::{Function, Module, Op, Type, Value};

use crate::analysis::{FunctionPlan, Lanes, Mask, Plan};

/// Past this many vector instructions, more rows cost more in code than they gain.
const MOST_INSTRUCTIONS: u32 = 1600;

/// The processor by itself overlaps one tile of straight code this short with the next.
const SHORT_CODE: u32 = 48;

/// More rows would wait longer for the slowest lane, and run out of mask registers.
const DIVERGENT_ROWS: u32 = 4;

#[derive(Default)]
struct Demand {
    /// Vector instructions and registers, for each row.
    instructions: u32,
    registers: u32,
    repeats: bool,
    /// A loop runs until its slowest lane is done.
    diverges: bool,
    /// A loop reads a cache line for each lane, and will come back to the same lines.
    walks_apart: bool,
}

pub fn useful_rows(module: &Module, plan: &Plan, isa: Isa) -> u32 {
    let mut demand = Demand::default();
    for (id, function) in &module.functions {
        demand.add(function, &plan.functions[id]);
    }
    if demand.walks_apart || !demand.repeats && demand.instructions <= SHORT_CODE {
        return 1;
    }
    let registers = if isa == Isa::Avx512 { 32 } else { 16 };
    let by_registers = registers / demand.registers.max(1);
    let by_size = MOST_INSTRUCTIONS / demand.instructions.max(1);
    let most = if demand.diverges { DIVERGENT_ROWS } else { MOST_ROWS };
    1 << by_registers.min(by_size).clamp(1, most).ilog2()
}

impl Demand {
    fn add(&mut self, function: &Function, plan: &FunctionPlan) {
        let is_per_row =
            |value: Value| !plan.shape(value).lanes.is_linear() && !plan.shape(value).shared;
        let registers = |value: Value| match function.ty(value) {
            Type::Bool => 0,
            ty => u32::from(is_per_row(value)) * ty.bytes().div_ceil(4),
        };
        let mut from_memory = SecondaryMap::<Value, bool>::new();
        for (position, &block) in plan.order.blocks.iter().enumerate() {
            let block = &function.blocks[block];
            let in_loop = plan.order.enclosing[position].or(plan.order.latch[position]).is_some();
            self.repeats |= in_loop;
            self.diverges |=
                plan.order.latch[position].is_some() && plan.masks[position] == Mask::Of(position);
            for inst in &block.insts {
                self.instructions += u32::from(inst.results.iter().any(|&value| is_per_row(value)));
                self.repeats |= matches!(inst.op, Op::Barrier(_));
                let is_load = matches!(inst.op, Op::Load(_));
                let is_loaded = inst.args.iter().any(|&arg| from_memory[arg]);
                for &result in &inst.results {
                    from_memory[result] = is_per_row(result) && (is_load || is_loaded);
                }
                let is_global = || function.ty(inst.args[0]).bits() == 64;
                let is_scattered =
                    || plan.shape(inst.args[0]).lanes == Lanes::Varying { likely: None };
                self.walks_apart |=
                    in_loop && is_load && !is_loaded && is_global() && is_scattered();
            }

            // Values that only pass through a block are left out: spilling them costs little.
            let mut live: HashSet<_> = block.terminator.uses().collect();
            let mut held: u32 = live.iter().map(|&value| registers(value)).sum();
            for inst in block.insts.iter().rev() {
                for &result in &inst.results {
                    held -= if live.remove(&result) { registers(result) } else { 0 };
                }
                held += inst
                    .args
                    .iter()
                    .filter(|&&arg| live.insert(arg))
                    .map(|&arg| registers(arg))
                    .sum::<u32>();
                self.registers = self.registers.max(held);
            }
            let carried = block.params.iter().map(|&param| registers(param)).sum();
            self.registers = self.registers.max(carried);
        }
    }
}
