//! What `new` and `schema` write. `cargo xtask trial install` builds and runs a project.

use std::{fs, process::Command};

use serde_json::Value;
use xtask::compiler;

use crate::{compile, config};

#[test]
fn new_makes_a_project_once() {
    let site = tempfile::tempdir().unwrap();
    let new = || Command::new(env!("CARGO_BIN_EXE_lenslet")).current_dir(&site).args(["new", "gate"]).output().unwrap();
    let path = |name| site.path().join("gate").join(name);
    assert!(new().status.success());
    let [operator, schema, pipeline] =
        ["src/lib.rs", "schema.json", "pipeline.toml"].map(|name| fs::read_to_string(path(name)).unwrap());
    assert!(operator.lines().count() < 30 && schema.contains("Counts bright pixels"));
    assert!(path(".lenslet/runtime/Cargo.toml").exists() && path(".lenslet/boards/pi4.toml").exists());
    assert!(compile(&pipeline).unwrap_err().to_string().contains("there is no function `glare`"));

    fs::write(path("src/lib.rs"), "mine").unwrap();
    assert_eq!(new().status.code(), Some(2));
    assert_eq!(fs::read(path("src/lib.rs")).unwrap(), b"mine");
}

#[test]
fn the_schema_has_every_function_with_its_values() {
    let schema: Value = serde_json::from_str(&compiler::schema()).unwrap();
    let (names, rules) = (&schema["definitions"]["function"]["anyOf"], &schema["definitions"]["operator"]["allOf"]);
    let reference = compiler::reference();
    for name in reference.lines().filter_map(|line| line.strip_prefix("## ")).filter(|name| *name != "Routing") {
        assert!(names.as_array().unwrap().iter().any(|known| known["const"] == name), "{name}");
    }
    let is_slic = |rule: &&Value| rule["if"]["properties"]["use"]["anyOf"][0]["const"] == "slic";
    let count = &rules.as_array().unwrap().iter().find(is_slic).unwrap()["then"]["properties"]["count"];
    let most = count["anyOf"][0]["maximum"].as_f64().unwrap();
    let with = |count: f64| {
        let slic = format!("b: use = 'slic', from = 'a', count = {count}");
        compile(&config(&format!("a: use = 'camera', size = [320, 240]\n{slic}\nc: use = 'ground', from = 'b'")))
    };
    assert!(with(most).is_ok() && with(most + 1.0).is_err());
}

#[test]
fn two_sinks_cannot_share_standard_output() {
    let twice = config("a: use = 'sequence'\nb: use = 'stdout', from = 'a'\nc: use = 'stdout', from = 'a'");
    assert!(compile(&twice).unwrap_err().to_string().contains("`b` and `c` both write to standard output"));
}
