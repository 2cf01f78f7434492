//! Which devices to offer, and in which order.

use std::sync::Arc;

use crate::device::{Adapter, DeviceKind, cpu, vulkan};
use crate::settings::settings;

/// The machine's devices, as `SCORIA_DEVICES` sorts them. None of them is opened.
pub struct Survey {
    /// The first is the default device.
    pub offered: Vec<Arc<dyn Adapter>>,
    pub left_out: Vec<LeftOut>,
}

pub struct LeftOut {
    /// A device, Vulkan as a whole, or an item of `SCORIA_DEVICES`.
    pub name: String,
    pub reason: String,
}

struct Candidate {
    /// As its driver gives it.
    name: String,
    software: bool,
    adapter: Arc<dyn Adapter>,
}

impl Survey {
    pub fn take() -> Self {
        let wanted = &settings().devices;
        let mut survey = Self { offered: Vec::new(), left_out: Vec::new() };
        let mut candidates = if !wanted.is_empty() && wanted.iter().all(|item| item == "cpu") {
            survey.leave_out("Vulkan", "SCORIA_DEVICES names only the CPU");
            Vec::new()
        } else if wanted.is_empty() && !vulkan::may_have_gpu() {
            let reason = "there is no GPU, and a software driver is offered only when \
                          SCORIA_DEVICES names it";
            survey.leave_out("Vulkan", reason);
            Vec::new()
        } else {
            survey.vulkan_candidates()
        };
        let adapter = cpu::adapter(settings().cpu_isa);
        candidates.push(Candidate { name: adapter.info().name.clone(), software: false, adapter });

        let mut chosen = Vec::new();
        if wanted.is_empty() {
            chosen = indices(&candidates, |candidate| !candidate.software);
        }
        for item in wanted {
            let mut named = named_by(item, &candidates);
            if named.is_empty() {
                survey.leave_out(item, "this item of SCORIA_DEVICES matches no usable device");
            }
            named.retain(|index| !chosen.contains(index));
            chosen.extend(named);
        }

        survey.offered = chosen.iter().map(|&index| candidates[index].adapter.clone()).collect();
        let reason = if wanted.is_empty() {
            "it is a software driver, which is offered only when SCORIA_DEVICES names it"
        } else {
            "SCORIA_DEVICES does not name it"
        };
        for index in (0..candidates.len()).filter(|index| !chosen.contains(index)) {
            survey.leave_out(&candidates[index].name, reason);
        }
        let has_gpu = survey.offered.iter().any(|adapter| adapter.info().kind == DeviceKind::Gpu);
        if !has_gpu || !vulkan::can_unload_in_fork() {
            vulkan::unload();
        }
        survey
    }

    fn vulkan_candidates(&mut self) -> Vec<Candidate> {
        let found = vulkan::candidates(&settings().vulkan_disable)
            .inspect_err(|reason| self.leave_out("Vulkan", reason));
        let usable = |vulkan::Candidate { name, software, adapter }| {
            let adapter = adapter.inspect_err(|reason| self.leave_out(&name, reason)).ok()?;
            Some(Candidate { name, software, adapter })
        };
        let mut candidates: Vec<_> = found.into_iter().flatten().filter_map(usable).collect();
        // A GPU with memory of its own makes the best default.
        candidates.sort_by_key(|found| (found.software, found.adapter.info().unified_memory));
        candidates
    }

    fn leave_out(&mut self, name: &str, reason: &str) {
        tracing::info!("left out {name}: {reason}");
        self.left_out.push(LeftOut { name: name.into(), reason: reason.into() });
    }
}

/// The candidates that an item of `SCORIA_DEVICES` names.
fn named_by(item: &str, candidates: &[Candidate]) -> Vec<usize> {
    let by_name = indices(candidates, |Candidate { name, adapter, .. }| match item {
        "cpu" => adapter.info().kind == DeviceKind::Cpu,
        "vulkan" => adapter.info().kind == DeviceKind::Gpu,
        _ => [name, &adapter.info().name].iter().any(|name| name.to_lowercase().contains(item)),
    });
    // Names come first, as a model number could be part of any UUID.
    let digits = item.replace('-', "");
    if !by_name.is_empty() || digits.is_empty() {
        return by_name;
    }
    indices(candidates, |candidate| {
        format!("{:032x}", u128::from_be_bytes(candidate.adapter.info().uuid)).contains(&digits)
    })
}

fn indices(candidates: &[Candidate], wanted: impl Fn(&Candidate) -> bool) -> Vec<usize> {
    (0..candidates.len()).filter(|&index| wanted(&candidates[index])).collect()
}
