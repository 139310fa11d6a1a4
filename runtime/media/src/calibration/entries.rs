//! The named matrices and words of a file, whatever its syntax.

use yaml_rust2::Yaml;

use super::yaml;
use crate::xml;

/// Holders of other entries are looked into this far, as for the `ros__parameters` of a node.
const DEEPEST: usize = 3;

/// A matrix row by row, or a single number or word.
#[derive(Debug)]
pub(super) struct Entry {
    /// As it was written.
    pub(super) name: String,
    pub(super) words: Vec<String>,
}

impl Entry {
    /// Its numbers, of which there must be one of `counts`.
    pub(super) fn numbers(&self, counts: &[usize]) -> Result<Vec<f64>, String> {
        let Self { name, words } = self;
        let number = |word: &String| {
            let number = word.parse().ok().filter(|number: &f64| number.abs() < 1e12);
            number.ok_or_else(|| format!("`{name}` has `{word}` for a number; correct it, or calibrate again"))
        };
        let numbers = words.iter().map(number).collect::<Result<Vec<_>, _>>()?;
        if counts.contains(&numbers.len()) {
            return Ok(numbers);
        }
        let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
        Err(format!(
            "`{name}` has {} numbers, not {counts}; write them with decimal points, and none missing",
            words.len()
        ))
    }
}

/// Entries by their names in lower case, without punctuation: `cameraMatrix1` and `camera_matrix_1` are the same.
#[derive(Debug, Default)]
pub(super) struct Entries(Vec<(String, Entry)>);

impl Entries {
    /// Adds those of a file.
    pub(super) fn read(&mut self, text: &str) -> Result<(), String> {
        let text = text.trim_start_matches('\u{feff}');
        if text.trim_start().starts_with('<') {
            let document = xml::parse(text, u32::MAX)
                .map_err(|error| format!("this is not valid XML: {error}; save the calibration again"))?;
            self.add_xml(document.root_element(), 0);
        } else {
            // OpenCV's `%YAML:1.0` is not YAML, and its older versions put no `---` after it.
            let lines = text.lines().map(|line| if line.trim_start().starts_with("%YAML") { "" } else { line });
            let documents = yaml::parse(&lines.collect::<Vec<_>>().join("\n"))
                .map_err(|error| format!("this is not valid YAML: {error}; save the calibration again"))?;
            documents.iter().for_each(|document| self.add_yaml(document, 0));
        }
        Ok(())
    }

    /// The entry with one of `names`, of which the earlier are preferred.
    pub(super) fn find<T: AsRef<str>>(&self, names: impl IntoIterator<Item = T>) -> Result<Option<&Entry>, String> {
        for name in names {
            let mut found = self.0.iter().filter(|(key, _)| key == name.as_ref()).map(|(_, entry)| entry);
            let Some(first) = found.next() else { continue };
            if found.any(|other| other.words != first.words) {
                return Err(format!("`{}` is there twice, and differs; give one calibration only", first.name));
            }
            return Ok(Some(first));
        }
        Ok(None)
    }

    fn add(&mut self, name: &str, words: Vec<String>) {
        let key = name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_lowercase();
        self.0.push((key, Entry { name: name.into(), words }));
    }

    fn add_yaml(&mut self, holder: &Yaml, depth: usize) {
        for (name, value) in holder.as_hash().into_iter().flatten().filter(|_| depth < DEEPEST) {
            let content = if value["data"].is_badvalue() { value } else { &value["data"] };
            match name.as_str() {
                // The region of a ROS message has a width and a height of its own.
                None | Some("roi") => {}
                Some(_) if content.is_hash() => self.add_yaml(content, depth + 1),
                Some(name) => self.add(name, items(content).iter().flat_map(items).map(word).collect()),
            }
        }
    }

    fn add_xml(&mut self, holder: roxmltree::Node<'_, '_>, depth: usize) {
        for element in holder.children().filter(|node| node.is_element() && depth < DEEPEST) {
            let content = element.children().find(|child| child.has_tag_name("data")).unwrap_or(element);
            if content.children().any(|child| child.is_element()) {
                self.add_xml(content, depth + 1);
            } else {
                let texts = content.children().filter(|child| child.is_text()).filter_map(|child| child.text());
                let words = texts.flat_map(str::split_whitespace).map(|word| word.trim_matches('"').into());
                self.add(element.tag_name().name(), words.collect());
            }
        }
    }
}

/// Those of a list, or else the value itself.
fn items(value: &Yaml) -> &[Yaml] {
    value.as_vec().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn word(value: &Yaml) -> String {
    match value {
        Yaml::Real(word) | Yaml::String(word) => word.trim().into(),
        Yaml::Integer(number) => number.to_string(),
        Yaml::Boolean(flag) => u8::from(*flag).to_string(),
        _ => String::new(),
    }
}
