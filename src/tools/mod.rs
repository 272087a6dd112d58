//! Tools that show a program. They build on the tracer, the back end and the interpreter, and nothing in the compiler
//! depends on them. They do no I/O, except that the debugger performs a program's allowed effects.

pub mod asm;
pub mod debug;
pub mod dot;
pub mod edit;
pub mod profile;
pub mod step_log;

#[cfg(test)]
mod testing {
    use crate::{Dialect, GridSize, Limit, Memory, Options};
    use proptest::prelude::*;

    /// Small, dense programs in every dialect and with either memory, which all end.
    pub fn sources() -> impl Strategy<Value = (String, Options)> {
        let text = r#"([0-39pp:?~&.,+*\-<>^v_|#"\\X{}tkx \x1b]{6}\n){3}[0-3pg?^ @/]{6}"#;
        let dialects =
            [Dialect::Befunge93, Dialect::Bef, Dialect::Codesignal, Dialect::Befungulator, Dialect::Befunge98];
        (text, prop::sample::select(dialects.to_vec()), 0..3000u64, any::<bool>()).prop_map(
            |(text, dialect, steps, unbounded)| {
                let mut options = Options { dialect: Some(dialect), ..Options::default() };
                if dialect != Dialect::Befungulator {
                    options.max_steps = Some(Limit::At(steps));
                }
                if !matches!(dialect, Dialect::Befungulator | Dialect::Befunge98) {
                    (options.grid, options.memory) = (Some(GridSize::Source), unbounded.then_some(Memory::Unbounded));
                }
                (text, options)
            },
        )
    }
}
