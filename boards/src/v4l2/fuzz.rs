//! Any text, as the choice of a camera and as its controls.

#[path = "../../../xtask/src/fuzz/kit.rs"]
pub(crate) mod kit;

use self::kit::{Parser, seeds, text};
use super::{controls::pairs, select::Selector};

/// This crate's.
pub const PARSERS: &[Parser] = &[("lines/camera", camera, || {
    seeds(["name=Webcam, HD,index=1", "serial=8A3F21", "Brightness = 140, hue=-3 a=on"])
})];

fn camera(bytes: &[u8]) -> bool {
    let text = text(bytes);
    let controls = pairs(&text).inspect(|read| {
        let written: Vec<_> = read.iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(pairs(&written.join(", ")).as_ref(), Ok(read));
    });
    let selector = Selector::parse(&format!("camera:{text}"));
    if let Ok(Selector::Keys(keys)) = &selector {
        assert!(keys.iter().all(|(_, value)| !value.trim().is_empty()));
    }
    controls.is_ok() || selector.is_ok()
}
