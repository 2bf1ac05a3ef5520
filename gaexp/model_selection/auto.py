"""The settings that may be left at `auto`, and filling them in."""

from gaexp.settings import NetworkSpec, Plain, Settings, WeightDecay


def chooses_decay(settings: Settings) -> bool:
    return isinstance(settings.penalty, WeightDecay) and settings.penalty.strength == "auto"


def needs_choice(settings: Settings) -> bool:
    return (
        settings.network.hidden == "auto" or settings.network.any_family or chooses_decay(settings)
    )


def sized(spec: NetworkSpec, hidden: list[int]) -> NetworkSpec:
    layers = [layer.but(units=hidden) if layer.units == "auto" else layer for layer in spec.layers]
    return spec.but(layers=layers, hidden=hidden)


def with_decay(settings: Settings, strength: float) -> Settings:
    if not chooses_decay(settings):
        return settings
    return settings.but(
        penalty=WeightDecay(kind="weight_decay", strength=strength)
        if strength
        else Plain(kind="none")
    )


def trial_settings(settings: Settings) -> Settings:
    """These settings with something in place of each `auto`."""
    spec = settings.network
    return with_decay(settings, 0).but(
        network=sized(spec, [1] if spec.hidden == "auto" else spec.hidden)
    )
