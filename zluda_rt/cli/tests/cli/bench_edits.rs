//! `zluda-rt bench-edits`, without Embree. Each trial checks what its launches give.

use serde_json::Value;
use zluda_rt_examples::edits::rows;

use crate::assert_exit;
use crate::studio::Studio;

#[test]
fn every_row_is_measured_and_no_ratio_is_made_up() {
    // The others take seconds whatever their size, or need the denoiser.
    let mut rows = rows(1);
    rows.retain(|row| !["start", "first-picture", "denoiser"].contains(&row.name));
    let names: String = rows.iter().map(|row| format!(" --row {}", row.name)).collect();
    let arguments = format!("bench-edits --json --no-embree --shrink 1000 --repeats 1{names}");
    let output = Studio::new().run(&arguments);
    assert!(output.status.success(), "{output:?}");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["rows"].as_array().unwrap().len(), rows.len());
    for (index, row) in rows.iter().enumerate() {
        let outcome = &report["rows"][index];
        assert_eq!(outcome["row"], row.name);
        assert!(outcome["figure"].is_f64(), "{outcome}");
        assert_eq!(outcome["yardstick"].is_null(), row.sides[1].0.needs_embree(), "{outcome}");
        assert!(outcome["ratio"].is_null() || outcome["yardstick"].is_f64(), "{outcome}");
    }
}

#[test]
fn what_is_missing_is_named() {
    let studio = Studio::new();
    let without_embree = "bench-edits --row move --shrink 1000 --embree ./none.so";
    assert_exit(&studio.run(without_embree), 1, "--no-embree");
    assert_exit(&studio.run("bench-edits --row teapot"), 2, "build-1m");
}
