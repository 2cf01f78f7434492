//! Programs often take the sine and the cosine of one angle, and each does nearly all of the
//! other's work. Where a program has both, they become calls of one function that gives the pair,
//! which the optimiser then merges if their arguments are the same.

use super::emit::Emitter;
use super::signature::{Signature, mangle};
use crate::llvm::{Builder, Module};

pub fn join(module: &Module) {
    let mut found = Vec::new();
    for function in module.functions().filter(|function| function.is_declaration()) {
        let symbol = function.name();
        let Some(Signature { name, parameters }) =
            Signature::of(&symbol, function, module.context())
        else {
            continue;
        };
        let place = ["sin", "cos"].iter().position(|&wanted| wanted == name);
        if let (Some(place), [angle]) = (place, &parameters[..])
            && ["f", "d"].contains(&angle.scalar.0)
            && function.parameters().all(|it| it.ty() == function.value_type().return_type())
        {
            found.push((function, place as u32, mangle("__sin_and_cos", angle.scalar.0)));
        }
    }
    for (function, place, symbol) in &found {
        if !found.iter().any(|other| other.1 != *place && other.2 == *symbol) {
            continue;
        }
        for call in function.calls() {
            let builder = Builder::before(call);
            let emitter = Emitter { module, builder: &builder };
            let result = emitter.gather(call.ty(), |lane| {
                let angle = emitter.lane(call.operand(0), lane);
                emitter.lane(emitter.call(symbol, angle.ty().vector(2), &[angle]), *place)
            });
            call.replace_with(result);
        }
    }
}
