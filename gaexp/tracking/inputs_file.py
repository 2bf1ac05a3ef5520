"""The format of inputs.json, which holds a run's plug-in code and its starting weights."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BaseModel, Field
from pydantic_core import from_json, to_json

from gaexp import files

if TYPE_CHECKING:
    from gaexp.tracking.runs import StoredRun
    from gaexp.tracking.store import Store

INPUTS = "inputs.json"
ModuleName = Annotated[str, Field(pattern=r"^[\w-]+(\.[\w-]+)*$")]  # so its file stays in a folder


class Module(BaseModel):
    """One of the user's Python files."""

    is_package: bool
    digest: str
    source: str | None  # None if it holds credentials, or is not UTF-8


class Inputs(BaseModel):
    """What a run's config only names. It is empty without a plug-in or `init.run`."""

    modules: dict[ModuleName, Module] = {}
    versions: dict[str, str] = {}  # of the installed packages that the plug-ins import
    start: list[float] | None = None  # the weights that init.run gave

    def as_files(self) -> dict[str, bytes]:
        """The artifact by its name, unless it would be empty."""
        content = self.model_dump(exclude_defaults=True)
        return {INPUTS: to_json(files.stamp("inputs") | content, indent=1)} if content else {}

    @classmethod
    def of_run(cls, store: "Store", run: "StoredRun") -> Self:
        """The inputs that are stored with a run. Release 0.1.0 stored none."""
        if not store.has_artifact(run, INPUTS):
            return cls()
        source = f"{INPUTS} of run {run.id}"
        with files.opening("inputs", source):
            document = from_json(store.artifact(run, INPUTS))
            files.check_stamp(document, "inputs", source)
            return cls.model_validate(document)
