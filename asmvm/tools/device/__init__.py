"""The device that a host program sees under `asmvm exec`: memory, streams and launches."""
