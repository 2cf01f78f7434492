//! Gives a function the constants that all its calls pass, and simplifies it. An image read that
//! stayed a call thereby learns its format.

use std::collections::HashMap;

use cranelift_entity::SecondaryMap;

use crate::{FunctionId, Module, Op};

pub fn simplify_with_constant_parameters(module: &mut Module) {
    // For each parameter, the bits that every call so far has passed.
    let mut agreed = SecondaryMap::<FunctionId, Option<Vec<Option<u64>>>>::new();
    for (id, function) in module.functions.iter_mut().rev() {
        let params = function.params().to_vec();
        let mut replacements = HashMap::new();
        for (param, bits) in params.into_iter().zip(agreed[id].take().unwrap_or_default()) {
            replacements
                .extend(bits.map(|bits| (param, function.constant(function.ty(param), bits))));
        }
        function.replace_uses(&replacements);
        super::simplify(function);

        for inst in function.insts() {
            let Op::Call(callee) = inst.op else { continue };
            let passed = || inst.args.iter().map(|&arg| function.as_constant(arg));
            let so_far = agreed[callee].get_or_insert_with(|| passed().collect());
            for (agreed, bits) in so_far.iter_mut().zip(passed()) {
                *agreed = bits.filter(|_| *agreed == bits);
            }
        }
    }
}
