"""The instructions on vector and mask registers, which stand between VF and ENDVF."""
