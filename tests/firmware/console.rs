//! The console of real firmware, through plain HTTP. The page has its own tests, in tests/console.

use std::{
    fs::{self, File},
    io::Write,
    net::TcpListener,
    path::Path,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};
use ureq::{Agent, http::Request};

use crate::runs::{ROAD, Site, build, outcome, wait_until};

const TOKEN: &str = "sixteen-letters-and-more";

/// A firmware, by default the road's, with its console on a free port.
struct Served {
    child: Child,
    address: String,
}

impl Served {
    fn start(site: &Site, flags: &str) -> Self {
        Self::start_as(&ROAD, site, flags)
    }

    fn start_as(program: &Path, site: &Site, flags: &str) -> Self {
        let mut command = site.command(program, &format!("--listen 127.0.0.1:0 {flags}"));
        command.env_remove("LENSLET_TOKEN").stdin(Stdio::piped()).stderr(File::create(site.path("log")).unwrap());
        let mut served = Self { child: command.spawn().unwrap(), address: String::new() };
        wait_until("it prints its address", || {
            let log = String::from_utf8_lossy(&site.read("log")).into_owned();
            assert!(served.child.try_wait().unwrap().is_none(), "{log}");
            let rest = log.split_once("http://127.0.0.1:").map_or("", |(_, rest)| rest);
            let port = rest.split_once(|letter: char| !letter.is_ascii_digit());
            port.map(|(port, _)| served.address = format!("127.0.0.1:{port}")).is_some()
        });
        served
    }

