//! `scoria bench`.

use std::fs;

use scoria_tests::{Outcome, Sandbox, built_file};

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/bench_format_1.json");

fn bench(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    sandbox.run(sandbox.command(built_file("scoria")).arg("bench").args(arguments))
}

#[test]
fn every_case_gives_right_results_and_is_saved() {
    let sandbox = Sandbox::default();
    let shown =
        bench(&sandbox, &["--size", "small", "--time", "0", "--json", "run.json"]).clean_output();
    assert!(shown.starts_with("[1] Scoria, gpu") && shown.contains("Scoria, cpu"), "{shown}");
    assert_eq!(shown.matches("Scoria, cpu").count(), 1, "the installed driver is this one");
    assert!(!shown.contains("FAILED"), "{shown}");
    for case in bench(&sandbox, &["--list"]).clean_output().lines() {
        assert!(shown.contains(&format!("\n{case} small ")), "{case} is not in:\n{shown}");
    }
    assert_eq!(bench(&sandbox, &["--load", "run.json"]).clean_output(), shown);
}

#[test]
fn results_of_format_1_open_whole() {
    let sandbox = Sandbox::default();
    let shown = bench(&sandbox, &["--load", FORMAT_1, "--json", "again.json"]).clean_output();
    let words: Vec<_> = shown.split_whitespace().collect();
    for part in [
        "kernel/saxpy small grouped 2.00 µs ± 5% 16.0 µs ±10% 8.00x",
        "peak/fp16 large 500 GFLOP/s ± 0% unsupported",
        "kernel, small geometric mean 2.00x, worst 0.50x in kernel/fft small",
        "[2] failed host/map large: a change was <lost>",
    ] {
        assert!(words.join(" ").contains(part), "no `{part}` in:\n{shown}");
    }
    let read =
        |file| serde_json::from_slice::<serde_json::Value>(&fs::read(file).unwrap()).unwrap();
    assert_eq!(read(sandbox.work_folder().join("again.json")), read(FORMAT_1.into()));
}

fn format_1_drawn_by(option: &str) -> String {
    let sandbox = Sandbox::default();
    bench(&sandbox, &["--load", FORMAT_1, option, "drawn"]).clean_output();
    fs::read_to_string(sandbox.work_folder().join("drawn")).unwrap()
}

#[test]
fn the_page_stands_alone_and_keeps_names_as_text() {
    let page = format_1_drawn_by("--html");
    assert!(page.contains("&lt;script&gt;") && page.contains("was &lt;lost&gt;"), "{page}");
    assert!(page.contains("width: 12.5%"), "{page}");
    assert!(["<script", "src=", "href=", "url("].iter().all(|link| !page.contains(link)), "{page}");
}

#[test]
fn the_picture_has_a_bar_for_each_case_that_two_devices_ran() {
    let picture = format_1_drawn_by("--svg");
    assert!(picture.contains(">8.00x<") && picture.contains(">0.50x<"), "{picture}");
    assert!(!picture.contains("fp16") && !picture.contains("<script"), "{picture}");
}

#[test]
fn bad_requests_name_their_cause_and_lose_nothing() {
    let sandbox = Sandbox::default();
    let later = sandbox.work_folder().join("later.json");
    fs::write(&later, r#"{"format": 2}"#).unwrap();
    for (arguments, cause) in [
        (&["--load", "later.json"][..], "later.json: it has format 2"),
        (&["--json", "no/such/folder"], "no/such/folder: "),
        (&["--json", "later.json", "--device", "abacus"], "no OpenCL device has such a name"),
        (&["knitting"], "no case has such a name"),
    ] {
        let outcome = bench(&sandbox, arguments);
        assert!(outcome.verdict().is_err() && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
    assert_eq!(fs::read_to_string(later).unwrap(), r#"{"format": 2}"#);
}
