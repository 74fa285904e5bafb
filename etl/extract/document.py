"""The steps from a layout to its document."""

import numpy as np

from etl.extract.blocks import describe_blocks, link_ratios
from etl.extract.host_selectors import matching
from etl.extract.paragraphs import Paragraphs
from etl.extract.roles import paragraph_roles, reader_comments
from etl.extract.rules import judge_blocks
from etl.extract.selection import Selection
from etl.extract.tree import Tree
from etl.extract.words import WORD
from etl.extract.writing import write_body
from etl.records.document import Document, Segmentation
from etl.records.layout import Layout
from etl.settings.extract import ExtractOptions


def extract(layout: Layout, segmentation: Segmentation, options: ExtractOptions) -> Document:
    tree = Tree(layout)
    paragraphs = Paragraphs(tree, matching(tree, options.drop))
    faults = judge_blocks(tree, segmentation, link_ratios(paragraphs, segmentation), options)
    kept = paragraphs.touching(np.array([not fault for fault in faults], np.bool_)[segmentation.text_blocks])
    selection = Selection(kept, kept.astype(float), 0.7)
    roles = paragraph_roles(paragraphs, selection.kept, None)
    if options.comments:
        selection.overrule(reader_comments(paragraphs, selection.kept), keep=True, reason="a reader's comment")
    body = write_body(paragraphs, selection.kept)
    return Document(
        url=layout.url,
        title=layout.head.title or None,
        author=None,
        published=None,
        language=None,
        page_type=selection.page_type,
        text=body.text,
        markdown=body.markdown,
        word_count=len(WORD.findall(body.text)),
        confidence=selection.confidence,
        blocks=describe_blocks(paragraphs, segmentation, selection, roles),
        links=body.links,
        reader=layout.reader,
        segmenter=segmentation.segmenter,
        threshold=segmentation.threshold,
        mapped_share=segmentation.mapped_share,
        used_ocr=bool(layout.ocr_confidences),
        used_scripts=layout.used_scripts,
        fallback_reason=layout.fallback_reason,
        missing_resources=layout.missing_resources,
    )
