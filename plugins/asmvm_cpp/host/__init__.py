"""Host programs for `asmvm exec`: built natively with a stub for each kernel, and served over a pipe."""
