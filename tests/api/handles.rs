//! Handles that are null, released or of another type, given to each call that takes one.

use scoria_tests::commands::*;
use scoria_tests::driver_function;
use scoria_tests::prelude::*;

/// Each type's error, and the calls that take it first. A number is the place of `errcode_ret`.
const CALLS: [(cl_int, &str); 9] = [
    (CL_INVALID_PLATFORM, "GetPlatformInfo GetDeviceIDs UnloadPlatformCompiler"),
    (
        CL_INVALID_DEVICE,
        "GetDeviceInfo CreateSubDevices RetainDevice ReleaseDevice GetDeviceAndHostTimer GetHostTimer",
    ),
    (
        CL_INVALID_CONTEXT,
        "RetainContext ReleaseContext GetContextInfo SetContextDestructorCallback \
         CreateCommandQueue:3 CreateCommandQueueWithProperties:3 CreateBuffer:4 \
         CreateBufferWithProperties:5 CreateImage:5 CreateImageWithProperties:6 CreateImage2D:7 \
         CreateImage3D:9 GetSupportedImageFormats CreateSampler:4 CreateSamplerWithProperties:2 \
         CreateProgramWithSource:4 CreateProgramWithBinary:6 CreateProgramWithBuiltInKernels:4 \
         CreateProgramWithIL:3 LinkProgram:8 CreateUserEvent:1 CreatePipe:5 \
         SetDefaultDeviceCommandQueue",
    ),
    (
        CL_INVALID_COMMAND_QUEUE,
        "RetainCommandQueue ReleaseCommandQueue GetCommandQueueInfo SetCommandQueueProperty Flush \
         Finish EnqueueReadBuffer EnqueueWriteBuffer EnqueueCopyBuffer EnqueueFillBuffer \
         EnqueueReadBufferRect EnqueueWriteBufferRect EnqueueCopyBufferRect EnqueueReadImage \
         EnqueueWriteImage EnqueueCopyImage EnqueueFillImage EnqueueCopyImageToBuffer \
         EnqueueCopyBufferToImage EnqueueMapBuffer:9 EnqueueMapImage:11 EnqueueUnmapMemObject \
         EnqueueMigrateMemObjects EnqueueNDRangeKernel EnqueueTask EnqueueNativeKernel \
         EnqueueMarker EnqueueBarrier EnqueueWaitForEvents EnqueueMarkerWithWaitList \
         EnqueueBarrierWithWaitList EnqueueSVMFree EnqueueSVMMemcpy EnqueueSVMMemFill EnqueueSVMMap \
         EnqueueSVMUnmap EnqueueSVMMigrateMem GetKernelSuggestedLocalWorkSizeKHR",
    ),
    (
        CL_INVALID_MEM_OBJECT,
        "RetainMemObject ReleaseMemObject GetMemObjectInfo GetImageInfo CreateSubBuffer:4 \
         SetMemObjectDestructorCallback GetPipeInfo",
    ),
    (CL_INVALID_SAMPLER, "RetainSampler ReleaseSampler GetSamplerInfo"),
    (
        CL_INVALID_PROGRAM,
        "RetainProgram ReleaseProgram BuildProgram CompileProgram GetProgramInfo \
         GetProgramBuildInfo CreateKernel:2 CreateKernelsInProgram SetProgramReleaseCallback \
         SetProgramSpecializationConstant",
    ),
    (
        CL_INVALID_KERNEL,
        "RetainKernel ReleaseKernel CloneKernel:1 SetKernelArg SetKernelArgSVMPointer \
         SetKernelExecInfo GetKernelInfo GetKernelArgInfo GetKernelWorkGroupInfo \
         GetKernelSubGroupInfo",
    ),
    (
        CL_INVALID_EVENT,
        "RetainEvent ReleaseEvent GetEventInfo GetEventProfilingInfo SetEventCallback \
         SetUserEventStatus",
    ),
];

/// Passes zeros after `first`. The caller clears the stack, so spare arguments do no harm.
fn call(entry: &str, first: &[*mut c_void]) -> cl_int {
    type Word = *mut c_void;
    #[rustfmt::skip]
    type Function = extern "C" fn(
        Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
    ) -> cl_int;
    let (name, errcode) = entry.split_once(':').unwrap_or((entry, ""));
    let (mut words, mut status) = ([null_mut(); 14], 1);
    words[..first.len()].copy_from_slice(first);
    errcode.parse().into_iter().for_each(|at: usize| words[at] = (&raw mut status).cast());
    // SAFETY: every parameter of an OpenCL function is an integer or a pointer.
    let function: Option<Function> =
        unsafe { std::mem::transmute(driver_function(&format!("cl{name}"))) };
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n] = words;
    let returned = function.expect(name)(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
    if errcode.is_empty() { returned } else { status }
}

/// One handle of each type, in the order of `CALLS`.
fn one_of_each(cl: &Session) -> [*mut c_void; 9] {
    let session = std::mem::ManuallyDrop::new(Session::open(cl.kind));
    let (device, context) = (cl.device.id(), session.context.get());
    let text = [c"kernel void k(global int *x, sampler_t s) {}".as_ptr()];
    let program = create!(clCreateProgramWithSource(context, 1, text.as_ptr(), null())).unwrap();
    assert_eq!(cl!(clBuildProgram(program, 0, null(), null(), None, null_mut())), CL_SUCCESS);
    [
        platform().id(),
        device,
        context,
        session.queue.get(),
        buffer(context, 0, 16),
        create!(clCreateSamplerWithProperties(context, null())).unwrap(),
        program,
        create!(clCreateKernel(program, c"k".as_ptr())).unwrap(),
        user_event(context),
    ]
}

