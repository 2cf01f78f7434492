//! Shared virtual memory, coarse-grained.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use opencl_sys::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE, CL_TRUE};

use super::host::COUNT_UP;
use super::words;
use crate::client::{Client, set_memory};
use crate::timing::Timing;

const ALLOCATIONS: usize = 64;
const STEPS: usize = 16;

struct Shared<'a, T> {
    cl: &'a Client,
    start: *mut T,
    count: usize,
}

impl<'a, T: Pod> Shared<'a, T> {
    fn new(cl: &'a Client, count: usize) -> Result<Self> {
        cl.require_svm()?;
        let bytes = count * size_of::<T>();
        // SAFETY: the context is live.
        let start =
            unsafe { cl3::memory::svm_alloc(cl.context.get(), CL_MEM_READ_WRITE, bytes, 0) };
        Ok(Self { cl, start: start.map_err(opencl3::error_codes::ClError)?.cast(), count })
    }

    fn with<R>(&self, user: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        // SAFETY: the map blocks, and the items are used only until the unmap.
        unsafe {
            let items = std::slice::from_raw_parts_mut(self.start, self.count);
            self.cl.queue.enqueue_svm_map(CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, items, &[])?;
            let result = user(items);
            self.cl.queue.enqueue_svm_unmap(items, &[])?;
            Ok(result)
        }
    }
}

impl<T> Drop for Shared<'_, T> {
    fn drop(&mut self) {
        _ = self.cl.finish();
        // SAFETY: no command uses the memory any more.
        _ = unsafe { cl3::memory::svm_free(self.cl.context.get(), self.start.cast()) };
    }
}

/// Times a kernel that adds 1 to `count` words, and perhaps a look at them from the host.
fn count_up(cl: &Client, count: usize, is_watched: bool) -> Result<Timing> {
    let (numbers, kernel) = (Shared::<u32>::new(cl, count)?, cl.build(COUNT_UP, "", "count_up")?);
    numbers.with(|numbers| numbers.fill(0))?;
    // SAFETY: the pointer is into shared memory.
    unsafe { kernel.set_arg_svm_pointer(0, numbers.start.cast()) }?;
    let mut launches = 0;
    let timing = cl.time(|| {
        launches += 1;
        cl.launch(&kernel, &[count], &[])?;
        ensure!(!is_watched || numbers.with(|it| it[0])? == launches, "a launch was lost");
        cl.finish()
    })?;
    ensure!(numbers.with(|it| it.iter().all(|&n| n == launches))?, "launches were lost");
    Ok(timing)
}

pub fn stream(cl: &Client) -> Result<Timing> {
    Ok(count_up(cl, cl.side.pow(2), false)?.with_work(8 * cl.side.pow(2), "B"))
}

/// A launch on 1 MiB, which the host then maps.
pub fn round_trip(cl: &Client) -> Result<Timing> {
    count_up(cl, 1 << 18, true)
}

/// Each work-item follows pointers at random through many allocations.
pub fn pointer_chase(cl: &Client) -> Result<Timing> {
    let source = format!(
        "typedef struct Node {{ global struct Node *next; ulong value; }} Node;
        kernel void chase(global Node *first, global uint *sums, uint count) {{
            global Node *node = first + get_global_id(0) % count;
            uint sum = 0;
            for (int step = 0; step < {STEPS}; step++, node = node->next) sum += node->value;
            sums[get_global_id(0)] = sum;
        }}"
    );
    let nodes = cl.side.pow(2) / 16;
    let each = nodes / ALLOCATIONS;
    let parts = (0..ALLOCATIONS).map(|_| Shared::<[u64; 2]>::new(cl, each));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let next: Vec<_> = words(nodes, 1).into_iter().map(|word| word as usize % nodes).collect();
    let address = |node: usize| parts[node / each].start.wrapping_add(node % each) as u64;
    for (first, part) in (0..).step_by(each).zip(&parts) {
        let node = |index: usize| [address(next[index]), index as u64];
        part.with(|own| own.iter_mut().zip(first..).for_each(|(it, index)| *it = node(index)))?;
    }

    let (kernel, sums) = (cl.build(&source, "", "chase")?, cl.upload(&vec![0u32; nodes])?);
    let starts: Vec<*mut c_void> = parts.iter().map(|part| part.start.cast()).collect();
    set_memory(&kernel, 1, &sums)?;
    // SAFETY: the pointers are into shared memory, and the list has the size that is stated.
    unsafe {
        kernel.set_arg_svm_pointer(0, starts[0])?;
        kernel.set_arg(2, &(each as u32))?;
        let (name, list) = (opencl_sys::CL_KERNEL_EXEC_INFO_SVM_PTRS, starts.as_ptr().cast());
        cl3::kernel::set_kernel_exec_info(kernel.get(), name, size_of_val(&*starts), list)
            .map_err(opencl3::error_codes::ClError)?;
    }
    let timing = cl.time(|| cl.launch(&kernel, &[nodes], &[]).and_then(|()| cl.finish()))?;
    let walk = |item| std::iter::successors(Some(item % each), |&node| Some(next[node]));
    let expected = (0..nodes).map(|item| walk(item).take(STEPS).sum::<usize>() as u32);
    ensure!(cl.read::<u32>(&sums)?.into_iter().eq(expected), "the sums are wrong");
    Ok(timing.with_work(nodes * STEPS, "load"))
}
