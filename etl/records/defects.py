"""Why a capture is not sound. A defect is "kind" or "kind: detail"; docs/nightly.md says how each is told."""

from datetime import UTC, datetime, timedelta
from hashlib import sha256

# The text is the page's own, but doubtful. `is_partial` in SQL has the same list.
CUT_SHORT = "cut short"
NOT_A_GET = "not a GET"
FUTURE = "dated in the future"
UNDATED = "undated"
PARTIAL = frozenset({CUT_SHORT, NOT_A_GET, FUTURE, UNDATED})

# It is not the page, as the capture alone shows.
BOT_CHECK = "bot check"
LOGIN_WALL = "login wall"
SOFT_404 = "soft 404"
ERROR_PAGE = "error page"
WALLS = frozenset({BOT_CHECK, LOGIN_WALL, SOFT_404, ERROR_PAGE})
UNFILLED_SHELL = "unfilled shell"
LISTING = "a listing"
BY_WAY_OF_HOME = "redirect home: and on from there"

# It is not the page, as other captures show.
STAND_IN = "stand-in"
EMPTIED = "emptied"
BROKEN_OFF = "broken off"
SCRIPT_FAILED = "script failed"
REDIRECT_HOME = "redirect home"
DIVERTED = "diverted"

MISSING = frozenset({SOFT_404, REDIRECT_HOME})  # these count like a 404, as in `is_missing` in SQL
MISSING_STATUSES = (404, 410, 451)

_CLOCK_SKEW = timedelta(minutes=10)


def kind_of(defect: str | None) -> str:
    return (defect or "").partition(":")[0]


def future_defect(captured_at: datetime) -> str | None:
    return FUTURE if captured_at > datetime.now(UTC) + _CLOCK_SKEW else None


def answer_to_post(body: bytes) -> str:
    """The defect of the answer to a POST. It names what was sent, so that a replay finds the right answer."""
    return f"{NOT_A_GET}: it is the answer to a POST of {sha256(body).hexdigest()[:16]}"
