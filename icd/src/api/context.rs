//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use opencl_sys::*;
use scoria_cl::context::{Context, ErrorCallback};
use scoria_cl::memory::SharedMemory;
use scoria_cl::{Code, Result, bail, ensure, error};

use super::device::{self, DeviceObject};
use super::platform::PlatformObject;
use crate::boundary::{Handle, Info, List, Object, Pool, Properties, UserData, entry_points};

entry_points! {
    clCreateContext => create,
    clCreateContextFromType => create_from_type,
    clRetainContext => Handle::<ContextObject>::retain,
    clReleaseContext => Handle::<ContextObject>::release,
    clGetContextInfo => get_info,
    clSetContextDestructorCallback => set_destructor_callback,
}

pub struct ContextObject {
    pub inner: Arc<Context>,
    pub shared: SharedMemory,
    /// In the order of the runtime's.
    pub devices: Vec<Handle<DeviceObject>>,
    properties: Vec<cl_context_properties>,
}

impl Object for ContextObject {
    const NAME: &str = "context";
    const INVALID: Code = Code::InvalidContext;

    fn pool() -> &'static Pool<Self> {
        static POOL: Pool<ContextObject> = Pool::new();
        &POOL
    }

    fn context(&self) -> Option<&Arc<Context>> {
        Some(&self.inner)
    }
}

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

/// Told of the end of an object, with its handle.
pub type Destructor = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

fn create(
    properties: Properties<cl_context_properties>,
    devices: List<cl_device_id>,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<ContextObject>> {
    let properties = read_properties(&properties)?;
    let on_error = error_callback(notify, user_data)?;
    new_context(properties, devices.handles()?, on_error)
}

fn create_from_type(
    properties: Properties<cl_context_properties>,
    device_type: cl_device_type,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<ContextObject>> {
    let properties = read_properties(&properties)?;
    let on_error = error_callback(notify, user_data)?;
    new_context(properties, device::of_type(device_type)?, on_error)
}

fn new_context(
    properties: Vec<cl_context_properties>,
    listed: Vec<Handle<DeviceObject>>,
    on_error: Option<ErrorCallback>,
) -> Result<Handle<ContextObject>> {
    let mut seen = std::collections::HashSet::new();
    let devices: Vec<_> = listed.into_iter().filter(|device| seen.insert(device.raw())).collect();
    let inner =
        Context::new(devices.iter().map(|device| device.inner.clone()).collect(), on_error)?;
    Ok(Handle::new(ContextObject {
        shared: SharedMemory::new(inner.clone()),
        inner,
        devices,
        properties,
    }))
}

fn read_properties(list: &Properties<cl_context_properties>) -> Result<Vec<cl_context_properties>> {
    list.read(Code::InvalidProperty, |name, value| match name {
        CL_CONTEXT_PLATFORM => {
            Handle::<PlatformObject>::lookup(std::ptr::without_provenance_mut(value as usize))
                .map(drop)
        }
        CL_CONTEXT_INTEROP_USER_SYNC => {
            ensure!(matches!(value, 0 | 1), InvalidProperty, "{value} is not a cl_bool");
            Ok(())
        }
        _ => bail!(InvalidProperty, "{name:#x} is not a context property that Scoria has"),
    })
}

fn error_callback(notify: Notify, user_data: UserData) -> Result<Option<ErrorCallback>> {
    let Some(notify) = notify else {
        ensure!(user_data.get().is_null(), InvalidValue, "there is user data but no callback");
        return Ok(None);
    };
    Ok(Some(Box::new(move |message| {
        let message = CString::new(message.replace('\0', " ")).expect("no zero byte is left");
        // SAFETY: the application gave this function to be called with these arguments.
        unsafe { notify(message.as_ptr(), std::ptr::null(), 0, user_data.get()) }
    })))
}

fn get_info(context: Handle<ContextObject>, info: Info) -> Result<()> {
    match info.name {
        CL_CONTEXT_REFERENCE_COUNT => info.value::<cl_uint>(context.reference_count()),
        CL_CONTEXT_NUM_DEVICES => info.value(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => {
            info.array(&context.devices.iter().map(Handle::raw).collect::<Vec<_>>())
        }
        CL_CONTEXT_PROPERTIES => info.array(&context.properties),
        _ => info.unknown(),
    }
}

fn set_destructor_callback(
    context: Handle<ContextObject>,
    callback: Destructor,
    user_data: UserData,
) -> Result<()> {
    context.inner.on_destruction(destructor(&context, callback, user_data)?);
    Ok(())
}

/// The call of `callback` for the object that `handle` names.
pub fn destructor<T: Object>(
    handle: &Handle<T>,
    callback: Destructor,
    user_data: UserData,
) -> Result<impl FnOnce() + Send + use<T>> {
    let callback = callback.ok_or_else(|| error!(InvalidValue, "the callback is null"))?;
    let address = handle.raw().expose_provenance();
    // SAFETY: the application gave this function to be called with these arguments.
    Ok(move || unsafe { callback(std::ptr::with_exposed_provenance_mut(address), user_data.get()) })
}
