//! The report of a launch whose kernel checks its accesses.

use scoria_interface::{Argument, KernelInfo, Overrun};

use super::mailbox::Mailbox;
use crate::queue::Submission;
use crate::{Result, error};

#[derive(Clone)]
pub(super) struct Inspector {
    kernel: String,
    arguments: Vec<Argument>,
    /// Where the argument block holds the report's address.
    pub offset: u32,
}

impl Inspector {
    pub fn new(kernel: &KernelInfo) -> Option<Self> {
        let offset = kernel.bounds?.report_offset;
        Some(Self { kernel: kernel.name.clone(), arguments: kernel.arguments.clone(), offset })
    }

    pub fn open(&self, submission: &mut Submission) -> Result<Mailbox> {
        let mailbox = Mailbox::new(size_of::<Overrun>() as u64, submission)?;
        mailbox.fill(size_of::<Overrun>() as u64, [0; 8], submission)?;
        Ok(mailbox)
    }

    /// Has the command fail if the report has been filled in.
    pub fn close(self, mailbox: Mailbox, submission: &mut Submission) -> Result<()> {
        mailbox.deliver(submission, move |bytes| {
            // SAFETY: the mailbox has the report's size, and any bits are a report.
            let overrun = unsafe { bytes.as_ptr().cast::<Overrun>().read_unaligned() };
            if overrun.is_claimed == 0 {
                return Ok(());
            }
            let message = self.describe(&overrun);
            // The user asked for the check, and many programs look at no status.
            crate::process::complain(&message);
            Err(error!(OutOfResources, "{message}"))
        })
    }

    fn describe(&self, overrun: &Overrun) -> String {
        let Overrun { line, writes, bytes, argument, offset, size, global_id: [x, y, z], .. } =
            *overrun;
        let line = if line == 0 { "an unknown line".into() } else { format!("line {line}") };
        let verb = if writes == 0 { "reads" } else { "writes" };
        let subject = self.arguments.get(argument as usize).map_or("a variable", |it| &it.name);
        format!(
            "kernel {}, {line}: work-item ({x}, {y}, {z}) {verb} {bytes} bytes at offset {offset} of \
             {subject}, which has {size}",
            self.kernel
        )
    }
}
