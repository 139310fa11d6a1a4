//! A user's connector, whose queues are folders, in a camera, a worker and a collector. `ROLE` chooses which.

use std::{fs, path::PathBuf, thread, time::Duration};

use lenslet::{Allocator, Error, Graph, Setup, Value, connector::*, operators::*, payload::Frame};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

const ROOT: Value<String> = Value::path("root", ".", "It has a folder for each operator's name");

struct Folder {
    path: PathBuf,
    next: u64,
}

impl Connector for Folder {
    const NAME: &'static str = "folder";
    const VALUES: &'static [ValueSpec] = &[ROOT.spec()];
    const KEEPS: bool = true;

    fn open(setup: &Setup<'_>, _: Role<'_>) -> Result<Self, Error> {
        Ok(Self { path: [setup.values.get(&ROOT), setup.name].iter().collect(), next: 0 })
    }

    fn connect(&mut self) -> Result<(), Error> {
        fs::read_dir(&self.path).map(drop).map_err(Error::failed)
    }

    fn send(&mut self, messages: &[&[u8]]) -> Result<(), Error> {
        for message in messages {
            fs::write(self.path.join(self.next.to_string()), message).map_err(Error::failed)?;
            self.next += 1;
        }
        Ok(())
    }

    fn receive(&mut self, wait: Duration) -> Result<Option<Delivery>, Error> {
        let Ok(bytes) = fs::read(self.path.join(self.next.to_string())) else {
            thread::sleep(wait);
            return Ok(None);
        };
        self.next += 1;
        Ok(Some(Delivery::new(bytes, self.next - 1)))
    }

    fn acknowledge(&mut self, receipt: u64) -> Result<(), Error> {
        fs::remove_file(self.path.join(receipt.to_string())).map_err(Error::failed)
    }
}

fn main() -> std::process::ExitCode {
    let mut graph = Graph::new();
    match std::env::var("ROLE").as_deref() {
        Ok("camera") => {
            let frames = graph.source::<Camera>("camera").then::<Convert>().set("size", [64, 48]).stream();
            graph.sink::<BrokerPublish<Folder, _>>("frames", frames).set("camera", "north");
        }
        Ok("worker") => {
            let frames = graph.source::<BrokerSubscribe<Folder, Frame>>("frames").set("size", [64, 48]).stream();
            let some = graph.filter::<RateLimit<_>>("some", frames).set("rate", 5).stream();
            let mask = graph.map::<Threshold>("mask", some).stream();
            let blobs = graph.map::<Blobs>("blobs", mask).stream();
            graph.sink::<BrokerJson<Folder, _>>("results", blobs);
        }
        _ => {
            let results = graph.source::<BrokerCollect<Folder>>("results").stream();
            graph.sink::<JsonLines<_>>("file", results);
        }
    }
    lenslet::run(graph)
}
