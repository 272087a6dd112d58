//! The cells outside the torus. `--memory unbounded` keeps them. Otherwise writes there are lost, by default with a
//! warning at the first.

use crate::abi::CacheName;
use crate::common::limits::MAX_OUTSIDE_BYTES;
use crate::common::store::{Refusal, Store};
use crate::common::vector::Vector;
use crate::field::Field;
use crate::global::Global;
use crate::outside::array::Array;
use crate::outside::{allocator, caches, plans};
use crate::shared;
use crate::{abi, image, messages, output, say};
use core::cell::RefCell;

static STORE: Global<RefCell<Store<Array>>> = Global(RefCell::new(Store::new()));

pub fn open() {
    shared::get().lost_write_mask.set(if image::has_rule(abi::NAMES_LOST_WRITE) { -1 } else { 0 });
    if cfg!(unbounded) {
        plans::lay_all(&mut STORE.borrow_mut()).unwrap_or_else(|refusal| end_the_run(refusal));
    }
}

#[inline(never)]
pub fn get(x: i64, y: i64) -> i64 {
    if cfg!(unbounded) { STORE.borrow().get(Vector::new(x, y)) } else { 0 }
}

#[inline(always)]
pub fn get_anywhere(x: i64, y: i64) -> i64 {
    let field = Field::new();
    field.index(x, y).map_or_else(|| get(x, y), |cell| field.load_and_get(cell))
}

/// Writes outside the torus. `put` is the index of the cell that holds the `p`, and `value` is already narrowed.
#[inline(never)]
pub fn put(x: i64, y: i64, value: i64, put: u32) {
    if cfg!(unbounded) {
        befc_put_outside(x, y, value, CacheName::NONE);
    } else if value & shared::get().lost_write_mask.get() != 0 {
        name_lost_write(x, y, put.into());
    }
}

#[cfg_attr(unbounded, unsafe(no_mangle))]
#[cfg_attr(test, allow(dead_code, reason = "in a test, Befunge-98's function has this name"))]
extern "C" fn befc_get(x: i64, y: i64, cache: CacheName) -> i64 {
    let field = Field::new();
    let value = field.index(x, y).map_or_else(|| serve(x, y, None, cache), |cell| field.load_and_get(cell));
    shared::get().fetched.set(value);
    value
}

#[cfg_attr(unbounded, unsafe(no_mangle))]
#[inline(never)]
extern "C" fn befc_put_outside(x: i64, y: i64, value: i64, cache: CacheName) {
    serve(x, y, Some(value), cache);
}

#[inline(always)]
fn serve(x: i64, y: i64, value: Option<i64>, cache: CacheName) -> i64 {
    let mut store = STORE.borrow_mut();
    // Cells that are only read must not take the address space that the stack may need.
    let limit = if value.unwrap_or(0) == 0 { store.bytes() + allocator::spare() } else { usize::MAX };
    let served = caches::serve(&mut store, Vector::new(x, y), value, cache, limit.min(MAX_OUTSIDE_BYTES));
    served.unwrap_or_else(|refusal| end_the_run(refusal))
}

#[cold]
fn end_the_run(refusal: Refusal) -> ! {
    output::fail(&[match refusal {
        Refusal::PastTheLimit => messages::MEMORY_LIMIT_ERROR.as_bytes(),
        Refusal::ByTheSystem => messages::OUT_OF_MEMORY_ERROR.as_bytes(),
    }])
}

#[cold]
fn name_lost_write(x: i64, y: i64, put: i64) {
    shared::get().lost_write_mask.set(0);
    output::flush_a_terminal();
    let width = i64::from(image::program().width);
    let [a, b, c, d, end] = messages::LOST_WRITE;
    say::numbers(&[(a, put % width), (b, put / width), (c, x), (d, y)], end);
}
