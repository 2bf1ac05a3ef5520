"""One training's settings and their allowed values. conf/ holds the defaults and meanings."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    GetPydanticSchema,
    Tag,
    model_validator,
)

from gaexp import limits
from gaexp.units import ACTIVATIONS, UNIT_KINDS


def _validated_as(kind: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(kind))


Count = Annotated[int, Field(ge=0, le=2**53)]
PositiveCount = Annotated[int, Field(ge=1, le=2**53)]
Amount = Annotated[float, Field(ge=0, le=1e30)]
Positive = Annotated[float, Field(gt=0, le=1e30)]
Probability = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Sizes = Annotated[
    list[Annotated[int, Field(ge=1, le=limits.WEIGHTS)]],
    BeforeValidator(lambda value: [value] if isinstance(value, int) else value),
]
ActivationName = Annotated[str, _validated_as(Literal[*ACTIVATIONS])]
UnitKindName = Annotated[str, _validated_as(Literal[*UNIT_KINDS])]
Loss = Literal["squared", "relative", "cross_entropy"]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Plugin(Section):
    """A user's own function or class. The other keys become its keyword arguments."""

    model_config = ConfigDict(extra="allow")
    kind: Literal["own"] = "own"
    import_path: str = Field(alias="_target_")
    genes: Literal["real", "bits"] | None = None  # what an operator needs, if it cares


def _kind(value: Any) -> str | None:
    if isinstance(value, dict):
        return "own" if "_target_" in value else value.get("kind")
    return getattr(value, "kind", None)


def one_of(**sections: type[Section]) -> GetPydanticSchema:
    """A group's options, told apart by their `kind` key."""
    first, *rest = (Annotated[section, Tag(kind)] for kind, section in sections.items())
    options: Any = first
    for option in rest:
        options |= option
    union = Annotated[options, Discriminator(_kind)]
    return _validated_as(union)


class Plain(Section):
    """An option with nothing to set."""

    kind: str


class LayerSpec(Section):
    name: str
    kind: UnitKindName = "sum"
    units: Sizes | Literal["outputs", "auto"] = [1]
    times: PositiveCount = 1
    sources: list[str] | None = None
    owns: str | None = None
    order: Annotated[int, Field(ge=1, le=8)] = 2
    activation: ActivationName | Literal["auto"] | Plugin = "linear"
    bias: bool | float = True
    weights: list[float | None] | list[list[float | None]] | None = None


class NetworkSpec(Section):
    model_config = ConfigDict(extra="allow")  # a network's own knobs, which its layers refer to
    hidden: Sizes | Literal["auto"] = []
    layers: Annotated[list[LayerSpec], Field(min_length=1)]
    inputs: PositiveCount | None = None
    weight_range: Positive
    exponent_range: Positive
    scale_inputs: bool
    scale_targets: bool
    powers: Literal["positive", "signed", "none"]
    standard_logs: bool
    any_family: bool = False


class Bits(Section):
    kind: Literal["binary", "gray"]
    bits: Annotated[int, Field(ge=1, le=52)]  # a float64 holds each gene exactly


class Real(Section):
    kind: Literal["real"]
    mean: Annotated[float, Field(ge=-1e30, le=1e30)]
    std: Amount
    exponent_scale: Positive
    bounded: bool


class Rank(Plain):
    share: Annotated[float, Field(gt=0, le=0.5)]


class Roulette(Plain):
    normalisation: Literal["rank", "norm"]


class Tournament(Plain):
    size: Annotated[int, Field(ge=1, le=limits.POPULATION)]


class Crossover(Plain):
    probability: Probability


class Blend(Crossover):
    alpha: Annotated[float, Field(ge=0, le=10)]


class Mutation(Plain):
    rate: Probability


class Gaussian(Mutation):
    mean: Annotated[float, Field(ge=-1e30, le=1e30)]
    std: Amount


class Adjacent(Plain):
    strength: Amount
    epsilon: Positive


class WeightDecay(Plain):
    strength: Amount | Literal["auto"]


