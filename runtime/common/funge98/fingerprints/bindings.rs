//! What each letter means to one pointer.

use super::Fingerprint;
use crate::common::funge98::Stop;
use crate::common::funge98::memory::Memory;
use alloc::vec::Vec;

const BITS: usize = 5;
const IN_A_WORD: usize = 12;

/// Each letter's fingerprint, and SUBR's mode, packed so that native code can test one with a mask.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Letters(pub [i64; 3]);

impl Letters {
    /// Stands for a letter that is bound to SUBR while its addresses are relative.
    pub const RELATIVE: u8 = b'Z' + 1;

    /// The word that holds a letter, and its bits there.
    pub fn place(letter: u8) -> (usize, i64) {
        let index = usize::from(letter - b'A');
        (index / IN_A_WORD, ((1 << BITS) - 1) << (index % IN_A_WORD * BITS))
    }

    pub fn get(&self, letter: u8) -> Option<Fingerprint> {
        let (word, mask) = Self::place(letter);
        let number = (self.0[word] & mask) >> mask.trailing_zeros();
        Fingerprint::ALL.get((number as usize).checked_sub(1)?).copied()
    }

    pub fn set(&mut self, letter: u8, fingerprint: Option<Fingerprint>) {
        let ((word, mask), number) = (Self::place(letter), fingerprint.map_or(0, |bound| bound as i64 + 1));
        self.0[word] = self.0[word] & !mask | number << mask.trailing_zeros();
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Bindings {
    pub letters: Letters,
    /// Each letter that was bound, with what it meant before, the latest last.
    hidden: Vec<(u8, Option<Fingerprint>)>,
}

impl Bindings {
    pub fn load(&mut self, fingerprint: Fingerprint, memory: &mut Memory) -> Result<(), Stop> {
        for &letter in fingerprint.letters() {
            memory.push(&mut self.hidden, (letter, self.letters.get(letter)))?;
            self.letters.set(letter, Some(fingerprint));
        }
        Ok(())
    }

    /// Each of its letters loses its latest meaning, whichever fingerprint gave that.
    pub fn unload(&mut self, fingerprint: Fingerprint) {
        for &letter in fingerprint.letters() {
            if self.letters.get(letter).is_some()
                && let Some(index) = self.hidden.iter().rposition(|&(other, _)| other == letter)
            {
                self.letters.set(letter, self.hidden.remove(index).1);
            }
        }
    }

    pub fn copy(&self, memory: &mut Memory) -> Result<Self, Stop> {
        let mut copy = Self { letters: self.letters, hidden: Vec::new() };
        self.hidden.iter().try_for_each(|&binding| memory.push(&mut copy.hidden, binding))?;
        Ok(copy)
    }

    pub fn free(&mut self, memory: &mut Memory) {
        memory.free(&mut self.hidden);
    }
}
