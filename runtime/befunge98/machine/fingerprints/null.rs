//! NULL: every letter reflects.

use super::{Break, Cause};

letters! {
    A | B | C | D | E | F | G | H | I | J | K | L | M | N | O | P | Q | R | S | T | U | V | W | X | Y | Z:
        Procedure(|_| Err(Break::Reflect(Cause::BoundToReflect))) => Reflects,
}
