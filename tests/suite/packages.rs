//! Packages, the reader and the printer.
