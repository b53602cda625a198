"""LLVM IR as clang prints it: the model, its parser, debug information and the shape of control flow."""
