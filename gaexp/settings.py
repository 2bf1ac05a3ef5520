"""What all typed settings are made of, and how a fault in them is explained.

Networks, problems, trainers, operators and penalties declare their own settings beside their code.
The defaults and meanings are in conf/.
"""

from collections.abc import Callable, Iterable
from functools import cache, reduce
from operator import getitem
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    PrivateAttr,
    Tag,
    ValidationError,
    model_validator,
)

from gaexp import shipped
from gaexp.errors import UserError, suggest

T = TypeVar("T")


def validated_as(annotation: Any) -> GetPydanticSchema:
    """An annotation that pydantic enforces, though it is built too late for a type checker."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(annotation))


Count = Annotated[int, Field(ge=0, le=2**53)]
PositiveCount = Annotated[int, Field(ge=1, le=2**53)]
Number = Annotated[float, Field(ge=-1e30, le=1e30)]
Amount = Annotated[float, Field(ge=0, le=1e30)]
Positive = Annotated[float, Field(gt=0, le=1e30)]
Probability = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
LEAST_SQUARES = ("squared", "relative")
ROBUST_LOSSES = ("absolute", "huber")  # they grow only linearly with an outlier's miss
LOSSES = (*LEAST_SQUARES, *ROBUST_LOSSES, "worst", "cross_entropy", "error_rate", "auc")
Precision = Literal["float64", "float32"]


class UnknownKey(UserError):
    """A key that these settings do not have. In a sweep, another variant may have it."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key

    def __reduce__(self) -> tuple:
        return type(self), (self.key, str(self))


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _Explaining(ModelMetaclass):
    """Makes a constructor raise one UserError where pydantic would raise its list of faults."""

    def __call__(cls, *arguments: Any, **keys: Any) -> Any:
        fields = getattr(cls, "model_fields", {})
        if arguments:
            names = ", ".join(name for name in reversed(fields) if name != "kind")
            raise UserError(f"{cls.__name__} takes its settings by name: {names}.")
        keys = {key: as_plain_data(each) if key in fields else each for key, each in keys.items()}
        construct = super().__call__
        try:
            made = with_whole_numbers(lambda given: construct(**given), keys)
        except ValidationError as error:
            nested = flatten(default_values()) if "stop" in fields else {}
            known = [*fields, *(key for key in nested if key.partition(".")[0] in fields)]
            raise explain(error, keys, known) from None
        made.remember(keys)
        return made


class Section(BaseModel, metaclass=_Explaining):
    """A group of settings that is validated when it is made, and cannot be changed afterwards."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    def but(self, **changes: Any) -> Self:
        """A copy with these changes, validated like any new settings."""
        return type(self)(**dict(self) | changes)

    def remember(self, keys: dict[str, Any]) -> None:
        """Take note of the keys that the constructor was given, as opposed to defaults."""


class Defaulted(Section):
    """Settings that take whatever is not given from the shipped config files."""

    @classmethod
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The default of each key, which may depend on the keys that are given."""
        raise NotImplementedError

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any) -> Any:
        if not isinstance(given, dict) or cls.model_fields.keys() <= {"kind", *given}:
            return given
        defaults = cls.defaults(given)
        return {key: defaults[key] for key in cls.model_fields if key in defaults} | given


class Option(Defaulted):
    """One option of a config group, such as mutation=gaussian. `kind` is the option's name."""

    group: ClassVar[str]
    kind: str

    @classmethod
    def defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The values in this option's YAML file."""
        return default_values(cls.group, cls.option_file())[cls.group]

    @classmethod
    def option_file(cls) -> str:
        """The name of the YAML file that holds its defaults."""
        return cls.model_fields["kind"].default


@cache
def default_values(group: str = "", option: str = "", has_budget: bool = False) -> dict[str, Any]:
    """The shipped defaults with this option chosen, and as they are under stop.evaluations."""
    return shipped.defaults(group, option, stop={"evaluations": 1} if has_budget else {})


class Plain(Section):
    """An option that is told apart by `kind`, and has no defaults: a config gives every key."""

    kind: str


class Plugin(Section):
    """A user's function or class, named by `_target_`. Other keys become its keyword arguments."""

    model_config = ConfigDict(extra="allow")
    kind: Literal["own"] = "own"  # stored runs' digests include this word
    import_path: str = Field(alias="_target_")
    genes: Literal["real", "bits"] | None = None  # what an operator needs, if it cares
    _code: Any = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _refuse_kind(cls, given: Any) -> Any:
        if isinstance(given, dict) and "_target_" in given and given.get("kind", "own") != "own":
            raise ValueError(
                f"The key `kind` names a built-in option, so it cannot be passed to "
                f"'{given['_target_']}'. Remove it, or give that parameter another name."
            )
        return given

    @classmethod
    def of(cls, code: Any, **keys: Any) -> "Plugin":
        """A plug-in made from the function or class itself, which need not be importable."""
        named = code if hasattr(code, "__qualname__") else type(code)
        plugin = cls(**{"_target_": f"{named.__module__}.{named.__qualname__}"}, **keys)
        plugin._code = code
        return plugin

    @property
    def code(self) -> Any:
        """The function or class, if it was given rather than named."""
        return self._code


