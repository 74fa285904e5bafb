"""From a layout and its blocks to a document: the body, its Markdown, the metadata and each block's role."""
