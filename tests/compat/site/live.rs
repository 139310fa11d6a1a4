//! A live firmware, and what it tells its console's clients and its broker.

use std::{collections::BTreeMap, fs::File, path::Path, process::Child};

use serde_json::{Value, json};
use ureq::{Agent, http::Request};

use super::broker::Heard;
use crate::{
    kept::{ANY, shape},
    runs::{Site, wait_until},
};

/// What `PATCH` asks for.
const CHANGE: &str = r#"{"counter.stopped_after": 25}"#;

pub(super) struct Live {
    child: Child,
    address: String,
}

impl Live {
    pub(super) fn start(program: &Path, site: &Site, flags: &str) -> Self {
        let mut command = site.command(program, &format!("--state state --listen 127.0.0.1:0 {flags}"));
        command.env_remove("LENSLET_TOKEN").stderr(File::create(site.path("log")).unwrap());
        let mut live = Self { child: command.spawn().unwrap(), address: String::new() };
        wait_until("it prints its address", || {
            let log = String::from_utf8_lossy(&site.read("log")).into_owned();
            assert!(live.child.try_wait().unwrap().is_none(), "{log}");
            let address = log.split_once("http://").and_then(|(_, rest)| rest.split_once('/'));
            address.map(|(address, _)| live.address = address.into()).is_some()
        });
        live
    }

    /// The status, the type and the body of the answer to `METHOD /ROUTE`.
    pub(super) fn ask(&self, request: &str) -> (u16, String, Vec<u8>) {
        let (method, route) = request.split_once(' ').unwrap();
        let agent: Agent = Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let request = Request::builder().method(method).uri(format!("http://{}{route}", self.address));
        let answer = match method {
            "GET" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.header("Content-Type", "application/json").body(CHANGE).unwrap()),
        };
        let (head, mut body) = answer.unwrap().into_parts();
        let kind = head.headers.get("content-type").and_then(|kind| kind.to_str().ok()?.split(';').next());
        let kind = kind.unwrap_or_default();
        let body = if kind.starts_with("multipart") { Vec::new() } else { body.read_to_vec().unwrap() };
        (head.status.as_u16(), kind.into(), body)
    }

    /// For each of `requests`, what a client may rely on.
    pub(super) fn routes<'a>(&self, requests: impl IntoIterator<Item = &'a String>) -> Value {
        let answer = |request: &String| {
            let (status, kind, body) = self.ask(request);
            let fields = match serde_json::from_slice(&body) {
                _ if request.ends_with("/metrics") => metrics(str::from_utf8(&body).unwrap()),
                Ok(json) => shape([&json]),
                Err(_) => ANY.into(),
            };
            json!({ "status": status, "content_type": kind, "body": fields })
        };
        requests.into_iter().map(|request| (request, answer(request))).collect()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

/// The name of each, with those of its labels.
fn metrics(page: &str) -> Value {
    let samples = page.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let named = samples.map(|line| {
        let labels = line.split(['{', ',']).skip(1).filter_map(|label| Some(label.split_once('=')?.0));
        (line.split(['{', ' ']).next().unwrap(), Value::from_iter(labels))
    });
    named.collect()
}

/// The fields of each topic's messages. Home Assistant knows an entity by what its announcement says.
pub(super) fn topics(heard: &[Heard]) -> Value {
    let mut topics = BTreeMap::<_, Vec<Value>>::new();
    for (topic, message) in heard {
        let head = message.split(|&byte| byte == b'\n').next().unwrap_or_default();
        topics.entry(topic).or_default().push(serde_json::from_slice(head).unwrap_or_default());
    }
    let fields = |(topic, mut messages): (&String, Vec<Value>)| {
        let is_announcement = topic.starts_with("homeassistant/");
        let mut fields = if is_announcement { messages.remove(0) } else { shape(&messages) };
        if is_announcement {
            fields["origin"]["sw_version"] = ANY.into();
        }
        (topic.clone(), fields)
    };
    topics.into_iter().map(fields).collect()
}
