//! One way of running a case.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::cases::{Case, Kind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    Small,
    Medium,
    Large,
}

impl Size {
    /// Problems have about this number squared of elements.
    pub fn side(self) -> usize {
        match self {
            Self::Small => 128,
            Self::Medium => 1024,
            Self::Large => 4096,
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.to_possible_value().expect("no size is hidden").get_name())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trial {
    pub case: String,
    pub size: Size,
    /// A kernel that needs no local size is given one all the same.
    pub grouped: bool,
}

impl Trial {
    /// Kernels run at each size, and the rest at the largest.
    pub fn plan(cases: &[Case], sizes: &[Size]) -> Vec<Self> {
        let mut trials = Vec::new();
        for &size in sizes {
            let is_largest = sizes.iter().max() == Some(&size);
            for case in cases {
                let forms: &[bool] = match case.kind {
                    Kind::Kernel => &[false, true],
                    Kind::GroupKernel => &[false],
                    Kind::Other if is_largest => &[false],
                    Kind::Other => &[],
                };
                let trial = |&grouped| Self { case: case.name.into(), size, grouped };
                trials.extend(forms.iter().map(trial));
            }
        }
        trials
    }

    /// Trials are summed up by this.
    pub fn family(&self) -> String {
        match self.case.split_once('/') {
            Some(("kernel", _)) => format!("kernel, {}", self.size),
            Some((family, _)) => family.into(),
            None => self.case.clone(),
        }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let grouped = if self.grouped { " grouped" } else { "" };
        out.pad(&format!("{} {}{grouped}", self.case, self.size))
    }
}
