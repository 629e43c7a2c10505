"""The stages that build GPU sources with clang and LLVM, for any vendor."""
