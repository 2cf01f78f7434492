//! Tests of the host API. Each file in `api/` is a module.

mod api {
    automod::dir!("api");
}

/// Child processes start at this test. In the parent, it checks that their failures count.
#[test]
fn child_entry() {
    scoria_tests::serve_if_child();
    let outcome = scoria_tests::Child::new().outcome(|| panic!("a planted failure"));
    assert!(outcome.verdict().unwrap_err().contains("a planted failure"));
}
