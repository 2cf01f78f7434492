//! Building, compiling and linking.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::platform::ComputeDevice;
use scoria_cl::program::{Job, Program};
use scoria_cl::{Code, Result, ensure};

use super::{ProgramObject, devices_in};
use crate::api::context::ContextObject;
use crate::api::device::DeviceObject;
use crate::boundary::{Handle, List, Parameter, Text, UserData};

type Callback = unsafe extern "C" fn(cl_program, *mut c_void);

/// The application's callback for the end of a build.
#[derive(Clone, Copy)]
pub struct Notify(Option<(Callback, UserData)>);

impl<Rest> Parameter<(Option<Callback>, (*mut c_void, Rest))> for Notify {
    type Rest = Rest;

    unsafe fn take(
        (callback, rest): (Option<Callback>, (*mut c_void, Rest)),
    ) -> Result<(Self, Rest)> {
        // SAFETY: the caller's promise covers every argument.
        let (data, rest) = unsafe { <UserData as Parameter<_>>::take(rest) }?;
        let is_whole = callback.is_some() || data.get().is_null();
        ensure!(is_whole, InvalidValue, "there is user data but no callback");
        Ok((Self(callback.zip(Some(data))), rest))
    }
}

impl Notify {
    fn call(self, program: &Handle<ProgramObject>) {
        if let Some((callback, data)) = self.0 {
            // SAFETY: the application gave this function to be called with these arguments.
            unsafe { callback(program.raw(), data.get()) };
        }
    }

    fn after(self, job: Job, program: Handle<ProgramObject>) -> Result<()> {
        match self.0 {
            Some(_) => job.run_in_background(move || self.call(&program)),
            None => job.run(),
        }
    }
}

pub fn build(
    program: Handle<ProgramObject>,
    devices: List<cl_device_id>,
    options: Text,
    notify: Notify,
) -> Result<()> {
    let job = program.inner.build(&inner(&devices.handles()?), string(options.get()))?;
    notify.after(job, program)
}

pub fn compile(
    program: Handle<ProgramObject>,
    devices: List<cl_device_id>,
    options: Text,
    headers: List<cl_program>,
    names: *mut *const c_char,
    notify: Notify,
) -> Result<()> {
    let has_names = headers.items(Code::InvalidValue)?.is_empty() == names.is_null();
    ensure!(has_names, InvalidValue, "headers and their names come together");
    let mut named = Vec::new();
    for (index, header) in headers.handles::<ProgramObject>()?.into_iter().enumerate() {
        // SAFETY: there is a name for each header, and it ends in a zero byte.
        let name =
            unsafe { (*names.add(index)).as_ref().map(|_| CStr::from_ptr(*names.add(index))) };
        ensure!(name.is_some(), InvalidValue, "the name of header {index} is null");
        named.push((string(name), header.inner.clone()));
    }
    let job = program.inner.compile(&inner(&devices.handles()?), string(options.get()), &named)?;
    notify.after(job, program)
}

/// A link that fails still gives a program, for its log.
pub fn link(
    context: Handle<ContextObject>,
    devices: List<cl_device_id>,
    options: Text,
    inputs: List<cl_program>,
    notify: Notify,
) -> (Option<Handle<ProgramObject>>, Result<()>) {
    let begin = || {
        let listed = devices_in(&context, &devices)?;
        let devices = if listed.is_empty() { context.devices.clone() } else { listed };
        let inputs = inputs.handles::<ProgramObject>()?;
        let inputs: Vec<_> = inputs.iter().map(|input| input.inner.clone()).collect();
        let (inner, job) =
            Program::link(context.inner.clone(), inner(&devices), string(options.get()), &inputs)?;
        Ok((Handle::new(ProgramObject { inner, devices, context }), job))
    };
    match begin().map(|(program, job)| (program, job.run())) {
        Ok((_, Err(error))) if error.code() != Code::LinkProgramFailure => (None, Err(error)),
        Ok((program, outcome)) => {
            notify.call(&program);
            (Some(program), outcome)
        }
        Err(error) => (None, Err(error)),
    }
}

fn inner(devices: &[Handle<DeviceObject>]) -> Vec<Arc<ComputeDevice>> {
    devices.iter().map(|device| device.inner.clone()).collect()
}

fn string(text: Option<&CStr>) -> String {
    text.unwrap_or_default().to_string_lossy().into_owned()
}
