"""What is done with a picture: blocks from its whitespace, and text from its images."""
