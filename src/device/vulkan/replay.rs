//! Sequences, recorded once into secondary command buffers that the open batch then runs.

use std::sync::Arc;
use std::time::Duration;

use super::batch::Batch;
use super::dispatch::Plan;
use super::hazards::Touch;
use super::memory::Heap;
use super::recorder::Recorder;
use super::timeline::Timeline;
use crate::device::{DeviceResult, Operation, Sequence};
use crate::process::sync::Mutex;

pub struct Replay {
    /// Each is short enough for one batch, and comes with the time that it takes.
    parts: Vec<(Box<Batch>, Duration)>,
    /// It owns the inputs, patterns and pipelines that the parts refer to.
    _recorder: Mutex<Recorder>,
}

// SAFETY: a shared replay is only asked for its command buffers, which no longer change.
unsafe impl Sync for Replay {}

impl Replay {
    /// `None` while the sequence has a kernel whose running time is unknown, as that decides where it
    /// is cut. Running its operations one by one measures them.
    pub fn of<'a>(
        sequence: &'a Sequence,
        timeline: &Arc<Timeline>,
        heap: &Arc<Heap>,
    ) -> DeviceResult<Option<&'a Self>> {
        if sequence.prepared.get().is_none() {
            let plans =
                sequence.operations.iter().map(|it| Plan::of(it, &timeline.context.adapter.info));
            let plans = plans.collect::<DeviceResult<Vec<_>>>()?;
            if !plans.iter().flatten().all(Plan::has_known_time) {
                return Ok(None);
            }
            let mut recorder = Recorder::reusable(timeline.clone(), heap);
            for (operation, plan) in sequence.operations.iter().zip(&plans) {
                recorder.add(operation, plan.as_ref())?;
                recorder.pacing.add_commands(1);
                recorder.split_if_due()?;
            }
            let replay = Self { parts: recorder.take_parts()?, _recorder: Mutex::new(recorder) };
            sequence.prepared.get_or_init(|| Box::new(replay));
        }
        Ok(sequence.prepared.get().and_then(|prepared| prepared.downcast_ref()))
    }
}

impl Recorder {
    pub fn replay(&mut self, replay: &Replay) -> DeviceResult<()> {
        // The parts have the barriers that they need among themselves.
        self.touch([Touch::EVERYTHING].into_iter())?;
        for (index, (part, time)) in replay.parts.iter().enumerate() {
            if index > 0 {
                self.split()?;
            }
            self.execute(part)?;
            self.pacing.add(*time);
        }
        Ok(())
    }

    /// Records what an operation does. A launch comes with its plan.
    pub fn add(&mut self, operation: &Operation, plan: Option<&Plan>) -> DeviceResult<()> {
        match (operation, plan) {
            (_, Some(plan)) => self.launch(plan),
            (Operation::Copy { extent, .. } | Operation::Fill { extent, .. }, _)
                if extent.contains(&0) =>
            {
                Ok(())
            }
            (Operation::Copy { source, destination, extent }, _) => {
                self.copy(source, destination, *extent)
            }
            (Operation::Fill { destination, extent, pattern }, _) => {
                self.fill(destination, *extent, pattern)
            }
            (Operation::Marker, _) => Ok(()),
            _ => Err(crate::device::DeviceError::OutOfResources(
                "a GPU cannot run native kernels".into(),
            )),
        }
    }
}
