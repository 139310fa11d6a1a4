//! Talking to `kernels/serve.py`, which times the peers.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

use crate::scene::Input;

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/performance/kernels/serve.py");

pub(crate) struct Python {
    /// What it has, or why it has nothing.
    pub(crate) versions: String,
    server: Option<(Child, BufReader<ChildStdout>)>,
}

impl Python {
    pub(crate) fn start(program: &Path) -> Self {
        let mut command = Command::new(program);
        command.args(["-B", SERVER]).envs([("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")]);
        let mut child = match command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
            Ok(child) => child,
            Err(error) => {
                return Self { versions: format!("none: cannot start {}: {error}", program.display()), server: None };
            }
        };
        let mut answers = BufReader::new(child.stdout.take().unwrap());
        match read(&mut answers) {
            Some(Value::String(versions)) => Self { versions, server: Some((child, answers)) },
            _ => {
                drop(child.wait());
                Self { versions: format!("none: {} is no Python with NumPy", program.display()), server: None }
            }
        }
    }

    /// Sets up the next peer on `clip`, or returns `false` if it is not installed.
    pub(crate) fn prepare(&mut self, family: &str, function: &str, arguments: &Value, clip: &[Input]) -> bool {
        let Input { bytes, size } = &clip[0];
        let shape = [clip.len(), bytes.len() / size.area(), size.height, size.width];
        let request = json!({ "family": family, "function": function, "arguments": arguments, "shape": shape });
        self.ask(&json!({ "prepare": request }), clip) == true
    }

    /// The nanoseconds that the `peer` of this number takes for each of `frames`.
    pub(crate) fn play(&mut self, peer: usize, frames: &[usize]) -> Vec<u64> {
        serde_json::from_value(self.ask(&json!({ "play": peer, "frames": frames }), &[])).unwrap()
    }

    /// Drops the peers that are set up.
    pub(crate) fn forget(&mut self) {
        self.ask(&json!({}), &[]);
    }

    fn ask(&mut self, request: &Value, clip: &[Input]) -> Value {
        let Some((child, answers)) = &mut self.server else { return Value::Null };
        let pipe = child.stdin.as_mut().unwrap();
        let sent =
            writeln!(pipe, "{request}").and_then(|()| clip.iter().try_for_each(|input| pipe.write_all(&input.bytes)));
        sent.ok()
            .and_then(|()| read(answers))
            .unwrap_or_else(|| panic!("a peer failed at {request}; its message is above"))
    }
}

fn read(answers: &mut impl BufRead) -> Option<Value> {
    serde_json::from_str(&answers.lines().next()?.ok()?).ok()
}
