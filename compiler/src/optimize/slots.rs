//! Lets private variables of one size share their memory, if their lifetimes never overlap.
//!
//! Each inlined copy of a function brings its own. Shared, they take less memory, and the calls that
//! remain pass the same addresses, so that a Vulkan driver can keep them in registers.

use std::collections::{BTreeSet, HashMap};

use crate::llvm::{Block, Module, Value};

/// Variables are numbered in the order in which their lifetimes first start.
type Variables = BTreeSet<usize>;

struct Marker<'c> {
    call: Value<'c>,
    variable: Value<'c>,
    starts: bool,
}

pub fn share<'c>(module: &Module<'c>, function: Value<'c>) {
    let markers: Vec<_> = function.instructions().filter_map(marker).collect();
    let (mut variables, mut numbers) = (Vec::new(), HashMap::new());
    for &Marker { variable, .. } in markers.iter().filter(|marker| marker.starts) {
        numbers.entry(variable).or_insert_with(|| {
            variables.push(variable);
            variables.len() - 1
        });
    }
    if variables.len() < 2 {
        return;
    }
    let overlaps = overlaps(function, &numbers);
    markers.iter().for_each(|marker| marker.call.erase());

    let mut slots = HashMap::<_, Vec<(Value, Variables)>>::new();
    for (number, &variable) in variables.iter().enumerate() {
        let bytes = module.data_layout().size_of(variable.value_type());
        let alike = slots.entry((bytes, variable.operand(0), variable.block())).or_default();
        match alike.iter_mut().find(|(_, members)| members.is_disjoint(&overlaps[number])) {
            Some((slot, members)) => {
                members.insert(number);
                slot.set_alignment(slot.alignment().max(variable.alignment()));
                variable.replace_with(*slot);
            }
            None => alike.push((variable, [number].into())),
        }
    }
}

fn marker(call: Value) -> Option<Marker> {
    let name = call.callee().filter(|callee| callee.is_intrinsic())?.name();
    let starts = name.strip_prefix("llvm.lifetime.")?.starts_with("start");
    let variable = Some(call.operand(0)).filter(|variable| !variable.is_constant())?;
    Some(Marker { call, variable, starts })
}

/// For each variable, those that may be alive at the same time.
fn overlaps<'c>(function: Value<'c>, numbers: &HashMap<Value<'c>, usize>) -> Vec<Variables> {
    let mut overlaps = vec![Variables::new(); numbers.len()];
    let mut alive_at_start = HashMap::<Block, Variables>::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in function.blocks() {
            let mut alive = alive_at_start.get(&block).cloned().unwrap_or_default();
            for marker in block.instructions().filter_map(marker) {
                let Some(&number) = numbers.get(&marker.variable) else { continue };
                if marker.starts {
                    alive.iter().for_each(|&other| _ = overlaps[other].insert(number));
                    overlaps[number].extend(&alive);
                    alive.insert(number);
                } else {
                    alive.remove(&number);
                }
            }
            for next in block.successors() {
                let known = alive_at_start.entry(next).or_default();
                changed |= !alive.is_subset(known);
                known.extend(&alive);
            }
        }
    }
    overlaps
}
