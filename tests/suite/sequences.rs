//! Sequences, arrays, tables and FORMAT.
