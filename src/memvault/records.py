"""Plain typed values. `dataclasses` would do, but importing it costs as much as a whole write."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Self, dataclass_transform

    # A record's fields: all, the required, and those whose default is copied. Other defaults stay on the class.
    Shape = tuple[set[str], set[str], list[str]]
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform()
class Record:
    """A value whose annotated fields are its constructor's arguments."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        """Fields are ordered as in a dataclass. `kw_only` tells mypy that required ones may follow defaults."""
        inherited = sum([getattr(base, "_fields", ()) for base in reversed(cls.__bases__)], ())
        cls._fields = tuple(dict.fromkeys((*inherited, *cls.__annotations__)))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if len(args) == len(self._fields) and not kwargs:  # How the cached ones are made, by the thousand.
            self.__dict__ = dict(zip(self._fields, args))  # noqa: B905 - The lengths were just compared.
            return
        values = self.__dict__ = dict(zip(self._fields, args), **kwargs)  # noqa: B905 - The length is checked next.
        names, required, copied = _SHAPES.get(type(self)) or _shape_of(type(self))
        if len(values) != len(args) + len(kwargs) or not (names.issuperset(kwargs) and values.keys() >= required):
            raise TypeError(f"{type(self).__name__} takes {', '.join(self._fields)}")
        for name in copied:
            if name not in values:
                values[name] = getattr(self, name).copy()

    @classmethod
    def from_sparse(cls, values: dict[str, Any]) -> Self:
        """Undoes `sparse`, and keeps `values` itself. A default list or dict is shared, so it must not be changed."""
        record = object.__new__(cls)
        record.__dict__ = values
        return record

    def sparse(self) -> dict[str, Any]:
        """The fields that differ from their defaults. A cache of these loads much faster than one of all."""
        return {name: value for name, value in vars(self).items() if value != getattr(type(self), name, ...)}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.fields() == other.fields()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.fields().items())})"

    def fields(self) -> dict[str, Any]:
        """The fields by name, with any records inside them left as they are."""
        return {name: getattr(self, name) for name in self._fields}

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**self.fields(), **changes})

    def as_dict(self) -> dict[str, Any]:
        """The fields as JSON-ready data."""
        return {name: plain(value) for name, value in self.fields().items()}


_SHAPES: dict[type[Record], Shape] = {}


def _shape_of(cls: type[Record]) -> Shape:
    """Worked out on first use, since a command makes few of the records that it imports."""
    required = {name for name in cls._fields if not hasattr(cls, name)}
    copied = [name for name in cls._fields if type(getattr(cls, name, None)) in (list, dict)]
    return _SHAPES.setdefault(cls, (set(cls._fields), required, copied))


def plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.as_dict()
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    return value


class Finding(Record):
    """Something wrong in a file, and how to mend it."""

    path: str
    line: int
    code: str
    message: str
    fix: str


class Step(Record):
    """One line of a plan."""

    action: str
    path: str
    detail: str = ""


class Result(Record):
    """What an operation returns. `plan` lists the steps of a batch or a dry run."""

    plan = ()  # type: tuple[Step, ...]
