//! Classes, generic functions, structures, types and restarts.
