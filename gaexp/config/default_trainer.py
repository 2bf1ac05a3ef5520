"""The trainer for a loss without a gradient, where the user has named none."""

from collections.abc import Sequence

from gaexp.config.composing import Composed, Composer
from gaexp.config.hydra_api import Override, parse_override

# With its usual first step, CMA-ES would move far from the selected fit and not find it again.
REFINING = ("init.selected=true", "trainer.sigma=0.002")


def with_suitable_trainer(composer: Composer, overrides: Sequence[Override]) -> Composed:
    """The config under these overrides, with CMA-ES in place of a default that would be refused.

    Like the hybrid trainer that it replaces, it then refines the fit of model selection.
    """
    composed = composer.compose(overrides)
    # These import Numba, which a typo in a command need not wait for.
    from gaexp.model_selection.auto import needs_selection
    from gaexp.objectives.losses import lacks_gradient

    config = composed.config
    is_default = all(each.key.partition(".")[0] != "trainer" for each in overrides)
    is_hybrid = composed.choices.get("trainer") == "hybrid"
    if not (is_default and is_hybrid and lacks_gradient(config.loss)):
        return composed
    refines = needs_selection(config.network, config.penalty) and config.init.selected is not False
    lines = ["trainer=cmaes", *REFINING * refines]
    return composer.compose([*overrides, *(parse_override(line) for line in lines)])
