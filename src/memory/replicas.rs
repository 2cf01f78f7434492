//! The copies of one allocation, and which bytes of each are current.
//!
//! There is one replica on the host and one for each device, each made at its first use. Devices
//! that share host memory use the host's, and so does a GPU with unified memory if the application
//! asked for host memory and the GPU can adopt it. Data moves between devices through the host's
//! replica: a *download* on the device that has it, then an *upload* on the one that needs it.
//! Bytes that were never written are current nowhere, and are never copied.

use std::ops::Range;
use std::sync::Arc;

use rangemap::RangeSet;
use smallvec::SmallVec;

use super::host;
use crate::context::Context;
use crate::device::{HostSpan, Memory, Operation, Region, Storage};
use crate::platform::ComputeDevice;
use crate::queue::{Event, Status, Submission};
use crate::{Result, ensure};

/// Initial contents up to this size are copied aside, so that creation need not wait for a device.
const LARGEST_SNAPSHOT: u64 = 1 << 20;

/// An index into the replicas: [`HOST`], or one more than that of a device in the context.
pub(super) type Place = usize;

pub(super) const HOST: Place = 0;

pub(super) struct Replicas {
    bytes: u64,
    places: SmallVec<Replica, 2>,
    host_span: Option<HostSpan>,
    /// The application asked for host memory.
    prefers_host: bool,
    /// Bytes that count as current on the host, but may not have arrived.
    downloads: Vec<(Range<u64>, Arc<Event>)>,
}

#[derive(Default)]
struct Replica {
    storage: Option<Arc<dyn Storage>>,
    /// The storage is a device's view of the host's replica, which keeps the record for both.
    adopted: bool,
    current: RangeSet<u64>,
    /// Every byte is current, which spares most commands a search.
    whole: bool,
}

impl Replica {
    fn stale_parts(&self, bytes: &Range<u64>) -> Vec<Range<u64>> {
        if self.whole { Vec::new() } else { self.current.gaps(bytes).collect() }
    }

    fn current_parts(&self, bytes: &Range<u64>) -> Vec<Range<u64>> {
        let runs = self.current.overlapping(bytes);
        runs.map(|run| run.start.max(bytes.start)..run.end.min(bytes.end)).collect()
    }

    fn mark_current(&mut self, bytes: Range<u64>, size: u64) {
        if !self.whole {
            self.current.insert(bytes);
            self.whole = self.current.first() == Some(&(0..size));
        }
    }

    fn mark_stale(&mut self, bytes: Range<u64>) {
        if !self.current.is_empty() {
            self.current.remove(bytes);
            self.whole = false;
        }
    }
}

impl Replicas {
    pub fn new(context: &Context, bytes: u64, prefers_host: bool) -> Self {
        let places = (0..=context.devices().len()).map(|_| Replica::default()).collect();
        Self { bytes, places, host_span: None, prefers_host, downloads: Vec::new() }
    }

    pub fn free(&mut self) {
        self.places.clear();
    }

    /// Makes the application's memory the host's replica.
    pub fn use_host_memory(&mut self, context: &Context, span: HostSpan) -> Result<()> {
        if let Some(device) = sharing_device(context) {
            self.places[HOST].storage = device.open()?.adopt(span.clone());
        }
        self.host_span = Some(span);
        self.record_write(HOST, 0..self.bytes);
        Ok(())
    }

    /// Takes the first contents from `source`, which is not used after the call.
    pub fn copy_host_memory(&mut self, context: &Context, source: HostSpan) -> Result<()> {
        let all = 0..self.bytes;
        if let [device] = context.devices() {
            let (place, timeline) = (self.place_on(context, 0)?, device.timeline()?);
            let large = self.bytes > LARGEST_SNAPSHOT;
            // A device that shares host memory still copies faster than one thread.
            if place != HOST || large && timeline.is_idle() {
                let source = if large { source } else { host::snapshot(&source) };
                let storage = Memory::Device(self.storage_on(0).clone());
                timeline.submit(copy(Memory::Host(source), storage, &all), None)?;
                if large {
                    timeline.wait(timeline.latest())?;
                }
                self.record_write(place, all);
                return Ok(());
            }
        }
        host::initialise(self.host_span(context)?, &source);
        self.record_write(HOST, all);
        Ok(())
    }

    /// The host's replica, which this makes if need be.
    pub fn host_span(&mut self, context: &Context) -> Result<&HostSpan> {
        let span = match (self.host_span.take(), sharing_device(context)) {
            (Some(span), _) => span,
            (None, Some(device)) => {
                let storage = device.open()?.allocate(self.bytes)?;
                host::view(self.places[HOST].storage.insert(storage), self.bytes)
            }
            (None, None) => host::allocate(self.bytes)?,
        };
        Ok(self.host_span.insert(span))
    }

