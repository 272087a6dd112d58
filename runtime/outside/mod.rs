//! The cells outside the torus. With `--memory unbounded` they are kept, and otherwise lost, but not in silence.

mod pages;
mod space;

use crate::shared::{self, Global};
use crate::text::Decimal;
use crate::{abi, field, finish, image};
use core::cell::RefCell;
use pages::Pages;

static PAGES: Global<RefCell<Pages>> = Global(RefCell::new(Pages::EMPTY));

pub fn open() {
    let wants_writes = image::has_rule(abi::UNBOUNDED) || image::has_rule(abi::NAMES_LOST_WRITE);
    shared::get().outside_mask.set(if wants_writes { -1 } else { 0 });
}

#[inline(never)]
pub fn get(x: i64, y: i64) -> i64 {
    PAGES.borrow().find(x, y).map_or(0, |cell| cell.get())
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn befc_get(x: i64, y: i64) -> i64 {
    field::get_anywhere(x, y)
}

/// `put` is the cell of the `p`, and the value already fits a cell.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn befc_put_outside(x: i64, y: i64, value: i64, put: i64) {
    if image::has_rule(abi::UNBOUNDED) {
        PAGES.borrow_mut().set(x, y, value);
    } else if value & shared::get().outside_mask.get() != 0 {
        name_lost_write(x, y, put);
    }
}

#[cold]
fn name_lost_write(x: i64, y: i64, put: i64) {
    shared::get().outside_mask.set(0);
    let width = i64::from(image::program().width);
    for (words, number) in abi::LOST_WRITE.iter().zip([put % width, put / width, x, y]) {
        finish::say(&[words.as_bytes(), Decimal::new(number).bytes()]);
    }
    finish::say(&[abi::LOST_WRITE[4].as_bytes()]);
}
