//! The crates depend on each other as the table in `docs/architecture.md` says.

use std::fs;

use toml::Table;

/// Each crate's folder, and the only folders whose crates it may import. They stand above it.
const LAYERS: [(&str, &str); 17] = [
    ("kernels", ""),
    ("runtime/core", ""),
    ("runtime/operators", "kernels runtime/core"),
    ("runtime/settings", "runtime/core"),
    ("runtime/media", "kernels runtime/core runtime/operators runtime/settings"),
    ("runtime/link", "runtime/core"),
    ("runtime/console", "kernels runtime/core runtime/operators runtime/media runtime/settings"),
    ("runtime/connector", "runtime/core runtime/settings runtime/media"),
    ("runtime/mqtt", "runtime/core runtime/media runtime/connector"),
    ("runtime/amqp", "runtime/core runtime/media runtime/connector"),
    ("runtime/webhook", "runtime/core runtime/media runtime/connector"),
    ("boards/keeper", ""),
    ("boards/init", ""),
    ("boards", "kernels runtime/core runtime/operators runtime/media"),
    ("runtime", ALL_ABOVE),
    ("xtask", ALL_ABOVE),
    ("xtask/guest", ""),
];
const ALL_ABOVE: &str = "*";

fn read(folder: &str, file: &str) -> String {
    fs::read_to_string(xtask::checkout().join(folder).join(file)).unwrap()
}

fn manifest(folder: &str) -> Table {
    read(folder, "Cargo.toml").parse().unwrap()
}

/// What it links on any target. Its tests may use more.
fn dependencies(folder: &str) -> Vec<String> {
    let manifest = manifest(folder);
    let targets = manifest.get("target").and_then(|all| all.as_table()).into_iter().flat_map(Table::values);
    let tables = targets.map(|target| target.get("dependencies")).chain([manifest.get("dependencies")]);
    tables.flatten().flat_map(|table| table.as_table().unwrap().keys().cloned()).collect()
}

#[test]
fn every_crate_has_a_layer() {
    for member in manifest(".")["workspace"]["members"].as_array().unwrap() {
        assert!(LAYERS.iter().any(|&(folder, _)| member.as_str() == Some(folder)), "{member:?} has no layer");
    }
}

#[test]
fn imports_point_up_the_table() {
    let names = LAYERS.map(|(folder, _)| manifest(folder)["package"]["name"].as_str().unwrap().to_owned());
    for (place, (folder, allowed)) in LAYERS.into_iter().enumerate() {
        for other in dependencies(folder).iter().filter_map(|name| names.iter().position(|own| own == name)) {
            let is_allowed = allowed == ALL_ABOVE || allowed.split(' ').any(|allowed| allowed == LAYERS[other].0);
            assert!(other < place && is_allowed, "{folder} must not import {}", LAYERS[other].0);
        }
    }
}

#[test]
fn the_lowest_crates_know_no_operating_system() {
    for (folder, _) in &LAYERS[..3] {
        assert!(read(folder, "src/lib.rs").contains("\n#![no_std]\n"), "{folder}");
    }
}

#[test]
fn the_tool_links_neither_the_camera_library_nor_a_brokers_client() {
    let (tool, facade) = (manifest("xtask"), manifest("runtime"));
    assert!(!dependencies("xtask").contains(&"v4l".into()) && facade["features"].get("default").is_none());
    for (name, dependency) in tool["dependencies"].as_table().unwrap() {
        let features = dependency.get("features").and_then(|features| features.as_array()).into_iter().flatten();
        for feature in features.filter(|_| name.starts_with("lenslet")).filter_map(|feature| feature.as_str()) {
            assert!(feature != "client" && facade["features"].get(feature).is_none(), "{name} has `{feature}`");
        }
    }
}

#[test]
fn the_libraries_that_promise_nothing_say_so() {
    for (folder, _) in LAYERS.iter().filter(|(folder, _)| !["kernels", "runtime", "xtask/guest"].contains(folder)) {
        assert!(read(folder, "src/lib.rs").contains("Internal to Lenslet"), "{folder}");
    }
}
