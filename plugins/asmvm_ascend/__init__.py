"""The Ascend architectures."""
