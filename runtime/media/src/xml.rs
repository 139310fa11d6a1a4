//! XML from outside.

use roxmltree::{Document, ParsingOptions};

/// The parser recurses. A cascade's elements are 7 deep, and a calibration's fewer.
const DEEPEST: usize = 32;

/// The document in `text`, of up to `max_nodes` elements, texts and comments, or why there is none.
pub(crate) fn parse(text: &str, max_nodes: u32) -> Result<Document<'_>, String> {
    if !is_shallow(text) {
        return Err("its elements lie too deep".into());
    }
    let options = ParsingOptions { nodes_limit: max_nodes, ..ParsingOptions::default() };
    Document::parse_with_options(text.trim_start(), options).map_err(|error| error.to_string())
}

/// Whether no element lies deeper than [`DEEPEST`]. It may overestimate, but not for what OpenCV writes.
fn is_shallow(mut text: &str) -> bool {
    let mut depth = 0_usize;
    while let Some((_, tag)) = text.split_once('<').filter(|_| depth <= DEEPEST) {
        let end = match tag.as_bytes() {
            [b'!', b'-', b'-', ..] => "-->",
            [b'!', ..] => "]]>",
            [b'?', ..] => "?>",
            _ => ">",
        };
        let (inside, rest) =
            tag.get(if end == "-->" { 3 } else { 0 }..).and_then(|tag| tag.split_once(end)).unwrap_or_default();
        if end == ">" && inside.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if end == ">" && (!inside.ends_with('/') || inside.contains(['"', '\''])) {
            depth += 1;
        }
        text = rest;
    }
    depth <= DEEPEST
}