/// The platform and its devices cannot be released, and are left as they are.
fn one_released_of_each(cl: &Session) -> [*mut c_void; 9] {
    let handles = one_of_each(cl);
    for (&handle, (_, calls)) in handles.iter().zip(CALLS).skip(2) {
        assert_eq!(call(calls.split(' ').nth(1).unwrap(), &[handle]), CL_SUCCESS);
    }
    handles
}

#[test]
fn each_call_refuses_a_bad_first_handle_and_says_why() {
    let outcome = Child::new().env("SCORIA_LOG", "error").on(DeviceKind::Cpu, |cl| {
        let (live, released) = (one_of_each(cl), one_released_of_each(cl));
        let mut count = 0;
        for (kind, (code, calls)) in CALLS.into_iter().enumerate() {
            let mut bad: Vec<_> = live.into_iter().filter(|&other| other != live[kind]).collect();
            bad.extend([live[kind].wrapping_byte_add(8), usize::MAX as *mut c_void]);
            // A null platform stands for the default one.
            bad.extend((kind > 0).then_some(null_mut()));
            bad.extend((kind > 1).then_some(released[kind]));
            for entry in calls.split(' ') {
                for &handle in &bad {
                    assert_eq!(call(entry, &[handle]), code, "{entry} on {handle:p}");
                    count += 1;
                }
            }
        }
        println!("{count} calls");
        cl.assert_works();
    });
    let causes = [" is no ", " has been released", "no device has"];
    let told = outcome.stderr.lines().filter(|line| causes.iter().any(|it| line.contains(it)));
    assert!(outcome.stdout.contains(&format!("{} calls", told.count())), "{}", outcome.stderr);
}

#[test]
fn a_good_handle_with_nulls_for_the_rest_harms_nothing() {
    on_each_device(|cl| {
        for (kind, (_, calls)) in CALLS.into_iter().enumerate() {
            let live = one_of_each(cl);
            for entry in calls.split(' ').filter(|entry| !entry.starts_with("Release")) {
                assert!(call(entry, &[live[kind]]) <= 0, "{entry}");
                assert!(!last_message().contains("a fault in Scoria"), "{entry}");
            }
        }
        cl.assert_works();
    });
}

#[test]
fn bad_handles_are_refused_in_later_places_too() {
    on_each_device(|cl| {
        let [_, _, context, queue, memory, _, program, kernel, _] = one_of_each(cl);
        let gone = one_released_of_each(cl);
        let word = |number: usize| number as *mut c_void;
        let cases = |list: *mut c_void, bad: *mut c_void| {
            let (none, one) = (null_mut(), word(1));
            [
                ("EnqueueReadBuffer", vec![queue, bad], 4, CL_INVALID_MEM_OBJECT),
                ("EnqueueCopyBuffer", vec![queue, memory, bad], 4, CL_INVALID_MEM_OBJECT),
                ("EnqueueUnmapMemObject", vec![queue, bad], 4, CL_INVALID_MEM_OBJECT),
                ("EnqueueMigrateMemObjects", vec![queue, one, list], 4, CL_INVALID_MEM_OBJECT),
                ("SetKernelArg", vec![kernel, one, word(8), list], 5, CL_INVALID_SAMPLER),
                ("EnqueueTask", vec![queue, bad], 7, CL_INVALID_KERNEL),
                (
                    "EnqueueMarkerWithWaitList",
                    vec![queue, one, list],
                    8,
                    CL_INVALID_EVENT_WAIT_LIST,
                ),
                ("EnqueueWaitForEvents", vec![queue, one, list], 8, CL_INVALID_EVENT),
                (
                    "LinkProgram:8",
                    vec![context, none, none, none, one, list],
                    6,
                    CL_INVALID_PROGRAM,
                ),
                ("CreateCommandQueue:3", vec![context, bad], 3, CL_INVALID_DEVICE),
                ("BuildProgram", vec![program, one, list], 3, CL_INVALID_DEVICE),
            ]
        };
        for index in 0..cases(null_mut(), null_mut()).len() {
            for mut bad in [null_mut(), context, gone[cases(null_mut(), null_mut())[index].2]] {
                let (entry, arguments, _, code) = &cases((&raw mut bad).cast(), bad)[index];
                assert_eq!(call(entry, arguments), *code, "{entry} with {bad:p}");
                assert!(last_message().contains(&format!("{bad:p}")), "{entry} with {bad:p}");
            }
        }
        cl.assert_works();
    });
}

#[test]
fn everything_may_be_released_while_a_command_waits() {
    on_each_device(|cl| {
        let other = Session::open(cl.kind);
        let (context, queue) = (other.context.get(), Queue(other.queue.get()));
        let (gate, mut result) = (user_event(context), [0; 4]);
        let kernel = other.kernel("kernel void k(global uint *x) { *x += 2; }", "k");
        let number = other.buffer(&[40u32]);
        queue.marker(&[gate]).unwrap();
        other.launch(&kernel, &[&number], &[1], &[]);
        let read = queue.read(number.get(), 0, &mut result, &[]).unwrap();
        drop((kernel, number, other));
        set_status(gate, CL_COMPLETE);
        assert_eq!((wait(&[read]), u32::from_le_bytes(result)), (CL_SUCCESS, 42));
    });
}
