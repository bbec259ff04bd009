#[test]
fn toolkit_folders_sort_by_version() {
    let folder = tempfile::tempdir().unwrap();
    let expected =
        ["cuda-13.10", "cuda-13.4", "cuda-12.9", "cuda-9.2"].map(|name| folder.path().join(name).join("bin"));
    expected.iter().for_each(|bin| std::fs::create_dir_all(bin).unwrap());
    assert_eq!(super::matches(folder.path(), "cuda-*/bin"), expected);
}
