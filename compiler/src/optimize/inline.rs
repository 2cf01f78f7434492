//! Inlining, within a budget.
//!
//! A kernel that fits the budget with all its callees inlined ends up with no calls. For the rest,
//! functions are inlined if they have one call site, or up to the largest size that keeps the growth
//! in bounds. `noinline` is honoured, except where a function reaches a barrier: only kernels may
//! have those.

use scoria_interface::{Failure, FailureKind};

use super::call_graph::{CallGraph, Node};
use super::run;
use crate::llvm::AttributePlace::Function;
use crate::llvm::{Module, Value};

/// Sizes are in scalar instructions.
const KERNEL_BUDGET: u64 = 30_000;
const THRESHOLDS: [u64; 4] = [3000, 1000, 300, 100];
const SMALL: u64 = 40;
/// LLVM inlines from the leaves up, copying a body once for each level above it. Cutting long
/// chains of calls at this depth keeps that linear.
const MOST_LEVELS: u32 = 32;
const SIZE_LIMIT: u64 = 4_000_000;

pub fn inline(module: &Module, graph: &CallGraph) -> Result<(), Failure> {
    let flat = Plan::new(graph, u64::MAX, u32::MAX);
    let kernels =
        (0..graph.functions.len()).filter(|&index| graph.functions[index].value.is_kernel());
    let (fitting, large): (Vec<_>, Vec<_>) =
        kernels.partition(|&index| flat.sizes[index] <= KERNEL_BUDGET);
    let plan = if large.is_empty() {
        Plan::new(graph, u64::MAX, MOST_LEVELS)
    } else {
        plan_large(graph, &large)?
    };

    for (node, &inlined) in graph.functions.iter().zip(&plan.inlined) {
        if stays_a_call(node) {
            continue;
        }
        for attribute in ["optnone", "noinline", "alwaysinline"] {
            node.value.remove_attribute(Function, attribute);
            node.value.calls().for_each(|call| call.remove_attribute(Function, attribute));
        }
        if inlined {
            node.value.add_attribute(Function, "alwaysinline");
        }
    }
    run(module, "always-inline")?;

    // Each round removes one level of calls. A call that stays marked is one that LLVM cannot inline.
    let is_new_call = |call: &Value| {
        let may_inline = |callee: Value| {
            !callee.is_declaration() && callee.attribute(Function, "noinline").is_none()
        };
        call.callee().is_some_and(may_inline) && call.attribute(Function, "alwaysinline").is_none()
    };
    loop {
        let instructions =
            fitting.iter().flat_map(|&index| graph.functions[index].value.instructions());
        let calls: Vec<_> = instructions.filter(is_new_call).collect();
        if calls.is_empty() {
            break;
        }
        calls.iter().for_each(|call| call.add_attribute(Function, "alwaysinline"));
        run(module, "always-inline")?;
    }
    run(module, "globaldce")
}

/// The library's rare paths are `noinline` and `cold`, which only keeps them whole until here.
fn stays_a_call(node: &Node) -> bool {
    let has = |name| node.value.attribute(Function, name).is_some();
    node.value.is_kernel() || has("noinline") && !has("cold") && !node.meets
}

fn plan_large(graph: &CallGraph, kernels: &[usize]) -> Result<Plan, Failure> {
    let least = Plan::new(graph, SMALL, MOST_LEVELS);
    if let Some(&kernel) = kernels.iter().find(|&&kernel| least.sizes[kernel] > SIZE_LIMIT) {
        let name = graph.functions[kernel].value.name();
        let message = format!(
            "error: '{name}' is past the limit of {SIZE_LIMIT} instructions after inlining\n"
        );
        return Err(Failure::new(FailureKind::Limit, message));
    }
    let least_size = least.total_size(graph, kernels);
    let budget =
        (KERNEL_BUDGET * kernels.len() as u64).max(least_size.saturating_add(least_size / 4));
    let mut plans =
        THRESHOLDS.into_iter().map(|threshold| Plan::new(graph, threshold, MOST_LEVELS));
    Ok(plans.find(|plan| plan.total_size(graph, kernels) <= budget).unwrap_or(least))
}

/// For each function, whether it is inlined, and its size with its inlined callees.
struct Plan {
    inlined: Vec<bool>,
    sizes: Vec<u64>,
}

impl Plan {
    fn new(graph: &CallGraph, threshold: u64, most_levels: u32) -> Self {
        let mut plan = Self { inlined: Vec::new(), sizes: Vec::new() };
        let mut heights = Vec::new();
        for node in &graph.functions {
            let (mut size, mut height) = (node.size, 0);
            for &callee in node.callees.iter().filter(|&&callee| plan.inlined[callee]) {
                size = size.saturating_add(plan.sizes[callee]);
                height = height.max(heights[callee] + 1);
            }
            let pays = (node.call_sites == 1 || size <= threshold) && height < most_levels;
            plan.inlined.push(!stays_a_call(node) && (node.meets || pays));
            plan.sizes.push(size);
            heights.push(height);
        }
        plan
    }

    /// The size of the kernels, and of the functions that they still call.
    fn total_size(&self, graph: &CallGraph, kernels: &[usize]) -> u64 {
        let mut reached = vec![false; graph.functions.len()];
        kernels.iter().for_each(|&kernel| reached[kernel] = true);
        let mut total = 0u64;
        for (index, node) in graph.functions.iter().enumerate().rev() {
            if reached[index] {
                node.callees.iter().for_each(|&callee| reached[callee] = true);
                total =
                    total.saturating_add(if self.inlined[index] { 0 } else { self.sizes[index] });
            }
        }
        total
    }
}