    /// The status, and the body if it is JSON.
    fn ask(&self, method: &str, route: &str, body: &Value) -> (u16, Value) {
        let agent: Agent = Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let request = Request::builder().method(method).uri(format!("http://{}{route}", self.address));
        let mut answer = match body {
            Value::Null => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.header("Content-Type", "application/json").body(body.to_string()).unwrap()),
        }
        .unwrap();
        let body = serde_json::from_slice(&answer.body_mut().read_to_vec().unwrap());
        (answer.status().as_u16(), body.unwrap_or_default())
    }

    fn get(&self, route: &str) -> (u16, Value) {
        self.ask("GET", route, &Value::Null)
    }

    fn value(&self, key: &str) -> Value {
        let list = |of: &Value, name: &str| of[name].as_array().unwrap().clone();
        let operators = list(&self.get("/api/values").1, "operators");
        let functions = operators.iter().flat_map(|operator| list(operator, "functions"));
        functions.flat_map(|function| list(&function, "values")).find(|one| one["key"] == key).unwrap()["value"].clone()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

/// The exit code, standard output and standard error.
fn top(site: &Site, flags: &str, token: &str) -> (Option<i32>, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lenslet"));
    command.current_dir(site.path("")).arg("top").args(flags.split(' ')).env("LENSLET_TOKEN", token);
    let output = command.output().unwrap();
    let table = String::from_utf8(output.stdout.clone()).unwrap();
    let (code, messages) = outcome(output);
    (code, table, messages)
}

#[test]
fn a_file_has_no_console_unless_it_is_asked_for() {
    let site = Site::new();
    site.write_clip(3);
    assert!(!site.run(&ROAD, "--input clip.y4m").contains("http://"));
    assert!(site.run(&ROAD, "--input clip.y4m --listen 127.0.0.1:0").contains("http://127.0.0.1:"));
    assert!(!site.run(&ROAD, "--frames 3 --realtime --listen off").contains("http://"));
}

#[test]
fn a_busy_port_is_a_warning_by_default_and_an_error_if_it_was_named() {
    let site = Site::new();
    // Another test's firmware may hold the port, and let go of it at any time.
    wait_until("it finds its port busy", || {
        let _held = TcpListener::bind("127.0.0.1:8650");
        let log = site.run(&ROAD, "--frames 3 --realtime");
        log.lines().any(|line| line.contains("warning") && line.contains("8650"))
    });

    let held = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = held.local_addr().unwrap().to_string();
    let (code, log) = site.attempt(&ROAD, &format!("--frames 3 --listen {address}"));
    assert!(code == Some(2) && log.contains(&address), "{code:?}: {log}");
}

#[test]
fn an_address_beyond_loopback_needs_a_long_token() {
    let site = Site::new();
    let check = |token: &str| {
        site.write("token", token);
        let flags = format!("--check --listen 0.0.0.0:0 {}", if token.is_empty() { "" } else { "--token-file token" });
        outcome(site.command(&ROAD, &flags).env_remove("LENSLET_TOKEN").output().unwrap())
    };
    for token in ["", "hunter2"] {
        let (code, log) = check(token);
        assert!(code == Some(2) && log.contains("token") && !log.contains("hunter2"), "{code:?}: {log}");
    }
    assert_eq!(check(TOKEN).0, Some(0));
}

#[test]
fn it_is_healthy_only_while_frames_flow() {
    let site = Site::new();
    let mut served = Served::start(&site, "--input -");
    let mut input = served.child.stdin.take().unwrap();
    input.write_all(b"YUV4MPEG2 W64 H48 F25:1 Cmono\n").unwrap();
    for _ in 0..2 {
        wait_until("it is unhealthy", || served.get("/healthz").0 == 503);
        wait_until("it is healthy", || {
            input.write_all(&[&b"FRAME\n"[..], &[90; 64 * 48]].concat()).unwrap();
            served.get("/healthz").0 == 200
        });
    }
}

#[test]
fn changes_are_made_together_or_not_at_all() {
    let site = Site::new();
    let served = Served::start(&site, "");
    for (key, bad) in [("overlay.opacity", json!(7)), ("overlay.opaque", json!(1)), ("camera.input", json!("a.y4m"))] {
        let (status, answer) = served.ask("PATCH", "/api/values", &json!({"superpixels.count": 40, key: bad}));
        let name = key.split_once('.').unwrap().1;
        assert!(status / 100 == 4 && answer["error"].as_str().unwrap().contains(name), "{status}: {answer}");
        assert_eq!(served.value("superpixels.count").as_f64(), Some(100.0));
    }
    let (status, answer) =
        served.ask("PATCH", "/api/values", &json!({"superpixels.count": 40, "overlay.opacity": 0.5}));
    assert_eq!((status, answer["unsaved"].as_array().unwrap().len()), (200, 2), "{answer}");
    assert_eq!(served.value("superpixels.count").as_f64(), Some(40.0));

    assert_eq!(served.ask("POST", "/api/revert", &json!({})).1["unsaved"], json!([]));
    assert_eq!(served.value("overlay.opacity").as_f64(), Some(0.25));
}

#[test]
fn save_never_writes_settings_that_stop_the_next_start() {
    let (site, traffic) = (Site::new(), build("configs/traffic.toml"));
    let served = Served::start_as(&traffic, &site, "--state state");
    served.ask("PATCH", "/api/values", &json!({"counter.ground": [[0.2, 0.9], [0.8, 0.9], [0.6, 0.5], [0.4, 0.5]]}));
    served.ask("POST", "/api/save", &json!({}));
    drop(served);
    site.run(&traffic, "--state state --frames 2");
}

#[test]
fn save_keeps_the_comments_of_the_settings_file() {
    let site = Site::new();
    site.write("site/settings.toml", "# The mill's pole.\n[superpixels]\ncount = 60 # Enough at night.\n");
    let served = Served::start(&site, "--settings site/settings.toml");
    served.ask("PATCH", "/api/values", &json!({"superpixels.count": 40, "overlay.opacity": 0.5}));
    let (status, answer) = served.ask("POST", "/api/save", &json!({}));
    assert_eq!((status, &answer["unsaved"]), (200, &json!([])), "{answer}");
    drop(served);

    let saved = String::from_utf8(site.read("site/settings.toml")).unwrap();
    assert!(saved.starts_with("# The mill's pole.\n[superpixels]\ncount = 40 # Enough at night.\n"), "{saved}");
    assert_eq!(fs::read_dir(site.path("site")).unwrap().count(), 1);
    assert_eq!(Served::start(&site, "--settings site/settings.toml").value("overlay.opacity").as_f64(), Some(0.5));
}

#[test]
fn top_prints_a_table_and_explains_its_failures() {
    let site = Site::new();
    site.write("token", format!("{TOKEN}\n"));
    let served = Served::start(&site, "--token-file token");
    let address = &served.address;
    wait_until("top names a bottleneck", || {
        let (code, table, messages) = top(&site, &format!("{address} --once --token-file token --timeout 60"), "");
        assert_eq!(code, Some(0), "{messages}");
        ["healthy", "  superpixels ", "bottleneck"].iter().all(|words| table.contains(words))
    });
    // A pipe gets one plain table.
    let (code, table, _) = top(&site, &format!("{address} --timeout 60"), TOKEN);
    assert!(code == Some(0) && table.contains(address) && !table.contains('\x1b'), "{table}");

    for (token, words) in [("", "needs a token"), ("a-token-of-another-box", "refuses the token")] {
        let (code, _, messages) = top(&site, &format!("{address} --timeout 60"), token);
        assert!(code == Some(1) && messages.contains(words), "{messages}");
    }
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    let (code, _, messages) = top(&site, &format!("{} --timeout 1", mute.local_addr().unwrap()), "");
    assert!(code == Some(1) && messages.contains("does not answer in time"), "{messages}");
}
