"""How a backfill grows, and what repeating and re-extracting it cost.

python -m bench.backfill scale [SMALL LARGE]    under the markup reader
python -m bench.backfill rendered [PAGES]
"""

import statistics
import sys

from bench.inputs import large_archive
from bench.measuring import PAGECUT, measure, new_home
from tests.support.rows import query

TABLE_BYTES = """
    SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = 'pagecut'::regnamespace AND relkind = 'r'
"""


def backfill(count: int, *options: str, reextract: bool = False) -> tuple[float, float]:
    """Return its seconds and its peak megabytes, all processes together but PostgreSQL."""
    warc = large_archive(count)
    with new_home() as home:
        first = measure(PAGECUT, "run", warc, *options, memory=True)
        peak = max(map(sum, first.samples))
        [(database,)], store = query(TABLE_BYTES), sum(file.stat().st_size for file in home.glob("store/*/*/*"))
        print(f"{count:,} pages: {first.seconds:.1f} s, {count / first.seconds:.1f} a second, peak {peak:.0f} MB")
        print(f"  {dict(query('SELECT status, count(*) FROM outcomes GROUP BY 1'))}")
        print(f"  bytes a page: database {database / count:,.0f}, store {store / count:,.0f}")
        workers = [max(sample[1:]) for sample in first.samples if sample[1:]]
        fifths = [workers[n * len(workers) // 5 : (n + 1) * len(workers) // 5] or [0] for n in range(5)]
        levels = ", ".join(f"{statistics.median(fifth):.0f}" for fifth in fifths)
        print(f"  largest worker, MB: peak {max(workers):.0f}; median in each fifth of the run {levels}")
        again = measure(PAGECUT, "run", warc, *options).seconds
        print(f"  repeated: {again:.1f} s, {again / first.seconds:.1%} of the first", flush=True)
        if reextract:
            anew = measure(PAGECUT, "reextract", "--granularity", "fine").seconds
            print(f"  re-extracted: {anew:.1f} s, {first.seconds / anew:.1f}x as fast")
    return first.seconds, peak


def scale(small: int = 5_000, large: int = 50_000) -> None:
    before, after = (backfill(count, "--reader", "markup") for count in (small, large))
    print(f"time grew {after[0] / before[0]:.1f}x, and peak memory {after[1] / before[1]:.2f}x")


def rendered(count: int = 10_000) -> None:
    backfill(count, reextract=True)


if __name__ == "__main__":
    {"scale": scale, "rendered": rendered}[sys.argv[1]](*map(int, sys.argv[2:]))
