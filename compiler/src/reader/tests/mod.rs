//! What the reader finds out about kernels that are written in LLVM IR.

mod operations;

use scoria_interface::{Access, ArgumentKind, FailureKind, Program};
use scoria_ir::{MemoryAccess, Op};

use super::{Result, read};
use crate::llvm::{Context, Module};
use crate::pipeline::decode;

fn build(text: &str, passes: &str) -> Result<Program> {
    let context = Context::new();
    let module = Module::parse_text(&context, text).unwrap_or_else(|why| panic!("{why}"));
    module.run_passes(passes, None).unwrap();
    read(&module, Vec::new(), false)
}

fn kernel(parameters: &str, body: &str) -> String {
    format!("define spir_kernel void @test({parameters}) {{\n{body}\nret void\n}}\n")
}

#[test]
fn data_holds_what_kernels_reach_with_relocations() {
    let text = "@unused = addrspace(2) constant [100 x i32] zeroinitializer
        @text = addrspace(2) constant [3 x i8] c\"abc\"
        @table = addrspace(2) constant { i16, ptr addrspace(2) } { i16 258,
            ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @text, i64 2) }\n"
        .to_owned()
        + &kernel("", "load volatile i16, ptr addrspace(2) @table");
    let data = build(&text, "verify").unwrap().data;
    assert_eq!(data.bytes, [2, 1, 0, 0, 0, 0, 0, 0, 18, 0, 0, 0, 0, 0, 0, 0, 97, 98, 99, 0]);
    assert_eq!((data.relocations, data.variable_bytes), (vec![8], 0));
}

/// What the kernel does through `%a`, `%b` and `%c`, as `r` and `w`; then `?` if it has untraced
/// pointers, and an `i` for each invariant load.
fn usage(body: &str) -> String {
    let parameters = "ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c, i1 %flag";
    let callee = "define ptr addrspace(4) @next(ptr addrspace(4) %p) {
        %q = getelementptr i8, ptr addrspace(4) %p, i64 4
        ret ptr addrspace(4) %q }";
    let info = build(&(kernel(parameters, body) + callee), "verify").unwrap().kernels.remove(0);
    let accesses = info.arguments.iter().filter_map(|argument| match argument.kind {
        ArgumentKind::Buffer { access: Access { read, write }, .. } => {
            Some("r".repeat(read.into()) + &"w".repeat(write.into()))
        }
        _ => None,
    });
    let module = decode(&info.ir).unwrap();
    let insts = module.functions[module.kernel()].insts();
    let invariant =
        insts.filter(|inst| matches!(inst.op, Op::Load(MemoryAccess { invariant: true, .. })));
    let untraced = "?".repeat(info.has_untraced_pointers.into());
    format!(
        "{}|{untraced}{}",
        accesses.collect::<Vec<_>>().join(","),
        "i".repeat(invariant.count())
    )
}

#[test]
fn accesses_are_traced_to_arguments() {
    let load = "%x = load i32, ptr addrspace(1) %a\n";
    assert_eq!(usage(&format!("{load}store i32 %x, ptr addrspace(3) null")), "r,,|i");
    assert_eq!(usage(&format!("{load}store i32 %x, ptr addrspace(1) %c")), "r,,w|");
    let through_call = "%p = select i1 %flag, ptr addrspace(1) %a, ptr addrspace(1) %c
        %g = addrspacecast ptr addrspace(1) %p to ptr addrspace(4)
        %q = call ptr addrspace(4) @next(ptr addrspace(4) %g)
        store i32 0, ptr addrspace(4) %q";
    assert_eq!(usage(through_call), "w,,w|");
    let compared = "%same = icmp eq ptr addrspace(1) %a, %b\nstore i1 %same, ptr addrspace(1) %c";
    assert_eq!(usage(compared), ",,w|");
    assert_eq!(usage("store ptr addrspace(1) %b, ptr addrspace(1) %c"), ",rw,w|");
    let chased = "%p = load ptr addrspace(1), ptr addrspace(1) %a\nstore i8 0, ptr addrspace(1) %p";
    assert_eq!(usage(chased), "r,,|?");
}

#[test]
fn a_struct_is_copied_only_if_it_must_be() {
    let private_bytes = |index| {
        let body = format!(
            "%p = getelementptr i16, ptr %s, i32 {index}\n%x = load i32, ptr %p, align 2
            store i32 %x, ptr addrspace(1) null"
        );
        let text = kernel("ptr byval([20 x i16]) %s, i32 %index", &body);
        build(&text, "verify").unwrap().kernels[0].private_bytes
    };
    assert_eq!([private_bytes("3"), private_bytes("%index")], [0, 40]);
}

#[test]
fn what_cannot_be_read_is_named() {
    let failure = |body| build(&kernel("float %x", body), "verify").unwrap_err();
    assert!(failure("%y = frem float %x, %x").log.contains("frem float"));
    assert!(failure("%y = fpext float %x to fp128").log.contains("`fp128` is not supported"));
    let huge = failure("%p = alloca [4000000000 x i8]\nstore volatile i8 0, ptr %p");
    assert_eq!(huge.kind, FailureKind::Limit);
}
