//! The store against a plain map.

use super::{Need, Store};
use crate::common::patch::{Line, Patch};
use crate::common::random;
use crate::common::vector::Vector;
use std::collections::BTreeMap;

/// A store, what it should hold, and a cache such as native code keeps: the moves at its filling, and its cells.
struct Trial {
    store: Store<Vec<i64>>,
    map: BTreeMap<Vector, i64>,
    cache: Option<(u64, Patch)>,
    limit: usize,
    random: u64,
}

impl Trial {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[random::below(&mut self.random, choices.len() as u64) as usize]
    }

    fn within(&mut self, reach: i64) -> i64 {
        random::below(&mut self.random, 2 * reach as u64 + 1) as i64 - reach
    }

    /// A cell in any quadrant, near the origin, far from it, or at the very end of space.
    fn place(&mut self) -> Vector {
        let [x, y] = [(); 2].map(|()| {
            let reach = self.pick(&[3, 40, 3000]);
            self.pick(&[0, 0, 0, 0, 1 << 40, -1 << 40, i64::MIN]).wrapping_add(self.within(reach))
        });
        Vector::new(x, y)
    }

    fn write(&mut self, at: Vector, value: i64, need: Option<Need>) {
        let is_cached = self.cache.is_some_and(|(moves, used)| moves == self.store.moves && used.contains(at));
        let result = match need {
            Some(_) if is_cached => {
                let tile = self.store.user_of_mut(at).unwrap();
                let index = tile.index(at);
                tile.words[index] = value;
                Ok(())
            }
            Some(need) => {
                let served = self.store.serve(at, Some(value), need, self.limit);
                let used = served.map(|(_, tile)| tile.map(|tile| tile.used));
                used.map(|used| self.cache = used.map(|used| (self.store.moves, used)))
            }
            None => self.store.set(at, value, self.limit),
        };
        match value {
            _ if result.is_err() => assert!(self.limit < 1 << 20),
            0 => _ = self.map.remove(&at),
            _ => _ = self.map.insert(at, value),
        }
        assert_eq!(self.store.get(at), self.map.get(&at).copied().unwrap_or(0));
    }

    /// Writes or erases a walk, a block or a cloud of cells.
    fn write_a_shape(&mut self, first: Vector) {
        let (len, breadth) = (self.pick(&[1, 5, 60, 900, 4000]), self.pick(&[1, 1, 2, 9, 70]));
        let along =
            self.pick(&Vector::CARDINAL) * self.pick(&[1, 1, 1, 3, 50]) + Vector::DOWN * self.pick(&[0, 0, 0, 1]);
        let (across, scatter) = (along.turned_left(), self.pick(&[0, 0, 0, 4, 500]));
        let (erases, need) =
            (self.pick(&[false, false, true]), self.pick(&[None, Some(Need::Data), Some(Need::Speed)]));
        for n in 0..len {
            let at = first + along * (n / breadth + self.within(scatter)) + across * (n % breadth);
            let need = if len == 1 { Some(Need::Variable) } else { need };
            self.write(at, if erases { 0 } else { n + 1 }, need);
        }
    }

    fn check(&mut self, origin: Vector) {
        assert!(self.store.bytes() <= self.limit);
        let skew = Vector::new(self.within(3), 7);
        for delta in Vector::CARDINAL.into_iter().chain([skew]) {
            let (line, steps) = (Line { origin, delta }, self.pick(&[1, i128::MIN])..=i128::MAX);
            let expected = self.map.keys().filter_map(|&at| line.clip(Patch::cell(at), &steps).next()).min();
            assert_eq!(self.store.first_on(line, steps, &mut 0), expected);
        }
        let area = Patch::cell(origin).widened(Vector::new(50, 50));
        let extent = self.store.extent_in(area);
        assert!(self.map.keys().all(|&at| !area.contains(at) || extent.unwrap().contains(at)));
        if self.pick(&[true, false]) {
            assert_eq!(self.store.bounds(&mut 0), self.map.keys().copied().map(Patch::cell).reduce(Patch::hull));
        }
    }
}

