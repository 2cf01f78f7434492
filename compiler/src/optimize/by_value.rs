//! Structs passed by value.
//!
//! Each function gets an explicit copy of its struct, and then never writes the original. LLVM
//! removes a copy that is only read when its original cannot change, as a kernel's argument cannot.

use super::definitions;
use crate::llvm::{AttributePlace, Builder, Module};

pub fn copy_in_callees(module: &Module) {
    for function in definitions(module) {
        for (parameter, index) in function.parameters().zip(0..) {
            let Some(ty) = function.by_value_type(index) else { continue };
            let Some(first) = function.instructions().next() else { continue };
            let (place, alignment) =
                (AttributePlace::Parameter(index), function.parameter_alignment(index));
            let bytes = module.context().int_type(32).int(module.data_layout().size_of(ty) as i64);

            let builder = Builder::before(first);
            let copy = builder.alloca(ty, alignment);
            parameter.replace_uses_with(copy);
            builder.memcpy(copy, parameter, bytes, alignment);

            if function.is_kernel() {
                function.add_attribute(place, "readonly");
                function.add_attribute(place, "noalias");
                continue;
            }
            function.remove_attribute(place, "byval");
            for call in function.calls() {
                call.remove_attribute(place, "byval");
            }
        }
    }
}
