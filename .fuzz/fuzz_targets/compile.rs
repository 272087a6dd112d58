//! Every program compiles, with befc's verifier and Cranelift's on. The last byte chooses the options.
#![no_main]

use befc::{Build, Cells, Dialect, GridSize, Limit, Memory, Options, Program};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, file)) = data.split_last() else { return };
    let bits = |shift: u32, count: u32| usize::from(choice >> shift) % (1 << count);
    let mut options = Options::default();
    // Seeds end in a line feed, which gives 2.
    options.dialect = [None, Some(Dialect::Bef), None, Some(Dialect::Codesignal)][bits(0, 2)];
    options.memory = [None, None, Some(Memory::Unbounded), None][bits(0, 2)];
    options.cells = [None, Some(Cells::U8)][bits(2, 1)];
    options.grid = [Some(GridSize::Source), None][bits(3, 1)];
    if bits(0, 2) == 0 && bits(2, 2) != 0 {
        options = Options::default();
        options.dialect = Some(Dialect::Befunge98);
    }
    // The limit also shortens the warm-up, which would otherwise take most of the time.
    options.max_steps = [Some(Limit::At(2000)), None][bits(4, 1)];
    let mut build = Build::default();
    build.optimise = bits(5, 3) != 7;
    build.target = ["x86_64", "aarch64", "riscv64"][bits(5, 3) % 3].parse().unwrap();

    if let Ok(program) = Program::read(file, &options) {
        program.object(&build).unwrap();
    }
});
