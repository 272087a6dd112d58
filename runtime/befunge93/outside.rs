//! The cells outside the torus. `--memory unbounded` keeps them. Otherwise writes there are lost, by default with a
//! warning at the first.

use crate::common::pages::Pages;
use crate::field::Field;
use crate::global::Global;
use crate::outside::space::{self, Array};
use crate::outside::windows::{self, Found};
use crate::shared;
use crate::{abi, image, messages, output, say};
use core::cell::RefCell;

static PAGES: Global<RefCell<Pages<Array>>> = Global(RefCell::new(Pages::new(Array::EMPTY, Array::EMPTY)));

pub fn open() {
    shared::get().lost_write_mask.set(if image::has_rule(abi::NAMES_LOST_WRITE) { -1 } else { 0 });
    windows::open();
}

#[inline(never)]
pub fn get(x: i64, y: i64) -> i64 {
    match windows::find(x, y, false) {
        Found::Here(cell) => cell.get(),
        Found::Untouched => 0,
        Found::InThePages => PAGES.borrow().get(x, y),
    }
}

#[inline(always)]
pub fn get_anywhere(x: i64, y: i64) -> i64 {
    let field = Field::new();
    field.index(x, y).map_or_else(|| get(x, y), |cell| field.load_and_get(cell))
}

/// Writes outside the torus. `put` is the index of the cell that holds the `p`, and `value` is already narrowed.
#[inline(never)]
pub fn put(x: i64, y: i64, value: i64, put: u32) {
    if image::has_rule(abi::UNBOUNDED) {
        befc_put_outside(x, y, value);
    } else if value & shared::get().lost_write_mask.get() != 0 {
        name_lost_write(x, y, put.into());
    }
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_get(x: i64, y: i64) -> i64 {
    let value = get_anywhere(x, y);
    shared::get().fetched.set(value);
    value
}

#[cfg_attr(not(test), unsafe(no_mangle))]
#[inline(never)]
extern "C" fn befc_put_outside(x: i64, y: i64, value: i64) {
    match windows::find(x, y, value != 0) {
        Found::Here(cell) => cell.set(value),
        Found::Untouched => {}
        // The pages need no limit here, because `space::Array` enforces it whenever they grow.
        Found::InThePages => {
            PAGES.borrow_mut().set(x, y, value, usize::MAX).unwrap_or_else(|refusal| space::end_the_run(refusal))
        }
    }
}

#[cold]
fn name_lost_write(x: i64, y: i64, put: i64) {
    shared::get().lost_write_mask.set(0);
    output::flush_a_terminal();
    let width = i64::from(image::program().width);
    let [a, b, c, d, end] = messages::LOST_WRITE;
    say::numbers(&[(a, put % width), (b, put / width), (c, x), (d, y)], end);
}
