//! Sources that are odd, huge or hostile: each builds, or fails alone with a log that says why.

use std::fmt::Write;
use std::fs;

use opencl3::kernel::Kernel;
use scoria_tests::prelude::*;

/// The front end is the same for every device.
fn on_the_cpu(body: fn(&Session)) {
    Child::new().on(DeviceKind::Cpu, body);
}

/// Builds the source, and gives the word that its kernel `k` writes.
fn run(cl: &Session, source: &str, options: &str) -> u32 {
    let out = cl.buffer(&[5u32]);
    cl.launch(&Kernel::create(&cl.build(source, options), "k").unwrap(), &[&out], &[1], &[]);
    cl.read(&out)[0]
}

fn kernel(value: &str) -> String {
    format!("kernel void k(global uint *out) {{ *out = {value}; }}")
}

#[track_caller]
fn assert_fails_alone(cl: &Session, source: &str, cause: &str) {
    let (code, log) = cl.try_build(source, "").expect_err("the build fails");
    assert_eq!(code, CL_BUILD_PROGRAM_FAILURE);
    assert!(log.contains(cause), "{log}");
    assert_eq!(run(cl, &kernel("1"), ""), 1);
}

#[test]
fn a_byte_order_mark_crlf_and_latin_1_are_accepted() {
    on_the_cpu(|cl| {
        fs::create_dir("my kernels").unwrap();
        fs::write("my kernels/a.h", b"\xef\xbb\xbf// caf\xe9\r\n#define A \\\r\n 7").unwrap();
        let source = format!("\u{feff}#include <a.h>\r\n{} // no last newline", kernel("A"));
        assert_eq!(run(cl, &source, "-I \"my kernels\""), 7);
    });
}

#[test]
#[cfg(unix)]
fn a_working_directory_may_have_a_name_in_latin_1() {
    use std::os::unix::ffi::OsStrExt;
    on_the_cpu(|cl| {
        let folder = std::ffi::OsStr::from_bytes(b"caf\xe9");
        fs::create_dir(folder).and_then(|()| std::env::set_current_dir(folder)).unwrap();
        fs::write("a.h", "#define A 7").unwrap();
        assert_eq!(run(cl, &format!("#include \"a.h\"\n{}", kernel("A")), ""), 7);
    });
}

