//! A mistake in a config, shown in its line.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use lenslet_settings::{Document, Mistake};

/// Why a config was not compiled.
#[derive(Debug)]
pub struct Rejection(Box<(Document, Mistake, Vec<String>)>);

impl Rejection {
    pub(super) fn new(document: Document, mistake: Mistake, notes: Vec<String>) -> Self {
        Self(Box::new((document, mistake, notes)))
    }

    /// The file, the line, the cause and the remedy, in a terminal's colours or without.
    pub fn render(&self, colour: bool) -> String {
        let (Document { path, text }, Mistake { span, cause, remedy }, notes) = &*self.0;
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        let snippet = Snippet::source(text).path(path.to_string_lossy()).annotation(AnnotationKind::Primary.span(span));
        let report = Level::ERROR
            .primary_title(cause)
            .element(snippet)
            .elements(notes.iter().map(|note| Level::NOTE.message(note)))
            .element(Level::HELP.message(remedy));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Rejection {}
