//! Takes a run's steps, counts them by cell, and finds the loops as they are run. The usual step needs no hash table.

use super::suspects::{self, Suspect};
use super::writes::Writes;
use super::{Counts, Loop, OutsideWrites, Report};
use crate::budgets::MAX_CASES;
use crate::geometry::{Address, Area, Direction, Pos, Rect, State};
use crate::interpret::{Console, Funge, Machine, Reflection, Stop, Upcoming};
use crate::source::Source;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, TryReserveError};
use std::hash::Hash;
use std::mem::replace;

/// How many loops a report lists.
const HOTTEST: usize = 10;

pub struct Profiler<'a> {
    source: &'a Source,
    /// The states that have been met. Node 0 stands for none.
    nodes: Vec<Node>,
    /// For each cell of the torus, the number of its latest node.
    numbers: Vec<u32>,
    /// The nodes of the path from the start to the present state, with every finished lap cut out. It has room for all.
    trail: Vec<u32>,
    steps_on_the_trail: u64,
    steps_elsewhere: u64,
    writes: Writes,
    /// For each cell, the values that it has run with, other than the source's.
    values: FxHashMap<Pos, Vec<i64>>,
    loops: FxHashMap<State, Loop>,
    outside: FxHashMap<Pos, OutsideWrites>,
    suspects: FxHashMap<(suspects::Kind, Pos), u64>,
    reflections: FxHashMap<Reflection, u64>,
    fetched: FxHashMap<Pos, u64>,
    /// For each value up to 127, what a step that runs it needs.
    needs: [suspects::Needs; 128],
}

/// A node fills one line of the processor's cache.
#[derive(Default)]
#[repr(align(64))]
struct Node {
    state: State,
    runs: u64,
    /// The nodes of one cell form a ring.
    sibling: u32,
    /// The value that the cell last ran with. With a stack of at least `safe_depth`, such a step is of no note.
    value: i64,
    safe_depth: usize,
    /// Whether the state is on the trail, and if so, how many steps lie before it there.
    is_on_the_trail: bool,
    steps_before: u64,
}

/// A state without its cell: the direction, and whether a string is open. Unlike a `State`, it is passed in registers.
type Way = (Direction, bool);

/// Counting fails only for lack of memory.
type Counted<T = ()> = Result<T, TryReserveError>;

impl Node {
    fn way(&self) -> Way {
        (self.state.direction, self.state.quoted)
    }
}

/// The entry for a key. A lack of memory is an error, where `entry` would abort.
fn entry<K: Hash + Eq, V>(map: &mut FxHashMap<K, V>, key: K, new: V) -> Counted<&mut V> {
    map.try_reserve(1)?;
    Ok(map.entry(key).or_insert(new))
}

