"""Made-up articles that read as English prose and share hardly a phrase."""

import random

_NOUNS = """harbour pilot ferry channel beacon keeper trawler estuary marsh council quay current sandbank chart anchor
    village school market bridge engineer survey season report island reef lantern cargo timetable museum orchard"""
_ADJECTIVES = "old northern quiet busy narrow shallow local new small distant careful early second western grey"
_VERBS = "reached passed watched measured repaired described crossed followed replaced visited sheltered marked"
_LINKS = "near beyond beside before after behind"


def story(name, paragraphs=5):
    """Its paragraphs, which are always the same for one name."""
    choice = random.Random(str(name)).choice

    def thing():
        return f"the {choice(_ADJECTIVES.split())} {choice(_NOUNS.split())}"

    def clause():
        return f"{thing()} {choice(_VERBS.split())} {thing()} {choice(_LINKS.split())} {thing()}"

    return [" ".join(f"{clause()}, and {clause()}.".capitalize() for _ in range(3)) for _ in range(paragraphs)]
