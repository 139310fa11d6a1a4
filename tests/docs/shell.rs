//! Finding the commands in shell text.

use anyhow::{Context, Result};

/// The words of each command, without its redirections, its environment or `sudo`. `cargo xtask` becomes `lenslet`.
pub(crate) fn commands(script: &str) -> Result<Vec<Vec<String>>> {
    let mut commands = Vec::new();
    for line in script.replace("\\\n", " ").lines() {
        let words = shlex::split(line).with_context(|| format!("a quote is not closed in `{line}`"))?;
        for command in words.split(|word| matches!(&**word, "|" | "&&" | "||" | "&")) {
            let command = command.iter().skip_while(|word| *word == "sudo" || word.contains('='));
            let mut command: Vec<_> = command.take_while(|word| !word.starts_with(['>', '<'])).cloned().collect();
            if command.starts_with(&["cargo".into(), "xtask".into()]) {
                command.splice(..2, ["lenslet".into()]);
            }
            commands.extend((!command.is_empty()).then_some(command));
        }
    }
    Ok(commands)
}

/// What follows each `flag` among `words`.
pub(crate) fn values_of<'a>(flag: &'a str, words: &'a [String]) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(index, word)| match word.strip_prefix(flag)? {
        "" => words.get(index + 1).map(String::as_str),
        rest => rest.strip_prefix('='),
    })
}

#[test]
fn pipes_comments_and_continued_lines_are_understood() {
    let found = commands("A=1 sudo cargo xtask run \\\n  --set 'a.b=c d' > log  # why\n\ncat x | ./road").unwrap();
    assert_eq!(found, [&["lenslet", "run", "--set", "a.b=c d"][..], &["cat", "x"], &["./road"]]);
}
