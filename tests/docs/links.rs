//! Every link leads somewhere, and every page can be found.

use anyhow::{Context, Result, ensure};
use xtask::checkout;

use crate::{
    assert_all,
    pages::{PAGES, Page, files, read},
};

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    heading.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

fn follow(page: &Page, link: &str) -> Result<()> {
    let (file, part) = link.split_once('#').unwrap_or((link, ""));
    let own = checkout().join(&page.name);
    let path = if file.is_empty() { own } else { own.with_file_name(file) };
    let path = path.canonicalize().with_context(|| format!("{link} leads nowhere"))?;
    let is_it = |page: &&Page| checkout().join(&page.name).canonicalize().is_ok_and(|own| own == path);
    let has_part = |page: &Page| page.headings.iter().any(|heading| anchor(heading) == part);
    ensure!(part.is_empty() || PAGES.iter().find(is_it).is_some_and(has_part), "{link} names no heading");
    Ok(())
}

#[test]
fn relative_links_and_their_anchors_resolve() {
    assert_all(PAGES.iter().flat_map(|page| {
        let relative = page.links.iter().filter(|(_, link)| !link.contains("://"));
        relative.map(|(line, link)| (page.place(*line), follow(page, link)))
    }));
    let readme = Page::named("README.md");
    assert!(follow(readme, "docs/none.md").is_err() && follow(readme, "docs/config.md#none").is_err());
}

#[test]
fn the_readmes_tables_list_every_page() {
    let text = read("README.md");
    let rows: String = text.lines().filter(|line| line.starts_with("| [")).collect();
    let missing: Vec<_> =
        files("docs", ".md").into_iter().filter(|name| !rows.contains(&format!("({name})"))).collect();
    assert!(missing.is_empty(), "add {missing:?} to the README's manual");
}

#[test]
fn the_files_that_pages_name_exist() {
    let is_own =
        |span: &str| ["configs/", "docs/", "tests/", "runtime/", "xtask/"].iter().any(|top| span.starts_with(top));
    // Git keeps no empty folder, and the rest are patterns.
    let is_plain =
        |span: &str| !span.ends_with('/') && !span.contains(|it: char| it.is_uppercase() || " *{".contains(it));
    assert_all(PAGES.iter().flat_map(|page| {
        page.spans.iter().filter(|(_, span)| is_own(span) && is_plain(span)).map(|(line, span)| {
            let found = checkout().join(span).metadata();
            (page.place(*line), found.map(drop).with_context(|| span.clone()))
        })
    }));
}
