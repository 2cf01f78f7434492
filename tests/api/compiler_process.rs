//! The compiler's process and its cache, as the host program meets them.
#![cfg(unix)]

mod cache;

use std::time::Duration;
use std::{fs, thread};

use opencl3::kernel::Kernel;
use scoria_tests::commands::eventually;
use scoria_tests::prelude::*;

const CPU: DeviceKind = DeviceKind::Cpu;

/// Builds and runs a kernel that stores `expression`.
fn value_of(cl: &Session, preamble: &str, expression: &str, options: &str) -> i32 {
    let source = format!("{preamble}\nkernel void k(global int *x) {{ *x = {expression}; }}");
    let out = cl.zeroed::<i32>(1);
    cl.launch(&Kernel::create(&cl.build(&source, options), "k").unwrap(), &[&out], &[1], &[]);
    cl.read(&out)[0]
}

/// The parent of a process that is still running.
fn parent_of(process: i32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let mut fields = status.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z")?;
    fields.next()?.parse().ok()
}

/// This process's children, which are all compilers.
fn compilers() -> Vec<i32> {
    let ids = fs::read_dir("/proc").unwrap().flatten();
    ids.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|&id| parent_of(id) == Some(std::process::id()))
        .collect()
}

fn signal(process: i32, signal: i32) {
    // SAFETY: `kill` has no preconditions.
    assert_eq!(unsafe { libc::kill(process, signal) }, 0);
}

/// Source that the preprocessor works on for hours, in little memory.
fn endless_source() -> &'static str {
    "#if __INCLUDE_LEVEL__ < 60\n#include \"endless.h\"\n#include \"endless.h\"\n#endif\n"
}

/// Starts a build that does not end, and returns once a compiler is working on it.
fn start_endless_build(cl: &Session) -> cl_program {
    extern "C" fn ignore(_: cl_program, _: *mut c_void) {}
    fs::write("endless.h", endless_source()).unwrap();
    let text = [c"#include \"endless.h\"".as_ptr()];
    let program = create!(clCreateProgramWithSource(cl.context.get(), 1, text.as_ptr(), null()));
    let program = program.unwrap();
    let status = cl!(clBuildProgram(program, 0, null(), c"-I.".as_ptr(), Some(ignore), null_mut()));
    assert_eq!(status, CL_SUCCESS);
    eventually(|| compilers().len() == 1);
    program
}

#[test]
fn a_killed_compiler_fails_only_its_own_build() {
    Child::new().on(CPU, |cl| {
        // SAFETY: neither disposition runs a handler.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        let (program, device) = (start_endless_build(cl), cl.device.id());
        let status = || info!(i32, clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS));
        let busy = compilers()[0];
        assert_eq!(value_of(cl, "", "1", ""), 1);
        assert_eq!(status(), Ok(CL_BUILD_IN_PROGRESS));
        let again = cl!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
        assert_eq!(again, CL_INVALID_OPERATION);

        compilers().into_iter().for_each(|process| signal(process, libc::SIGKILL));
        eventually(|| status() == Ok(CL_BUILD_ERROR));
        let log = info!(String, clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG));
        assert!(log.as_ref().unwrap().contains("SIGKILL"), "{log:?}");
        assert_eq!(parent_of(busy), None);

        // Now one dies while idle.
        assert_eq!(value_of(cl, "", "2", ""), 2);
        compilers().into_iter().for_each(|process| signal(process, libc::SIGKILL));
        assert_eq!(value_of(cl, "", "3", ""), 3);
    });
}

#[test]
fn a_build_past_the_time_limit_fails_where_sigchld_is_ignored() {
    Child::new().env("SCORIA_BUILD_SECONDS", "3").on(CPU, |cl| {
        // SAFETY: the disposition runs no handler.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        fs::write("endless.h", endless_source()).unwrap();
        let (code, log) = cl.try_build(endless_source(), "-I.").unwrap_err();
        assert_eq!(code, CL_BUILD_PROGRAM_FAILURE);
        assert!(log.contains("SCORIA_BUILD_SECONDS"), "{log}");
        assert!(compilers().is_empty());
        assert_eq!(value_of(cl, "", "1", ""), 1);
    });
}

