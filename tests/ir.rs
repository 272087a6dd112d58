//! Snapshots of the IR. `INSTA_UPDATE=always cargo test` rewrites them.

use befc::{Build, Options, Program};

#[test]
fn examples() {
    for (name, optimise) in
        [("alternate", false), ("alternate", true), ("primes", true), ("dice", true), ("befungulator", true)]
    {
        let program =
            Program::read(&std::fs::read(format!("examples/{name}.bf")).unwrap(), &Options::default()).unwrap();
        let mut build = Build::default();
        build.optimise = optimise;
        insta::assert_snapshot!(format!("{name}_O{}", u8::from(optimise)), program.ir(&build).unwrap());
    }
}
