//! A run that can be moved to any step, in bounded memory.
//!
//! Given its input, its seed and the replies to its effects, a run repeats exactly. So going back is restoring a
//! snapshot and running forwards from it. Snapshots are thinned with age: every step can be reached, and recent ones
//! quickly.

use crate::geometry::Address;
use crate::interpret::{Console, Effect, Machine, Reflection, Reply, Stop, Warning, ensure_room};
use std::collections::VecDeque;
use std::mem::discriminant;

const MAX_SNAPSHOTS: usize = 64;
const MAX_SNAPSHOT_BYTES: usize = 256 << 20;
const MIN_INTERVAL: usize = 256;
/// How much of the output is kept for the screen.
const OUTPUT_TAIL: usize = 4096;
/// How many recently written cells are kept for the screen.
const WRITTEN_TAIL: usize = 32;

/// The exact state of a run between two steps.
#[derive(Clone, PartialEq)]
pub struct Moment<'a> {
    pub machine: Machine<'a>,
    pub input_read: usize,
    /// How many effects the run has performed, which is the index of the next in `Timeline::replies`.
    performed: usize,
    pub output: VecDeque<u8>,
    /// The cells that `p` wrote last, each once, the latest first.
    pub written: VecDeque<Address>,
    /// The first warning of each kind.
    pub warnings: Vec<Warning>,
    /// The reflection of the last step, if it had one.
    pub reflection: Option<Reflection>,
    /// Why there is no next step, if there is none.
    pub ending: Option<String>,
}

/// All the input so far, which is kept so that a replay reads the same bytes.
#[derive(Default)]
pub struct Input {
    pub bytes: Vec<u8>,
    pub closed: bool,
}

pub struct Timeline<'a> {
    pub now: Moment<'a>,
    pub input: Input,
    /// Whether the system has refused memory. After that, a replay might not repeat the run.
    pub is_out_of_memory: bool,
    /// The reply to each effect so far. A replay reads these, so that no effect is performed twice.
    replies: Vec<Reply>,
    /// The snapshots and their sizes, oldest first. The first is the start, and none is later than `now`.
    snapshots: Vec<(Moment<'a>, usize)>,
}

#[derive(PartialEq)]
pub enum Blocked {
    Ended,
    NeedsInput,
}

struct Recording<'r> {
    input: &'r Input,
    read: &'r mut usize,
    output: &'r mut VecDeque<u8>,
    replies: &'r mut Vec<Reply>,
    performed: &'r mut usize,
    warnings: &'r mut Vec<Warning>,
}

impl Console for Recording<'_> {
    fn peek(&mut self) -> Result<Option<u8>, Stop> {
        match self.input.bytes.get(*self.read) {
            None if !self.input.closed => Err(Stop::Interrupted),
            byte => Ok(byte.copied()),
        }
    }

    fn consume(&mut self) {
        *self.read += 1;
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.output.extend(bytes);
        self.output.drain(..self.output.len().saturating_sub(OUTPUT_TAIL));
        Ok(())
    }

    fn report(&mut self, warning: Warning) {
        if !self.warnings.iter().any(|known| discriminant(known) == discriminant(&warning)) {
            self.warnings.push(warning);
        }
    }

    fn perform(&mut self, effect: Effect) -> Result<Reply, Stop> {
        if *self.performed == self.replies.len() {
            self.replies.try_reserve(1)?;
            self.replies.push(effect.perform(false)?);
        }
        let reply = &self.replies[*self.performed];
        ensure_room(reply.bytes.len())?;
        *self.performed += 1;
        Ok(reply.clone())
    }
}

fn describe(stop: Stop) -> String {
    stop.into_ending().map_or_else(|error| format!("error: {error}"), |ending| ending.to_string())
}

impl<'a> Timeline<'a> {
    pub fn new(machine: Machine<'a>, input: Input) -> Self {
        let now = Moment {
            ending: machine.reached_limit().map(describe),
            machine,
            input_read: 0,
            performed: 0,
            output: VecDeque::new(),
            written: VecDeque::new(),
            warnings: Vec::new(),
            reflection: None,
        };
        Self { snapshots: vec![(now.clone(), 0)], now, input, is_out_of_memory: false, replies: Vec::new() }
    }

    pub fn steps(&self) -> u64 {
        self.now.machine.steps
    }

