//! The cells of a running program.
//!
//! Pages are copied from the source when first written and shared between clones, so starting a run
//! on a huge grid is cheap, and so are the debugger's snapshots.

use super::outside::OutsideCells;
use super::{Stop, ensure_room};
use crate::geometry::{Address, Pos, Size};
use crate::source::Source;
use std::rc::Rc;

const PAGE: usize = 1024;

#[derive(Clone)]
pub struct Playfield<'a> {
    pub source: &'a Source,
    pages: Vec<Option<Rc<[i64; PAGE]>>>,
    outside: OutsideCells,
}

impl<'a> Playfield<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, pages: vec![None; source.grid.size.cells().div_ceil(PAGE)], outside: OutsideCells::default() }
    }

    pub fn size(&self) -> Size {
        self.source.grid.size
    }

    #[inline]
    pub fn get(&self, pos: Pos) -> i64 {
        let index = self.size().index(pos);
        match &self.pages[index / PAGE] {
            Some(page) => page[index % PAGE],
            None => self.source.initial(pos),
        }
    }

    #[inline]
    pub fn has_cell(&self, address: Address) -> bool {
        self.source.rules.is_unbounded() || self.size().locate(address.x, address.y).is_some()
    }

    /// What `g` pushes.
    #[inline]
    pub fn read(&self, address: Address) -> i64 {
        self.size().locate(address.x, address.y).map_or_else(|| self.outside.get(address), |pos| self.get(pos))
    }

    /// What `p` does.
    pub fn write(&mut self, address: Address, value: i64) -> Result<(), Stop> {
        let rules = &self.source.rules;
        match self.size().locate(address.x, address.y) {
            Some(pos) => self.set(pos, value),
            None if rules.is_unbounded() => self.outside.set(address, rules.cells.narrow(value)),
            None => Ok(()),
        }
    }

    pub(super) fn set(&mut self, pos: Pos, value: i64) -> Result<(), Stop> {
        let (index, source) = (self.size().index(pos), self.source);
        if self.pages[index / PAGE].as_ref().is_none_or(|page| Rc::strong_count(page) > 1) {
            ensure_room(8 * PAGE)?;
        }
        let page = self.pages[index / PAGE].get_or_insert_with(|| {
            let bytes = &source.grid.bytes[index - index % PAGE..];
            Rc::new(std::array::from_fn(|i| bytes.get(i).map_or(0, |&byte| source.rules.cells.narrow(byte.into()))))
        });
        Rc::make_mut(page)[index % PAGE] = source.rules.cells.narrow(value);
        Ok(())
    }

    /// The most memory that a clone can take, once it shares no pages with this playfield.
    pub fn bytes_used(&self) -> usize {
        8 * (self.pages.len() + PAGE * self.pages.iter().flatten().count()) + self.outside.bytes_used()
    }
}

impl PartialEq for Playfield<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.pages == other.pages && self.outside == other.outside
    }
}
