//! Building, compiling, linking and binaries.

use std::ffi::{CStr, CString};
use std::sync::mpsc::{Sender, channel};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::kernel::Kernel;
use scoria_tests::commands::both_devices;
use scoria_tests::prelude::*;

const STORE: &str = "kernel void k(global int *x) { *x = N; }";

fn from_source(cl: &Session, source: &str) -> cl_program {
    let source = CString::new(source).unwrap();
    create!(clCreateProgramWithSource(cl.context.get(), 1, &source.as_ptr(), null())).unwrap()
}

fn from_binary(cl: &Session, binary: &[u8]) -> Result<cl_program, cl_int> {
    let (context, device, mut status) = (cl.context.get(), cl.device.id(), 1);
    let (length, bytes) = (binary.len(), binary.as_ptr());
    let made =
        create!(clCreateProgramWithBinary(context, 1, &device, &length, &bytes, &mut status));
    assert_eq!(status, made.err().unwrap_or(CL_SUCCESS));
    made
}

fn build(program: cl_program, options: &CStr) -> cl_int {
    cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

fn compile(program: cl_program, headers: &[(&CStr, cl_program)]) -> cl_int {
    let (names, texts): (Vec<_>, Vec<_>) = headers.iter().map(|h| (h.0.as_ptr(), h.1)).unzip();
    let (count, texts, names) = match headers.len() as cl_uint {
        0 => (0, null(), null()),
        count => (count, texts.as_ptr(), names.as_ptr()),
    };
    cl!(clCompileProgram(program, 0, null(), null(), count, texts, names, None, null_mut()))
}

fn link(cl: &Session, inputs: &[cl_program], options: &CStr) -> Result<cl_program, cl_int> {
    let (context, options) = (cl.context.get(), options.as_ptr());
    let (count, inputs) = (inputs.len() as cl_uint, inputs.as_ptr());
    create!(clLinkProgram(context, 0, null(), options, count, inputs, None, null_mut()))
}

fn binary_of(program: cl_program) -> Vec<u8> {
    let size = info!(usize, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES)).unwrap();
    let mut binary = vec![0; size];
    let mut place = binary.as_mut_ptr();
    let places = (&raw mut place).cast();
    assert_eq!(cl!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, 8, places, null_mut())), 0);
    binary
}

fn binary_type(cl: &Session, program: cl_program) -> cl_uint {
    info!(u32, clGetProgramBuildInfo(program, cl.device.id(), CL_PROGRAM_BINARY_TYPE)).unwrap()
}

/// What the kernel `k` stores.
fn run(cl: &Session, program: cl_program) -> i32 {
    let kernel = Kernel::new(create!(clCreateKernel(program, c"k".as_ptr())).unwrap());
    let out = cl.zeroed::<i32>(1);
    cl.launch(&kernel, &[&out], &[1], &[]);
    cl.read(&out)[0]
}

#[test]
fn a_syntax_error_names_its_line_and_column() {
    on_each_device(|cl| {
        let (code, log) = cl.try_build("kernel void k() {\n  int x = ;\n}", "").unwrap_err();
        assert_eq!(code, CL_BUILD_PROGRAM_FAILURE);
        assert!(log.contains(":2:11: error: expected expression"), "{log}");
        let (code, log) = cl.try_build(STORE, "-cl-no-such-option").unwrap_err();
        assert_eq!(code, CL_INVALID_BUILD_OPTIONS);
        assert!(log.contains("-cl-no-such-option"), "{log}");
    });
}