#[test]
fn options_are_text_that_no_shell_sees_and_write_no_file() {
    on_the_cpu(|cl| {
        let source =
            format!("#define TEXT(x) #x\n#define OF(x) TEXT(x)\n{}", kernel("sizeof OF(A)"));
        assert_eq!(run(cl, &source, "-DA=$(touch.x);`id`>y|*\t-D\t'B=a b'\r\n"), 20);
        assert_eq!(run(cl, &source, r#"-D A="one  two" -I "-o" -I @list"#), 8);
        let writing = ["-o x", "-MF x", "-Wp,-MD,x", "-save-temps", "-ftime-trace=x", "@x"];
        for options in writing.into_iter().chain(["-fplugin=x.so", "-load x.so", "-mllvm -load=x"])
        {
            assert_eq!(cl.try_build(&source, options).unwrap_err().0, CL_INVALID_BUILD_OPTIONS);
        }
        assert_eq!(fs::read_dir(".").unwrap().count(), 0);
    });
}

#[test]
fn loops_that_ask_for_endless_unrolling_are_built_as_loops() {
    on_each_device(|cl| {
        let header =
            |name| format!("_Pragma(\"unroll\") for (uint {name} = 0; {name} < 2000; {name}++)");
        let loops = ["i", "j", "k"].map(header).join(" ");
        let source = format!(
            "kernel void k(global uint *out) {{
                uint x = *out;
                if (x == 0) {{
                    {loops} x = x * x + (i ^ j ^ k);
                    _Pragma(\"unroll 1000000000\") for (uint i = 0; i < 2000000000; i++) x = x * x + i;
                }}
                *out = x + 1;
            }}"
        );
        assert_eq!(run(cl, &source, ""), 6);
    });
}

#[test]
fn pragma_once_knows_a_file_by_any_name() {
    on_the_cpu(|cl| {
        fs::create_dir("folder").unwrap();
        fs::write("folder/a.h", "#pragma once\nuint three(void) { return 3; }\n").unwrap();
        let includes = "#include \"a.h\"\n#include \"folder/../folder/a.h\"\n";
        assert_eq!(run(cl, &(includes.to_owned() + &kernel("three()")), "-Ifolder"), 3);
    });
}

#[test]
fn warnings_are_logged_silenced_or_fatal() {
    on_the_cpu(|cl| {
        let source = "kernel void k(global uint *out) { global float *p = out; *p = 0; }";
        let log = |options| cl.build(source, options).get_build_log(cl.device.id()).unwrap();
        assert!(log("").contains("warning: incompatible pointer types"));
        assert_eq!(log("-w"), "");
        assert_eq!(cl.try_build(source, "-Werror").unwrap_err().0, CL_BUILD_PROGRAM_FAILURE);
        let (code, log) = cl.try_build(source, "-Xclang -load").unwrap_err();
        assert_eq!((code, log.contains("'-Xclang'")), (CL_INVALID_BUILD_OPTIONS, true));
    });
}

#[test]
fn deep_expressions_and_long_call_chains_build() {
    on_the_cpu(|cl| {
        assert_eq!(run(cl, &kernel(&format!("{}*out", "~".repeat(20_000))), "-w"), 5);
        assert_eq!(run(cl, &kernel(&format!("{}1", "*out + ".repeat(20_000))), ""), 100_001);
        let mut chain = "uint f0(uint x) { return x; }\n".to_owned();
        for level in 1..=2000 {
            writeln!(chain, "uint f{level}(uint x) {{ return f{}(x) + 1; }}", level - 1).unwrap();
        }
        assert_eq!(run(cl, &(chain + &kernel("f2000(*out)")), ""), 2005);
    });
}

/// Forty functions, each of which calls the one before it twice.
fn doubling_calls(first_body: &str) -> String {
    let mut source = format!("uint f0(uint x) {{ {first_body} }}\n");
    for level in 1..=40 {
        writeln!(source, "uint f{level}(uint x) {{ return f{0}(f{0}(x)); }}", level - 1).unwrap();
    }
    source + &kernel("*out == 5 ? 6 : f40(*out)")
}

#[test]
fn inlining_does_not_explode() {
    on_the_cpu(|cl| {
        assert_eq!(run(cl, &doubling_calls("return x * x + 1;"), ""), 6);
        let with_barrier = doubling_calls("barrier(CLK_LOCAL_MEM_FENCE); return x;");
        assert_fails_alone(cl, &with_barrier, "instructions after inlining");
    });
}

#[test]
fn endless_text_endless_nesting_and_assembly_fail_alone() {
    on_the_cpu(|cl| {
        assert_fails_alone(cl, "#include \"/dev/zero\"", "file not found");
        assert_fails_alone(cl, "#pragma clang __debug crash", "ended without an answer");
        assert_fails_alone(cl, "#include __FILE__", "nested too deeply");
        assert_fails_alone(cl, &kernel(&"(".repeat(100_000)), "bracket nesting");
        assert_fails_alone(cl, &kernel(&"~".repeat(4_000_000)), "overflowed its stack");
        assert_fails_alone(cl, &kernel("1; __asm__ volatile(\"nop\")"), "not supported");
    });
}

#[test]
fn a_macro_bomb_stops_at_the_memory_limit() {
    Child::new().env("SCORIA_CC_MEMORY_MIB", "200").on(DeviceKind::Cpu, |cl| {
        let bomb = format!("#define TWICE(x) x + x\n{}1{}", "TWICE(".repeat(40), ")".repeat(40));
        assert_fails_alone(
            cl,
            &bomb.replace("\nTWICE", "\nconstant int x = TWICE"),
            "SCORIA_CC_MEMORY_MIB",
        );
    });
}
