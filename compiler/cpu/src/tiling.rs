//! Which work-items run together.

use scoria_interface::{CpuVariant, Layout};
use scoria_ir::{Module, Op, Space, Type};

/// Narrower vectors fill no register, and LLVM has crashed on their masks.
const NARROWEST_ROW: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The lanes in a row: a power of two.
    pub width: u32,
    pub rows: u32,
    /// The rows lie above one another, not end to end. Rows then share what depends on x alone.
    pub stacked: bool,
    pub unit: Unit,
}

/// What one thread runs whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// One tile, wherever the groups' borders fall. `whole` says that none overhangs the range.
    Tile { whole: bool },
    /// A group, with lanes along x.
    Group([u32; 3]),
    /// A group of another width, with its work-items counted in one line.
    LinearGroup([u32; 3]),
}

impl Tiling {
    /// One work-item at a time, which makes every value uniform. The kernel has no sub-groups.
    pub fn scalar(module: &Module, variant: &CpuVariant) -> Self {
        let unit = match variant.layout {
            Layout::Groups(size) if cooperates(module) => Unit::Group(size),
            _ => Unit::Tile { whole: true },
        };
        Self { width: 1, rows: 1, stacked: false, unit }
    }

    pub fn is_scalar(&self) -> bool {
        self.width == 1
    }

    /// A tiling with up to `rows` rows, a power of two.
    pub fn choose(module: &Module, variant: &CpuVariant, rows: u32) -> Self {
        let lanes = variant.isa.lanes();
        let size = match variant.layout {
            Layout::Groups(size) => size,
            Layout::Flat { most_rows, stacked, whole } => {
                let rows = rows.min(most_rows);
                return Self { width: lanes, rows, stacked, unit: Unit::Tile { whole } };
            }
        };
        let [x, y, z] = size;
        let dividing = |count: u32| rows.min(count.isolate_lowest_one());
        // A sub-group is a row, so rows must then be whole and follow the linear local id.
        let has_sub_groups = module.has_sub_groups();
        if x % lanes != 0 && !has_sub_groups && !cooperates(module) {
            let stacked = dividing(y) == rows;
            return Self { width: lanes, rows, stacked, unit: Unit::Tile { whole: false } };
        }
        if y * z > 1 && (2 * x < lanes || has_sub_groups && x % lanes != 0) {
            let width = (x * y * z).next_power_of_two().clamp(NARROWEST_ROW, lanes);
            let rows = dividing((x * y * z).div_ceil(width));
            return Self { width, rows, stacked: false, unit: Unit::LinearGroup(size) };
        }
        let width = x.next_power_of_two().clamp(NARROWEST_ROW, lanes);
        let (across, up) = (dividing(x.div_ceil(width)), dividing(y));
        Self { width, rows: across.max(up), stacked: up >= across, unit: Unit::Group(size) }
    }

    pub fn tile(&self) -> [u32; 3] {
        if self.stacked { [self.width, self.rows, 1] } else { [self.width * self.rows, 1, 1] }
    }

    /// The work-items in a unit.
    pub fn unit_size(&self) -> [u32; 3] {
        match self.unit {
            Unit::Tile { .. } => self.tile(),
            Unit::Group(size) | Unit::LinearGroup(size) => size,
        }
    }

    /// The box that a unit's tiles must cover.
    pub fn span(&self) -> [u32; 3] {
        match self.unit {
            Unit::LinearGroup(size) => [size.iter().product(), 1, 1],
            _ => self.unit_size(),
        }
    }

    /// The tiles in a unit.
    pub fn tiles(&self) -> [u32; 3] {
        std::array::from_fn(|d| self.span()[d].div_ceil(self.tile()[d]))
    }

    pub fn tile_count(&self) -> u32 {
        self.tiles().iter().product()
    }
}

pub fn has_barriers(module: &Module) -> bool {
    module.functions[module.kernel()].insts().any(|inst| matches!(inst.op, Op::Barrier(_)))
}

/// The work-items of a group need each other, or memory that belongs to their group.
pub fn cooperates(module: &Module) -> bool {
    let mut values = module.functions.values().flat_map(|function| function.values.values());
    has_barriers(module) || values.any(|value| value.ty == Type::Ptr(Space::Local))
}