#[test]
fn queries_follow_each_build() {
    on_each_device(|cl| {
        let (program, device) = (from_source(cl, STORE), cl.device.id());
        let state = || {
            let status =
                info!(i32, clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS));
            let options =
                info!(String, clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS));
            let names = info!(String, clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES));
            (status.unwrap(), options.unwrap(), names)
        };
        assert_eq!(info!(String, clGetProgramInfo(program, CL_PROGRAM_SOURCE)).unwrap(), STORE);
        assert_eq!(state(), (CL_BUILD_NONE, "".into(), Err(CL_INVALID_PROGRAM_EXECUTABLE)));
        assert!(binary_of(program).is_empty());

        assert_eq!(build(program, c"-DN=1"), CL_SUCCESS);
        assert_eq!(state(), (CL_BUILD_SUCCESS, "-DN=1".into(), Ok("k".into())));
        assert_eq!(create!(clCreateKernel(program, c"j".as_ptr())), Err(CL_INVALID_KERNEL_NAME));
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        assert_eq!(build(program, c"-DN=2"), CL_INVALID_OPERATION);
        cl!(clReleaseKernel(kernel));
        assert_eq!((build(program, c"-DN=2"), run(cl, program)), (CL_SUCCESS, 2));

        assert_eq!(build(program, c""), CL_BUILD_PROGRAM_FAILURE);
        assert_eq!(state(), (CL_BUILD_ERROR, "".into(), Err(CL_INVALID_PROGRAM_EXECUTABLE)));
        assert_eq!(binary_type(cl, program), CL_PROGRAM_BINARY_TYPE_NONE);
    });
}

#[test]
fn the_callback_of_a_build_can_use_the_program() {
    extern "C" fn built(program: cl_program, sender: *mut c_void) {
        // SAFETY: the test passes a leaked box, and each is called back once.
        let sender = unsafe { Box::from_raw(sender.cast::<Sender<_>>()) };
        sender.send(info!(usize, clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS))).unwrap();
    }
    on_each_device(|cl| {
        for (options, expected) in [(c"-DN=1", Ok(1)), (c"", Err(CL_INVALID_PROGRAM_EXECUTABLE))] {
            let (sender, receiver) = channel::<Result<usize, cl_int>>();
            let (program, data) = (from_source(cl, STORE), Box::into_raw(Box::new(sender)).cast());
            cl!(clBuildProgram(program, 0, null(), options.as_ptr(), Some(built), data));
            assert_eq!(cl!(clReleaseProgram(program)), CL_SUCCESS);
            assert_eq!(receiver.recv().unwrap(), expected);
        }
    });
}

