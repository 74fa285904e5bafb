"""Words, as they are counted and scored: each Han or kana character is one."""

import re

_CJK = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_CJK}]|[^\W{_CJK}]+")
