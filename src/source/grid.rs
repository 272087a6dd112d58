//! The torus: its size, and the source's bytes laid out on it.

use super::Rows;
use crate::diagnostic::Diagnostic;
use crate::dialect::{Dialect, GridSize, Rules, Torus};
use crate::geometry::Size;
use crate::grid::Grid;

const MAX_CELLS: u128 = 1 << 25;

impl Grid {
    /// Pads or crops the rows to `size`.
    pub(super) fn new(size: Size, rows: &Rows) -> Self {
        let mut bytes = vec![b' '; size.cells()];
        for (cells, row) in bytes.chunks_exact_mut(size.width as usize).zip(rows.iter()) {
            let len = row.len().min(cells.len());
            cells[..len].copy_from_slice(&row[..len]);
        }
        Self { size, bytes }
    }
}

pub(super) fn checked_size(width: u64, height: u64) -> Result<Size, Diagnostic> {
    if u128::from(width) * u128::from(height) > MAX_CELLS {
        let message = format!("a grid of {width}x{height} is larger than the limit of {MAX_CELLS} cells");
        return Err(Diagnostic::error(message));
    }
    Ok(Size { width: width as u32, height: height as u32 })
}

/// The first cell outside `size` that is not blank, as (x, y).
pub(super) fn first_outside(rows: &Rows, size: Size) -> Option<(usize, usize)> {
    rows.iter().enumerate().find_map(|(y, row)| {
        let inside = if y < size.height as usize { size.width as usize } else { 0 };
        let x = (inside..row.len()).find(|&x| !matches!(row[x], b' ' | b'\t'))?;
        Some((x, y))
    })
}

pub(super) fn torus(rows: &Rows, rules: &Rules, warnings: &mut Vec<Diagnostic>) -> Result<Size, Diagnostic> {
    let (mut width, mut height) = (0, 0);
    for (row, count) in rows.iter().zip(1..).filter(|(row, _)| !row.is_empty()) {
        (width, height) = (width.max(row.len() as u64), count);
    }
    if width == 0 {
        return Err(Diagnostic::error("the source has no cells").help("the shortest program is `@`"));
    }
    let classic = Size::CLASSIC;
    let fitted = |width, height| {
        checked_size(width, height).map_err(|error| error.help("every row counts as wide as the widest"))
    };
    let size = match rules.torus {
        Torus::Grown => fitted(width.max(classic.width.into()), height.max(classic.height.into()))?,
        Torus::Classic => classic,
        Torus::Given(GridSize::Source) => fitted(width, height)?,
        Torus::Given(GridSize::Fixed(width, height)) => checked_size(width.get().into(), height.get().into())
            .map_err(|error| error.help("give `--grid` a smaller size"))?,
    };
    if rules.dialect == Dialect::Bef
        && let Some((x, y)) = first_outside(rows, size)
    {
        let warning = Diagnostic::warning(format!("the bef dialect crops the source to {size}, and this is cut off"));
        warnings.push(warning.at(rows.excerpt(x, y)).help("`--dialect befunge93` grows the torus to fit"));
    }
    Ok(size)
}
