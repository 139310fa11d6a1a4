//! `lenslet top`: a box's figures in a terminal.

use std::{
    env, fs,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};
use lenslet::Error;

use super::{
    client::Client,
    table::{self, Graph, Line, Stats, Tone},
};
use crate::cli::print;

const VERSION: u32 = 1;

#[derive(Debug, clap::Args)]
pub(crate) struct Top {
    /// HOST:PORT, HOST (port 8650), or a PORT on this machine
    #[arg(default_value = "127.0.0.1")]
    host: String,
    /// Print one table and end, as it does when the output is not a terminal
    #[arg(long)]
    once: bool,
    /// The file that holds the box's token [default: the token in LENSLET_TOKEN]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// How long to wait for the box
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl Top {
    pub(super) fn run(self) -> Result<()> {
        let client = Client::new(&self.host, self.token()?, Duration::from_secs(self.timeout.into()))?;
        let mut graph = graph_of(&client)?;
        let mut lines = look(&client, &mut graph)?;
        if self.once || !io::stdout().is_terminal() {
            return print(&lines.iter().flat_map(|line| [&line.text, "\n"]).collect::<String>());
        }
        // It changes no mode of the terminal, so Ctrl-C has nothing to put back.
        print("\x1b[2J")?;
        loop {
            print(&screen(&lines, terminal_size(), env::var_os("NO_COLOR").is_none()))?;
            io::stdout().flush()?;
            thread::sleep(Duration::from_secs(1));
            lines = look(&client, &mut graph).unwrap_or_else(|error| {
                let text = error.to_string();
                text.split("; ").chain(["Trying again"]).map(|part| Line::new(Tone::Bad, part)).collect()
            });
        }
    }

    fn token(&self) -> Result<Option<String>> {
        let token = match &self.token_file {
            Some(file) => fs::read_to_string(file).map_err(|error| {
                Error::input(format!("cannot read {}: {error}; give --token-file the box's token", file.display()))
            })?,
            None => env::var("LENSLET_TOKEN").unwrap_or_default(),
        };
        let token = token.trim();
        if token.contains(char::is_control) {
            return Err(Error::input("the token is not one line of text; give the box's token alone").into());
        }
        Ok((!token.is_empty()).then(|| token.into()))
    }
}

fn graph_of(client: &Client) -> Result<Graph> {
    let graph: serde_json::Value = client.get("/api/graph")?;
    let is_known = graph["version"].as_u64().is_none_or(|version| version <= VERSION.into());
    ensure!(is_known, "{} runs newer firmware than this tool knows; update lenslet", client.address);
    serde_json::from_value(graph).map_err(|_| client.is_no_console())
}

/// The graph is fetched again after a restart, which may have been an update.
fn look(client: &Client, graph: &mut Graph) -> Result<Vec<Line>> {
    let stats: Stats = client.get("/api/stats")?;
    if stats.run != graph.run {
        *graph = graph_of(client)?;
    }
    Ok(table::lines(&client.address, graph, &stats))
}

/// Columns and rows.
fn terminal_size() -> [usize; 2] {
    let size = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 2);
    size.map_or([80, 24], |size| [size.ws_col.into(), size.ws_row.into()])
}

/// Writes over the last table, and never so much that the terminal scrolls.
fn screen(lines: &[Line], [columns, rows]: [usize; 2], in_colour: bool) -> String {
    let shown = if lines.len() < rows { lines.len() } else { rows - 2 };
    let rest = Line::new(Tone::Plain, &format!("{} more lines; --once prints them all", lines.len() - shown));
    let mut text = String::from("\x1b[H");
    for line in lines[..shown].iter().chain((shown < lines.len()).then_some(&rest)) {
        let style = match line.tone {
            Tone::Heading if in_colour => "1",
            Tone::Notable if in_colour => "33",
            Tone::Bad if in_colour => "31",
            _ => "0",
        };
        text += &format!("\x1b[2K\x1b[{style}m{:.columns$}\x1b[0m\n", line.text);
    }
    text + "\x1b[J"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_terminal_neither_wraps_nor_scrolls() {
        let lines: Vec<_> = (0..30).map(|_| Line::new(Tone::Bad, &"x".repeat(100))).collect();
        let text = screen(&lines, [40, 10], false);
        assert_eq!(text.matches('\n').count(), 9);
        assert!(text.contains(&"x".repeat(40)) && !text.contains(&"x".repeat(41)));
        assert!(text.contains("22 more lines") && !text.contains("[31m"));
    }
}