def _as_loss(value: Any) -> Any:
    """A built-in loss's name, or a plug-in, which in Python may be the function itself."""
    if isinstance(value, Plugin) or (isinstance(value, str) and value in (*LOSSES, "auto")):
        return value
    if callable(value):
        return Plugin.of(value)
    if isinstance(value, dict) and "_target_" in value:
        return Plugin.model_validate(value)
    raise ValueError(
        f"loss={value!r} is not allowed. It should be {', '.join(LOSSES)} or auto, or a function "
        "of your own, as in loss='{_target_:module.function}'."
    )


ChosenLoss = str | Plugin  # a Loss that has been validated
Loss = Annotated[Any, BeforeValidator(_as_loss)]


def kind_of(option: Any) -> str | None:
    """The `kind` of an option, whether it has been validated yet or not."""
    if isinstance(option, dict):
        return "own" if "_target_" in option else option.get("kind")
    return getattr(option, "kind", None)


def as_option(value: Any) -> Any:
    """In Python, an option may be given by its name alone, and a plug-in as a function."""
    if isinstance(value, str):
        return {"kind": value}
    if isinstance(value, type) and issubclass(value, Option):
        return value()
    return Plugin.of(value) if callable(value) else value


def one_of(*options: type[Section], **by_kind: type[Section]) -> GetPydanticSchema:
    """The annotation for a config group: any of these classes, told apart by their `kind`."""
    by_kind |= {option.model_fields["kind"].default: option for option in options}
    first, *rest = (Annotated[option, Tag(kind)] for kind, option in by_kind.items())
    union: Any = first
    for option in rest:
        union |= option
    return validated_as(Annotated[union, Discriminator(kind_of), BeforeValidator(as_option)])


def flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested values by their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        is_nested = isinstance(value, dict)
        flat |= flatten(value, f"{prefix}{key}.") if is_nested else {f"{prefix}{key}": value}
    return flat


def as_plain_data(value: Any) -> Any:
    """The value with Python's numbers and lists in place of NumPy's, and of tuples."""
    if isinstance(value, dict):
        return {key: as_plain_data(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain_data(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value


def with_whole_numbers(validate: Callable[[dict[str, Any]], T], given: dict[str, Any]) -> T:
    """Validate the values, and accept a float such as 4e3 where an integer is wanted.

    It is replaced in `given` too, so labels, params and stored configs all say 4000.
    """
    try:
        return validate(given)
    except ValidationError as error:
        paths = [
            _path(fault["loc"], given) for fault in error.errors() if fault["type"] == "int_type"
        ]
        values: dict[tuple, Any] = {path: reduce(getitem, path, given) for path in paths}
        whole = {k: int(v) for k, v in values.items() if isinstance(v, float) and v.is_integer()}
        if not whole:
            raise
    for (*parents, last), value in whole.items():
        reduce(getitem, parents, given)[last] = value
    return with_whole_numbers(validate, given)


def explain(error: ValidationError, given: dict[str, Any], known: Iterable[str]) -> UserError:
    """The first fault in the `given` values, under the key that the user would type."""
    faults = [(_key(fault["loc"], given, fault["type"]), fault) for fault in error.errors()]
    key, first = faults[0]
    if first["type"] == "value_error":
        return UserError(str(first["ctx"]["error"]))
    if first["type"] == "extra_forbidden":
        return UnknownKey(key, f"There is no key '{key}'. {suggest(key, set(known) - {key})}")
    if first["type"] == "missing":
        return UserError(
            f"'{key}' is not set. Add it to your config file, or start from a shipped option."
        )
    if first["type"].startswith("union_tag"):
        kinds = first["ctx"].get("expected_tags", "").replace(", 'own'", "")
        listed = f" ({kinds})" if kinds else ""
        return UserError(f"'{key}' needs a shipped `kind`{listed}, or a `_target_` of your own.")
    wanted = dict.fromkeys(
        fault["msg"].removeprefix("Input should be ") for each, fault in faults if each == key
    )
    return UserError(
        f"{key}={first['input']!r} is not allowed. It should be {' or '.join(wanted)}."
    )


def _key(location: tuple, tree: Any, fault: str) -> str:
    """The dotted key that a fault is about."""
    parts = *_path(location, tree), *([location[-1]] if fault == "missing" else [])
    return ".".join(map(str, parts))


def _path(location: tuple, tree: Any) -> tuple:
    """A fault's location, without the names that pydantic gives to the members of a union."""
    parts = []
    for part in location:
        if (isinstance(tree, dict) and part in tree) or (
            isinstance(tree, list) and isinstance(part, int)
        ):
            parts.append(part)
            tree = tree[part]
    return tuple(parts)
