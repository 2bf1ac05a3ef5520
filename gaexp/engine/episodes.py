"""Playing a population's episodes in a simulator, a tile of them at a time.

A weight is one vector, so each lane is one individual, and plays as many episodes at once as a
tile has vectors. When they have all ended, the lane takes the next ones that are waiting. A short
episode thus costs only its own steps, and no reward depends on which lane played it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.extending import intrinsic

from gaexp.engine.elementary import at_least, if_above, times_plus
from gaexp.engine.forward import forward, zero_tile
from gaexp.engine.jit import kernel, part
from gaexp.engine.lanes import Lanes
from gaexp.engine.policies import Policy
from gaexp.engine.simulators import SIMULATORS, Simulator
from gaexp.engine.tiles import VECTORS, aligned_zeros, any_below, load, store, vector_lanes

# The rows of an Arena's `tiles`.
ACTION, REWARD, GOES_ON, TOTAL, STEPS_LEFT, STATE = range(6)
OBSERVATION = STATE + max(each.variables for each in SIMULATORS.values())


class Arena(NamedTuple):
    """A simulator with a policy and its working memory. Each thread needs its own."""

    policy: Policy
    simulator: int  # its place in SIMULATORS
    is_discrete: bool
    most_steps: int
    tiles: np.ndarray
    turns: np.ndarray  # what each lane is playing, counted as in `play`; -1 for nothing


def arena(policy: Policy, name: str, observations: int, is_discrete: bool, steps: int) -> Arena:
    """Fresh working memory for playing episodes of at most `steps` in the named simulator."""
    values = policy.machine.values
    tiles = aligned_zeros((OBSERVATION + observations, values.shape[1]), values.dtype)
    turns = np.empty(vector_lanes(values), np.int64)
    return Arena(policy, list(SIMULATORS).index(name), is_discrete, steps, tiles, turns)


@kernel
def play(
    a: Arena, weights: np.ndarray, starts: np.ndarray, rewards: np.ndarray, record: np.ndarray
) -> None:
    """Fill individuals × start states with total rewards. One is NaN if an action was not finite.

    As far as `record` has rows, it gets the first lane's `tiles` after each step.
    """
    tiles, lanes = a.tiles, len(a.turns)
    groups = -(-len(starts) // VECTORS)  # a turn is one individual on one group of start states
    waiting = playing = step = 0
    store(tiles, STEPS_LEFT, zero_tile(a.policy.machine))
    for lane in range(lanes):
        a.turns[lane] = -1
    while True:
        for lane in range(lanes):
            if _is_playing(a, lane):
                continue
            if a.turns[lane] >= 0:
                _collect(a, lane, rewards[a.turns[lane] // groups], a.turns[lane] % groups)
                a.turns[lane], playing = -1, playing - 1
            if waiting < len(weights) * groups:
                _begin(a, lane, weights[waiting // groups], starts, waiting % groups)
                a.turns[lane], playing, waiting = waiting, playing + 1, waiting + 1
        if not playing:
            return
        has_ended = False
        while not has_ended:
            has_ended = _take_step(a)
            for row in range(record.shape[1] if step < len(record) else 0):
                record[step, row] = tiles[row, 0]
            step += 1


@part
def _is_playing(a: Arena, lane: int) -> bool:
    steps = 0.0
    for vector in range(VECTORS):
        steps += a.tiles[STEPS_LEFT, vector * len(a.turns) + lane]
    return steps > 0


@part
def _begin(a: Arena, lane: int, weights: np.ndarray, starts: np.ndarray, group: int) -> None:
    m = a.policy.machine
    for j in range(len(weights)):
        m.table[m.places[j], lane] = weights[j]
    for vector in range(min(VECTORS, len(starts) - group * VECTORS)):
        place = vector * len(a.turns) + lane
        a.tiles[TOTAL, place], a.tiles[STEPS_LEFT, place] = 0, a.most_steps
        for variable in range(starts.shape[1]):
            a.tiles[STATE + variable, place] = starts[group * VECTORS + vector, variable]


@part
def _collect(a: Arena, lane: int, rewards: np.ndarray, group: int) -> None:
    for vector in range(min(VECTORS, len(rewards) - group * VECTORS)):
        rewards[group * VECTORS + vector] = a.tiles[TOTAL, vector * len(a.turns) + lane]


@part
def _take_step(a: Arena) -> bool:
    """Advance every lane, and say whether an episode has just ended."""
    p, m, tiles = a.policy, a.policy.machine, a.tiles
    _observe(a.simulator, tiles)
    for slot in range(len(p.sources)):
        observed = load(tiles, OBSERVATION + p.sources[slot])
        store(m.inputs, slot, (observed - p.centers[slot]) * p.gains[slot])
    forward(m, 0, False)
    action = _action(a)
    store(tiles, ACTION, action)
    _simulate(a.simulator, tiles)
    zero, fault = zero_tile(m), action - action  # 0, or NaN if the action is not finite
    left, total = load(tiles, STEPS_LEFT), load(tiles, TOTAL)
    store(tiles, TOTAL, if_above(left, 0, total + load(tiles, REWARD) + fault, total))
    still_left = if_above(load(tiles, GOES_ON) + fault, 0, at_least(left - 1, 0), zero)
    store(tiles, STEPS_LEFT, still_left)
    return any_below(if_above(left, 0, still_left, zero + 1), 0.5)


@part
def _action(a: Arena) -> Any:
    """The output, or the index of the action that the outputs choose, as Model.predict does."""
    p, m = a.policy, a.policy.machine
    best = times_plus(load(m.values, m.output), p.scales[0], p.offsets[0])
    if not a.is_discrete:
        return best
    fault = best - best
    if m.outputs == 1:
        return if_above(best, 0.5, 1, 0) + fault
    chosen = zero_tile(m)
    for k in range(1, m.outputs):
        score = times_plus(load(m.values, m.output + k), p.scales[k], p.offsets[k])
        chosen, best = if_above(score, best, k, chosen), at_least(best, score)
        fault = fault + (score - score)
    return chosen + fault


def _for_each_simulator(compute: Callable[[Simulator, Callable], dict[int, Lanes]]) -> Any:
    """Let kernels call `name(simulator, tiles)`. `compute` reads rows, and gives those to write."""

    def typer(typing: Any, simulator: Any, tiles: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array, whole = arguments[1], context.get_value_type(types.intp)
            loading = context.typing_context.resolve_function_type(load, (tiles, types.intp), {})
            storing = types.none(tiles, types.intp, loading.return_type)

            def read(row: int) -> Lanes:
                loaded = context.get_function(load, loading)(builder, (array, whole(row)))
                return Lanes(builder, loaded)

            end = builder.append_basic_block("end")
            switch = builder.switch(arguments[0], end)
            for place, each in enumerate(SIMULATORS.values()):
                case = builder.append_basic_block("simulator")
                switch.add_case(whole(place), case)
                builder.position_at_end(case)
                for row, lanes in compute(each, read).items():
                    context.get_function(store, storing)(builder, (array, whole(row), lanes.value))
                builder.branch(end)
            builder.position_at_end(end)
            return context.get_dummy_value()

        return types.none(types.intp, tiles), emit

    return intrinsic(typer)


@_for_each_simulator
def _observe(simulator: Simulator, read: Callable) -> dict[int, Lanes]:
    state = [read(STATE + each) for each in range(simulator.variables)]
    return dict(enumerate(simulator.observe(state), OBSERVATION))


@_for_each_simulator
def _simulate(simulator: Simulator, read: Callable) -> dict[int, Lanes]:
    state = [read(STATE + each) for each in range(simulator.variables)]
    after, reward, goes_on = simulator.step(state, read(ACTION))
    return dict(enumerate(after, STATE)) | {REWARD: reward, GOES_ON: goes_on}
