//! A failure at each Vulkan call in turn, as a queue's events and their waiters meet it.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ash::vk;

use super::super::Closable;
use super::*;
use crate::context::Context;
use crate::memory::{Buffer, BufferUse, Intent, MemoryFlags, Rectangle};
use crate::platform::ComputeDevice;
use crate::queue::{Event, Queue, QueueProperties, Status, Submission, Task, Uses, Window};
use crate::{Code as ErrorCode, Result};

const BYTES: u64 = 8 << 10;

struct Watched(VulkanAdapter);

impl Adapter for Watched {
    fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn open(&self) -> DeviceResult<Arc<dyn Device>> {
        Ok(Arc::new(open_watched(self.0.clone())?))
    }
}

/// A write and a launch on the GPU, and a read on the CPU, all behind `gate`.
fn enqueue_chain(queues: &[Queue; 2], gate: &Arc<Event>, result: &Host) -> Result<[Arc<Event>; 3]> {
    let [gpu, cpu] = queues;
    let buffer = Buffer::new(gpu.context().clone(), MemoryFlags::empty(), BYTES, None)?;
    let rectangle = Rectangle::linear(0, BYTES)?;
    let window = Window { buffer: &buffer, rectangle };
    let source = Host::new(noise(BYTES, 6)).0;
    let written = gpu.write(std::slice::from_ref(gate), window, source, rectangle, false)?;
    let kernel = load(&*gpu.device().open()?, Style { guarded: true, spilled: true });
    let used = [BufferUse::whole(buffer.clone(), Intent::READ_WRITE)].into();
    let work = move |submission: &mut Submission, uses: Uses| {
        let place = (&uses[0].storage, 0);
        step(&kernel, linear(BYTES / 4, 64), place, place).try_for_each(|it| submission.submit(it))
    };
    let launched = gpu.enqueue(&[], Task { buffers: used, work })?;
    let read = cpu.read(std::slice::from_ref(&launched), window, result.0.clone(), rectangle)?;
    Ok([written, launched, read])
}

/// Says whether the chain succeeded. Every waiter must wake, and agree with the events.
fn run_chain(queues: &[Queue; 2]) -> bool {
    let (gate, result) = (Event::user(), Host::new(vec![0; BYTES as usize]));
    let Ok(events) = enqueue_chain(queues, &gate, &result) else { return false };
    let (sender, heard) = mpsc::channel();
    for event in events.clone() {
        let [called, woken] = [sender.clone(), sender.clone()];
        event.on_status(Status::Complete, move |_| called.send(()).unwrap()).unwrap();
        thread::spawn(move || {
            let _: () = drop(event.wait());
            woken.send(())
        });
    }
    gate.set_status(0).unwrap();
    (0..2 * events.len()).for_each(|_| heard.recv_timeout(Duration::from_secs(60)).unwrap());

    let statuses = events.map(|event| event.status());
    assert!(statuses.iter().all(|&status| status >= Status::Complete), "{statuses:?}");
    let succeeded = statuses.map(|status| status == Status::Complete);
    assert!(succeeded.is_sorted_by(|earlier, later| earlier >= later), "{statuses:?}");
    assert!(!succeeded[2] || result.bytes() == stepped(&noise(BYTES, 6)));
    succeeded[2]
}

#[test]
fn a_failing_call_fails_its_dependants_and_wakes_every_waiter() {
    use vk::Result as Vk;
    let mut adapter = adapter();
    // Waiting by blocking keeps the number of calls small.
    adapter.gpu.basics.device_type = vk::PhysicalDeviceType::CPU;
    for fault in
        [Vk::ERROR_OUT_OF_HOST_MEMORY, Vk::ERROR_OUT_OF_DEVICE_MEMORY, Vk::ERROR_DEVICE_LOST]
    {
        for calls in 0.. {
            let gpu = ComputeDevice::new(Arc::new(Watched(adapter.clone())));
            let both = [gpu.clone(), ComputeDevice::new(cpu::adapter(None))];
            let context = Context::new(both.to_vec(), None).unwrap();
            let properties = QueueProperties { profiling: true, ..Default::default() };
            let queues = both.map(|it| Queue::new(context.clone(), &it, properties).unwrap());

            spy::with(|spy| spy.fault = Some((calls, fault)));
            let succeeded = run_chain(&queues);
            let was_spared = spy::with(|spy| spy.fault.take()).is_some();
            if !run_chain(&queues) {
                let error = queues[0].finish().unwrap_err();
                assert!(error.code() == ErrorCode::OutOfResources, "{error}");
                assert!(error.to_string().contains(&format!("{fault:?}")), "{error}");
                assert!(gpu.obstacle().is_some() && !spy::with(|spy| spy.has_work_in_flight()));
            }
            // A device that lingered would take the next one's fault.
            drop((queues, context));
            gpu.close();
            if was_spared {
                assert!(succeeded && calls > 25, "after {calls} calls");
                break;
            }
        }
    }
}
