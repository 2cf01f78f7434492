//! The cost of host calls.

use std::ptr::null_mut;
use std::slice;

use anyhow::{Result, ensure};
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, CL_TRUE};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, ClMem};

use super::bytes;
use crate::client::{Client, set_memory};
use crate::replay::Replay;
use crate::timing::Timing;
use crate::worker::{self, Role};

pub(super) const COUNT_UP: &str =
    "kernel void count_up(global uint *x) { x[get_global_id(0)] += 1; }";
const ITEMS: usize = 64;
const LAUNCHES: u32 = 256;
const SMALL_BYTES: usize = 256;

/// A whole process that opens a queue.
pub fn start_up(cl: &Client) -> Result<Timing> {
    let mut command = worker::command(&Role::StartUp(cl.index))?;
    cl.time(|| {
        ensure!(command.status()?.success(), "a process could not open the device");
        Ok(())
    })
}

/// A kernel that counts its launches in a buffer.
struct Counter {
    kernel: Kernel,
    buffer: Buffer<u8>,
    launches: u32,
}

impl Counter {
    fn new(cl: &Client) -> Result<Self> {
        let (kernel, buffer) = (cl.build(COUNT_UP, "", "count_up")?, cl.upload(&[0u32; ITEMS])?);
        set_memory(&kernel, 0, &buffer)?;
        Ok(Self { kernel, buffer, launches: 0 })
    }

    fn launch(&mut self, cl: &Client) -> Result<()> {
        self.launches += 1;
        cl.launch(&self.kernel, &[ITEMS], &[ITEMS])
    }

    fn check(&self, cl: &Client) -> Result<()> {
        ensure!(cl.read::<u32>(&self.buffer)? == [self.launches; ITEMS], "launches were lost");
        Ok(())
    }
}

/// Times launches that take turns on `buffers` buffers, with a wait after each `batch`.
fn launches(cl: &Client, buffers: usize, batch: u32) -> Result<Timing> {
    let mut counters = (0..buffers).map(|_| Counter::new(cl)).collect::<Result<Vec<_>>>()?;
    let timing = cl.time(|| {
        (0..batch as usize).try_for_each(|turn| counters[turn % buffers].launch(cl))?;
        cl.finish()
    })?;
    counters.iter().try_for_each(|counter| counter.check(cl))?;
    Ok(timing.per(batch))
}

pub fn launch_and_wait(cl: &Client) -> Result<Timing> {
    launches(cl, 1, 1)
}

pub fn dependent_launches(cl: &Client) -> Result<Timing> {
    launches(cl, 1, LAUNCHES)
}

pub fn independent_launches(cl: &Client) -> Result<Timing> {
    launches(cl, 16, LAUNCHES)
}

/// A command buffer of dependent launches. A device that has none enqueues them.
pub fn replayed_launches(cl: &Client) -> Result<Timing> {
    const RECORDED: u32 = 1000;
    let mut counter = Counter::new(cl)?;
    let Some(replay) = Replay::record(cl, &counter.kernel, ITEMS, RECORDED)? else {
        return launches(cl, 1, RECORDED);
    };
    let timing = cl.time(|| {
        counter.launches += RECORDED;
        replay.enqueue().and_then(|()| cl.finish())
    })?;
    counter.check(cl).map(|()| timing.per(RECORDED))
}

pub fn marker_event(cl: &Client) -> Result<Timing> {
    // SAFETY: the wait list is empty.
    cl.time(|| Ok(unsafe { cl.queue.enqueue_marker_with_wait_list(&[]) }?.wait()?))
}

/// Creates a buffer of 1 MiB, launches on it, waits and releases it.
pub fn buffer_life(cl: &Client) -> Result<Timing> {
    let source = "kernel void mark(global uint *x) { x[get_global_id(0)] = 7; }";
    let kernel = cl.build(source, "", "mark")?;
    let life = || {
        let buffer = cl.allocate(CL_MEM_READ_WRITE, 1 << 20)?;
        set_memory(&kernel, 0, &buffer)?;
        cl.launch(&kernel, &[ITEMS], &[ITEMS])?;
        cl.finish().map(|()| buffer)
    };
    let timing = cl.time(|| life().map(drop))?;
    ensure!(cl.read::<u32>(&life()?)?[..ITEMS] == [7; ITEMS], "the result is wrong");
    Ok(timing)
}

