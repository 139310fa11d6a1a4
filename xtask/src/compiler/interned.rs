//! Static copies of names and ports, which a `Function` needs. Each is made once, however often configs are compiled.

use std::{
    collections::BTreeSet,
    sync::{Mutex, PoisonError},
};

use lenslet_core::PayloadType;

pub(super) fn name(text: &str) -> &'static str {
    static MADE: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    let name = made.get(text).copied().unwrap_or_else(|| String::from(text).leak());
    made.insert(name);
    name
}

pub(super) fn ports(types: &[PayloadType]) -> &'static [PayloadType] {
    static MADE: Mutex<Vec<&[PayloadType]>> = Mutex::new(Vec::new());
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    made.iter().copied().find(|&ports| ports == types).unwrap_or_else(|| {
        let ports: &[PayloadType] = types.to_vec().leak();
        made.push(ports);
        ports
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use lenslet_settings::Document;

    use crate::{
        board::Board,
        compiler::{catalogue::catalogue, compile},
    };

    #[test]
    fn compiling_again_makes_no_new_static_copies() {
        let config = "version = 1\n[operators]\ncamera = { use = 'camera', node = 'pole' }\n\
                      end = { use = 'ground', from = 'camera' }\n";
        let addresses = || {
            let board = Board { cores: 1, memory_mb: 4096, ..Board::default() };
            let pipeline = compile(&Document::new(Path::new("own.toml"), config), board).unwrap();
            let nodes = pipeline.blueprint().nodes.into_iter().chain(pipeline.spread.unwrap().values.nodes);
            let listed = catalogue().into_iter().map(|entry| entry.function);
            let functions = nodes.map(|node| *node.function()).chain(listed);
            functions.map(|it| (it.about.name, it.about.name.as_ptr(), it.inputs.as_ptr())).collect::<Vec<_>>()
        };
        let (first, again) = (addresses(), addresses());
        assert!(first.iter().any(|(name, ..)| *name == "pole"));
        assert_eq!(first.iter().zip(&again).find(|(first, again)| first != again), None);
    }
}
