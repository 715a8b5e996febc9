//! The print buffer: a [`PrintHeader`], then one record per call of `rtPrintf`.
//!
//! A record is its size in bytes as a `u32`, the format as a string, and the arguments, each a
//! `print_tag` followed by its value. A string ends with a NUL and is padded to four bytes. A size
//! of zero ends the buffer. The OptiX 3 headers compile this layout into programs.

super::header::shared! {
    mod print_tag {
        /// One word. The OptiX 3 headers also give this tag to pointers and `long`, with two words.
        INT = 0;
        LONG = 1;
        FLOAT = 2;
        DOUBLE = 3;
        TEXT = 4;
    }

    ---

    struct PrintHeader {
        /// The bytes of records that were asked for. The last request may not have fitted.
        used: u32,
        spare: u32,
        /// The bytes of the records that did not fit.
        lost: u64,
    }
}
