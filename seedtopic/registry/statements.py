"""A gin config as a flat list of statements, each with the place where it was written."""

import io
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gin import config_parser

from seedtopic.errors import SeedTopicError, did_you_mean

_INSTALL_FOLDER = Path(__file__).parents[2]
_SYNTAX = "Write Component.parameter = value, with text values in quotes."


@dataclass(frozen=True)
class Statement:
    """An import, a macro or a binding. It is plain data, so a worker needs none of the config's files."""

    place: str
    text: str
    scope: str = ""
    target: str = ""
    """`Component.parameter`, for a binding."""
    references: tuple[str, ...] = ()
    file: str = ""
    """The config that holds it, if any."""


def read_config(file: Path, including: tuple[Path, ...] = ()) -> list[Statement]:
    """The statements of a file, with those of its includes in their place."""
    if file.resolve() in including:
        raise SeedTopicError(f"Config {file} includes itself.")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SeedTopicError(f"Cannot read the config {file} as UTF-8 text: {error}.") from None
    return list(_parse(text, f"Config {file}, line {{}}", file.parent, (*including, file.resolve())))


def read_bindings(bindings: Sequence[str]) -> list[Statement]:
    found: list[Statement] = []
    for binding in bindings:
        place = f"Binding {binding!r}".replace("{", "{{").replace("}", "}}")
        found += _parse(binding.strip(), place, Path(), ())
    return found


class _Verbatim(str):
    def __repr__(self) -> str:
        return str(self)


class _Transcriber(config_parser.ParserDelegate):
    """Keeps references and macros as text, so that reading a config runs nothing."""

    def __init__(self) -> None:
        self.references: list[str] = []

    def configurable_reference(self, name: str, evaluate: bool) -> str:
        self.references.append(name)
        return _Verbatim(f"@{name}()" if evaluate else f"@{name}")

    def macro(self, name: str) -> str:
        return _Verbatim(f"%{name}")


def _parse(text: str, place: str, folder: Path, including: tuple[Path, ...]) -> Iterator[Statement]:
    transcriber = _Transcriber()
    try:
        for parsed in config_parser.ConfigParser(io.StringIO(text), transcriber):
            here = place.format(parsed.location.line_num)
            if isinstance(parsed, config_parser.IncludeStatement):
                yield from read_config(_find_include(parsed.filename, folder, here), including)
            elif isinstance(parsed, config_parser.ImportStatement):
                yield Statement(here, parsed.format())
            elif isinstance(parsed, config_parser.BindingStatement):
                key = "/".join(filter(None, [parsed.scope, parsed.selector]))
                key += f".{parsed.arg_name}" if parsed.arg_name else ""
                target = f"{parsed.selector.rpartition('.')[2]}.{parsed.arg_name}" if parsed.arg_name else ""
                references = tuple(transcriber.references)
                file = str(including[-1]) if including else ""
                yield Statement(here, f"{key} = {parsed.value!r}", parsed.scope, target, references, file)
                transcriber.references.clear()
    except SyntaxError as error:
        raise SeedTopicError(f"{place.format(error.lineno)}: cannot read this. {_SYNTAX}") from None
    except tokenize.TokenError as error:
        raise SeedTopicError(
            f"{place.format(error.args[1][0])}: a bracket or quote is open. {_SYNTAX}"
        ) from None


def _find_include(name: str, folder: Path, place: str) -> Path:
    """Ours come first, so that no file in the working directory can stand in for a shipped config."""
    roots = [_INSTALL_FOLDER] if name.startswith("seedtopic/") else [folder, Path()]
    for root in roots:
        if (root / name).is_file():
            return root / name
    beside = (file.name for file in (roots[0] / name).parent.glob("*.gin"))
    raise SeedTopicError(f"{place}: there is no file {name!r}.{did_you_mean(Path(name).name, beside)}")
