//! What queues do when their device fails. The rest is tested through the C API.

use std::sync::atomic::{AtomicBool, Ordering};

use scoria_interface::{Code as KernelCode, KernelInfo, Variant};

use super::*;
use crate::Code;
use crate::device::{
    Adapter, Device, DeviceError, DeviceInfo, DeviceResult, Executable, HostSpan, Operation,
    RangePart, Storage, Timing, cpu,
};
use crate::memory::{Buffer, MemoryFlags, Rectangle};

#[derive(Default)]
struct Faults {
    lost: AtomicBool,
    full: AtomicBool,
}

/// A CPU device, or its adapter, that fails on demand.
struct Faulty<T: ?Sized>(Arc<T>, Arc<Faults>);

impl Adapter for Faulty<dyn Adapter> {
    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    fn open(&self) -> DeviceResult<Arc<dyn Device>> {
        Ok(Arc::new(Faulty(self.0.open()?, self.1.clone())))
    }
}

impl Faulty<dyn Device> {
    fn device(&self) -> DeviceResult<&dyn Device> {
        if self.1.lost.load(Ordering::SeqCst) {
            return Err(DeviceError::Lost("a planted fault".into()));
        }
        Ok(&*self.0)
    }
}

impl Device for Faulty<dyn Device> {
    fn allocate(&self, bytes: u64) -> DeviceResult<Arc<dyn Storage>> {
        if self.1.full.load(Ordering::SeqCst) {
            return Err(DeviceError::OutOfDeviceMemory("a planted fault".into()));
        }
        self.0.allocate(bytes)
    }

    fn adopt(&self, host: HostSpan) -> Option<Arc<dyn Storage>> {
        self.0.adopt(host)
    }

    fn variant(&self, kernel: &KernelInfo, part: &RangePart, largest_buffer: u64) -> Variant {
        self.0.variant(kernel, part, largest_buffer)
    }

    fn choose_group_size(&self, kernel: &KernelInfo, global_size: [u64; 3]) -> [u32; 3] {
        self.0.choose_group_size(kernel, global_size)
    }

    fn load(&self, kernel: &KernelInfo, code: &KernelCode) -> DeviceResult<Arc<dyn Executable>> {
        self.0.load(kernel, code)
    }

    fn submit(&self, operation: Operation, timing: Option<Arc<Timing>>) -> DeviceResult<Ticket> {
        self.device()?.submit(operation, timing)
    }

    fn flush(&self) -> DeviceResult<()> {
        self.device()?.flush()
    }

    fn poll(&self) -> DeviceResult<Ticket> {
        self.device()?.poll()
    }

    fn wait(&self, ticket: Ticket) -> DeviceResult<()> {
        self.device()?.wait(ticket)
    }
}

/// A context of a faulty device and a sound one, with a queue on each.
struct Rig {
    faults: Arc<Faults>,
    messages: Arc<Mutex<Vec<String>>>,
    faulty: Queue,
    sound: Queue,
    buffer: Arc<Buffer>,
}

impl Rig {
    fn new() -> Self {
        let (faults, messages) = (Arc::<Faults>::default(), Arc::<Mutex<Vec<_>>>::default());
        let faulty = Arc::new(Faulty(cpu::adapter(None), faults.clone()));
        let devices = [ComputeDevice::new(faulty), ComputeDevice::new(cpu::adapter(None))];
        let heard = messages.clone();
        let on_error = Box::new(move |message: &str| heard.lock().push(message.into()));
        let context = Context::new(devices.to_vec(), Some(on_error)).unwrap();
        let queue = |device| Queue::new(context.clone(), &device, QueueProperties::default());
        let [faulty, sound] = devices.map(queue).map(Result::unwrap);
        let buffer = Buffer::new(context, MemoryFlags::empty(), 4, None).unwrap();
        Self { faults, messages, faulty, sound, buffer }
    }

    fn fill(&self, queue: &Queue, waits: &[Arc<Event>]) -> Result<Arc<Event>, Code> {
        let window = Window { buffer: &self.buffer, rectangle: Rectangle::linear(0, 4).unwrap() };
        queue
            .enqueue(waits, fill(Side::Object(window), &[1]).unwrap())
            .map_err(|error| error.code())
    }
}

#[test]
fn a_lost_device_fails_its_commands_and_their_dependants() {
    let rig = Rig::new();
    let in_flight = rig.fill(&rig.faulty, &[]).unwrap();
    rig.faults.lost.store(true, Ordering::SeqCst);
    let dependant = rig.fill(&rig.sound, std::slice::from_ref(&in_flight)).unwrap();
    assert_eq!(dependant.wait().unwrap_err().code(), Code::ExecStatusErrorForEventsInWaitList);
    assert_eq!(in_flight.status(), Status::Failed(Code::OutOfResources as i32));

    assert_eq!(rig.fill(&rig.faulty, &[]).err(), Some(Code::OutOfResources));
    assert!(rig.faulty.finish().unwrap_err().to_string().contains("lost: a planted fault"));
    let refusal = Context::new(vec![rig.faulty.device().clone()], None).err().unwrap();
    assert_eq!(refusal.code(), Code::DeviceNotAvailable);
    rig.fill(&rig.sound, &[]).unwrap().wait().unwrap();
}

#[test]
fn want_of_memory_is_reported_where_the_storage_is_made() {
    let rig = Rig::new();
    rig.faults.full.store(true, Ordering::SeqCst);
    let alone = Context::new(vec![rig.faulty.device().clone()], None).unwrap();
    let refusal = Buffer::new(alone, MemoryFlags::empty(), 4, None).err().unwrap();
    assert_eq!(refusal.code(), Code::MemObjectAllocationFailure);
    assert_eq!(rig.fill(&rig.faulty, &[]).err(), Some(Code::MemObjectAllocationFailure));

    let gate = Event::user();
    let deferred = rig.fill(&rig.faulty, std::slice::from_ref(&gate)).unwrap();
    gate.set_status(0).unwrap();
    assert_eq!(deferred.status(), Status::Failed(Code::MemObjectAllocationFailure as i32));
    let message = "a queued command failed: out of device memory: a planted fault";
    assert_eq!(*rig.messages.lock(), [message]);

    rig.faults.full.store(false, Ordering::SeqCst);
    rig.fill(&rig.faulty, &[]).unwrap().wait().unwrap();
}
