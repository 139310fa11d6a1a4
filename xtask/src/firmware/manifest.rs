//! The tables that end a generated package's manifest.

use super::quoted;
use crate::project::Project;

/// Crates that handle no pixels. Optimised for size, they also build sooner.
const COOL: [&str; 3] = ["erased-serde", "lenslet", "lenslet-boards"];
/// Those that handle no tuples either, and are made as small as can be.
const COLD: [&str; 8] =
    ["clap_builder", "console", "indicatif", "lenslet-console", "lenslet-settings", "toml", "toml_parser", "winnow"];

/// How the types that need a client begin, and the facade's feature that builds it.
const CLIENTS: [(&str, &str); 4] =
    [("HomeAssistant", "mqtt"), ("Amqp", "amqp"), ("Mqtt", "mqtt"), ("Webhook", "webhook")];

/// The features that the firmware whose Rust is `main` needs for its clients.
fn clients(main: &str) -> impl Iterator<Item = &'static str> {
    CLIENTS.iter().filter(|(start, _)| main.contains(&format!("<{start}"))).map(|&(_, feature)| feature)
}

/// Whether it has a client of a broker or of a web server.
pub(crate) fn has_clients(main: &str) -> bool {
    clients(main).next().is_some()
}

/// For a firmware whose Rust is `main`.
pub(super) fn of_firmware(main: &str, cameras: bool, project: Option<&Project>) -> String {
    let (runtime, own) =
        (quoted(&crate::checkout().join("runtime")), project.map_or(String::new(), Project::dependency));
    let features: Vec<_> = clients(main).chain(cameras.then_some("v4l2")).collect();
    let levels = COOL.map(|name| (name, 's')).into_iter().chain(COLD.map(|name| (name, 'z')));
    let small: String = levels.map(|(name, level)| format!("{name}.opt-level = \"{level}\"\n")).collect();
    format!(
        r#"[dependencies]
lenslet = {{ path = {runtime}, features = {features:?} }}
{own}
# A client asks for this. If only some firmware did, the derive macros and all that uses them would be built twice.
[build-dependencies]
syn = {{ version = "3", features = ["visit-mut"] }}

[profile.release]
panic = "abort"
strip = true
codegen-units = 1

[profile.release.package]
{small}"#
    )
}

/// For a program that serves firmware on a box, and is made of the crate in `boards/NAME`.
pub(super) fn of_servant(name: &str) -> String {
    let folder = quoted(&crate::checkout().join("boards").join(name));
    format!(
        r#"[dependencies]
lenslet-{name} = {{ path = {folder} }}

[profile.release]
opt-level = "s"
panic = "abort"
strip = true
codegen-units = 1
"#
    )
}
