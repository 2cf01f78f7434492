//! How many rows a kernel should have.
//!
//! Rows hide latency and share the cost of loops and barriers, but they multiply the code and the
//! registers in use. The choice is made from the plan for a tiling with as many as possible.

use std::collections::{HashMap, HashSet};

use cranelift_entity::SecondaryMap;
use scoria_interface::{CpuVariant, Isa, MOST_ROWS, Workload};
use scoria_ir::{Block, Function, Module, Op, Type, Value};

use crate::analysis::{FunctionPlan, Plan};

/// Past this many vector instructions, more rows cost more in code than they gain.
const MOST_INSTRUCTIONS: u32 = 1600;

/// Code that waits for its own results, as a hash does, gains from rows even if they spill. It takes
/// this many independent instructions to keep the vector units busy.
const IN_FLIGHT: u32 = 12;
const SPILLING_ROWS: u32 = 4;
/// In shorter code, the values that would spill are in constant use.
const SHORTEST_SPILLING: u32 = 256;
/// About the instructions that a processor keeps decoded.
const MOST_DECODED: u32 = 5000;

/// The processor by itself overlaps one tile of straight code this short with the next.
const SHORT_CODE: u32 = 48;

/// More rows would wait longer for the slowest lane, and run out of mask registers.
const DIVERGENT_ROWS: u32 = 4;

const LINE_BYTES: i64 = 64;

#[derive(Default)]
pub struct Demand {
    /// Vector instructions and registers, for each row.
    instructions: u32,
    registers: u32,
    /// Those of them that pass from block to block.
    carried: u32,
    /// The instructions that must run one after another.
    chain: u32,
    repeats: bool,
    /// A loop runs until its slowest lane is done.
    diverges: bool,
    /// A loop reads a cache line for each lane, and will come back to the same lines.
    pub walks_apart: bool,
    /// And the rows do not share those lines.
    crowds_cache: bool,
}

impl Demand {
    pub fn of(module: &Module, plan: &Plan) -> Self {
        let mut demand = Self::default();
        for (id, function) in &module.functions {
            demand.add(function, &plan.functions[id]);
        }
        demand
    }

    pub fn useful_rows(&self, variant: &CpuVariant) -> u32 {
        if self.crowds_cache || !self.repeats && self.instructions <= SHORT_CODE {
            return 1;
        }
        // Before AVX-512, an operand that all lanes share takes a register too.
        let (registers, spare) = if variant.isa == Isa::Avx512 { (32, 0) } else { (16, 2) };
        let by_registers =
            (registers / self.registers.max(1)).min((registers - spare) / self.carried.max(1));
        let by_size = MOST_INSTRUCTIONS / self.instructions.max(1);
        let most = if self.diverges { DIVERGENT_ROWS } else { MOST_ROWS };
        let for_waits = (IN_FLIGHT * self.chain / self.instructions.max(1)).next_power_of_two();
        let for_waits = for_waits.min(MOST_DECODED / self.instructions.max(1)).min(SPILLING_ROWS);
        let may_spill =
            variant.workload == Workload::Heavy && self.instructions >= SHORTEST_SPILLING;
        let for_waits = if may_spill { for_waits } else { 1 };
        by_registers.min(by_size).max(for_waits).clamp(1, most).isolate_highest_one()
    }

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
            let in_loop = plan.is_in_loop(position);
            self.repeats |= in_loop;
            self.diverges |= plan.heads_divergent_loop(position);
            for inst in &block.insts {
                self.instructions += u32::from(inst.results.iter().any(|&value| is_per_row(value)));
                self.repeats |= matches!(inst.op, Op::Barrier(_));
                let is_load = matches!(inst.op, Op::Load(_));
                let is_loaded = inst.args.iter().any(|&arg| from_memory[arg]);
                for &result in &inst.results {
                    from_memory[result] = is_per_row(result) && (is_load || is_loaded);
                }
                let is_global = || function.ty(inst.args[0]).bits() == 64;
                if in_loop && is_load && !is_loaded && is_global() {
                    let address = plan.shape(inst.args[0]);
                    let is_apart =
                        address.lanes.stride().is_none_or(|bytes| bytes.abs() >= LINE_BYTES);
                    self.walks_apart |= is_apart;
                    self.crowds_cache |= is_apart && !address.shared;
                }
            }

            self.chain += longest_chain(block, is_per_row);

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
            self.carried = self.carried.max(carried);
        }
    }
}

fn longest_chain(block: &Block, counts: impl Fn(Value) -> bool) -> u32 {
    let mut depths = HashMap::<Value, u32>::new();
    for inst in &block.insts {
        let depth = inst.args.iter().filter_map(|arg| depths.get(arg)).max().map_or(1, |d| d + 1);
        depths.extend(inst.results.iter().filter(|&&x| counts(x)).map(|&x| (x, depth)));
    }
    depths.into_values().max().unwrap_or(0)
}
