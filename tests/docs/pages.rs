//! The manual, taken apart into its blocks, code spans, links and headings.

use std::{fs, io, path::Path, sync::LazyLock};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use xtask::checkout;

pub(crate) static PAGES: LazyLock<Vec<Page>> = LazyLock::new(|| {
    let names = ["README.md", "xtask/template/README.md"].map(String::from).into_iter().chain(files("docs", ".md"));
    names.map(|name| Page::parse(&name, &read(&name))).collect()
});

#[derive(Default)]
pub(crate) struct Page {
    /// Its path in the checkout.
    pub(crate) name: String,
    pub(crate) blocks: Vec<Block>,
    /// Each `code span`, after its line.
    pub(crate) spans: Vec<(usize, String)>,
    /// The target of each link and picture, after its line.
    pub(crate) links: Vec<(usize, String)>,
    pub(crate) headings: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Block {
    pub(crate) line: usize,
    pub(crate) language: String,
    /// The HTML comment just before it.
    pub(crate) note: String,
    pub(crate) text: String,
}

impl Page {
    pub(crate) fn named(name: &str) -> &'static Self {
        PAGES.iter().find(|page| page.name == name).unwrap_or_else(|| panic!("there is no {name}"))
    }

    pub(crate) fn parse(name: &str, text: &str) -> Self {
        let mut page = Self { name: name.into(), ..Self::default() };
        let (mut html, mut words) = (String::new(), String::new());
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            let line = || 1 + text[..range.start].matches('\n').count();
            match event {
                Event::Html(more) => html += &more,
                Event::Text(more) => words += &more,
                Event::Code(span) => {
                    words += &span;
                    page.spans.push((line(), span.to_string()));
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push((line(), dest_url.to_string()));
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = if let CodeBlockKind::Fenced(name) = kind { name.to_string() } else { "".into() };
                    let note = html.trim().trim_start_matches("<!--").trim_end_matches("-->").trim().into();
                    page.blocks.push(Block { line: line(), language, note, text: String::new() });
                    (html, words) = Default::default();
                }
                Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_)) => {
                    (html, words) = Default::default();
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.last_mut().unwrap().text.clone_from(&words),
                Event::End(TagEnd::Heading(_)) => page.headings.push(words.clone()),
                _ => {}
            }
        }
        page
    }

    pub(crate) fn place(&self, line: usize) -> String {
        format!("{}:{line}", self.name)
    }

    /// The text of the block that the page calls `name`.
    pub(crate) fn file(&self, name: &str) -> Option<&str> {
        self.blocks.iter().find(|block| block.file_name() == Some(name)).map(|block| &*block.text)
    }
}

impl Block {
    /// A block that the reader is to save names its file in a comment on its first line.
    fn file_name(&self) -> Option<&str> {
        self.text.lines().next()?.strip_prefix("# ").filter(|name| name.contains('.') && !name.contains(' '))
    }

    /// Does nothing unless it names a file.
    pub(crate) fn save_in(&self, folder: &Path) -> io::Result<()> {
        self.file_name().map_or(Ok(()), |name| fs::write(folder.join(name), &self.text))
    }
}

pub(crate) fn read(name: &str) -> String {
    fs::read_to_string(checkout().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The paths in the checkout of those files in `folder` whose names have this `ending`, in order.
pub(crate) fn files(folder: &str, ending: &str) -> Vec<String> {
    let names = fs::read_dir(checkout().join(folder)).unwrap().map(|entry| entry.unwrap().file_name());
    let mut paths: Vec<_> = names.map(|name| format!("{folder}/{}", name.display())).collect();
    paths.retain(|path| path.ends_with(ending));
    paths.sort();
    paths
}
