//! Tables, for a terminal and for the page.

use anyhow::{Context, Result};

const END: &str = "<!-- end -->";

pub(super) struct Table {
    /// On the page it stands between `<!-- NAME -->` and [`END`].
    pub(super) name: String,
    pub(super) head: Vec<String>,
    pub(super) rows: Vec<Vec<String>>,
}

impl Table {
    /// Whether `column` holds numbers, which stand to the right.
    fn is_numeric(&self, column: usize) -> bool {
        let is_number = |cell: &str| cell.chars().all(|letter| letter.is_ascii_digit() || ".,×".contains(letter));
        self.rows.iter().all(|row| is_number(&row[column]))
    }

    pub(super) fn aligned(&self) -> String {
        let rows = || [&self.head].into_iter().chain(&self.rows).filter(|row| !row.concat().is_empty());
        let cell = |(column, cell): (usize, &String)| {
            let width = rows().map(|row| row[column].chars().count()).max().unwrap_or(0);
            if self.is_numeric(column) { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        };
        rows().map(|row| row.iter().enumerate().map(cell).collect::<String>().trim_end().to_string() + "\n").collect()
    }

    fn markdown(&self) -> String {
        let rule =
            (0..self.head.len()).map(|column| if self.is_numeric(column) { "---:" } else { "---" }.into()).collect();
        [&self.head, &rule].into_iter().chain(&self.rows).map(|row| format!("| {} |\n", row.join(" | "))).collect()
    }
}

/// `page` with each of `tables` in its marked place.
pub(super) fn fill(page: &str, tables: &[Table]) -> Result<String> {
    tables.iter().try_fold(page.into(), |page: String, table| {
        let mark = format!("<!-- {} -->", table.name);
        let parts = page.split_once(&mark).and_then(|(before, rest)| Some((before, rest.split_once(END)?)));
        let (before, (_, after)) = parts
            .filter(|(_, (old, _))| !old.contains("<!--"))
            .with_context(|| format!("the page has no place for a table; add the lines `{mark}` and `{END}`"))?;
        Ok(format!("{before}{mark}\n{}{END}{after}", table.markdown()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::tables::Figures;

    #[test]
    fn only_what_is_marked_is_replaced() {
        let row = |cells: [&str; 2]| cells.map(String::from).to_vec();
        let tables = [Table { name: "T".into(), head: row(["Kernel", "µs"]), rows: vec![row(["a", "1.5"])] }];
        let page = fill("before\n<!-- T -->\nold\n<!-- end -->\nafter\n", &tables).unwrap();
        assert_eq!(page, "before\n<!-- T -->\n| Kernel | µs |\n| --- | ---: |\n| a | 1.5 |\n<!-- end -->\nafter\n");
        assert_eq!(fill(&page, &tables).unwrap(), page);
        assert!(fill("<!-- T -->\nprose\n<!-- U -->\n<!-- end -->", &tables).is_err());
    }

    #[test]
    fn the_page_has_a_place_for_every_table() {
        let page = std::fs::read_to_string(crate::checkout().join(crate::bench::PAGE)).unwrap();
        fill(&page, &Figures::default().tables(&[])).unwrap();
    }
}