class Gradient(Plain):
    optimizer: Literal["gd", "adam", "lm"]
    iterations: Annotated[int, Field(ge=1, le=limits.ITERATIONS)] | None
    learning_rate: Positive
    momentum: Fraction
    rate_decay: Amount
    patience: PositiveCount | Literal["auto"]
    jog: Amount
    jogs: Count
    restarts: Count
    start: Literal["small", "range"]


class Hybrid(Gradient):
    polish: Annotated[int, Field(ge=1, le=limits.POPULATION)]


class Cmaes(Plain):
    sigma: Positive


class Stop(Section):
    error: Amount | None
    stall: PositiveCount | None
    tolerance: Amount
    evaluations: PositiveCount | None
    seconds: Positive | None


class Init(Section):
    weights: list[float] | None
    run: str | None
    fit: bool
    share: Annotated[float, Field(gt=0, le=1)]
    spread: Amount


ENCODINGS = one_of(binary=Bits, gray=Bits, real=Real)
SELECTIONS = one_of(rank=Rank, ratio=Plain, roulette=Roulette, tournament=Tournament, own=Plugin)
CROSSOVERS = one_of(
    two_point=Crossover, one_point=Crossover, uniform=Crossover, blend=Blend, none=Plain, own=Plugin
)
MUTATIONS = one_of(bit_flip=Mutation, gaussian=Gaussian, none=Mutation, own=Plugin)
PENALTIES = one_of(none=Plain, adjacent=Adjacent, weight_decay=WeightDecay, own=Plugin)
TRAINERS = one_of(ga=Plain, bp=Gradient, hybrid=Hybrid, cmaes=Cmaes)


def genes_needed(operator: dict[str, Any]) -> str | None:
    """Whether an encoding has, or an operator needs, 'bits' or 'real' genes."""
    bits, real = ("binary", "gray", "bit_flip"), ("real", "gaussian", "blend")
    kind = operator.get("kind")
    return "bits" if kind in bits else "real" if kind in real else operator.get("genes")


class Settings(Section):
    population: Annotated[int, Field(ge=2, le=limits.POPULATION)]
    generations: Annotated[int, Field(ge=1, le=limits.GENERATIONS)]
    elitism: Count
    precision: Literal["float64", "float32"]
    loss: Loss | Literal["auto"]
    solve_output: bool | Literal["auto"]
    ridge: Amount
    stop: Stop
    init: Init
    network: NetworkSpec
    encoding: Annotated[Any, ENCODINGS]
    selection: Annotated[Any, SELECTIONS]
    crossover: Annotated[Any, CROSSOVERS]
    mutation: Annotated[Any, MUTATIONS]
    penalty: Annotated[Any, PENALTIES]
    trainer: Annotated[Any, TRAINERS]

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        groups, encoding, trainer = dict(self), self.encoding, self.trainer
        for group in ("crossover", "mutation"):
            needed = genes_needed(dict(groups[group]))
            if needed and needed != genes_needed(dict(encoding)):
                cure = "encoding=real" if needed == "real" else "encoding=binary or encoding=gray"
                raise ValueError(
                    f"{group}={groups[group].kind} does not work on encoding={encoding.kind}. "
                    f"Use {cure}, or another {group}."
                )
        if self.elitism >= self.population:
            raise ValueError(
                f"elitism={self.elitism} leaves no room for children in "
                f"population={self.population}. Lower elitism."
            )
        if trainer.kind == "cmaes" and self.population < 4:
            raise ValueError("trainer=cmaes needs at least four individuals. Raise population.")
        steps = any(layer.activation == "step" for layer in self.network.layers)
        if steps and isinstance(trainer, Gradient):
            raise ValueError(
                f"trainer={trainer.kind} needs a gradient, and the step activation has none. "
                "Use trainer=ga, or another activation."
            )
        budget = self.stop.evaluations
        if budget is not None and trainer.kind != "bp" and budget < self.population:
            raise ValueError(
                f"stop.evaluations={budget} does not cover one generation of "
                f"population={self.population}. Raise the budget."
            )
        if (self.init.weights is not None) + (self.init.run is not None) + self.init.fit > 1:
            raise ValueError("Set only one of init.weights, init.run and init.fit.")
        return self
