/* Joins the runtime's sections, of which rustc makes one for each function and constant. See build.rs. */
SECTIONS {
    .text.unlikely 0 : { *(.text.unlikely.*) }
    .text 0 : { *(.text .text.*) }
    .rodata 0 : { *(.rodata .rodata.*) }
    .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
    .data 0 : { *(.data .data.*) }
    .bss 0 : { *(.bss .bss.*) }
    /* These describe only the parts of Rust's `core` that the runtime uses. */
    /DISCARD/ : { *(.debug_*) }
}
