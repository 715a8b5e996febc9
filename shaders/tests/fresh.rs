#[test]
fn generated_files_match_their_sources() {
    shaders::generate::files(|path, expected| {
        let committed = std::fs::read_to_string(&path)?;
        assert!(committed == expected, "{} is stale; run `make shaders`", path.display());
        Ok(())
    })
    .unwrap();
}