impl<'a> Profiler<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self {
            source,
            nodes: vec![Node::default()],
            numbers: vec![0; source.grid.size.cells()],
            trail: Vec::new(),
            steps_on_the_trail: 0,
            steps_elsewhere: 0,
            writes: Writes::new(source.grid.size),
            values: FxHashMap::default(),
            loops: FxHashMap::default(),
            outside: FxHashMap::default(),
            suspects: FxHashMap::default(),
            reflections: FxHashMap::default(),
            fetched: FxHashMap::default(),
            needs: std::array::from_fn(|value| suspects::Needs::of(value as u8, &source.rules)),
        }
    }

    #[inline(always)]
    pub fn step(&mut self, machine: &mut Machine, console: &mut impl Console) -> Result<(), Stop> {
        let (ran, number) = machine.step_with(
            console,
            #[inline(always)]
            |machine, next| match &machine.funge {
                None => Ok((next, self.before_befunge93(machine, next.value)?)),
                Some(funge) => Ok((next, self.before_befunge98(machine, funge, next)?)),
            },
        )?;
        if let Some(reflection) = machine.reflection(ran) {
            *entry(&mut self.reflections, reflection, 0)? += 1;
        }
        if let Some(address) = machine.written {
            self.count_a_write(address, number)?;
        }
        Ok(())
    }

    /// Returns the number of the step's node.
    #[inline(always)]
    fn before_befunge93(&mut self, machine: &Machine, value: i64) -> Counted<usize> {
        let State { pos, direction, quoted, .. } = machine.state;
        let index = self.source.grid.size.index(pos);
        let number = self.count(machine, index, (direction, quoted), value, machine.stack.len())?;
        self.follow(number)?;
        self.steps_on_the_trail += 1;
        Ok(number)
    }

    /// Loops are not tracked while several threads interleave their steps. The repeats of a `k` are no laps either: they
    /// count towards the loop that the `k` is in.
    #[inline(always)]
    fn before_befunge98(&mut self, machine: &Machine, funge: &Funge, next: Upcoming) -> Counted<usize> {
        let (core, torus) = (&funge.machine, self.source.grid.size);
        let (Some(pos), Some(direction)) = (torus.locate(next.cell.x, next.cell.y), Direction::of(next.delta)) else {
            self.steps_elsewhere += 1;
            self.look_closer(machine, next.value, 0)?;
            return Ok(0);
        };
        let depth = core.pointer().stacks.values().len();
        let number = self.count(machine, torus.index(pos), (direction, next.quoted), next.value, depth)?;
        if core.has_one_pointer() {
            if !core.is_repeating() {
                self.follow(number)?;
            }
            self.steps_on_the_trail += 1;
        }
        Ok(number)
    }

    /// Counts the step that is about to run the cell with this index, and returns the number of its node.
    #[inline(always)]
    fn count(&mut self, machine: &Machine, index: usize, way: Way, value: i64, depth: usize) -> Counted<usize> {
        let number = self.numbers[index] as usize;
        let node = &mut self.nodes[number];
        if number == 0 || node.way() != way || node.value != value {
            return self.count_an_unusual_step(machine, index, way, value);
        }
        node.runs += 1;
        if depth < node.safe_depth {
            self.look_closer(machine, value, number)?;
        }
        Ok(number)
    }

    #[inline(never)]
    fn count_an_unusual_step(&mut self, machine: &Machine, index: usize, way: Way, value: i64) -> Counted<usize> {
        let latest = self.numbers[index] as usize;
        let mut number = latest;
        while number == 0 || self.nodes[number].way() != way {
            number = self.nodes[number].sibling as usize;
            if number == latest {
                let state = State { quoted: way.1, ..State::new(self.source.grid.size.pos(index), way.0) };
                number = self.add_node(state, latest)?;
            }
        }
        self.numbers[index] = number as u32;
        self.nodes[number].runs += 1;
        if self.nodes[number].value != value {
            self.runs_as(number, value)?;
        }
        if machine.stack().len() < self.nodes[number].safe_depth {
            self.look_closer(machine, value, number)?;
        }
        Ok(number)
    }

    #[cold]
    fn add_node(&mut self, state: State, sibling: usize) -> Counted<usize> {
        let number = self.nodes.len();
        self.nodes.try_reserve(1)?;
        self.trail.try_reserve(number - self.trail.len())?;
        let next = if sibling == 0 { number as u32 } else { replace(&mut self.nodes[sibling].sibling, number as u32) };
        self.nodes.push(Node { state, sibling: next, ..Node::default() });
        self.runs_as(number, self.source.initial(state.pos))?;
        Ok(number)
    }

    #[inline(never)]
    fn runs_as(&mut self, number: usize, value: i64) -> Counted {
        let node = &mut self.nodes[number];
        let needs = self.needs.get(value as usize).filter(|_| !node.state.quoted);
        node.value = value;
        node.safe_depth = needs.map_or(0, |needs| if needs.a_look { usize::MAX } else { needs.values.into() });
        if value != self.source.initial(node.state.pos) {
            let values = entry(&mut self.values, node.state.pos, Vec::new())?;
            if values.len() < MAX_CASES && !values.contains(&value) {
                values.try_reserve(1)?;
                values.push(value);
            }
        }
        Ok(())
    }

    /// `number` is the step's node.
    #[inline(never)]
    fn look_closer(&mut self, machine: &Machine, value: i64, number: usize) -> Counted {
        if value == i64::from(b'\'')
            && let Some(operand) = fetched_by(machine)
        {
            *entry(&mut self.fetched, operand, 0)? += 1;
        }
        if number == 0 {
            return Ok(());
        }
        let (pos, needs) = (self.nodes[number].state.pos, self.needs[value as usize]);
        if machine.stack().len() < needs.values.into() {
            *entry(&mut self.suspects, (suspects::Kind::EmptyPop, pos), 0)? += 1;
        }
        if let Some(kind) = suspects::of_next_step(machine, value as u8, needs) {
            *entry(&mut self.suspects, (kind, pos), 0)? += 1;
        }
        Ok(())
    }

    /// `number` is the node of the step that wrote.
    #[inline(never)]
    fn count_a_write(&mut self, address: Address, number: usize) -> Counted {
        let Node { state: State { pos: put, .. }, value, .. } = self.nodes[number];
        if let Some(pos) = self.source.grid.size.locate(address.x, address.y) {
            self.writes.add(pos)?;
        } else if value == i64::from(b'p') {
            let area = Area::cell(address);
            let writes = entry(&mut self.outside, put, OutsideWrites { put, area, writes: 0 })?;
            (writes.area, writes.writes) = (writes.area.hull(area), writes.writes + 1);
        }
        Ok(())
    }

    /// Adds a node to the trail or, if it is there already, cuts out the lap that it closes.
    #[inline(always)]
    fn follow(&mut self, number: usize) -> Counted {
        let node = &mut self.nodes[number];
        if node.is_on_the_trail {
            return self.cut_out_a_lap(number);
        }
        node.is_on_the_trail = true;
        node.steps_before = self.steps_on_the_trail;
        self.trail.push(number as u32);
        Ok(())
    }

    #[inline(never)]
    fn cut_out_a_lap(&mut self, first: usize) -> Counted {
        let Node { state: start, steps_before, .. } = self.nodes[first];
        let lap = entry(&mut self.loops, start, Loop { start, laps: 0, steps: 0, area: Rect::cell(start.pos) })?;
        let (mut area, mut kept) = (lap.area, self.trail.len());
        for &number in self.trail.iter().rev().take_while(|&&number| number as usize != first) {
            let node = &mut self.nodes[number as usize];
            node.is_on_the_trail = false;
            area = area.hull(Rect::cell(node.state.pos));
            kept -= 1;
        }
        self.trail.truncate(kept);
        lap.laps += 1;
        lap.steps += self.steps_on_the_trail - steps_before;
        lap.area = area;
        self.steps_on_the_trail = steps_before;
        Ok(())
    }

    pub fn finish(self) -> Report<'a> {
        drop(self.numbers);
        let runs = self.nodes.into_iter().skip(1).map(|Node { state, runs, .. }| {
            let mut counts = Counts { pos: state.pos, runs: [0; 4] };
            counts.runs[state.direction as usize] = runs;
            counts
        });
        let mut cells: Vec<Counts> = runs.collect();
        cells.sort_unstable_by_key(|cell| cell.pos);
        cells.dedup_by(|part, sum| {
            let is_one_cell = part.pos == sum.pos;
            if is_one_cell {
                sum.runs = std::array::from_fn(|direction| sum.runs[direction] + part.runs[direction]);
            }
            is_one_cell
        });
        let written_code = cells.iter().filter(|cell| self.writes.of(cell.pos) > 0);
        let mut rewritten: BTreeMap<Pos, Vec<i64>> = written_code.map(|cell| (cell.pos, Vec::new())).collect();
        rewritten.extend(self.values);
        let mut loops: Vec<Loop> = self.loops.into_values().collect();
        loops.sort_unstable_by_key(|lap| (Reverse(lap.steps), lap.start));
        loops.truncate(HOTTEST);
        let mut outside: Vec<OutsideWrites> = self.outside.into_values().collect();
        outside.sort_unstable_by_key(|writes| (Reverse(writes.writes), writes.put));
        let mut suspects: Vec<Suspect> =
            self.suspects.into_iter().map(|((kind, pos), count)| Suspect { kind, pos, count }).collect();
        suspects.sort_unstable_by_key(|suspect| (suspect.kind, Reverse(suspect.count), suspect.pos));
        let mut reflections = Vec::from_iter(self.reflections);
        reflections.sort_unstable_by_key(|&(reflection, count)| (Reverse(count), reflection));
        let (source, steps_elsewhere, fetched) =
            (self.source, self.steps_elsewhere, self.fetched.into_iter().collect());
        Report {
            source,
            cells,
            writes: self.writes,
            rewritten,
            steps_elsewhere,
            loops,
            outside,
            suspects,
            reflections,
            fetched,
        }
    }
}

/// The cell of the source that a `'` is about to push.
fn fetched_by(machine: &Machine) -> Option<Pos> {
    let pointer = machine.funge.as_ref()?.machine.pointer();
    let operand = Some(pointer.ahead()).filter(|_| !pointer.quoted)?;
    machine.field.size().locate(operand.x, operand.y)
}
