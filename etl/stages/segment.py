"""The stage that turns a chunk's layouts into documents."""

from collections.abc import Iterator
from itertools import groupby

from etl.errors import PagecutError
from etl.records.layout import Layout
from etl.records.packing import pack, unpack
from etl.records.work import Item, Observation
from etl.stages.chunk import Chunk
from etl.stages.recipes import reextraction_recipes
from etl.stages.render import render
from etl.stages.worker import Worker, settling_faults
from etl.store.database import transaction
from etl.store.runs import timed


def segment(worker: Worker, chunk: Chunk) -> None:
    if worker.store.exists(chunk.documents):
        return
    render(worker, chunk)
    with timed(chunk.run.run_id, "segment", chunk.number):
        items = list(_stored(worker, chunk)) if chunk.kind == "layouts" else worker.store.read_items(chunk.layouts)
        # Captures that a 304 confirmed share one layout, and so one result.
        for _, sharing in groupby((item for item in items if item.payload), key=lambda item: item.payload):
            first, *rest = sharing
            with settling_faults(first):
                _segment_item(chunk, first)
            for item in (first, *rest):
                item.status, item.reason, item.payload = first.status, first.reason, first.payload
                if item.status in ("failed", "skipped"):
                    item.observation = None
        worker.store.write_items(chunk.documents, items)


def _segment_item(chunk: Chunk, item: Item) -> None:
    from etl.fetch.walls import wall_reason
    from etl.page import make_document
    from etl.segment import wants_picture

    assert item.payload
    layout, settings = unpack(item.payload, Layout), chunk.run.settings
    needs_picture = (settings.segmenter == "pixels" or settings.ocr == "on") and wants_picture(layout, settings)
    if chunk.kind == "layouts" and needs_picture and not layout.picture:
        item.settle("skipped", "no picture: these settings need the page's source to be run again")
        return
    document = make_document(layout, settings)
    if wall := wall_reason(layout, document):
        item.settle("empty", wall)
    else:
        item.payload = pack(document)


def _stored(worker: Worker, chunk: Chunk) -> Iterator[Item]:
    """The layouts that earlier runs left for the chunk's captures."""
    with transaction() as connection:
        recipes = reextraction_recipes(connection, chunk.run)
    rows = chunk.rows("i.position, c.*", "JOIN captures c USING (capture_id)")
    for file, in_file in groupby(rows, key=lambda row: row.layout_file):
        try:
            layouts, fault = {item.position: item.payload for item in worker.store.read_items(file)}, "it was removed"
        except PagecutError as error:
            layouts, fault = {}, str(error)
        for row in in_file:
            if payload := layouts.get(row.layout_key):
                observation = Observation(*(getattr(row, name) for name in Observation.__slots__))
                observation.recipe_id = recipes[row.recipe_id]
                yield Item(row.position, row.url, observation, payload=payload)
            else:
                yield Item(row.position, row.url, status="failed", reason=f"no layout: {fault}")
