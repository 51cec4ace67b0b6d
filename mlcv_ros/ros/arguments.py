"""Parameter files and -p arguments, as people write them, made fit for ROS's strict parser."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import yaml

from mlcv_ros.errors import InputError, reading

_INT, _FLOAT = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"


def tidied(arguments: list[str], scratch: Path) -> tuple[list[str], dict[Path, set[str]]]:
    """The arguments, with each file copied into `scratch`; and the names that each file sets."""
    tidy, names = list(arguments), {}
    for place, (flag, value) in enumerate(pairwise(arguments), start=1):
        if flag == "--params-file":
            path, copy = Path(value).expanduser(), scratch / f"{place}.yaml"
            with reading("parameter file", path):
                document = _parsed(path.read_bytes())
                names[path] = set(_names(document))
            copy.write_text(yaml.serialize(document, allow_unicode=True), "utf-8")
            tidy[place] = str(copy)
        elif flag in ("-p", "--param") and ":=[" in value:
            name, _, text = value.partition(":=")
            with reading(f"list for {name}"):
                tidy[place] = f"{name}:={yaml.serialize(_parsed(text)).strip()}"
    return tidy, names


def _parsed(text: str | bytes) -> yaml.Node:
    try:
        document = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}{error.problem}") from error
    if document is None:
        raise InputError("it is empty")
    _unify_numbers(document)
    return document


def _unify_numbers(node: yaml.Node) -> None:
    """ROS refuses a list such as [0, -0.5], in which whole numbers stand beside others."""
    if isinstance(node, yaml.MappingNode):
        for _, value in node.value:
            _unify_numbers(value)
    elif isinstance(node, yaml.SequenceNode) and {i.tag for i in node.value} == {_INT, _FLOAT}:
        for item in node.value:
            item.tag, item.value = _FLOAT, item.value + ".0" * (item.tag == _INT)


def _names(node: yaml.Node, prefix: str | None = None) -> Iterator[str]:
    """Dotted names, under whichever node. `prefix` is None until ros__parameters."""
    if not isinstance(node, yaml.MappingNode):
        if prefix is None:
            raise InputError("its values must stand under `captioner:` and then `ros__parameters:`")
        yield prefix[:-1]
        return
    for key, value in node.value:
        inside = "" if key.value == "ros__parameters" else None
        yield from _names(value, inside if prefix is None else f"{prefix}{key.value}.")
