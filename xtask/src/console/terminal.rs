//! How the commands put figures, tables and a box's words on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// One line from a box, without the characters that command a terminal, or turn its text round.
pub(super) fn harmless(text: &str) -> String {
    text.replace(steers, "?")
}

/// The same for several lines, whose tabs and carriage returns become spaces.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|letter| letter != '\n' && steers(letter), " ")
}

fn steers(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn size(bytes: u64) -> String {
    match bytes {
        ..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

pub(crate) fn uptime(seconds: u64) -> String {
    let clock = format!("{}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
    if seconds < 86_400 { clock } else { format!("{} d {clock}", seconds / 86_400) }
}

/// `rows` in columns, and [`printable`].
pub(crate) fn columns<const N: usize>(rows: &[[String; N]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; N]| {
        let cells: String =
            row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column))).collect();
        printable(cells.trim_end()) + "\n"
    };
    rows.iter().map(line).collect()
}

/// A bar for so many `steps` of what `verb` names. It draws nothing unless standard error is a terminal.
pub(crate) fn progress(verb: &'static str, steps: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{msg:9} [{bar:30}] {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(steps)
        .with_style(style.progress_chars("=> "))
        .with_message(verb)
        .with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_cannot_steer() {
        let rows = [["box", "free"], ["a\u{1b}b\u{202e}c", &size(1_240_000)], ["é", &size(999_999_999)]]
            .map(|row| row.map(String::from));
        assert_eq!(columns(&rows), "box    free\na b c  1.2 MB\né      1.0 GB\n");
    }
}
