//! A config and the files that it includes, laid end to end, so that a span names a file as well as a place in it.

use std::{fs, ops::Range};

use lenslet_settings::{Document, Mistake};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{Rejection, include, parse::Item};

/// Far more than a box has cameras. It bounds what includes of includes can multiply to.
const MAX_FILES: usize = 256;

/// The config first. A file that is included twice is here twice.
pub(super) struct Files(Vec<File>);

struct File {
    document: Document,
    /// What is added to its own spans.
    start: usize,
    /// The span of its name, in the file that includes it.
    named_at: Option<Range<usize>>,
}

impl Files {
    /// Index of the config itself.
    pub(super) const CONFIG: usize = 0;

    pub(super) fn read(config: &Document) -> Result<Self, Rejection> {
        let mut files = Self(vec![File { document: config.clone(), start: 0, named_at: None }]);
        let mut next = 0;
        while next < files.0.len() {
            files.read_includes(next).map_err(|mistake| files.reject(mistake))?;
            next += 1;
        }
        Ok(files)
    }

    fn read_includes(&mut self, index: usize) -> Result<(), Mistake> {
        let names: Vec<_> = {
            let table = self.parse(index)?;
            include::list(&table)?
                .iter()
                .map(|include| (include.file.span(), include.file.get_ref().to_string()))
                .collect()
        };
        for (span, name) in names {
            let path = self.0[index].document.path.with_file_name("").join(&name);
            let document = Document::read(&path).map_err(|error| {
                let remedy = "a relative path starts from the folder of this file";
                Mistake::new(span.clone(), format!("cannot include {error}"), remedy)
            })?;
            let real = fs::canonicalize(&path).ok();
            if self.chain(span.start).any(|file| real.is_some() && fs::canonicalize(&file.document.path).ok() == real) {
                let cause = format!("{} would include itself", path.display());
                return Err(Mistake::new(span, cause, "move what the files share into another, and include that"));
            }
            if self.0.len() == MAX_FILES {
                return Err(Mistake::new(span, format!("this makes over {MAX_FILES} includes"), "include fewer"));
            }
            // One more, because a span may be at the very end of a text.
            let start = self.0.last().map_or(0, |last| last.start + last.document.text.len() + 1);
            self.0.push(File { document, start, named_at: Some(span) });
        }
        Ok(())
    }

    pub(super) fn parse(&self, index: usize) -> Result<DeTable<'_>, Mistake> {
        let File { document, start, .. } = &self.0[index];
        let moved = |mistake: Mistake| Mistake { span: shifted(mistake.span, *start), ..mistake };
        document.parse().map(|table| shift_table(table, *start)).map_err(moved)
    }

    /// The span of the very beginning of a file.
    pub(super) fn beginning(&self, index: usize) -> Range<usize> {
        shifted(0..0, self.0[index].start)
    }

    /// The index of the file whose name is written at `span`.
    pub(super) fn named_at(&self, span: &Range<usize>) -> usize {
        self.0.iter().position(|file| file.named_at.as_ref() == Some(span)).expect("every include was read")
    }

    /// The file in which `span` was written.
    pub(super) fn document(&self, span: &Range<usize>) -> &Document {
        &self.file(span.start).document
    }

    /// `FILE:LINE`, for a message.
    pub(super) fn place(&self, span: &Range<usize>) -> String {
        let File { document: Document { path, text }, start, .. } = self.file(span.start);
        format!(
            "{}:{}",
            path.display(),
            1 + text.bytes().take(span.start - start).filter(|&byte| byte == b'\n').count()
        )
    }

    pub(super) fn reject(&self, mistake: Mistake) -> Rejection {
        let includes = self.chain(mistake.span.start).filter_map(|file| file.named_at.as_ref());
        let notes = includes.map(|span| format!("included from {}", self.place(span))).collect();
        let File { document, start, .. } = self.file(mistake.span.start);
        let span = mistake.span.start - start..mistake.span.end - start;
        Rejection::new(document.clone(), Mistake { span, ..mistake }, notes)
    }

    fn file(&self, offset: usize) -> &File {
        &self.0[self.0.partition_point(|file| file.start <= offset) - 1]
    }

    /// The file at `offset`, the one that includes it, and so on.
    fn chain(&self, offset: usize) -> impl Iterator<Item = &File> {
        std::iter::successors(Some(self.file(offset)), |file| Some(self.file(file.named_at.as_ref()?.start)))
    }
}

fn shifted(span: Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}

fn shift_table(table: DeTable<'_>, by: usize) -> DeTable<'_> {
    let entries = table.into_iter();
    entries.map(|(key, item)| (Spanned::new(shifted(key.span(), by), key.into_inner()), shift(item, by))).collect()
}

fn shift(item: Item<'_>, by: usize) -> Item<'_> {
    let span = shifted(item.span(), by);
    let value = match item.into_inner() {
        DeValue::Table(table) => DeValue::Table(shift_table(table, by)),
        DeValue::Array(items) => DeValue::Array(items.into_iter().map(|item| shift(item, by)).collect()),
        plain => plain,
    };
    Spanned::new(span, value)
}
