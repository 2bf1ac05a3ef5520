"""One point of a sweep: a config that is run once for each of its seeds."""

import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import yaml

from gaexp import plugins
from gaexp.config.overrides import escaped
from gaexp.errors import Unsuitable, UserError
from gaexp.problems.settings import Splits
from gaexp.settings import Plugin, Section, flatten
from gaexp.tasks.settings import TaskSettings

if TYPE_CHECKING:  # these import NumPy and Numba, which a typo in a command need not wait for
    from gaexp.config.schema import Config
    from gaexp.problems.problem import Problem
    from gaexp.tasks.task import Task
    from gaexp.trainers.trainer import Trainer
    from gaexp.training import AnySetup

LONGEST_PARAM = 6000  # MLflow's limit; the config artifact holds every value whole
# These keys change no run's result, or do so only through the rows.
NOT_IN_DIGEST = ("problem", "seed", "repeats", "workers", "resume", "skip_unsuitable", "tracking")
_LOG = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Variant:
    """A config with a label. It loads its data when that is first needed."""

    label: str
    varied: tuple[str, ...]  # the swept keys that apply to it
    config: "Config"
    tree: dict[str, Any]  # the resolved config, without credentials
    choices: dict[str, str]  # each group's option
    # The problems loaded so far, with their digests. A sweep's variants share them.
    loaded: dict[str, tuple["Problem | Task", str]] = field(default_factory=dict, repr=False)

    @property
    def seeds(self) -> range:
        """The seeds of its runs."""
        return range(self.config.seed, self.config.seed + self.config.repeats)

    @property
    def problem(self) -> "Problem | Task":
        """Its rows, or the task that takes their place."""
        return self.load()[0]

    @property
    def data_digest(self) -> str:
        """Equal for two variants only if their rows and splits are."""
        return self.load()[1]

    def load(self, last_read: dict[str, Any] | None = None) -> tuple["Problem | Task", str]:
        """Its problem and that problem's digest. `last_read` is as in `problems.table.load`."""
        from gaexp.networks.typed_form import columns_used
        from gaexp.problems import catalogue
        from gaexp.tasks import catalogue as tasks

        formulas = self.config.network.formulas
        if (key := repr((self.config.problem, formulas))) not in self.loaded:
            for plugin in _plugins_in(self.config.problem):
                plugins.refresh(plugin)
            uses = partial(columns_used, formulas) if formulas else None
            settings = self.config.problem
            problem = (
                tasks.load(settings)
                if isinstance(settings, TaskSettings)
                else catalogue.load(settings, uses=uses, last_read=last_read)
            )
            self.loaded[key] = problem, problem.digest()[:24]
        return self.loaded[key]

    def in_fold(self, fold: int) -> "Variant":
        """This variant, tested on one of its problem's folds."""
        config, tree = self.config, self.tree
        return replace(
            self,
            config=config.model_copy(update={"problem": config.problem.but(fold=fold)}),
            tree=tree | {"problem": tree["problem"] | {"fold": fold}},
        )

    @cached_property
    def digests(self) -> dict[str, str]:
        """Its digests, by the names of their tags.

        A fold also has those of the first fold, by which a report knows the runs that it may pool.
        """
        own = {"config_digest": self.digest, "data_digest": self.data_digest}
        if not (isinstance(self.config.problem, Splits) and self.config.problem.fold):
            return own
        first = self.in_fold(1)
        return own | {"folds_config_digest": first.digest, "folds_data_digest": first.data_digest}

    def setup(self) -> "AnySetup":
        """Everything needed to train it. Its seeds can share one."""
        return replace(self.config.setup(self.problem), trainer=self._trainer)

    def for_another_process(self) -> "Variant":
        """A copy without data or credentials, which holds the weights that init.run names."""
        config = self.config.but(tracking=self.config.tracking.but(uri=None), trainer=self._trainer)
        return replace(self, config=config, loaded={})

    @cached_property
    def memory(self) -> int:
        """Roughly how many bytes one of its runs needs."""
        return self.setup().memory

    @cached_property
    def _trainer(self) -> "Trainer":
        """The trainer, with the weights of the run that init.run names."""
        config, init = self.config, self.config.trainer.init
        if init.run is None:
            return config.trainer
        from gaexp.networks.wiring import weights_within
        from gaexp.tracking.models import open_model

        # Only its weights are used, so none of its code is imported.
        model = open_model(init.run, config.tracking.uri, allow_code=True, as_start=True)
        objective = config.setup(self.problem).objective
        weights = weights_within(objective.network, model)
        if weights is None or model.scaling != objective.scaling:
            other = "another scaling of its inputs" if model.is_policy else "other training rows"
            raise UserError(
                f"init.run={init.run} has another network or {other}. Use the problem and network "
                "settings of that run."
            )
        return config.trainer.but(init=init.but(weights=weights, run=None))

    @cached_property
    def digest(self) -> str:
        """Equal for two variants only if the same seed gives both the same result.

        Stored runs are resumed by it, so a new key may enter it only where it departs from what
        earlier releases did.
        """
        from gaexp.model_selection.auto import needs_selection

        config, trainer = self.config, self._trainer
        values = {key: value for key, value in config if key not in NOT_IN_DIGEST}
        code = [each for plugin in _plugins_in(config) for each in plugins.refresh(plugin)]
        settings = {key: _dumped(value) for key, value in values.items()}
        if not config.network.formulas:
            del settings["network"]["formula"], settings["network"]["bounds"]
        if config.islands.count == 1:
            del settings["islands"]
        settings["trainer"] = {key: _dumped(value) for key, value in trainer if key not in values}
        selects_model = needs_selection(config.network, config.penalty)
        if settings["trainer"].get("library"):  # CMA-ES as release 0.1.0 ran it
            del settings["trainer"]["library"], settings["trainer"]["restarts"]
        starts_afresh = selects_model and not trainer.starts_from_selection
        settings["init"] = trainer.init.model_dump(
            exclude={"run"} if starts_afresh else {"run", "selected"}
        )
        # The model keeps these rules for new rows, so they are part of the result.
        table_format = getattr(self.problem, "table_format", None)
        if table_format and table_format.unusual_rules:
            settings["reading"] = table_format.unusual_rules
        content = json.dumps([self.data_digest, settings, code], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:24]

    @cached_property
    def _without_seed(self) -> dict[str, Any]:
        return {key: value for key, value in self.tree.items() if key != "seed"}

    @cached_property
    def params(self) -> dict[str, str]:
        """Every key but the seed, and each group's option, as MLflow's params."""
        values = flatten(self._without_seed) | self.choices
        texts = {
            key: json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)
            for key, value in values.items()
        }
        return {key: text[:LONGEST_PARAM] for key, text in texts.items()}

    @cached_property
    def _yaml(self) -> str:
        return yaml.safe_dump(escaped(self._without_seed), sort_keys=False, allow_unicode=True)

    def yaml(self, seed: int) -> str:
        """The resolved config of the run with this seed."""
        return f"seed: {seed}\n{self._yaml}"


