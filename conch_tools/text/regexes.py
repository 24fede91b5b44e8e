"""Regular expressions that are compiled when first used. Most notes need few of them, and each takes a millisecond."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(re.compile(self.pattern), name))
        return getattr(self, name)


def lazy_regex(pattern: str) -> re.Pattern[str]:
    return cast("re.Pattern[str]", _LazyPattern(pattern))
