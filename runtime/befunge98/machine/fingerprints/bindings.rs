//! What each letter means to one pointer.

use super::Fingerprint;
use crate::machine::Stop;
use crate::machine::memory::Memory;
use alloc::vec::Vec;

const BITS: usize = 5;
const IN_A_WORD: usize = 12;

/// Each letter's fingerprint, and SUBR's mode, packed so that native code can test one with a mask.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Letters(pub [i64; 3]);

impl Letters {
    /// SUBR's mode is kept as a 27th letter, which is bound to SUBR while addresses are relative.
    pub const RELATIVE: u8 = b'Z' + 1;

    /// The word that holds a letter, and its bits there.
    pub const fn place(letter: u8) -> (usize, i64) {
        let index = (letter - b'A') as usize;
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

/// Meanings for some of the letters.
#[derive(Clone, Copy, PartialEq)]
pub struct Layer {
    /// The bits of [`Letters`] that this layer sets.
    mask: [i64; 3],
    meanings: [i64; 3],
}

impl Layer {
    pub const fn of(fingerprint: Fingerprint) -> Self {
        let (mut layer, mut letter) = (Self { mask: [0; 3], meanings: [0; 3] }, b'A');
        while letter <= b'Z' {
            if fingerprint.row(letter).is_some() {
                let (word, mask) = Letters::place(letter);
                layer.mask[word] |= mask;
                layer.meanings[word] |= (fingerprint as i64 + 1) << mask.trailing_zeros();
            }
            letter += 1;
        }
        layer
    }

    #[inline(always)]
    fn apply(&self, letters: &mut Letters) {
        letters.0 =
            core::array::from_fn(|word| letters.0[word] & !self.mask[word] | self.meanings[word] & self.mask[word]);
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Bindings {
    pub letters: Letters,
    /// For each `(`, the meanings that it hid, for `)` to restore. The latest is last.
    hidden: Vec<Layer>,
}

impl Bindings {
    #[inline(always)]
    pub fn load(&mut self, fingerprint: Fingerprint, memory: &mut Memory) -> Result<(), Stop> {
        let layer = fingerprint.layer();
        memory.push(&mut self.hidden, Layer { meanings: self.letters.0, ..*layer })?;
        layer.apply(&mut self.letters);
        Ok(())
    }

    /// Each of the fingerprint's letters loses its latest meaning, whichever fingerprint gave that.
    #[inline(always)]
    pub fn unload(&mut self, fingerprint: Fingerprint, memory: &mut Memory) {
        let (mut left, mut index) = (fingerprint.layer().mask, self.hidden.len());
        if let Some(latest) = self.hidden.pop_if(|latest| latest.mask == left) {
            return latest.apply(&mut self.letters);
        }
        while index > 0 && left != [0; 3] {
            index -= 1;
            memory.effort += 1;
            let layer = &mut self.hidden[index];
            let mask: [i64; 3] = core::array::from_fn(|word| layer.mask[word] & left[word]);
            Layer { mask, ..*layer }.apply(&mut self.letters);
            (0..3).for_each(|word| {
                (layer.mask[word], left[word]) = (layer.mask[word] ^ mask[word], left[word] ^ mask[word])
            });
            if layer.mask == [0; 3] {
                self.hidden.remove(index);
            }
        }
    }

    pub fn copy(&self, memory: &mut Memory) -> Result<Self, Stop> {
        let mut copy = Self { letters: self.letters, hidden: Vec::new() };
        memory.exert(self.hidden.len() as u64)?;
        self.hidden.iter().try_for_each(|&layer| memory.push(&mut copy.hidden, layer))?;
        Ok(copy)
    }

    #[cfg(test)]
    pub fn bytes_held(&self) -> usize {
        crate::machine::memory::Held::bytes(&self.hidden)
    }

    pub fn free(&mut self, memory: &mut Memory) {
        memory.free(&mut self.hidden);
    }
}
