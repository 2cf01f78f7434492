//! Who calls whom.

use std::collections::HashMap;

use scoria_interface::Failure;

use super::linkage::source_name;
use super::{definitions, program_error};
use crate::llvm::{Module, Opcode, Value};

pub struct CallGraph<'c> {
    /// The functions that have a body, callees before their callers.
    pub functions: Vec<Node<'c>>,
}

pub struct Node<'c> {
    pub value: Value<'c>,
    /// An index for each call of a function that has a body.
    pub callees: Vec<usize>,
    pub call_sites: u32,
    /// An estimate of its scalar instructions, callees aside.
    pub size: u64,
    /// It or a callee waits for other work-items.
    pub meets: bool,
    /// It or a callee has a barrier or a fence, after which it sees what other work-items wrote.
    pub synchronizes: bool,
}

/// Whether a primitive waits for other work-items.
pub fn is_meeting(name: &str) -> bool {
    ["__scoria_barrier_", "__scoria_lanes_"].iter().any(|prefix| name.starts_with(prefix))
}

impl<'c> CallGraph<'c> {
    /// Fails on recursion, which OpenCL C forbids.
    pub fn new(module: &Module<'c>) -> Result<Self, Failure> {
        let mut graph = Self { functions: Vec::new() };
        // `None` marks a function on the path of the search.
        let mut indices: HashMap<Value, Option<usize>> = HashMap::new();
        let mut pending: Vec<_> = definitions(module).map(|function| (function, false)).collect();
        while let Some((function, callees_done)) = pending.pop() {
            match indices.get(&function) {
                Some(Some(_)) => {}
                Some(None) if callees_done => {
                    graph.add(function, &indices);
                    indices.insert(function, Some(graph.functions.len() - 1));
                }
                Some(None) => {
                    let name = source_name(function);
                    return Err(program_error(format!(
                        "'{name}' is recursive, which OpenCL C does not allow"
                    )));
                }
                None => {
                    indices.insert(function, None);
                    pending.push((function, true));
                    let callees = function.instructions().filter_map(Value::callee);
                    pending.extend(
                        callees
                            .filter(|callee| !callee.is_declaration())
                            .map(|callee| (callee, false)),
                    );
                }
            }
        }
        Ok(graph)
    }

    fn add(&mut self, value: Value<'c>, indices: &HashMap<Value<'c>, Option<usize>>) {
        let mut node = Node {
            value,
            callees: Vec::new(),
            call_sites: 0,
            size: 0,
            meets: false,
            synchronizes: false,
        };
        for instruction in value.instructions() {
            node.size += size(instruction);
            let Some(callee) = instruction.callee().filter(|callee| !callee.is_intrinsic()) else {
                continue;
            };
            if let Some(&Some(index)) = indices.get(&callee) {
                let callee = &mut self.functions[index];
                callee.call_sites += 1;
                node.callees.push(index);
                node.meets |= callee.meets;
                node.synchronizes |= callee.synchronizes;
            } else {
                let name = callee.name();
                node.meets |= is_meeting(&name);
                node.synchronizes |= is_meeting(&name) || name.starts_with("__scoria_fence_");
            }
        }
        self.functions.push(node);
    }
}

fn size(instruction: Value) -> u64 {
    use Opcode::*;
    match instruction.opcode() {
        Some(LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector | LLVMAlloca | LLVMRet) => {
            0
        }
        _ => instruction.ty().lanes().unwrap_or(1).into(),
    }
}
