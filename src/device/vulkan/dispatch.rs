//! Launches.

use std::array;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use scoria_interface::{Geometry, INTERLEAVED_ITEMS};

use super::boxes::{Piece, pieces, volume};
use super::groups;
use super::hazards::Touch;
use super::recorder::{Purpose, Recorder};
use super::shader::Shader;
use crate::device::{DeviceInfo, DeviceResult, Launch, Operation, RangePart, Timing};

/// Shaders number the work-items of a dispatch in 32 bits, and drivers its groups.
const MOST_ITEMS: u64 = 1 << 31;

/// The length of a dispatch: for a kernel without loops, for one that has been timed, and until then
/// in what it takes to fill the GPU. The first is 8 ms on a fast GPU.
const MOST_INSTRUCTIONS: u64 = 1 << 36;
const LONGEST_TIMED: Duration = Duration::from_millis(100);
const UNTIMED_FILLS: u64 = 8;

/// A launch with its pipeline. It is made outside the recorder's lock, as that can take a compile.
pub struct Plan<'a> {
    launch: &'a Launch,
    shader: &'a Shader,
    pipeline: vk::Pipeline,
    group_size: [u64; 3],
    groups: [u64; 3],
    extent: [u64; 3],
}

/// How a part of a range is cut into a pipeline's groups.
pub struct Cut {
    /// It is the launch's, unless the kernel cannot tell.
    pub group_size: [u32; 3],
    groups: [u64; 3],
    /// In invocations.
    extent: [u64; 3],
}

impl Cut {
    pub fn of(shader: &Shader, part: &RangePart, info: &DeviceInfo) -> Self {
        let (asked, mut extent) = (part.group_size, part.extent());
        if let Some(dimension) = shader.interleaved {
            extent[usize::from(dimension)] /= INTERLEAVED_ITEMS;
        }
        let group_size = if shader.guarded {
            groups::free(info, shader.instruction_count, extent, asked)
        } else {
            asked
        };
        let groups = if group_size == asked && shader.interleaved.is_none() {
            part.groups
        } else {
            array::from_fn(|d| extent[d].div_ceil(group_size[d].into()))
        };
        Self { group_size, groups, extent }
    }
}

impl<'a> Plan<'a> {
    /// `None` for any operation but a launch.
    pub fn of(operation: &'a Operation, info: &DeviceInfo) -> DeviceResult<Option<Self>> {
        let Operation::Launch(launch) = operation else { return Ok(None) };
        let shader = Shader::of(&*launch.executable);
        let Cut { group_size, groups, extent } = Cut::of(shader, &launch.part, info);
        let pipeline = shader.pipeline(group_size, launch.local_bytes)?;
        Ok(Some(Self {
            launch,
            shader,
            pipeline,
            group_size: group_size.map(u64::from),
            groups,
            extent,
        }))
    }

    pub fn has_known_time(&self) -> bool {
        self.shader.stopwatch.as_ref().is_none_or(|stopwatch| stopwatch.lock().has_measured())
    }

    /// Gives the launch a timing if its kernel is due to be timed.
    pub fn sample(&self, timing: &mut Option<Arc<Timing>>) {
        if let Some(stopwatch) = &self.shader.stopwatch {
            let items = volume(self.groups).saturating_mul(volume(self.group_size));
            stopwatch.lock().count(items, timing);
        }
    }

    /// For one dispatch, which then ends long before a watchdog would reset the GPU.
    fn most_items(&self, info: &DeviceInfo) -> u64 {
        let fewest = groups::filling_invocations(info);
        let items = match &self.shader.stopwatch {
            Some(stopwatch) => {
                stopwatch.lock().items_in(LONGEST_TIMED).unwrap_or(UNTIMED_FILLS * fewest)
            }
            None => MOST_INSTRUCTIONS / u64::from(self.shader.instruction_count.max(1)),
        };
        items.max(fewest).min(MOST_ITEMS)
    }

