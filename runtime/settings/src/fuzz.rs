//! Any text, as a settings file and as one value: from `--set`, the console or an MQTT command.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use lenslet_core::{About, Binding, Blueprint, Function, Ground, Node, Setting, Value};

use self::kit::{Folder, Parser, seeds, text};
use crate::{Document, apply_file, apply_text, listing::changes, saving};

/// This crate's.
pub const PARSERS: &[Parser] = &[("settings/file", file, files), ("settings/value", value, || seeds(ASSIGNMENTS))];

const VALUES: About = About::new("", "").values(&[
    Value::flag("flag", false, "").spec(),
    Value::whole("count", 1, [0, 9], "").spec(),
    Value::number("share", 0.5, [0.0, 1.0], "").spec(),
    Value::number_or_auto("gain", [0.0, 1.0], "").spec(),
    Value::size("size", [4, 4], [1, 4096], "").binding(Binding::Start).spec(),
    Value::rectangle("crop", "").spec(),
    Value::text("label", "", "").spec(),
    Value::path("input", "", "").spec(),
    Value::choice("flip", &["none", "both"], "").spec(),
    Value::points("line", [2, 4], "").spec(),
    Value::lines("lines", "").spec(),
    Value::polygons("zones", "").spec(),
]);
const ASSIGNMENTS: [&str; 13] = [
    "flag = true",
    "one.count = 0x7",
    "share = 2.5e-1",
    "gain = 'auto'",
    "size = [640, 480]",
    "crop = [0.1, 0.1, 0.5, 0.5]",
    "label = \"a\\tb\"",
    "input = 'demo:'",
    "flip = 'both'",
    "function = 'two'",
    "line = [[0, 0.5], [1, 0.5]]",
    "lines = { gate = [[0, 0], [1, 1]] }",
    "zones = [[[0, 0], [1, 0], [1, 1]]]",
];

/// The operators `a` and `b`, each with the functions `one` and `two`.
pub(crate) fn config() -> Blueprint {
    let function = |name| {
        let mut function = Function::sink::<Ground<u64>>();
        function.about = VALUES;
        function.about.name = name;
        function
    };
    let mut nodes = ["a", "b"].map(|name| Node::new(name, function("one"), Vec::new()));
    nodes.iter_mut().for_each(|node| node.add(function("two")));
    Blueprint { nodes: nodes.into() }
}

/// Saves what makes `old`, which `file` sets, into `new`. The file must then set that.
fn save(file: &std::path::Path, old: &Blueprint, new: &Blueprint) {
    saving::save(file, &config(), &changes(old, new)).unwrap();
    let mut read = config();
    if file.exists() {
        apply_file(&mut read, &Document::read(file).unwrap()).unwrap();
    }
    assert_eq!(changes(&read, new), []);
}

fn file(bytes: &[u8]) -> bool {
    let (folder, mut old) = (Folder::new(), config());
    let path = folder.file("settings.toml", bytes);
    if Document::read(&path).and_then(|document| apply_file(&mut old, &document)).is_err() {
        return false;
    }
    let mut new = old.clone();
    for (key, setting) in [("count", 3.into()), ("lines", Setting::figures(&[("new", &[[0.0, 0.0], [0.5, 1.0]])]))] {
        new.set("a", key, &setting, Binding::Start).unwrap();
    }
    save(&path, &old, &new);
    true
}

fn files() -> Vec<Vec<u8>> {
    let wide = "\u{feff}a.count = 2\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let tables = "b = { input = 'a.png' }\n[a.lines] # by hand\ngate = [[0, 0], [1, 1]]\n[a.two]\ncount = 2";
    vec![format!("version = 1\n[a]\n{}", ASSIGNMENTS.join("\n")).into(), tables.into(), wide]
}

fn value(bytes: &[u8]) -> bool {
    let (text, mut new) = (text(bytes), config());
    let (key, value) = text.split_once(" = ").unwrap_or(("label", &text));
    let is_taken = apply_text(&mut new, "a", key, value).map_err(|mistake| mistake.to_string()).is_ok();
    // A path in a file starts from that file's folder, so it does not come back the same.
    if is_taken && !key.ends_with("input") {
        save(&Folder::new().0.join("settings.toml"), &config(), &new);
    }
    is_taken
}
