"""What the network reads of a page. A change to any of it needs a new model and a new `FORMAT`."""
