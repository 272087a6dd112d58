//! Work on all cores, with results that do not depend on how many there are.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// How far a long piece of work has come, for another thread to show.
#[derive(Debug, Default)]
pub struct Progress {
    pub done: AtomicUsize,
    /// The number of items, or 0 until that is known.
    pub total: AtomicUsize,
}

/// `work` for each item, in the items' order. Each thread has a `Scratch` of its own.
pub fn map<T: Sync, Scratch: Default, R: Send>(items: &[T], work: impl Fn(&mut Scratch, &T) -> R + Sync) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::with_capacity(items.len())));
    let worker = || {
        let (mut scratch, mut own) = (Scratch::default(), Vec::new());
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index) else { break };
            own.push((index, work(&mut scratch, item)));
        }
        results.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).append(&mut own);
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(items.len()) {
            // If the system refuses a thread, the others do its share.
            _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    let mut results = results.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
