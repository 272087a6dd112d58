//! Input and output: inline buffer accesses, with the runtime on a cold path.

use super::detours::Test;
use super::emitter::{Emitter, TRUSTED};
use super::frames::Word;
use super::functions::{Callee, Import};
use crate::common::abi::{self, Shared};
use crate::ir::Value;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use std::mem::offset_of;

impl Emitter<'_> {
    /// The cursor doubles as the output budget: see [`Shared::output_cursor`].
    pub fn print_byte(&mut self, value: Value) {
        let (byte, cursor) = (self.value(value), self.read(Word::OutputCursor));
        let address = self.b.ins().iadd(self.base, cursor);
        self.b.ins().istore8(TRUSTED, byte, address, (offset_of!(Shared, output) + abi::OUTPUT_BUFFER) as i32);
        let cursor = self.plus(cursor, 1);
        self.write(Word::OutputCursor, cursor);

        let has_room = self.compare(IntCC::NotEqual, cursor, 0);
        let [cursor] = self.either(
            &[has_room],
            |_| [cursor],
            |this| {
                this.call(Callee::Runtime(Import::Flush), &[]);
                [this.load_shared(offset_of!(Shared, output_cursor))]
            },
        );
        self.remember(Word::OutputCursor, cursor);
    }

    pub fn print_number(&mut self, value: Value, then: u8) {
        let arguments = [self.value(value), self.constant(then.into())];
        self.call(Callee::Runtime(Import::PrintNumber), &arguments);
        self.forget(|word| word == Word::OutputCursor);
    }

    pub fn read_byte(&mut self) -> clif::Value {
        let next = self.read(Word::InputNext);
        let buffered = |this: &mut Self| {
            let byte = this.b.ins().uload8(I64, TRUSTED, next, 0);
            let next = this.plus(next, 1);
            this.write(Word::InputNext, next);
            [byte, next]
        };
        // Where reads reflect, `has_byte` has already put the byte in the buffer.
        if self.graph.rules.reads_reflect {
            return buffered(self)[0];
        }
        let has_more = Test(IntCC::NotEqual, next, self.load_shared(offset_of!(Shared, input_end)));
        let [byte, next] = self.either(&[has_more], buffered, |this| {
            let byte = this.call(Callee::Runtime(Import::ReadByte), &[])[0];
            [byte, this.load_shared(offset_of!(Shared, input_next))]
        });
        self.remember(Word::InputNext, next);
        byte
    }

    pub fn has_byte(&mut self) -> clif::Value {
        let next = self.read(Word::InputNext);
        let has_more = Test(IntCC::NotEqual, next, self.load_shared(offset_of!(Shared, input_end)));
        let [has_byte, next] = self.either(
            &[has_more],
            |this| [this.constant(1), next],
            |this| {
                let has_byte = this.call(Callee::Runtime(Import::HasByte), &[])[0];
                [has_byte, this.load_shared(offset_of!(Shared, input_next))]
            },
        );
        self.remember(Word::InputNext, next);
        has_byte
    }

    pub fn has_number(&mut self) -> clif::Value {
        self.forget(|word| word == Word::InputNext);
        self.call(Callee::Runtime(Import::HasNumber), &[])[0]
    }

    pub fn read_number(&mut self) -> clif::Value {
        self.forget(|word| word == Word::InputNext);
        self.call(Callee::Runtime(Import::ReadNumber), &[])[0]
    }
}
