"""Moving tiles between memories, and changing their layout."""