def checked(variants: list[Variant]) -> list[Variant]:
    """Load each variant's data and code, and refuse now whatever would fail later.

    It gives the variants to run, which are all of them unless `skip_unsuitable` leaves some out.
    """
    kept, refusals, last_read = [], [], dict[str, Any]()
    for variant in variants:
        try:
            variant.load(last_read)
            _ = variant.digests  # taken now, as the plug-ins' files may change during the sweep
            variant.setup().check()
            kept.append(variant)
        except UserError as error:
            refusals.append(f"{variant.label}: {error}" if len(variants) > 1 else str(error))
            if not (isinstance(error, Unsuitable) and variant.config.skip_unsuitable):
                raise UserError(refusals[-1]) from None
    if not kept:
        raise UserError(refusals[0])
    if refusals:
        _LOG.info(f"Left out {len(refusals)} of {len(variants)} variants, such as {refusals[0]}")
    return kept


def _dumped(value: Any) -> Any:
    return value.model_dump(warnings=False) if isinstance(value, Section) else value


def _plugins_in(value: Any, seen: set[int] | None = None) -> Iterator[Plugin]:
    """Each plug-in once, though a trainer holds the same operators as its config."""
    seen = set() if seen is None else seen
    if isinstance(value, Plugin) and id(value) not in seen:
        seen.add(id(value))
        yield value
    elif isinstance(value, list | Section):
        for each in value if isinstance(value, list) else dict(value).values():
            yield from _plugins_in(each, seen)
