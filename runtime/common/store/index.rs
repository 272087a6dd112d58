//! Finds tiles by their place. It is an R-tree: a list of rectangles, each of which is a tile or lies around another
//! such list. Most programs have so few tiles that one list holds them all.

use crate::common::patch::Patch;
use crate::common::vector::Vector;
use alloc::vec::Vec;

const MAX_BRANCHES: usize = 12;

#[derive(Clone, PartialEq)]
enum Branch {
    Tile(usize),
    Index(Index),
}

#[derive(Clone, PartialEq)]
pub struct Index(Vec<(Patch, Branch)>);

impl Index {
    pub const EMPTY: Self = Self(Vec::new());

    /// The number of the tile that has room for a cell.
    #[inline(always)]
    pub fn find(&self, at: Vector) -> Option<usize> {
        for (patch, branch) in &self.0 {
            match branch {
                _ if !patch.contains(at) => {}
                Branch::Tile(number) => return Some(*number),
                Branch::Index(index) => {
                    if let Some(number) = index.find_further(at) {
                        return Some(number);
                    }
                }
            }
        }
        None
    }

    #[inline(never)]
    fn find_further(&self, at: Vector) -> Option<usize> {
        self.find(at)
    }

    /// Visits each tile whose room meets `area`.
    #[inline(always)]
    pub fn visit(&self, area: Patch, visit: &mut impl FnMut(usize)) {
        if self.0.iter().any(|(patch, _)| patch.meets(area)) {
            self.visit_further(area, visit);
        }
    }

    fn visit_further(&self, area: Patch, visit: &mut dyn FnMut(usize)) {
        for (_, branch) in self.0.iter().filter(|(patch, _)| patch.meets(area)) {
            match branch {
                Branch::Tile(number) => visit(*number),
                Branch::Index(index) => index.visit_further(area, visit),
            }
        }
    }

    pub fn insert(&mut self, room: Patch, number: usize) {
        if let Some(half) = self.insert_or_split(room, number) {
            let rest = core::mem::replace(self, Self::EMPTY);
            self.0.extend([rest, half].map(Self::into_branch));
        }
    }

    /// Returns half of this list if it has become too long.
    fn insert_or_split(&mut self, room: Patch, number: usize) -> Option<Self> {
        let growth = |patch: Patch| (patch.hull(room).area() - patch.area(), patch.distance(room.min));
        match self.0.iter_mut().min_by_key(|(patch, _)| growth(*patch)) {
            Some((patch, Branch::Index(index))) => {
                let half = index.insert_or_split(room, number);
                *patch = index.hull();
                self.0.extend(half.map(Self::into_branch));
            }
            _ => self.0.push((room, Branch::Tile(number))),
        }
        (self.0.len() > MAX_BRANCHES).then(|| self.split())
    }

    /// Moves out the half that lies further along the axis on which the branches overlap least.
    fn split(&mut self) -> Self {
        let size = self.hull().size();
        let overlap = |axis: Vector| {
            let total: f64 = self.0.iter().map(|(patch, _)| patch.size().dot(axis) as f64).sum();
            total / size.dot(axis) as f64
        };
        let axis = if overlap(Vector::RIGHT) < overlap(Vector::DOWN) { Vector::RIGHT } else { Vector::DOWN };
        let mut half = Vec::new();
        while half.len() < self.0.len()
            && let Some(last) = (0..self.0.len()).max_by_key(|&index| self.0[index].0.min.dot(axis))
        {
            half.push(self.0.swap_remove(last));
        }
        Self(half)
    }

    pub fn remove(&mut self, room: Patch) {
        self.0.retain_mut(|(patch, branch)| match branch {
            _ if !patch.holds(room) => true,
            Branch::Tile(_) => false,
            Branch::Index(index) => {
                index.remove(room);
                *patch = index.hull();
                !index.0.is_empty()
            }
        });
    }

    fn hull(&self) -> Patch {
        self.0.iter().map(|&(patch, _)| patch).reduce(Patch::hull).unwrap_or(Patch::ALL)
    }

    fn into_branch(self) -> (Patch, Branch) {
        (self.hull(), Branch::Index(self))
    }
}
