"""What the body model reads of a page. A change to any of it needs a new model and a new `FORMAT`.

A function that returns features gives a list of arrays, each with one row or several, and a column for each paragraph.
"""
