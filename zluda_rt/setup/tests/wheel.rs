//! Installs a generated wheel with pip, from a local directory.

use std::fs::{self, File};
use std::io::Write;

use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zluda_rt_setup::{Component, Downloader, Package, Source, install_component};

const FILE_NAME: &str = "demo-1.2-py3-none-any.whl";
const ENTRIES: [(&str, &str); 4] = [
    ("demo/include/impl/demo.h", "header"),
    ("demo/other.py", ""),
    ("demo-1.2.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1.2\n"),
    ("demo-1.2.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n"),
];

#[test]
fn installs_a_wheel_only_if_pip_finds_it_and_its_checksum_matches() {
    let [wheel_directory, cache_directory] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let wheel_path = wheel_directory.path().join(FILE_NAME);
    let mut zip = zip::ZipWriter::new(File::create(&wheel_path).unwrap());
    for (name, contents) in ENTRIES {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    let wheel = fs::read(wheel_path).unwrap();
    let sha256 = hex::encode(Sha256::digest(&wheel));

    let install_wheel = |requirement, sha256| {
        let directory = wheel_directory.path().to_str().unwrap();
        let packages = &[Package {
            source: Source::Pip(&[requirement, "--no-index", "--find-links", directory]),
            file_name: FILE_NAME,
            size: wheel.len() as u64,
            sha256,
            paths: &[("demo/include", "headers")],
        }];
        let component = Component { name: "Demo 1.2", directory: "demo", packages };
        install_component(&component, cache_directory.path(), &Downloader::new(None, None)?)
    };
    let installed_directory = cache_directory.path().join("demo");
    for (requirement, sha256, expected) in
        [("demo==9", &*sha256, "`pip download demo==9"), ("demo==1.2", "00", "expected 00")]
    {
        let message = format!("{:#}", install_wheel(requirement, sha256).unwrap_err());
        assert!(message.contains(expected), "{message}");
        assert!(!installed_directory.exists());
    }
    install_wheel("demo==1.2", &sha256).unwrap();
    assert_eq!(fs::read(installed_directory.join("headers/impl/demo.h")).unwrap(), b"header");
    assert_eq!(installed_directory.read_dir().unwrap().count(), 1);
}
