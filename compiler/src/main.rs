//! Scoria's compiler process: OpenCL C to SPIR-V and native code.

#![allow(dead_code, unused_imports)]

mod builtins;
mod llvm;
mod math_mode;
mod native;
mod reader;

fn main() {
    let context = llvm::Context::new();
    let module = llvm::Module::parse_text(
        &context,
        "define i32 @f(i32 %a) {\n%b = add i32 %a, 0\nret i32 %b\n}",
    )
    .unwrap();
    module.run_passes("function(instcombine)", None).unwrap();
    print!("{module}");
}