/// Maps 1 MiB of host-allocated memory, changes a byte and unmaps it.
pub fn map(cl: &Client) -> Result<Timing> {
    let (size, mut maps) = (1 << 20, 0u8);
    let mut buffer = cl.allocate(CL_MEM_ALLOC_HOST_PTR, size)?;
    cl.write(&mut buffer, &[maps])?;
    let timing = cl.time(|| {
        let (access, mut pointer) = (CL_MAP_READ | CL_MAP_WRITE, null_mut());
        // SAFETY: the map blocks, and its bytes are used only until the unmap.
        unsafe {
            cl.queue.enqueue_map_buffer(&buffer, CL_TRUE, access, 0, size, &mut pointer, &[])?;
            let mapped = slice::from_raw_parts_mut(pointer.cast::<u8>(), size);
            mapped[0] = mapped[0].wrapping_add(1);
            cl.queue.enqueue_unmap_mem_object(buffer.get(), pointer, &[])?;
        }
        maps = maps.wrapping_add(1);
        cl.finish()
    })?;
    ensure!(cl.read::<u8>(&buffer)?[0] == maps, "a change was lost");
    Ok(timing)
}

/// 256 MiB at the largest size.
fn large_bytes(cl: &Client) -> usize {
    16 * cl.side.pow(2)
}

pub fn small_write(cl: &Client) -> Result<Timing> {
    write(cl, SMALL_BYTES)
}

pub fn small_read(cl: &Client) -> Result<Timing> {
    read(cl, SMALL_BYTES)
}

pub fn large_write(cl: &Client) -> Result<Timing> {
    Ok(write(cl, large_bytes(cl))?.with_work(large_bytes(cl), "B"))
}

pub fn large_read(cl: &Client) -> Result<Timing> {
    Ok(read(cl, large_bytes(cl))?.with_work(large_bytes(cl), "B"))
}

fn write(cl: &Client, size: usize) -> Result<Timing> {
    let (data, mut buffer) = (bytes(size, 1), cl.allocate(CL_MEM_READ_WRITE, size)?);
    // A blocking write may return as soon as it has taken a copy.
    let timing = cl.time(|| cl.write(&mut buffer, &data).and_then(|()| cl.finish()))?;
    ensure!(cl.read::<u8>(&buffer)? == data, "the bytes changed on the way");
    Ok(timing)
}

fn read(cl: &Client, size: usize) -> Result<Timing> {
    let data = bytes(size, 1);
    let buffer = cl.upload(&data)?;
    download(cl, &data, |host| cl.read_into(&buffer, host))
}

/// Reads the left half of each row of a square of bytes.
pub fn rectangle_read(cl: &Client) -> Result<Timing> {
    let n = 2 * cl.side;
    let data = bytes(n * n, 1);
    let left: Vec<u8> = data.chunks(n).map(|row| &row[..n / 2]).collect::<Vec<_>>().concat();
    let (buffer, origin, region) = (cl.upload(&data)?, [0; 3], [n / 2, n, 1]);
    let timing = download(cl, &left, |host| {
        let (at, region, host) = (origin.as_ptr(), region.as_ptr(), host.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `host` has the region's size.
        unsafe {
            cl.queue.enqueue_read_buffer_rect(
                &buffer,
                CL_TRUE,
                at,
                at,
                region,
                n,
                0,
                0,
                0,
                host,
                &[],
            )
        }?;
        Ok(())
    })?;
    Ok(timing.with_work(left.len(), "B"))
}

pub fn image_read(cl: &Client) -> Result<Timing> {
    let pixels = bytes(4 * cl.side.pow(2), 1);
    let (image, origin, region) = (cl.image(&pixels)?, [0; 3], [cl.side, cl.side, 1]);
    let timing = download(cl, &pixels, |host| {
        let (at, region, host) = (origin.as_ptr(), region.as_ptr(), host.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `host` has the image's size.
        unsafe { cl.queue.enqueue_read_image(&image, CL_TRUE, at, region, 0, 0, host, &[]) }?;
        Ok(())
    })?;
    Ok(timing.with_work(pixels.len(), "B"))
}

fn download(
    cl: &Client,
    expected: &[u8],
    read: impl Fn(&mut [u8]) -> Result<()>,
) -> Result<Timing> {
    let mut host = vec![0; expected.len()];
    let timing = cl.time(|| read(&mut host))?;
    ensure!(host == expected, "the bytes changed on the way");
    Ok(timing)
}
