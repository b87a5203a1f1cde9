"""Get sources, wheels and tools, checked, through the user's mirrors."""
