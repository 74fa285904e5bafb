"""Learning the body from labelled pages, and scoring against them."""
