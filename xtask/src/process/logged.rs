//! A program that a trial leaves at work, and whose messages it reads meanwhile.

use std::{
    fs::{self, File},
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::{Guard, Patience};

/// The program may build firmware first, or wait for an emulated box on a busy machine.
const PATIENCE: Patience = Patience { limit: Duration::from_secs(600), pause: Duration::from_millis(10) };

/// It is killed when it is dropped.
pub(crate) struct Logged {
    pub(crate) process: Guard,
    log: NamedTempFile,
    title: String,
}

impl Logged {
    /// `title` names it in errors.
    pub(crate) fn start(command: &mut Command, title: &str) -> Result<Self> {
        let log = NamedTempFile::new()?;
        let file = File::options().append(true).open(log.path())?;
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        Ok(Self { process: Guard(child.with_context(|| format!("cannot start `{title}`"))?), log, title: title.into() })
    }

    /// All that it has printed.
    pub(crate) fn said(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap_or_default()).into()
    }

    /// Waits until it has printed a line with `words`, and returns the rest of that line.
    pub(crate) fn await_line(&mut self, words: &str) -> Result<String> {
        let found = PATIENCE.wait_for("it does", || {
            // In this order, so that its last words are read.
            let (has_ended, text) = (self.process.has_ended(), self.said());
            let rest = text.split_once(words).and_then(|(_, rest)| rest.split_once('\n')).map(|(rest, _)| rest.into());
            ensure!(rest.is_some() || !has_ended, "it has ended");
            Ok(rest)
        });
        found.with_context(|| format!("`{}` did not print `{words}`:\n{}", self.title, self.said()))
    }

    /// Waits for it to exit with `code`, having printed all of `words`. Returns all that it printed.
    pub(crate) fn expect(mut self, code: i32, words: &[&str]) -> Result<String> {
        let status = PATIENCE.wait_for("it ends", || Ok(self.process.try_wait()?));
        let (title, text) = (&self.title, self.said());
        let status = status.with_context(|| format!("`{title}` hangs:\n{text}"))?;
        let is_right = status.code() == Some(code) && words.iter().all(|words| text.contains(words));
        ensure!(is_right, "`{title}` should exit with {code} and print {words:?}, but it gave {status}:\n{text}");
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Logged {
        Logged::start(Command::new("sh").args(["-c", script]), "sh").unwrap()
    }

    #[test]
    fn it_is_held_to_its_words_and_its_exit_code() {
        assert_eq!(shell("echo at port 7 >&2; exec sleep 600").await_line("port ").unwrap(), "7");
        assert!(shell("echo other").await_line("port ").unwrap_err().to_string().contains("other"));
        assert_eq!(shell("echo one; echo two >&2; exit 3").expect(3, &["one", "two"]).unwrap(), "one\ntwo\n");
        assert!(shell("echo one").expect(3, &["one"]).is_err() && shell("echo one").expect(0, &["two"]).is_err());
    }
}
