"""Instructions whose every result depends on the elements at the same place."""
