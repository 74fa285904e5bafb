"""Learned segmentation, which decides at each seam between two paragraphs, with boxes or by the tree alone."""
