"""nvcc as the compiler. It is only asked for its commands, and each of those becomes part of a Step."""