#[test]
fn a_busy_compiler_ends_with_a_killed_host() {
    let child = Child::new();
    child.outcome(|| {
        start_endless_build(&Session::open(CPU));
        let compiler = compilers()[0];
        fs::write("compiler", compiler.to_string()).unwrap();
        thread::sleep(Duration::from_millis(300));
        // SAFETY: the child only sleeps. It holds the socket open, as a pool of workers would.
        unsafe {
            if libc::fork() == 0 {
                while parent_of(compiler).is_some() && libc::sleep(1) == 0 {}
                libc::_exit(0);
            }
        }
        signal(std::process::id() as i32, libc::SIGKILL);
    });
    let compiler = fs::read_to_string(child.work_folder().join("compiler")).unwrap();
    eventually(|| parent_of(compiler.parse().unwrap()).is_none());
}

#[test]
fn the_compiler_inherits_no_descriptor_or_variable() {
    Child::new().env("CPATH", "/usr/include").on(CPU, |cl| {
        // SAFETY: the call only copies a descriptor, leaving it open across `exec`.
        assert_eq!(unsafe { libc::dup2(1, 77) }, 77);
        assert_eq!(value_of(cl, "", "1", ""), 1);
        let folder = format!("/proc/{}", compilers()[0]);
        let stdout = fs::read_link("/proc/self/fd/1").unwrap();
        for descriptor in fs::read_dir(format!("{folder}/fd")).unwrap() {
            assert_ne!(fs::read_link(descriptor.unwrap().path()).unwrap(), stdout);
        }
        assert!(!fs::read_to_string(format!("{folder}/environ")).unwrap().contains("CPATH"));
    });
}

#[test]
fn sixteen_threads_build_at_once() {
    Child::new().on(CPU, |cl| {
        thread::scope(|scope| {
            for n in 0..16 {
                scope.spawn(move || assert_eq!(value_of(cl, "", &n.to_string(), ""), n));
            }
        });
        assert!((1..=8).contains(&compilers().len()));
    });
}

#[test]
fn a_forked_child_leaves_its_parents_compiler_alone() {
    Child::new().env("SCORIA_DEVICES", "cpu").run(|| {
        let build =
            |name: &str| drop(Session::open(CPU).build(&format!("kernel void {name}() {{}}"), ""));
        build("before");
        let ours = compilers();
        // SAFETY: no other thread is inside the driver, and the child leaves by `_exit`.
        let status = unsafe {
            let (child, mut status) = (libc::fork(), 0);
            if child == 0 {
                build("forked");
                libc::_exit(compilers().len() as i32);
            }
            libc::waitpid(child, &mut status, 0);
            status
        };
        assert_eq!((libc::WIFEXITED(status), libc::WEXITSTATUS(status)), (true, 1));
        build("after");
        assert_eq!(compilers(), ours);
    });
}

#[test]
fn the_compiler_is_sought_beside_the_real_library() {
    let mut child = Child::new();
    let (folder, library) = (child.work_folder(), scoria_tests::built_file("libscoria.so"));
    let (registered, place) = (folder.join("scoria.icd"), folder.join("libscoria.so"));
    fs::write(&registered, place.as_os_str().as_encoded_bytes()).unwrap();
    child.env("OCL_ICD_VENDORS", &folder);

    std::os::unix::fs::symlink(&library, &place).unwrap();
    child.on(CPU, |cl| assert_eq!(value_of(cl, "", "1", ""), 1));

    fs::remove_file(&place).unwrap();
    fs::copy(&library, &place).unwrap();
    child.on(CPU, |cl| {
        let (code, log) = cl.try_build("kernel void k() {}", "").unwrap_err();
        assert_eq!(code, CL_COMPILER_NOT_AVAILABLE);
        assert!(log.contains("work/scoria-cc"), "{log}");
    });
}