    pub fn forward(&mut self) -> Result<(), Blocked> {
        let Moment { machine, input_read, performed, output, written, warnings, reflection, ending: ending @ None } =
            &mut self.now
        else {
            return Err(Blocked::Ended);
        };
        let (before, next) = (machine.steps, machine.upcoming());
        match machine.step(&mut Recording {
            input: &self.input,
            read: input_read,
            output,
            replies: &mut self.replies,
            performed,
            warnings,
        }) {
            Err(Stop::Interrupted) => {
                // The step ran out of input halfway, so it is undone.
                self.restore(before);
                return Err(Blocked::NeedsInput);
            }
            Err(Stop::OutOfMemory) => {
                self.is_out_of_memory = true;
                return Err(Blocked::Ended);
            }
            result => *ending = result.err().or(machine.reached_limit()).map(describe),
        }
        *reflection = machine.reflection(next);
        if let Some(address) = machine.written.filter(|&address| machine.has_cell(address)) {
            written.retain(|&earlier| earlier != address);
            written.push_front(address);
            written.truncate(WRITTEN_TAIL);
        }
        // A snapshot should cost less than the steps since the last one.
        let (last, size) = &self.snapshots[self.snapshots.len() - 1];
        if self.steps() >= last.machine.steps + MIN_INTERVAL.max(size / 16) as u64 {
            self.take_snapshot();
        }
        Ok(())
    }

    /// Moves to a step that has been reached before.
    pub fn seek(&mut self, step: u64) {
        if step < self.steps() {
            self.restore(step);
        }
        while self.steps() < step && self.forward().is_ok() {}
    }

    fn restore(&mut self, step: u64) {
        self.snapshots.retain(|(snapshot, _)| snapshot.machine.steps <= step);
        let snapshot = &self.snapshots[self.snapshots.len() - 1].0;
        // Going through the start, which is small, frees the present state's memory before the snapshot is cloned.
        self.now = self.snapshots[0].0.clone();
        if ensure_room(snapshot.machine.bytes_used()).is_ok() {
            self.now = snapshot.clone();
        } else {
            self.snapshots.truncate(1);
        }
        self.seek(step);
    }

    fn take_snapshot(&mut self) {
        let size = self.now.machine.bytes_used() + OUTPUT_TAIL;
        let total = |snapshots: &[(Moment, usize)]| snapshots.iter().skip(1).map(|&(_, size)| size).sum::<usize>();
        if size > MAX_SNAPSHOT_BYTES || ensure_room(2 * size).is_err() {
            // The state is too large to keep. Adding its size to the last snapshot's postpones the next attempt.
            let last = self.snapshots.len() - 1;
            self.snapshots[last].1 += size;
            return;
        }
        while self.snapshots.len() >= MAX_SNAPSHOTS || total(&self.snapshots) + size > MAX_SNAPSHOT_BYTES {
            self.snapshots.remove(self.least_useful());
        }
        self.snapshots.push((self.now.clone(), size));
    }

    /// The snapshot, not the first, whose loss leaves the smallest gap for its age.
    fn least_useful(&self) -> usize {
        let step =
            |index: usize| self.snapshots.get(index).map_or(self.steps(), |(snapshot, _)| snapshot.machine.steps);
        let loss =
            |&index: &usize| (step(index + 1) - step(index - 1)) as f64 / (self.steps() - step(index) + 1) as f64;
        (1..self.snapshots.len()).min_by(|a, b| loss(a).total_cmp(&loss(b))).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Source;
    use crate::testing::config;
    use crate::tools::testing::sources;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn back_and_forward_restores_the_exact_state((text, options) in sources(), bytes: Vec<u8>, seed: u64, back in 0..3000u64) {
            let source = Source::read("".as_ref(), text.as_bytes(), &options).unwrap();
            let new = || Timeline::new(Machine::new(&source, seed), Input { bytes: bytes.clone(), closed: true });
            let mut timeline = new();
            timeline.seek(3000);
            let (end, back) = (timeline.now.clone(), back % (timeline.steps() + 1));

            timeline.seek(end.machine.steps - back);
            let mut fresh = new();
            fresh.seek(end.machine.steps - back);
            prop_assert!(timeline.now == fresh.now);
            (0..back).for_each(|_| assert!(timeline.forward().is_ok()));
            prop_assert!(timeline.now == end);
        }
    }

    #[test]
    fn going_back_unwrites_cells_outside() {
        let options = crate::Options { memory: Some(crate::Memory::Unbounded), ..Default::default() };
        let source = Source::read("".as_ref(), b"1+::01-p", &options).unwrap();
        let mut timeline = Timeline::new(Machine::new(&source, 0), Input::default());
        for (laps, value) in [(900, 500), (499, 0), (500, 500)] {
            timeline.seek(80 * laps);
            assert_eq!(timeline.now.machine.field.read(Address { x: 500, y: -1 }), value);
            assert_eq!(timeline.now.written[0], Address { x: laps as i64, y: -1 });
        }
    }

    #[test]
    fn snapshots_stay_few_and_reach_the_start() {
        let source = Source::read("".as_ref(), b"1+:00p", &Default::default()).unwrap();
        let mut timeline = Timeline::new(Machine::new(&source, 0), Input::default());
        timeline.seek(1_000_000);
        assert!((MAX_SNAPSHOTS / 2..=MAX_SNAPSHOTS).contains(&timeline.snapshots.len()));
        timeline.seek(3);
        assert_eq!(timeline.now.machine.stack, [1, 1]);
    }
}
