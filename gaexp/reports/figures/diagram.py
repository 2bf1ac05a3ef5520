"""A diagram of a network: its units in columns, and the connections that it uses."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gaexp.networks.connections import Connections
from gaexp.networks.model import Model
from gaexp.networks.network import Layer
from gaexp.reports.appearance import COLOURS
from gaexp.reports.figures import style
from gaexp.reports.figures.layout import add_legend

MOST_IN_COLUMN = 16
POSITIVE, NEGATIVE = COLOURS[:2]
SYMBOLS = {"sum": "Σ", "product": "Π", "sum of products": "ΣΠ"}
FILLS = ("#E8E8E8", "#F7DFA5", "#BFE6D6", "#EBCDE0", "#CBE6F7", "#DEDEB0", "#F5BFA0", "#FFFFFF")


def diagram(model: Model) -> Figure:
    """Each unit stands one column after the last of its sources. A crowded column is cut short."""
    connections = Connections.of(model)
    columns = _columns(connections, model.network.outputs)
    rows = min(MOST_IN_COLUMN, max(map(len, columns)))
    width = min(style.WIDTH, 2.1 + 0.75 * max(2, len(columns)))
    figure, ((axes,),) = style.panels(1, 1, 1.5 + 0.25 * rows, width)
    places: dict[int, tuple[int, float]] = {}
    for x, nodes in enumerate(columns):
        shown = sorted(sorted(nodes, key=lambda n: -connections.influences[n])[:MOST_IN_COLUMN])
        places |= {node: (x, (i + 0.5) / len(shown)) for i, node in enumerate(shown)}
        if hidden := len(nodes) - len(shown):
            axes.text(x, 1.01, f"{hidden:,}\nmore", ha="center", va="top", size=7)
    _draw_connections(axes, connections, places)
    _draw_nodes(axes, model, places)
    axes.set(xlim=(-0.15, len(columns) - 0.85), ylim=(1, 0))
    axes.set_axis_off()
    handles, labels = axes.get_legend_handles_labels()
    signs = [Line2D([], [], color=POSITIVE), Line2D([], [], color=NEGATIVE, dashes=(4, 1.5))]
    add_legend(figure, [*handles, *signs], [*labels, "positive", "negative"], 3)
    return figure


def _columns(connections: Connections, outputs: int) -> list[list[int]]:
    """The nodes that lead to an output, column by column. The outputs are alone in the last."""
    depths = np.zeros(len(connections.influences), int)
    for unit in np.unique(connections.targets):
        depths[unit] = 1 + depths[connections.sources[connections.targets == unit]].max()
    depths[-outputs:] = max(1, depths.max())
    live = np.flatnonzero(connections.influences)
    return [live[depths[live] == depth].tolist() for depth in np.unique(depths[live])]


def _draw_connections(
    axes: Axes, connections: Connections, places: dict[int, tuple[int, float]]
) -> None:
    sources, targets, weights, _ = connections
    shown = np.isin(sources, list(places)) & np.isin(targets, list(places))
    if not shown.any():
        return
    sources, targets, weights = sources[shown], targets[shown], weights[shown]
    along = np.linspace(0, 1, 25)
    curves = []
    for source, target in zip(sources, targets, strict=True):
        curve = np.linspace(places[source], places[target], len(along))
        if curve[-1, 0] - curve[0, 0] > 1:  # it bows, so as not to seem to touch what it passes
            curve[:, 1] += np.copysign(0.5, 0.5 - curve[:, 1].mean() - 1e-9) * along * (1 - along)
        curves.append(curve)
    # Weights can only be compared within a layer.
    depths = np.array([places[target][0] for target in targets])
    sizes = np.abs(weights)
    for depth in np.unique(depths):
        sizes[depths == depth] /= sizes[depths == depth].max()
    faintest = 0.6 if len(curves) < 60 else 0.1
    lines = LineCollection(
        curves,
        colors=[POSITIVE if weight > 0 else NEGATIVE for weight in weights],
        linestyles=["solid" if weight > 0 else (0, (4, 1.5)) for weight in weights],
        linewidths=0.4 + 1.2 * sizes,
        alpha=faintest + (0.9 - faintest) * sizes**2,
    )
    axes.add_collection(lines)


def _draw_nodes(axes: Axes, model: Model, places: dict[int, tuple[int, float]]) -> None:
    network, kinds = model.network, defaultdict(list)
    layers = [layer for layer in network.layers for _ in range(layer.units)]
    firsts = np.array([first for first, _ in network.numbered_layers()])
    owners = firsts[network.positions[:, 0]] + network.positions[:, 1]
    numbers = dict(zip(owners, model.numbers, strict=False))  # a form's numbers are units too
    for node, place in places.items():
        if node < network.inputs:
            axes.plot(*place, "ko", ms=4)
            _write_beside(axes, _input_name(model, node), place, -1)
        elif (layer := layers[node - network.inputs]).terms:
            kinds[_kind_of(layer)].append(place)
        else:
            axes.plot(*place, "kD", ms=4, mfc="white")
            _write_beside(axes, numbers.get(node, "constant"), place, -1)
    for index, ((label, symbol), points) in enumerate(kinds.items()):
        marker, fill = "o" if symbol == "Σ" else "s", FILLS[index % len(FILLS)]
        x, y = np.transpose(points)
        axes.plot(x, y, marker, ms=11, mfc=fill, mec="black", mew=0.6, clip_on=False, label=label)
        for point in points:
            axes.text(*point, symbol, ha="center", va="center_baseline", size=7)
    names = model.classes[-network.outputs :] or [target.name for target in model.targets]
    if len(model.classes) == 2:  # one output scores the second class
        names = [f"{model.targets[0].name} = {name}" for name in names]
    for node, name in enumerate(names, network.inputs + len(layers) - network.outputs):
        if node in places:
            _write_beside(axes, name, places[node], 1)


def _write_beside(axes: Axes, name: str, place: tuple[int, float], side: int) -> None:
    text, align = style.fitted(name, 18), "left" if side > 0 else "right"
    axes.annotate(
        text, place, (8 * side, 0), textcoords="offset points", ha=align, va="center", size=7
    )


def _input_name(model: Model, node: int) -> str:
    feature = model.scaling.features[node]
    column = model.inputs[feature.column]
    return column.name + ("" if feature.label is None else f" = {column.labels[feature.label]}")


def _kind_of(layer: Layer) -> tuple[str, str]:
    """The units' description, such as `sum, tanh`, and their symbol."""
    kind = "sum of products" if any(len(term) > 1 for term in layer.terms) else layer.kind
    activation = getattr(layer.activation, "import_path", layer.activation)
    return kind if activation == "linear" else f"{kind}, {activation}", SYMBOLS[kind]
