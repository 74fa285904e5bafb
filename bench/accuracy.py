"""Out-of-sample accuracy on the labelled corpus, beside the peers: `python -m bench.accuracy [--cache FOLDER]`.

Sites are dealt into folds across all sets, and a page is extracted by the model that never saw its fold.
"""

import argparse
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean

from scipy.stats import spearmanr

from bench.accuracy_peers import PEERS, results
from bench.segment_pages import SHARED, rendered
from etl.extract.document import extract
from etl.learn.dataset import TrainingPageBuilder
from etl.learn.fitting import fit_model
from etl.learn.labelled import open_set
from etl.learn.scoring import count, score
from etl.learn.sites import fold_of, site_of
from etl.records.capture import NoResources
from etl.render.markup import read_markup
from etl.render.renderer import Renderer
from etl.runners.single_page import captures_of
from etl.segment import segment
from etl.settings import Settings

SETS = ("wcxb", "news", "snippets", "magic", "daniel", "styled")
NEVER_TRAINED_ON = "daniel"  # its licence is the GPL
FOLDS = 4
FIELDS = ("title", "author", "published")


def labelled_pages(name, folder):
    """Each page's truth, and its layouts by browser and by markup."""
    labelled = open_set(SHARED / "corpus" / f"{name}.truth.jsonl.gz")
    truths, layouts = {truth.url: truth for truth in labelled.truths}, rendered(name, folder)
    captures = ((url, capture) for url, capture in captures_of(str(labelled.source)) if url in truths)
    return [(truths[url], [layouts[url], read_markup(capture.html, capture.url)]) for url, capture in captures]


def lessons_from(pages):
    maker = TrainingPageBuilder()
    return list(filter(None, (maker.build(*page) for name in SETS if name != NEVER_TRAINED_ON for page in pages[name])))


def fold_models(training_pages):
    return [fit_model([one for one in training_pages if fold_of(one.site, FOLDS) != fold]) for fold in range(FOLDS)]


def own_results(pages, models):
    """By row of the table, then by URL."""
    rows, learned, rules = defaultdict(dict), Settings(), Settings(selector="rules")
    for truth, (by_browser, by_markup) in pages:
        model, blocks = models[fold_of(site_of(truth.url), FOLDS)], segment(by_browser, learned)
        for row, document in {
            "pagecut": extract(by_browser, blocks, learned, model),
            "pagecut --reader markup": extract(by_markup, segment(by_markup, learned), learned, model),
            "pagecut --selector rules": extract(by_browser, blocks, rules, model),
        }.items():
            rows[row][truth.url] = {key: getattr(document, key) for key in (*FIELDS, "text", "confidence", "page_type")}
        page = rows["pagecut"][truth.url]
        title = "" if (page["title"] or "") in page["text"] else page["title"]
        rows["pagecut, with `title` put before `text`"][truth.url] = {"text": f"{title}\n\n{page['text']}"}
    return rows


def without_stylesheets(pages, models):
    """The F1 of `styled` when the browser is given nothing but the HTML."""
    truths, texts, settings = [truth for truth, _ in pages], {}, Settings(scripts="off")
    with Renderer(settings) as renderer:
        for url, capture in captures_of(str(SHARED / "corpus/styled.warc.gz")):
            layout = renderer.render(replace(capture, resources=NoResources()))
            texts[url] = extract(layout, segment(layout, settings), settings, models[fold_of(site_of(url), FOLDS)]).text
    return score(truths, texts)[0]["all"]


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row, figures in rows.items():
        print(f"| {row} | {' | '.join(f'{figures[column]:.3f}' for column in columns)} |", flush=True)


def agreement(truths, found, field):
    """Equal but for case, spaces and punctuation. Giving nothing is right where the label gives nothing."""

    def plain(value):
        return re.sub(r"[\W_]+", "", str(value or "")[: 10 if field == "published" else None].lower())

    return mean(plain(getattr(truth, field)) == plain(found.get(truth.url, {}).get(field)) for truth in truths)


def report(truths, found):
    """`truths` is by set, and `found` by set, row and URL."""
    rows, whole = list(found["wcxb"]), [name for name in SETS if truths[name][0].text is not None]
    tables = {
        (name, row): score(truths[name], {url: page.get("text") or "" for url, page in found[name][row].items()})[0]
        for name in SETS
        for row in rows
    }
    print_table("F1", SETS, {row: {name: tables[name, row]["all"] for name in SETS} for row in rows})
    by_words = [name for name in whole if truths[name][0].metric == "words"]
    print_table(
        "shingle F1", by_words, {row: {name: tables[name, row]["(shingles)"] for name in by_words} for row in rows}
    )
    for name in ("wcxb", "daniel"):
        print_table(name, sorted({truth.kind for truth in truths[name]}), {row: tables[name, row] for row in rows})

    metadata = defaultdict(dict)
    for row in ("pagecut", "trafilatura"):
        for field in FIELDS:
            stated = [truth for truth in truths["wcxb"] if getattr(truth, field)]
            metadata[row][field] = agreement(truths["wcxb"], found["wcxb"][row], field)
            metadata[row][f"{field}, where labelled"] = agreement(stated, found["wcxb"][row], field)
    print_table("share right on wcxb", list(metadata["pagecut"]), metadata)
    types = mean(found["wcxb"]["pagecut"][truth.url]["page_type"] == truth.kind for truth in truths["wcxb"])
    print(f"\nThe page type is right for {types:.3f} of wcxb.")

    confidence = defaultdict(dict)
    for name in whole:
        pages = [found[name]["pagecut"][truth.url] for truth in truths[name]]
        f1 = [count(truth, page["text"], "words").f1 for truth, page in zip(truths[name], pages, strict=True)]
        estimates = [page["confidence"] for page in pages]
        confidence["mean confidence"][name], confidence["mean word F1"][name] = mean(estimates), mean(f1)
        confidence["rank correlation"][name] = spearmanr(estimates, f1).statistic
    print_table("confidence", whole, confidence)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the layouts and the peers' results")
    folder = parser.parse_args().cache
    pages = {name: labelled_pages(name, folder) for name in SETS}
    models = fold_models(lessons_from(pages))
    found = {
        name: own_results(pages[name], models) | {peer: results(peer, name, folder) for peer in PEERS} for name in SETS
    }
    report({name: [truth for truth, _ in pages[name]] for name in SETS}, found)
    print(f"\nWithout its stylesheets, styled scores {without_stylesheets(pages['styled'], models):.3f}.")


if __name__ == "__main__":
    main()
