//! OpenCV's cascade files, in the XML that `opencv_traincascade` writes.

use std::str::FromStr;

use lenslet_kernels::{
    Size,
    faces::{Branch, Cascade, Feature, Split, Stage},
};
use roxmltree::Node;

use crate::xml;

/// Three times the largest that OpenCV ships.
pub(super) const MAX_BYTES: usize = 8 << 20;
/// Elements, texts and comments: enough for the most splits.
const MAX_NODES: u32 = 32 * Cascade::MAX_SPLITS as u32;
const ANOTHER: &str = "name a Haar cascade such as OpenCV's haarcascade_frontalface_default.xml";

/// The cascade in `file`, or why there is none and what to do.
pub(super) fn parse(file: &[u8]) -> Result<Cascade, String> {
    // Licences in the comments are not always UTF-8.
    let text = String::from_utf8_lossy(file);
    let document = xml::parse(&text, MAX_NODES);
    let document =
        document.map_err(|cause| format!("this is no cascade in XML, or is cut short ({cause}); {ANOTHER}"))?;
    let root = document.root_element().first_element_child().unwrap_or(document.root_element());
    if root.attribute("type_id") == Some("opencv-haar-classifier") {
        return Err(format!("this cascade is in OpenCV's old format, which is not read; {ANOTHER}"));
    }
    match words(root, "featureType").as_deref() {
        Ok(["HAAR"]) => {
            read(root).map_err(|flaw| format!("the cascade cannot be used: {flaw}; copy it afresh, or {ANOTHER}"))
        }
        Ok([kind @ ("LBP" | "HOG")]) => Err(format!("this cascade has {kind} features, which are not read; {ANOTHER}")),
        _ => Err(format!("this XML holds no cascade; {ANOTHER}")),
    }
}

fn read(root: Node<'_, '_>) -> Result<Cascade, String> {
    let window = Size::new(single(root, "width")?, single(root, "height")?);
    let features = items(root, "features")?.map(feature).collect::<Result<Vec<_>, _>>()?;
    let mut room = Cascade::MAX_SPLITS;
    let stages = items(root, "stages")?.map(|stage| {
        let trees = items(stage, "weakClassifiers")?.map(|item| tree(item, &features, &mut room));
        Ok(Stage { trees: trees.collect::<Result<_, String>>()?, threshold: single(stage, "stageThreshold")? })
    });
    Ok(Cascade::new(window, &stages.collect::<Result<Vec<_>, String>>()?)?)
}

fn feature(item: Node<'_, '_>) -> Result<Feature, String> {
    let tilted = item.children().any(|node| node.has_tag_name("tilted")) && single::<u8>(item, "tilted")? != 0;
    let mut feature = Feature { tilted, ..Feature::default() };
    for (index, rectangle) in items(item, "rects")?.enumerate() {
        let (&[x, y, width, height, weight], 0..3) = (&content(rectangle)[..], index) else {
            return Err(at(rectangle, "a feature is not up to three rectangles of five numbers"));
        };
        for (length, word) in feature.rectangles[index].iter_mut().zip([x, y, width, height]) {
            *length = number(rectangle, word)?;
        }
        feature.weights[index] = number(rectangle, weight)?;
    }
    Ok(feature)
}

/// Takes its splits from the `room` that is left for them.
fn tree(item: Node<'_, '_>, features: &[Feature], room: &mut usize) -> Result<Vec<Split>, String> {
    let (nodes, leaves) = (words(item, "internalNodes")?, words(item, "leafValues")?);
    let (nodes, []) = nodes.as_chunks() else { return Err(at(item, "a split is not four numbers")) };
    *room = room.checked_sub(nodes.len()).ok_or_else(|| format!("it has over {} splits", Cascade::MAX_SPLITS))?;
    let branch = |word| match number::<isize>(item, word)? {
        next @ 1.. => Ok(Branch::Split(next as usize)),
        leaf => number(item, leaves.get(leaf.unsigned_abs()).ok_or_else(|| at(item, "a leaf is missing"))?)
            .map(Branch::Leaf),
    };
    let split = |&[below, above, feature, threshold]: &[_; 4]| {
        let feature = *features.get(number::<usize>(item, feature)?).ok_or_else(|| at(item, "a feature is missing"))?;
        Ok(Split { feature, threshold: number(item, threshold)?, branches: [branch(below)?, branch(above)?] })
    };
    nodes.iter().map(split).collect()
}

fn child<'a, 'b>(holder: Node<'a, 'b>, name: &str) -> Result<Node<'a, 'b>, String> {
    holder.children().find(|node| node.has_tag_name(name)).ok_or_else(|| at(holder, &format!("<{name}> is missing")))
}

fn items<'a, 'b>(holder: Node<'a, 'b>, name: &str) -> Result<impl Iterator<Item = Node<'a, 'b>>, String> {
    Ok(child(holder, name)?.children().filter(Node::is_element))
}

/// No element of a sound file has as many words as are kept.
fn content<'a>(element: Node<'a, '_>) -> Vec<&'a str> {
    let texts = element.children().filter(Node::is_text).filter_map(|node| node.text());
    texts.flat_map(str::split_whitespace).take(1024).collect()
}

fn words<'a>(holder: Node<'a, '_>, name: &str) -> Result<Vec<&'a str>, String> {
    child(holder, name).map(content)
}

fn single<T: FromStr>(holder: Node<'_, '_>, name: &str) -> Result<T, String> {
    let element = child(holder, name)?;
    number(element, &content(element).join(" "))
}

fn number<T: FromStr>(element: Node<'_, '_>, word: &str) -> Result<T, String> {
    word.parse().map_err(|_| at(element, &format!("`{word:.20}` is not a number that can stand here")))
}

/// Finding the line reads the whole file up to it.
fn at(element: Node<'_, '_>, flaw: &str) -> String {
    format!("{flaw} (line {})", element.document().text_pos_at(element.range().start).row)
}
