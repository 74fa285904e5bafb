"""From the latest pages to `corpus`: without boilerplate, duplicates, and what the filters leave out."""
