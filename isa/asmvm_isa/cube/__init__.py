"""The cube core's instructions on flat addresses, shaped like the intrinsics of the hardware."""