    /// The replica that a device works on, which this makes if need be.
    pub fn place_on(&mut self, context: &Context, device_index: usize) -> Result<Place> {
        let device = &context.devices()[device_index];
        let info = device.info();
        if info.shares_host_memory && self.host_span.is_none() {
            self.host_span(context)?;
        }
        let place = self.existing_place_on(context, device_index);
        if place != HOST && self.places[place].storage.is_none() {
            if self.prefers_host
                && info.unified_memory
                && let Some(storage) = device.open()?.adopt(self.host_span(context)?.clone())
            {
                self.places[place].storage = Some(storage);
                self.places[place].adopted = true;
                return Ok(HOST);
            }
            ensure!(
                self.bytes <= info.largest_allocation,
                MemObjectAllocationFailure,
                "{} cannot allocate {} bytes at once",
                info.name,
                self.bytes
            );
            self.places[place].storage = Some(device.open()?.allocate(self.bytes)?);
        }
        Ok(place)
    }

    /// What [`place_on`](Self::place_on) has returned before.
    pub fn existing_place_on(&self, context: &Context, device_index: usize) -> Place {
        let shares = || context.devices()[device_index].info().shares_host_memory;
        let own = device_index + 1;
        if self.places[own].adopted || self.places[HOST].storage.is_some() && shares() {
            HOST
        } else {
            own
        }
    }

    /// How a device reaches the replica that [`place_on`](Self::place_on) has given it.
    pub fn storage_on(&self, device_index: usize) -> &Arc<dyn Storage> {
        self.places[device_index + 1].storage.as_ref().unwrap_or_else(|| self.storage(HOST))
    }

    fn storage(&self, place: Place) -> &Arc<dyn Storage> {
        self.places[place].storage.as_ref().expect("the replica has been made")
    }

    /// Copies to `place` those of `bytes` that are stale there. If that adds to `unmet`, it must be
    /// called again once those events are complete.
    pub fn make_current(
        &mut self,
        context: &Context,
        place: Place,
        bytes: &Range<u64>,
        submission: &mut Submission,
        unmet: &mut Vec<Arc<Event>>,
    ) -> Result<()> {
        let stale = self.places[place].stale_parts(bytes);
        for gap in &stale {
            self.download(context, gap, submission)?;
        }
        if place == HOST {
            self.await_downloads(bytes, submission, unmet);
            return Ok(());
        }
        stale.iter().for_each(|gap| self.await_downloads(gap, submission, unmet));
        if !unmet.is_empty() {
            return Ok(());
        }
        for gap in &stale {
            for part in self.places[HOST].current_parts(gap) {
                let source = Memory::Host(self.host_span(context)?.clone());
                submission.submit(copy(
                    source,
                    Memory::Device(self.storage(place).clone()),
                    &part,
                ))?;
                self.places[place].mark_current(part, self.bytes);
            }
        }
        Ok(())
    }

    /// Adds to `unmet` the downloads that must end before the command touches `bytes` on the host.
    pub fn await_downloads(
        &mut self,
        bytes: &Range<u64>,
        submission: &Submission,
        unmet: &mut Vec<Arc<Event>>,
    ) {
        self.downloads.retain(|(_, event)| event.known_status() != Status::Complete);
        for (arriving, event) in &self.downloads {
            let overlaps = arriving.start < bytes.end && bytes.start < arriving.end;
            if overlaps && !event.is_met_on(submission.timeline()) {
                unmet.push(event.clone());
            }
        }
    }

    /// Makes `bytes` current at `place` and stale everywhere else.
    pub fn record_write(&mut self, place: Place, bytes: Range<u64>) {
        for (index, replica) in self.places.iter_mut().enumerate() {
            if index == place {
                replica.mark_current(bytes.clone(), self.bytes);
            } else {
                replica.mark_stale(bytes.clone());
            }
        }
    }

    /// Fetches those of `bytes` that the host lacks and some device has.
    fn download(
        &mut self,
        context: &Context,
        bytes: &Range<u64>,
        submission: &mut Submission,
    ) -> Result<()> {
        for (device, place) in context.devices().iter().zip(1..) {
            let Some(timeline) = device.timeline_if_open() else { continue };
            for held in self.places[place].current_parts(bytes) {
                for part in self.places[HOST].stale_parts(&held) {
                    let destination = Memory::Host(self.host_span(context)?.clone());
                    let source = Memory::Device(self.storage(place).clone());
                    let event =
                        submission.submit_to(&timeline, copy(source, destination, &part))?;
                    self.places[HOST].mark_current(part.clone(), self.bytes);
                    self.downloads.push((part, event));
                }
            }
        }
        Ok(())
    }
}

fn sharing_device(context: &Context) -> Option<&Arc<ComputeDevice>> {
    context.devices().iter().find(|device| device.info().shares_host_memory)
}

fn copy(source: Memory, destination: Memory, bytes: &Range<u64>) -> Operation {
    let length = bytes.end - bytes.start;
    let region =
        |memory| Region { memory, offset: bytes.start, row_pitch: length, slice_pitch: length };
    Operation::Copy {
        source: region(source),
        destination: region(destination),
        extent: [length, 1, 1],
    }
}