    /// Writes the shader's inputs for the dispatch of the groups in `piece`.
    fn write_inputs(&self, piece: &Piece, fault_address: u64, inputs: &mut Vec<u8>) {
        let Launch { range, part, block, .. } = self.launch;
        inputs.clear();
        inputs.extend_from_slice(block);
        inputs.resize(self.shader.code.input_bytes as usize, 0);
        let skipped = |d: usize| piece.origin[d] * self.group_size[d];
        for &(figure, offset) in &self.shader.code.geometry {
            let place = &mut inputs[offset as usize..];
            let long =
                |place: &mut [u8], value: u64| place[..8].copy_from_slice(&value.to_le_bytes());
            let int =
                |place: &mut [u8], value: u32| place[..4].copy_from_slice(&value.to_le_bytes());
            match figure {
                Geometry::FirstGlobalId(d) => {
                    long(place, part.first_global_id[d as usize] + skipped(d as usize));
                }
                Geometry::FirstGroupId(d) => {
                    long(place, part.first_group[d as usize] + piece.origin[d as usize]);
                }
                Geometry::GlobalOffset(d) => long(place, range.offset[d as usize]),
                Geometry::GlobalSize(d) => long(place, range.global_size[d as usize]),
                Geometry::GroupCount(d) => long(place, range.group_count()[d as usize]),
                Geometry::EnqueuedGroupSize(d) => int(place, range.group_size[d as usize]),
                Geometry::WorkDimensions => int(place, range.dimensions),
                Geometry::ItemStride(d) => long(place, self.extent[d as usize]),
                Geometry::FaultAddress => long(place, fault_address),
                Geometry::One => int(place, 1),
                Geometry::Extent(d) => {
                    let d = d as usize;
                    let covered = piece.extent[d] * self.group_size[d];
                    int(place, covered.min(self.extent[d] - skipped(d)) as u32);
                }
            }
        }
    }
}

impl Recorder {
    pub fn launch(&mut self, plan: &Plan) -> DeviceResult<()> {
        if plan.launch.touches_anything {
            self.touch([Touch::EVERYTHING].into_iter())?;
        } else {
            self.touch(plan.launch.uses.iter().map(|used| {
                let base = used.storage.address();
                Touch::new(base + used.bytes.start..base + used.bytes.end, used.access)
            }))?;
        }
        let sides = self.timeline.context.limits().max_compute_work_group_count.map(u64::from);
        let group_items = volume(plan.group_size);
        let most_items = plan.most_items(&self.timeline.context.adapter.info);
        let most_groups = most_items >> group_items.next_power_of_two().ilog2();
        for piece in pieces(plan.groups, sides, most_groups) {
            if piece.origin != [0; 3] {
                self.split_if_due()?;
            }
            self.launch_piece(plan, &piece)?;
            let items = volume(piece.extent) * group_items;
            match &plan.shader.stopwatch {
                Some(stopwatch) => self.pacing.add_guess(stopwatch.lock().guess(items)),
                None => {
                    self.pacing.add_instructions(items * u64::from(plan.shader.instruction_count))
                }
            }
        }
        Ok(())
    }

    /// A dispatch of no groups.
    pub fn launch_nothing(&mut self, plan: &Plan) -> DeviceResult<()> {
        self.launch_piece(plan, &Piece { origin: [0; 3], extent: [0; 3] })
    }

    fn launch_piece(&mut self, plan: &Plan, piece: &Piece) -> DeviceResult<()> {
        let mut inputs = std::mem::take(&mut self.inputs);
        plan.write_inputs(piece, self.timeline.fault_address(), &mut inputs);
        if plan.shader.code.spilled {
            let slot = self.borrow(Purpose::SpilledInputs, inputs.len() as u64)?;
            // SAFETY: the slot is ours and is large enough.
            unsafe { slot.host.copy_from_nonoverlapping(inputs.as_ptr(), inputs.len()) };
            inputs.splice(.., slot.address.to_le_bytes());
        }
        self.dispatch(plan.pipeline, &inputs, piece.extent)?;
        self.inputs = inputs;
        Ok(())
    }
}
