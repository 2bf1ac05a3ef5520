"""The trainer for a loss without a gradient, where the user has named none."""

from collections.abc import Sequence

from gaexp.config.composing import Composed, Composer
from gaexp.config.hydra_api import Override, parse_override


def with_suitable_trainer(composer: Composer, overrides: Sequence[Override]) -> Composed:
    """The config under these overrides, with CMA-ES in place of a default that would be refused.

    Like the hybrid trainer that it replaces, it then refines the fit of model selection.
    """
    composed = composer.compose(overrides)
    from gaexp.objectives.losses import lacks_gradient  # it imports NumPy, which a typo need not

    keys = {each.key for each in overrides}
    is_default = all(key.partition(".")[0] != "trainer" for key in keys)
    is_hybrid = composed.choices.get("trainer") == "hybrid"
    if not (is_default and is_hybrid and lacks_gradient(composed.config.loss)):
        return composed
    lines = ["trainer=cmaes"]
    if composed.config.init.selected == "auto":
        lines.append("init.selected=true")
    return composer.compose([*overrides, *(parse_override(line) for line in lines)])
