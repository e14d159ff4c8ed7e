"""Seeds in YAML, whose own marks would make some seeds vanish."""

import re
from typing import Any

import yaml

from seedtopic.core.seeds import without_repeats
from seedtopic.errors import SeedTopicError

_HASHTAG = re.compile(r"[ \t]*(#\w+)")
_MARKS = (yaml.TagToken, yaml.AnchorToken, yaml.AliasToken)
_BEFORE_A_SEED = (yaml.BlockEntryToken, yaml.FlowEntryToken, yaml.FlowSequenceStartToken, yaml.ValueToken)


class _TextLoader(yaml.BaseLoader):
    """Every value stays text, so that the seeds `no` and `007` are not False and 7."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        return without_repeats((str(key), value) for key, value in self.construct_pairs(node, deep=True))


def parse_yaml(text: str) -> Any:
    try:
        for token in yaml.scan(text, _TextLoader):
            _refuse_lost_seed(token, text)
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        mark, reason = getattr(error, "problem_mark", None), getattr(error, "problem", "unreadable")
        raise _invalid(mark.line if mark else 0, reason) from None


def format_yaml(seeds: dict[str, list[str]]) -> str:
    return yaml.safe_dump(seeds, allow_unicode=True, sort_keys=False, default_flow_style=None, width=10_000)


def _refuse_lost_seed(token: Any, text: str) -> None:
    start, end, line = token.start_mark.index, token.end_mark.index, token.end_mark.line
    if isinstance(token, _MARKS):
        raise _invalid(line, f"{text[start:end]!r} would be read as a mark, not a seed")
    may_go_on = isinstance(token, _BEFORE_A_SEED) or getattr(token, "plain", False)
    if may_go_on and (hashtag := _HASHTAG.match(text, end)):
        raise _invalid(line, f"{hashtag[1]!r} would be read as a comment, not a seed")


def _invalid(lines_above: int, reason: str) -> SeedTopicError:
    return SeedTopicError(
        f"line {lines_above + 1} is not valid YAML for seeds ({reason}). Write `topic: [word, word]`, with "
        "quotes around a seed that starts with #, !, * or &, and a space after a comment's #."
    )
