//! Which request gets which answer.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use lenslet_core::Error;
use lenslet_media::clips;
use lenslet_settings::{Live, suggest};
use serde_json::Value;

use crate::{
    Access, clip,
    figures::Figures,
    http::{Body, Request, Response},
    json::object,
    limits, lock, metrics,
    streams::{Streams, Viewer},
    values,
};

/// The name, type and gzipped bytes of each.
const PAGE: &[(&str, &str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

type Answer = Result<Response, Response>;

/// All that the console knows.
pub(crate) struct Site {
    pub(crate) access: Access,
    pub(crate) graph: Value,
    pub(crate) streams: Streams,
    pub(crate) figures: Mutex<Figures>,
    pub(crate) live: Arc<Mutex<Live>>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) settings_file: Option<PathBuf>,
}

impl From<Error> for Response {
    fn from(error: Error) -> Self {
        Self::error(if error.is_bad_input() { 400 } else { 500 }, &error.to_string())
    }
}

impl Site {
    pub(crate) fn answer(&self, request: &Request) -> Response {
        self.route(request).unwrap_or_else(|refusal| refusal)
    }

    fn route(&self, request: &Request) -> Answer {
        self.access.check_site(request)?;
        let is_allowed = self.access.allows(request);
        match self.open_to_all(request, is_allowed) {
            Some(response) => Ok(response),
            None if is_allowed && request.only_reads() => self.read(request),
            None if is_allowed => self.write(request),
            None => {
                let refusal = Response::error(401, "this needs the box's token; send `Authorization: Bearer TOKEN`");
                // Players send a password only once they are asked, but a browser would ask over the page.
                let is_browser = request.path.starts_with("/api/") || request.header("sec-fetch-mode").is_some();
                Err(refusal.with("WWW-Authenticate", if is_browser { "Bearer" } else { "Basic realm=\"Lenslet\"" }))
            }
        }
    }

    fn open_to_all(&self, request: &Request, is_allowed: bool) -> Option<Response> {
        Some(match request.path.strip_prefix('/').filter(|_| request.only_reads())? {
            "api/access" => Response::json(&object([
                ("needs_token", self.access.needs_token().into()),
                ("allowed", is_allowed.into()),
            ])),
            "healthz" => match lock(&self.figures).trouble() {
                Some(trouble) => Response::error(503, &trouble),
                None => Response::bytes("text/plain", "ok\n"),
            },
            name => {
                let (_, kind, bytes) =
                    PAGE.iter().find(|(own, ..)| *own == name || (name, *own) == ("", "index.html"))?;
                Response::new(kind, Body::Bytes((*bytes).into())).with("Content-Encoding", "gzip")
            }
        })
    }

    fn read(&self, request: &Request) -> Answer {
        let main =
            || self.graph["picture"].as_str().ok_or_else(|| Response::error(404, "this pipeline has no picture"));
        match &*request.path {
            "/api/graph" => Ok(Response::json(&self.graph)),
            "/api/stats" => Ok(Response::json(&lock(&self.figures).json())),
            "/api/values" => Ok(self.values(&lock(&self.live))),
            "/api/clips" => {
                let before = request.parameter("before");
                let clips = self.out.as_ref().map(|out| clips::list(out, before.as_deref(), limits::CLIPS_PER_PAGE));
                Ok(Response::json(&object([("clips", clips.unwrap_or_default().into())])))
            }
            "/metrics" => {
                let name = self.graph["name"].as_str().unwrap_or_default();
                let page = metrics::page(name, &lock(&self.figures), self.streams.viewers());
                Ok(Response::bytes("text/plain; version=0.0.4; charset=utf-8", page))
            }
            "/snapshot.jpg" => self.stream(main()?, "jpg", request),
            "/stream.mjpeg" => self.stream(main()?, "mjpeg", request),
            "/api/save" | "/api/revert" => {
                Err(Response::error(405, "this changes the box; use POST").with("Allow", "POST"))
            }
            path => match path.strip_prefix('/').and_then(|path| path.split_once('/')) {
                Some(("clips", file)) => self.clip(file, request),
                Some(("streams", file)) => {
                    let (name, form) = file.rsplit_once('.').unwrap_or((file, ""));
                    self.stream(name, form, request)
                }
                _ => Err(Response::error(404, "there is no such route; docs/http.md lists them")),
            },
        }
    }

    fn write(&self, request: &Request) -> Answer {
        let change: fn(&mut Live, &[u8]) -> Result<(), Error> = match (&*request.method, &*request.path) {
            ("PATCH", "/api/values") => values::change,
            ("POST", "/api/save") => |live, _| live.save(),
            ("POST", "/api/revert") => |live, _| {
                live.revert();
                Ok(())
            },
            _ => {
                let known = "use GET, `PATCH /api/values`, `POST /api/save` or `POST /api/revert`";
                return Err(Response::error(405, &format!("this route does not take that method; {known}")));
            }
        };
        // Another site's form cannot send this type, even from a browser that names no origin.
        if !request.header("content-type").is_some_and(|kind| kind.to_ascii_lowercase().starts_with("application/json"))
        {
            return Err(Response::error(415, "changes are JSON; send `Content-Type: application/json`"));
        }
        let mut live = lock(&self.live);
        change(&mut live, &request.body)?;
        Ok(self.values(&live))
    }

    fn values(&self, live: &Live) -> Response {
        Response::json(&values::describe(live, self.settings_file.as_deref(), &lock(&self.figures)))
    }

    fn viewer(&self) -> Result<Viewer, Response> {
        self.streams.admit().ok_or_else(|| Response::error(503, "there are too many viewers; close some"))
    }

    fn clip(&self, file: &str, request: &Request) -> Answer {
        let response = match (&self.out, file.strip_suffix(".mjpeg")) {
            (Some(out), Some(id)) => clip::play(out, id, self.viewer()?),
            (Some(out), None) => clip::serve(out, file, request),
            (None, _) => None,
        };
        response
            .ok_or_else(|| Response::error(404, "there is no such clip; it may have been deleted to keep the quota"))
    }

    fn stream(&self, name: &str, form: &str, request: &Request) -> Answer {
        let stream = self.streams.find(name).ok_or_else(|| {
            let names: Vec<_> = self.streams.all().map(|stream| &stream.name).collect();
            Response::error(404, &format!("there is no such stream on this box; {}", suggest(name, &names)))
        })?;
        let (view, kind) = (stream.payload.view, stream.payload.name);
        let or_nothing = |kind, bytes: Option<Arc<[u8]>>| {
            bytes.map_or_else(Response::nothing, |bytes| Response::bytes(kind, &*bytes))
        };
        match (form, view.picture.is_some(), view.json.is_some()) {
            (_, false, false) => {
                Err(Response::error(404, &format!("the type `{kind}` cannot be shown; give it a `VIEW`")))
            }
            ("json", ..) => Ok(or_nothing("application/json", stream.json()?)),
            ("jpg", true, _) => Ok(or_nothing("image/jpeg", self.streams.snapshot(stream)?)),
            ("mjpeg", true, _) => {
                let rate = request.parameter("fps").map_or(Some(10.0), |text| text.parse::<f64>().ok());
                let rate = rate.filter(|rate| (0.1..=30.0).contains(rate));
                let rate = rate.ok_or_else(|| Response::error(400, "`fps` is out of range; give from 0.1 to 30"))?;
                let pictures = self.streams.watch(self.viewer()?, stream.clone(), Duration::from_secs_f64(1.0 / rate));
                Ok(Response::pictures(Box::new(pictures)))
            }
            (_, true, _) => Err(Response::error(404, "there is no such form; ask for .jpg, .mjpeg or .json")),
            _ => Err(Response::error(404, &format!("the type `{kind}` is no picture; ask for .json"))),
        }
    }
}
