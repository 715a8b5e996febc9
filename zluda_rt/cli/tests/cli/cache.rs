//! `zluda-rt cache`.

use std::process::Command;

use crate::{built, json_of, stdout_of};

#[test]
fn shows_what_a_render_left_and_clears_only_that() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("kernels");
    let tool = |arguments: &str| {
        let mut command = Command::new(built());
        command.current_dir(&root).env("OPTIX_CACHE_PATH", &folder).args(arguments.split(' '));
        command
    };
    assert!(stdout_of(&mut tool("cache clear")).contains("Entries: 0"));
    assert!(!folder.exists());

    let render = tool("render --device cpu --size 2x2 --samples 1 -o a.png").output().unwrap();
    assert!(render.status.success(), "{render:?}");
    let sizes = || folder.read_dir().unwrap().map(|it| it.unwrap().metadata().unwrap().len());
    let report = json_of(&mut tool("cache"));
    assert_eq!(report["folder"], folder.to_str().unwrap());
    assert!(sizes().count() > 0 && report["entries"] == sizes().count(), "{report}");
    assert_eq!(report["bytes"], sizes().sum::<u64>());

    std::fs::write(folder.join("notes.txt"), "mine").unwrap();
    assert_eq!(json_of(&mut tool("cache clear"))["entries"], 0);
    assert_eq!(sizes().collect::<Vec<_>>(), [4]);
}
