//! YAML from outside. The loader recurses, and copies whatever an alias names, so a short text could exhaust the stack
//! or the memory. The text is therefore measured first.

use std::collections::BTreeMap;

use yaml_rust2::{Event, Yaml, YamlLoader, parser::Parser};

/// Far more than a calibration has.
const DEEPEST: usize = 32;
const MAX_COPIED_BYTES: usize = 4 << 20;

/// Of a value, once it is loaded.
#[derive(Clone, Copy, Default)]
struct Extent {
    bytes: usize,
    depth: usize,
}

/// The documents in `text`, or why there are none.
pub(super) fn parse(text: &str) -> Result<Vec<Yaml>, String> {
    measure(text)?;
    YamlLoader::load_from_str(text).map_err(|error| error.to_string())
}

fn measure(text: &str) -> Result<(), String> {
    let (mut parser, mut anchors, mut copied_bytes) = (Parser::new_from_str(text), BTreeMap::new(), 0);
    // The lists and maps that have not ended, each with its anchor or 0.
    let mut open = Vec::<(usize, Extent)>::new();
    let single = |text_bytes| Extent { bytes: size_of::<Yaml>() + text_bytes, depth: 1 };
    while open.len() <= DEEPEST && copied_bytes <= MAX_COPIED_BYTES {
        let (anchor, value) = match parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::StreamEnd => return Ok(()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, single(0)));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => open.pop().unwrap_or_default(),
            Event::Scalar(word, _, anchor, _) => (anchor, single(word.len())),
            Event::Alias(anchor) => {
                let value: Extent = anchors.get(&anchor).copied().unwrap_or_default();
                copied_bytes += value.bytes;
                (0, value)
            }
            _ => continue,
        };
        if value.depth > DEEPEST {
            break;
        } else if anchor > 0 {
            copied_bytes += value.bytes;
            anchors.insert(anchor, value);
        }
        if let Some((_, holder)) = open.last_mut() {
            *holder = Extent { bytes: holder.bytes + value.bytes, depth: holder.depth.max(value.depth + 1) };
        }
    }
    Err(if copied_bytes > MAX_COPIED_BYTES { "its aliases repeat too much" } else { "its values lie too deep" }.into())
}
