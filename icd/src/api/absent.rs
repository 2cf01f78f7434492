//! The calls of features that Scoria lacks. Each gives the error that OpenCL specifies for that.

use std::ffi::c_void;

use scoria_cl::{Result, bail};

use super::context::ContextObject;
use super::device::DeviceObject;
use crate::boundary::{Handle, Object, entry_points};

entry_points! {
    clCreatePipe => unsupported::<ContextObject, Pointer>,
    clGetPipeInfo => no_such_memory,
    clSetDefaultDeviceCommandQueue => unsupported::<ContextObject, ()>,
    clCreateSubDevicesEXT => unsupported::<DeviceObject, ()>,

    clCreateFromGLBuffer => no_sharing::<Pointer>,
    clCreateFromGLTexture => no_sharing::<Pointer>,
    clCreateFromGLTexture2D => no_sharing::<Pointer>,
    clCreateFromGLTexture3D => no_sharing::<Pointer>,
    clCreateFromGLRenderbuffer => no_sharing::<Pointer>,
    clCreateEventFromGLsyncKHR => no_sharing::<Pointer>,
    clCreateFromEGLImageKHR => no_sharing::<Pointer>,
    clCreateEventFromEGLSyncKHR => no_sharing::<Pointer>,
    clCreateFromD3D10BufferKHR => no_sharing::<Pointer>,
    clCreateFromD3D10Texture2DKHR => no_sharing::<Pointer>,
    clCreateFromD3D10Texture3DKHR => no_sharing::<Pointer>,
    clCreateFromD3D11BufferKHR => no_sharing::<Pointer>,
    clCreateFromD3D11Texture2DKHR => no_sharing::<Pointer>,
    clCreateFromD3D11Texture3DKHR => no_sharing::<Pointer>,
    clCreateFromDX9MediaSurfaceKHR => no_sharing::<Pointer>,
    clGetGLContextInfoKHR => no_sharing::<()>,
    clGetGLObjectInfo => no_sharing::<()>,
    clGetGLTextureInfo => no_sharing::<()>,
    clEnqueueAcquireGLObjects => no_sharing::<()>,
    clEnqueueReleaseGLObjects => no_sharing::<()>,
    clEnqueueAcquireEGLObjectsKHR => no_sharing::<()>,
    clEnqueueReleaseEGLObjectsKHR => no_sharing::<()>,
    clGetDeviceIDsFromD3D10KHR => no_sharing::<()>,
    clEnqueueAcquireD3D10ObjectsKHR => no_sharing::<()>,
    clEnqueueReleaseD3D10ObjectsKHR => no_sharing::<()>,
    clGetDeviceIDsFromD3D11KHR => no_sharing::<()>,
    clEnqueueAcquireD3D11ObjectsKHR => no_sharing::<()>,
    clEnqueueReleaseD3D11ObjectsKHR => no_sharing::<()>,
    clGetDeviceIDsFromDX9MediaAdapterKHR => no_sharing::<()>,
    clEnqueueAcquireDX9MediaSurfacesKHR => no_sharing::<()>,
    clEnqueueReleaseDX9MediaSurfacesKHR => no_sharing::<()>,
}

type Pointer = *mut c_void;

fn unsupported<T: Object, R>(_: Handle<T>) -> Result<R> {
    bail!(InvalidOperation, "no device has the feature that this call belongs to")
}

fn no_sharing<R>() -> Result<R> {
    bail!(InvalidOperation, "Scoria shares no objects with graphics APIs")
}

fn no_such_memory() -> Result<()> {
    bail!(InvalidMemObject, "no device has memory objects of this type")
}
