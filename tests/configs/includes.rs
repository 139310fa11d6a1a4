//! Configs made of several files.

use std::fs;

use lenslet_settings::Document;
use xtask::{board::Board, checkout, compiler};

const PART: &str = r#"version = 1
[operators]
camera = { use = "camera", input = "clip.y4m" }
superpixels = { use = "slic", from = { sample = "camera" }, count = { value = 100, min = 25, max = 150 } }
segments = { use = "segments", from = "superpixels" }
results = { use = "json_lines", from = "segments", file = "found.jsonl" }
"#;

/// The Rust of a config with this `body`, beside `parts/part.toml`, on one line. Or else its message.
fn compile(body: &str, part: &str) -> Result<String, String> {
    let site = tempfile::tempdir().unwrap();
    fs::create_dir(site.path().join("parts")).unwrap();
    fs::write(site.path().join("parts/part.toml"), part).unwrap();
    let (config, body) = (site.path().join("main.toml"), body.replace("PART", r#"file = "parts/part.toml""#));
    fs::write(&config, format!("version = 1\n{body}")).unwrap();
    let plain = |text: String| text.replace(site.path().to_str().unwrap(), "/site");
    match compiler::compile(&Document::read(&config).unwrap(), Board::load("pi4").unwrap()) {
        Ok(pipeline) => Ok(plain(pipeline.rust().replace("\n        ", ""))),
        Err(rejection) => Err(plain(rejection.to_string())),
    }
}

fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in\n{text}"));
}

#[test]
fn each_include_has_its_own_names_files_and_paths() {
    let body = r#"include = [{ PART, prefix = "north" }, { PART, prefix = "south", set.camera.input = "south.y4m" }]"#;
    let rust = compile(body, PART).unwrap();
    assert_has(&rust, &[r#"("north_superpixels", north_camera.cut())"#, r#"("south_segments", south_superpixels)"#]);
    assert_has(&rust, &["\"north_found.jsonl\"", "\"south_found.jsonl\"", "/site/parts/clip.y4m", "/site/south.y4m"]);
}

#[test]
fn an_input_replaces_an_operator_and_the_config_reads_what_is_included() {
    let body = r#"operators.front = { use = "camera" }
        include = [{ PART, prefix = "a", inputs.camera = "front", without = "results" }]
        operators.rest = { use = "ground", from = "a_segments" }"#;
    let rust = compile(body, PART).unwrap();
    assert_has(&rust, &[r#"("a_superpixels", front.cut())"#, r#"("rest", a_segments)"#]);
    assert!(!rust.contains("a_camera") && !rust.contains("a_results"), "{rust}");
}

#[test]
fn a_value_and_its_range_are_overridden_apart() {
    let count = |change| compile(&format!("[[include]]\nPART\nset.superpixels.count = {change}"), PART).unwrap();
    assert_has(&count("{ min = 50 }"), &[r#".range("count", 50, 150).set("count", 100)"#]);
    assert_has(&count("30"), &[r#".range("count", 25, 150).set("count", 30)"#]);
}

#[test]
fn the_road_can_be_found_for_two_cameras() {
    let road = fs::read_to_string(checkout().join("configs/road.toml")).unwrap();
    let rust = compile(r#"include = [{ PART, prefix = "a" }, { PART, prefix = "b" }]"#, &road).unwrap();
    assert_has(&rust, &["\"a_road.jsonl\"", "\"b_overlay.avi\"", "b_activity.latch()"]);
}

#[test]
fn mistakes_are_shown_in_the_file_that_made_them() {
    let cases = [
        ("include = [{ PART }]", PART.replace("count =", "cuont =")),
        ("include = [{ PART }]", PART.replace("[operators]", "[operators")),
        ("include = [{ PART }]", PART.replace("version = 1", "")),
        ("include = [{ PART }]", "version = 1\ninclude = [{ file = \"../main.toml\" }]".into()),
        ("include = [{ PART, prefix = \"a\" }, { PART, prefix = \"b\" }]", PART.replace("found", "/found")),
    ];
    let bodies = [
        "include = [{ PART },\n{ PART }]",
        "include = [{ PART }]\noperators.camera.size = [64, 48]",
        "include = [{ PART, set.superpixels.count = 500 }]",
        "include = [{ PART, set.superpixel.count = 50 }]",
        "include = [{ PART, inputs.camera = \"front\" }]",
        "include = [{ PART, inputs.camrea = \"front\" }]",
        "include = [{ PART, without = \"results\", set.results.file = \"a\" }]",
        "include = [{ PART, prefix = \"North\" }]",
        "include = [{ file = \"part.toml\" }]",
        "include = \"part.toml\"",
    ];
    let cases = cases.into_iter().chain(bodies.map(|body| (body, PART.into())));
    let messages: Vec<_> = cases.map(|(body, part)| compile(body, &part).unwrap_err()).collect();
    insta::assert_snapshot!("mistakes", messages.join("\n\n"));
}
