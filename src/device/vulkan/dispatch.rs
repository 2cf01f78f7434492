//! Launches.

use std::array;

use ash::vk;
use scoria_interface::Geometry;
use smallvec::SmallVec;

use super::boxes::{Piece, pieces, volume};
use super::groups;
use super::hazards::Touch;
use super::recorder::{Purpose, Recorder};
use super::shader::Shader;
use crate::device::{DeviceInfo, DeviceResult, Launch};

/// Shaders number the work-items of a dispatch in 32 bits, and drivers its groups.
const MOST_ITEMS: u64 = 1 << 31;

/// A launch with its pipeline. It is made outside the recorder's lock, as that can take a compile.
pub struct Plan<'a> {
    launch: &'a Launch,
    shader: &'a Shader,
    pipeline: vk::Pipeline,
    /// The pipeline's. It is the launch's, unless the kernel cannot tell.
    group_size: [u64; 3],
    groups: [u64; 3],
}

impl<'a> Plan<'a> {
    pub fn new(launch: &'a Launch, info: &DeviceInfo) -> DeviceResult<Self> {
        let shader = Shader::of(&*launch.executable);
        let (mut group_size, mut groups) = (launch.part.group_size, launch.part.groups);
        if shader.code.geometry.iter().any(|(figure, _)| matches!(figure, Geometry::Extent(_))) {
            let extent = launch.part.extent();
            group_size = groups::free(info, extent, group_size);
            groups = array::from_fn(|d| extent[d].div_ceil(group_size[d].into()));
        }
        let pipeline = shader.pipeline(group_size, launch.local_bytes)?;
        Ok(Self { launch, shader, pipeline, group_size: group_size.map(u64::from), groups })
    }

    /// The shader's inputs for the dispatch of the groups in `piece`.
    fn inputs(&self, piece: &Piece) -> SmallVec<[u8; 256]> {
        let Launch { range, part, block, .. } = self.launch;
        let mut inputs = SmallVec::from_slice(block);
        inputs.resize(self.shader.code.input_bytes as usize, 0);
        let skipped = |d: usize| piece.origin[d] * self.group_size[d];
        for &(figure, offset) in &self.shader.code.geometry {
            let (value, bytes) = match figure {
                Geometry::FirstGlobalId(d) => {
                    (part.first_global_id[d as usize] + skipped(d as usize), 8)
                }
                Geometry::FirstGroupId(d) => {
                    (part.first_group[d as usize] + piece.origin[d as usize], 8)
                }
                Geometry::GlobalOffset(d) => (range.offset[d as usize], 8),
                Geometry::GlobalSize(d) => (range.global_size[d as usize], 8),
                Geometry::GroupCount(d) => (range.group_count()[d as usize], 8),
                Geometry::EnqueuedGroupSize(d) => (range.group_size[d as usize].into(), 4),
                Geometry::WorkDimensions => (range.dimensions.into(), 4),
                Geometry::Extent(d) => {
                    let d = d as usize;
                    ((part.extent()[d] - skipped(d)).min(piece.extent[d] * self.group_size[d]), 4)
                }
            };
            inputs[offset as usize..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
        }
        inputs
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
        let most_groups = MOST_ITEMS >> group_items.next_power_of_two().ilog2();
        for piece in pieces(plan.groups, sides, most_groups) {
            if piece.origin != [0; 3] {
                self.split_if_due()?;
            }
            self.launch_piece(plan, &piece)?;
            let items = volume(piece.extent) * group_items;
            self.pacing.add_dispatch(items, plan.shader.instruction_count, plan.shader.has_loops);
        }
        Ok(())
    }

    fn launch_piece(&mut self, plan: &Plan, piece: &Piece) -> DeviceResult<()> {
        let mut pushed = plan.inputs(piece);
        if plan.shader.code.spilled {
            let slot = self.borrow(Purpose::SpilledInputs, pushed.len() as u64)?;
            // SAFETY: the slot is ours and is large enough.
            unsafe { slot.host.copy_from_nonoverlapping(pushed.as_ptr(), pushed.len()) };
            pushed = SmallVec::from_slice(&slot.address.to_le_bytes());
        }
        self.dispatch(plan.pipeline, &pushed, piece.extent)
    }
}