/// `PROPTEST_CASES` sets how many seeds are tried.
#[test]
fn the_store_holds_what_a_map_holds() {
    let seeds = std::env::var("PROPTEST_CASES").map_or(60, |cases| cases.parse().unwrap());
    let (mut had_loose_cells, mut most_tiles) = (false, 0);
    for seed in 0..seeds {
        let limit = if seed % 5 == 0 { 100_000 } else { 1 << 30 };
        let mut trial = Trial { store: Store::new(), map: BTreeMap::new(), cache: None, limit, random: seed };
        let places: Vec<Vector> = (0..8).map(|_| trial.place()).collect();
        for _ in 0..30 {
            let first = trial.pick(&places) + Vector::new(trial.within(2), trial.within(2));
            trial.write_a_shape(first);
            trial.check(first);
        }
        assert!(trial.map.iter().all(|(&at, &value)| trial.store.get(at) == value), "seed {seed}");
        had_loose_cells |= trial.store.loose.count > 0;
        most_tiles = most_tiles.max(trial.store.tiles.len());
    }
    assert!(had_loose_cells && most_tiles > 30);
}

fn filled(cells: impl Iterator<Item = Vector>) -> Store<Vec<i64>> {
    let mut store = Store::new();
    cells.for_each(|at| store.set(at, 7, usize::MAX).unwrap());
    store
}

#[test]
fn an_array_gets_one_tile_whichever_way_it_grows() {
    for (along, breadth) in Vector::CARDINAL.into_iter().flat_map(|along| [(along, 1), (along, 3), (along, 300)]) {
        let store = filled((0..300_000).map(|n| along * (n / breadth) + along.turned_left() * (n % breadth)));
        assert_eq!((store.tiles.len(), store.loose.count), (1, 0), "{along} {breadth}");
        assert!(store.bytes() < 13 * 300_000, "{along} {breadth}");
    }
}

#[test]
fn an_array_that_is_filled_at_random_is_gathered() {
    let (mut store, mut random) = (Store::<Vec<i64>>::new(), 1);
    for _ in 0..200_000 {
        let at = Vector::new(random::below(&mut random, 500_000) as i64 - 250_000, 5);
        store.serve(at, Some(7), Need::Data, 1 << 30).unwrap();
    }
    assert!(store.tiles.len() <= 3 && store.loose.count < 100, "{} {}", store.tiles.len(), store.loose.count);
}

#[test]
fn a_table_gets_its_tile_after_a_few_keys() {
    let mut random = 1;
    let keys: Vec<i64> = (0..200).map(|_| 600_000 + random::below(&mut random, 250_000) as i64).collect();
    let store = filled(keys.iter().flat_map(|&x| [Vector::new(x, 1), Vector::new(x, 2)]));
    assert_eq!((store.tiles.len(), store.loose.count), (1, 0));
}

#[test]
fn a_long_array_leaves_its_short_neighbours_behind() {
    let short = (0..20).flat_map(|x| [4, 5, 6, 7].map(|y| Vector::new(x, y)));
    assert!(filled(short.chain((0..300_000).map(|x| Vector::new(x, 5)))).bytes() < 13 * 300_000);
}

#[test]
fn sparse_cells_stay_small() {
    for step in [Vector::new(1, 1), Vector::new(-5000, 0), Vector::new(0, 1 << 30)] {
        assert!(filled((0..100_000).map(|n| step * n)).bytes() < 70 * 100_000, "{step}");
    }
}

#[test]
fn the_bounds_shrink_from_the_very_end_of_space() {
    let (cells, last) = ((0..20).map(|n| Vector::new(n << 20, n << 20)), Vector::new(15 << 20, i64::MIN));
    let mut store = filled(cells.clone().chain([last]));
    store.set(last, 0, usize::MAX).unwrap();
    assert_eq!(store.bounds(&mut 0), cells.map(Patch::cell).reduce(Patch::hull));
}
