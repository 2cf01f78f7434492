//! A context and a queue on one device, with the ordinary calls. Each panics when it fails.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

use bytemuck::Pod;
use opencl_sys::*;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, ClMem};
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;

use crate::{Argument, cl, create, peer_vendors, set_arguments, validating};

/// The one platform that a test process sees.
pub fn platform() -> Platform {
    let platforms = get_platforms().expect("the loader finds a platform");
    assert_eq!(platforms.len(), 1, "OpenCL calls belong in `on_each_device` or `in_child`");
    platforms[0]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    Cpu,
    Vulkan,
}

impl DeviceKind {
    /// Both kinds, or the CPU alone when the tests run on another platform.
    pub fn under_test() -> Vec<Self> {
        if peer_vendors().is_some() { vec![Self::Cpu] } else { vec![Self::Cpu, Self::Vulkan] }
    }

    /// Its word in `SCORIA_DEVICES`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Vulkan => "vulkan",
        }
    }

    pub fn named(name: &str) -> Self {
        [Self::Cpu, Self::Vulkan].into_iter().find(|kind| kind.name() == name).expect(name)
    }

    /// The platform's first device of this kind.
    pub fn device(self) -> Device {
        let device_type = if self == Self::Cpu { CL_DEVICE_TYPE_CPU } else { CL_DEVICE_TYPE_GPU };
        let devices = platform().get_devices(device_type).unwrap();
        Device::new(*devices.first().unwrap_or_else(|| panic!("no {} device", self.name())))
    }
}

static LAST_MESSAGE: Mutex<String> = Mutex::new(String::new());

extern "C" fn hear(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
    // A forked child may have inherited the lock.
    if let Ok(mut last) = LAST_MESSAGE.try_lock() {
        // SAFETY: the driver passes a terminated string.
        *last = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    }
}

/// Takes what the error callback of any session heard last.
pub fn last_message() -> String {
    std::mem::take(&mut LAST_MESSAGE.lock().unwrap())
}

/// For raw calls, `device.id()`, `context.get()` and `queue.get()` give the handles.
pub struct Session {
    pub kind: DeviceKind,
    pub device: Device,
    pub queue: CommandQueue,
    pub context: Context,
}

impl Session {
    pub fn open(kind: DeviceKind) -> Self {
        let device = kind.device();
        let context = Context::from_devices(&[device.id()], &[], Some(hear), null_mut()).unwrap();
        let queue = CommandQueue::create_default_with_properties(&context, 0, 0).unwrap();
        if kind == DeviceKind::Vulkan && validating() && peer_vendors().is_none() {
            // The Vulkan loader passes over a layer that is not installed.
            let libraries = std::fs::read_to_string("/proc/self/maps").unwrap();
            assert!(libraries.contains("VkLayer_khronos_validation"), "no validation layers");
        }
        Self { kind, device, queue, context }
    }

    /// Whether the device has an extension or an OpenCL C feature.
    pub fn has(&self, name: &str) -> bool {
        let features = self.device.opencl_c_features().unwrap_or_default();
        let is_it = |feature: &cl_name_version| {
            feature.name.split(|&letter| letter == 0).next() == Some(name.as_bytes())
        };
        features.iter().any(is_it)
            || self.device.extensions().unwrap().split(' ').any(|e| e == name)
    }

    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        let (context, host) = (self.context.get(), data.as_ptr() as *mut c_void);
        let made = create!(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size_of_val(data), host));
        Buffer::new(made.unwrap())
    }

    pub fn zeroed<T: Pod>(&self, count: usize) -> Buffer<T> {
        self.buffer(&vec![T::zeroed(); count])
    }

    /// Reads the whole buffer.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let mut data = vec![T::zeroed(); buffer.size().unwrap() / size_of::<T>()];
        // SAFETY: the read blocks, so it ends while `data` is borrowed.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_TRUE, 0, &mut data, &[]) }.unwrap();
        data
    }

    /// Writes the start of the buffer.
    pub fn write<T: Pod>(&self, buffer: &mut Buffer<T>, data: &[T]) {
        // SAFETY: the write blocks, so it ends while `data` is borrowed.
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_TRUE, 0, data, &[]) }.unwrap();
    }

    /// Builds a program, or gives the error code and the build log.
    pub fn try_build(&self, source: &str, options: &str) -> Result<Program, (cl_int, String)> {
        self.finish_build(Program::create_from_source(&self.context, source).unwrap(), options)
    }

    pub fn try_build_il(&self, module: &[u8], options: &str) -> Result<Program, (cl_int, String)> {
        self.finish_build(self.load_il(module).map_err(|code| (code, String::new()))?, options)
    }

    /// A program that is still to be built.
    pub fn load_il(&self, module: &[u8]) -> Result<Program, cl_int> {
        Program::create_from_il(&self.context, module).map_err(|error| error.0)
    }

    fn finish_build(
        &self,
        mut program: Program,
        options: &str,
    ) -> Result<Program, (cl_int, String)> {
        match program.build(&[self.device.id()], options) {
            Ok(()) => Ok(program),
            Err(ClError(code)) => Err((code, program.get_build_log(self.device.id()).unwrap())),
        }
    }

    #[track_caller]
    pub fn build(&self, source: &str, options: &str) -> Program {
        match self.try_build(source, options) {
            Ok(program) => program,
            Err((code, log)) => panic!("the build gave {}:\n{log}", ClError(code)),
        }
    }

    /// Builds `source` with no options and takes one kernel from it.
    #[track_caller]
    pub fn kernel(&self, source: &str, name: &str) -> Kernel {
        Kernel::create(&self.build(source, ""), name).unwrap()
    }

    /// Shows that the context still works, from a build to a read.
    #[track_caller]
    pub fn assert_works(&self) {
        let source = "kernel void thrice(global uint *x) { x[get_global_id(0)] *= 3; }";
        let numbers = self.buffer(&[5u32; 1 << 16]);
        self.launch(&self.kernel(source, "thrice"), &[&numbers], &[1 << 16], &[]);
        assert!(self.read(&numbers) == [15; 1 << 16]);
    }

    /// Sets the arguments and enqueues the kernel. An empty `local` leaves the size to the driver.
    #[track_caller]
    pub fn launch(
        &self,
        kernel: &Kernel,
        arguments: &[&dyn Argument],
        global: &[usize],
        local: &[usize],
    ) -> Event {
        set_arguments(kernel, arguments);
        self.enqueue(kernel, &[], global, local).unwrap()
    }

    /// Enqueues the kernel with the arguments that it has. An empty slice is passed as null.
    pub fn enqueue(
        &self,
        kernel: &Kernel,
        offset: &[usize],
        global: &[usize],
        local: &[usize],
    ) -> Result<Event, cl_int> {
        let pointer = |sizes: &[usize]| if sizes.is_empty() { null() } else { sizes.as_ptr() };
        assert!([offset, local].iter().all(|sizes| [0, global.len()].contains(&sizes.len())));
        let mut event = null_mut();
        let status = cl!(clEnqueueNDRangeKernel(
            self.queue.get(),
            kernel.get(),
            global.len() as cl_uint,
            pointer(offset),
            pointer(global),
            pointer(local),
            0,
            null(),
            &mut event,
        ));
        if status == CL_SUCCESS { Ok(Event::new(event)) } else { Err(status) }
    }
}
