//! `zluda-rt bench`, without Embree, which only `zluda-rt setup embree` installs.

use serde_json::Value;
use zluda_rt_examples::benchmark::{HELD_OUT_SCENES, SCENES};

use crate::assert_exit;
use crate::studio::Studio;

fn report(studio: &Studio, arguments: &str) -> Value {
    let output = studio.run(&format!("bench --json --size 32x24 --repeats 2 {arguments}"));
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn every_scene_renders_and_no_ratio_is_made_up() {
    let studio = Studio::new();
    let report = report(&studio, "--no-embree --images pictures");
    let lists = [("scenes", SCENES), ("held_out_scenes", HELD_OUT_SCENES)];
    for (key, scenes) in lists {
        assert_eq!(report[key].as_array().unwrap().len(), scenes.len());
    }
    let outcomes =
        lists.iter().flat_map(|(key, list)| report[key].as_array().unwrap().iter().zip(*list));
    for (outcome, scene) in outcomes {
        assert_eq!(outcome["scene"], scene.name);
        // More than the camera's rays, so hit programs ran.
        assert!(outcome["optix"]["rays"].as_u64().unwrap() > 2 * 32 * 24, "{outcome}");
        assert_eq!(outcome["optix"]["frame_seconds"].as_array().unwrap().len(), 2);
        for key in ["ratio", "ratio_to_better_port", "ratio_to_one_thread", "agreement"] {
            assert_eq!(outcome.get(key), Some(&Value::Null), "{key}");
        }
        assert!(studio.path(&format!("pictures/{}-optix.png", scene.name)).exists());
    }
    assert!(report["geometric_mean_ratio"].is_null() && report["worst_ratio"].is_null());
}

#[test]
fn a_held_out_scene_counts_in_no_mean() {
    let scenes = "--scene transport --scene cornell --scene spheres";
    let report = report(&Studio::new(), &format!("--no-embree --scaling --threads 2 {scenes}"));
    let ratio = |outcome: &Value| {
        let [all, one] = ["optix", "optix_one_thread"].map(|side| &outcome[side]);
        assert_eq!(all["rays"], one["rays"]);
        let ratio = outcome["ratio_to_one_thread"].as_f64().unwrap();
        let [all, one] = [all, one].map(|side| side["rays_per_second"].as_f64().unwrap());
        assert!((ratio * one / all - 1.0).abs() < 1e-9, "{outcome}");
        ratio
    };
    ratio(&report["held_out_scenes"][0]);
    let [a, b] = [0, 1].map(|index| ratio(&report["scenes"][index]));
    let mean = report["geometric_mean_ratio_to_one_thread"].as_f64().unwrap();
    assert!((mean * mean / (a * b) - 1.0).abs() < 1e-9, "{report}");
    let worst = &report["worst_ratio_to_one_thread"];
    assert_eq!(worst["ratio"], a.min(b));
    assert_eq!(worst["scene"], if a <= b { "cornell" } else { "spheres" });
}

#[test]
fn the_table_shows_held_out_scenes_below_the_means() {
    let arguments = "bench --no-embree --scaling --size 8x8 --scene transport --scene cornell";
    let table = String::from_utf8(Studio::new().run(arguments).stdout).unwrap();
    let rows = ["cornell", "geometric mean", "worst", "held out", "transport"];
    assert!(rows.map(|row| table.find(&format!("\n{row}")).expect(row)).is_sorted(), "{table}");
    assert_eq!(table.matches("Mrays/s").count(), 1, "only what was measured has a column: {table}");
}

#[test]
fn a_scene_file_is_timed_with_its_rays_counted() {
    // On black, each of a pixel's four samples is one ray.
    let studio = Studio::with_floor("Kd 0 0 0");
    let report = report(&studio, "scene.obj --threads 1");
    assert_eq!(report["scenes"][0]["scene"], "scene.obj");
    assert_eq!(report["scenes"][0]["optix"]["rays"], 4 * 32 * 24);
}

#[test]
fn what_is_missing_is_named() {
    let studio = Studio::new();
    assert_exit(&studio.run("bench --embree ./none.so"), 1, "--no-embree");
    assert_exit(&studio.run("bench --scene teapot"), 2, "cornell");
    assert_exit(&studio.run("bench --no-embree --chart bars.svg"), 2, "--chart");
    assert_exit(&studio.run("bench teapot.obj"), 1, "teapot.obj");
}
