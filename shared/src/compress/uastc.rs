//! UASTC LDR 4×4, as the Khronos Data Format Specification defines it.

pub mod layout;