#[test]
fn objects_and_libraries_link_also_from_their_binaries() {
    on_each_device(|cl| {
        let header = from_source(cl, "int twice(int);\n#define N twice(21)");
        let main = from_source(cl, &format!("#include <lib/twice.h>\n{STORE}"));
        let part = from_source(cl, "int twice(int x) { return 2 * x; }");
        assert_eq!(link(cl, &[main, part], c""), Err(CL_INVALID_OPERATION));
        assert_eq!(compile(main, &[]), CL_COMPILE_PROGRAM_FAILURE);
        assert_eq!(compile(main, &[(c"lib/twice.h", header)]), CL_SUCCESS);
        assert_eq!(compile(part, &[]), CL_SUCCESS);
        assert_eq!(link(cl, &[main], c""), Err(CL_LINK_PROGRAM_FAILURE));
        assert_eq!(link(cl, &[main, part], c"-no-such"), Err(CL_INVALID_LINKER_OPTIONS));

        let library = link(cl, &[part], c"-create-library").unwrap();
        let copies = [main, library].map(|input| from_binary(cl, &binary_of(input)).unwrap());
        assert_eq!(
            copies.map(|copy| binary_type(cl, copy)),
            [CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY]
        );
        for inputs in [[main, library], copies] {
            let linked = link(cl, &inputs, c"").unwrap();
            assert_eq!(binary_type(cl, linked), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
            assert_eq!(run(cl, linked), 42);
            assert_eq!(build(linked, c""), CL_INVALID_OPERATION);
        }
    });
}

#[test]
fn a_binary_runs_on_either_device_and_damage_is_refused() {
    Child::new().env("SCORIA_CACHE", "0").run(|| {
        let sessions = [DeviceKind::Cpu, DeviceKind::Vulkan].map(Session::open);
        for maker in &sessions {
            let program = from_source(maker, STORE);
            assert_eq!((build(program, c"-DN=5"), run(maker, program)), (CL_SUCCESS, 5));
            let mut binary = binary_of(program);
            for cl in &sessions {
                let copy = from_binary(cl, &binary).unwrap();
                assert_eq!(binary_of(copy), binary);
                assert_eq!((build(copy, c""), run(cl, copy)), (CL_SUCCESS, 5));
            }
            assert_eq!(from_binary(maker, &binary[..binary.len() - 1]), Err(CL_INVALID_BINARY));
            binary[100] ^= 1;
            assert_eq!(from_binary(maker, &binary), Err(CL_INVALID_BINARY));
        }
    });
}

#[test]
fn each_device_of_a_context_has_its_own_build() {
    in_child(|| {
        let devices = both_devices();
        let context = create!(clCreateContext(null(), 2, devices.as_ptr(), None, null_mut()));
        let (context, source) = (context.unwrap(), c"kernel void k(T x) {}".as_ptr());
        let program = create!(clCreateProgramWithSource(context, 1, &source, null())).unwrap();
        let build_on = |device: usize, options: &CStr| {
            cl!(clBuildProgram(program, 1, &devices[device], options.as_ptr(), None, null_mut()))
        };
        assert_eq!(build_on(0, c"-DT=int"), CL_SUCCESS);
        let kernel = create!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        assert_eq!(cl!(clSetKernelArg(kernel, 0, 4, [0].as_ptr().cast())), CL_SUCCESS);
        let results = devices.map(|device| {
            let queue = create!(clCreateCommandQueue(context, device, 0)).unwrap();
            [cl!(clEnqueueTask(queue, kernel, 0, null(), null_mut())), cl!(clFinish(queue))]
        });
        assert_eq!(results, [[CL_SUCCESS; 2], [CL_INVALID_PROGRAM_EXECUTABLE, CL_SUCCESS]]);
        cl!(clReleaseKernel(kernel));

        assert_eq!(build_on(1, c"-DT=long"), CL_SUCCESS);
        let mismatched = create!(clCreateKernel(program, c"k".as_ptr()));
        assert_eq!(mismatched, Err(CL_INVALID_KERNEL_DEFINITION));
    });
}

/// The fixture was built from this source with `-DN=42 -cl-std=CL1.2`:
///
/// ```c
/// constant int table[2] = {1, N};
/// kernel void k(global int *x) { *x = mad24(table[1 - get_global_id(0)], 10, (int)sqrt(*x + 9.f)); }
/// ```
#[test]
fn a_binary_of_format_1_still_builds_and_runs() {
    on_each_device(|cl| {
        let program = from_binary(cl, include_bytes!("../fixtures/format_1.bin")).unwrap();
        assert_eq!((build(program, c""), run(cl, program)), (CL_SUCCESS, 423));
    });
}

#[test]
fn a_sub_device_runs_what_was_built_for_its_parent() {
    in_child(|| {
        let mut devices = [DeviceKind::Cpu.device().id(), null_mut()];
        let counts = [CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0];
        let made =
            cl!(clCreateSubDevices(devices[0], counts.as_ptr(), 1, &mut devices[1], null_mut()));
        assert_eq!(made, CL_SUCCESS);
        let context = Context::from_devices(&devices, &[], None, null_mut()).unwrap();
        // SAFETY: the device is one of the context's.
        let queue = unsafe { CommandQueue::create_with_properties(&context, devices[1], 0, 0) };
        let queue = queue.unwrap();
        let cl = Session { kind: DeviceKind::Cpu, device: devices[0].into(), queue, context };
        let program = cl.build(&format!("constant volatile int N = 6; {STORE}"), "");
        assert_eq!(program.get_build_status(devices[1]).unwrap(), CL_BUILD_SUCCESS);
        assert_eq!(run(&cl, program.get()), 6);
    });
}
