//! Saying what is wrong, and what was probably meant.

use std::ops::Range;

use lenslet_core::Refusal;

/// With more names than this, a list would bury the message.
const MAX_LISTED: usize = 12;

/// Something wrong at one place in a [`Document`](crate::Document).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    /// The bytes of the text that it is about.
    pub span: Range<usize>,
    /// What is wrong.
    pub cause: String,
    /// What would be right.
    pub remedy: String,
}

impl Mistake {
    /// A mistake at `span`.
    pub fn new(span: Range<usize>, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { span, cause: cause.into(), remedy: remedy.into() }
    }

    /// Puts `refusal` into words, with a suggestion for a misspelt name.
    pub fn refused(span: Range<usize>, refusal: Refusal) -> Self {
        match refusal {
            Refusal::Unknown { cause, word, known } => Self::new(span, cause, suggest(&word, &known)),
            Refusal::Invalid(error) => Self::new(span, error.cause, error.remedy),
        }
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}; {}", self.cause, self.remedy)
    }
}

/// The least likeness of a name that may have been meant.
const NEAR: f64 = 0.6;

/// The place of the `known` name that is nearest to `word`, if any is near. The first of equals wins.
pub fn nearest(word: &str, known: &[impl AsRef<str>]) -> Option<usize> {
    let word = word.to_lowercase();
    let near = known.iter().map(|name| likeness(&word, name.as_ref())).enumerate().filter(|one| one.1 >= NEAR);
    near.min_by(|one, other| other.1.total_cmp(&one.1)).map(|(place, _)| place)
}

/// The remedy for an unknown `word`: the nearest of the `known` ones, or else a list of them.
pub fn suggest(word: &str, known: &[impl AsRef<str>]) -> String {
    let word = word.to_lowercase();
    let mut ranked: Vec<_> = known.iter().map(|name| (likeness(&word, name.as_ref()), name.as_ref())).collect();
    ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
    match ranked[..] {
        [] => "remove it".into(),
        [(likeness, name), ..] if likeness >= NEAR => format!("did you mean `{name}`?"),
        _ => {
            let mut names: Vec<_> = ranked.iter().take(MAX_LISTED).map(|(_, name)| *name).collect();
            names.sort_unstable();
            let others = if ranked.len() > MAX_LISTED { ", among others" } else { "" };
            format!("choose from `{}`{others}", names.join("`, `"))
        }
    }
}

/// From 0 to 1. A name that was cut short, or added to, counts as near.
fn likeness(word: &str, name: &str) -> f64 {
    let overlaps = word.len().min(name.len()) >= 4 && (name.contains(word) || word.contains(name));
    strsim::normalized_damerau_levenshtein(word, name).max(if overlaps { NEAR } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_a_near_name_and_lists_far_ones() {
        let known = ["count", "half_life", "compactness"];
        assert_eq!(suggest("Cuont", &known), "did you mean `count`?");
        assert_eq!(suggest("half_life_seconds", &known), "did you mean `half_life`?");
        assert_eq!(suggest("zoom", &known), "choose from `compactness`, `count`, `half_life`");
        assert_eq!(suggest("zoom", &known[..0]), "remove it");
    }
}
