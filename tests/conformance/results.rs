//! A device's results file: which suites were run, and each of their tests that did not pass.
//!
//! ```text
//! api
//! api/min_max_parameter_size fail  # a note, kept while the result stays the same
//! ```

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Pass,
    Skip,
    Fail,
    Crash,
    Timeout,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Skip => "skip",
            Self::Fail => "fail",
            Self::Crash => "crash",
            Self::Timeout => "timeout",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Pass, Self::Skip, Self::Fail, Self::Crash, Self::Timeout];
        all.into_iter().find(|status| status.name() == name)
    }
}

#[derive(Default)]
pub struct Results {
    /// By the name of a suite, which counts as passed, or of a test. Each has its note.
    lines: BTreeMap<String, (Status, String)>,
}

impl Results {
    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = BTreeMap::new();
        for line in text.lines() {
            let (entry, note) = line.split_once('#').unwrap_or((line, ""));
            let (name, status) = match entry.split_whitespace().collect::<Vec<_>>()[..] {
                [] => continue,
                [suite] if !suite.contains('/') => (suite, Status::Pass),
                [test, status] if let Some(status) = Status::named(status) => (test, status),
                _ => bail!("cannot read the line `{line}`"),
            };
            lines.insert(name.into(), (status, note.trim().into()));
        }
        Ok(Self { lines })
    }

    pub fn expected(&self, test: &str) -> Status {
        self.lines.get(test).map_or(Status::Pass, |(status, _)| *status)
    }

    pub fn record(&mut self, test: &str, status: Status) {
        if status == Status::Pass {
            self.lines.remove(test);
        } else if status != self.expected(test) {
            self.lines.insert(test.into(), (status, String::new()));
        }
    }

    pub fn record_whole_suite(&mut self, suite: &str) {
        self.lines.entry(suite.into()).or_insert((Status::Pass, String::new()));
    }
}

impl fmt::Display for Results {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "# Each suite that was run, and those of its tests that did not pass.")?;
        for (name, (status, note)) in &self.lines {
            write!(out, "{name}")?;
            if *status != Status::Pass {
                write!(out, " {}", status.name())?;
            }
            if !note.is_empty() {
                write!(out, "  # {note}")?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

#[test]
fn a_note_lasts_as_long_as_its_result() {
    let before = "api\napi/a fail # driver\napi/b fail # test\napi/c crash\napi/d skip\n";
    let mut results = Results::parse(before).unwrap();
    for (test, status) in
        [("api/a", Status::Fail), ("api/b", Status::Skip), ("api/c", Status::Pass)]
    {
        results.record(test, status);
    }
    results.record_whole_suite("half");
    let after = results.to_string();
    let lines: Vec<_> = after.lines().skip(1).collect();
    assert_eq!(lines, ["api", "api/a fail  # driver", "api/b skip", "api/d skip", "half"]);
    assert!(Results::parse("api/a failed").is_err());
}
