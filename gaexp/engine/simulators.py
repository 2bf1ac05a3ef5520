"""The physics of the control tasks, for every lane of a tile at once.

The first three follow Gymnasium's CartPole-v1, Pendulum-v1 and Acrobot-v1. These functions run at
compile time, as those of elementary.py do.
"""

from collections.abc import Callable
from math import pi, radians
from typing import NamedTuple

from gaexp.engine.elementary import clip, cos, nearest_whole, sin
from gaexp.engine.lanes import Lanes

State = list[Lanes]
TRACK = 2.4  # a cart may be this many metres from the middle
FORCE = 10.0  # the most newtons that push a cart
GRAVITY = 9.8


class Simulator(NamedTuple):
    """A system's number of state variables, what a policy sees of them, and its time step."""

    variables: int
    observe: Callable[[State], list[Lanes]]
    # From a state and an action to the next state, the reward, and 0 where the episode has ended.
    step: Callable[[State, Lanes], tuple[State, Lanes, Lanes]]


def _cartpole(state: State, action: Lanes) -> tuple[State, Lanes, Lanes]:
    """Barto, Sutton and Anderson (1983), without friction. Action 0 pushes left, and 1 right."""
    _, speed, angle, spin = state
    pole_mass, half_length, mass = 0.1, 0.5, 1.1
    sine, cosine, leverage = sin(angle), cos(angle), pole_mass * half_length / mass
    push = (2 * action - 1) * (FORCE / mass) + leverage * spin * spin * sine
    inertia = half_length * 4 / 3 - leverage * cosine * cosine
    spin_rate = (GRAVITY * sine - cosine * push) / inertia
    after = _moved(state, [speed, push - leverage * spin_rate * cosine, spin, spin_rate], 0.02)
    return after, action.like(1), _within(after[0], TRACK) * _within(after[2], radians(12))


def _pendulum(state: State, action: Lanes) -> tuple[State, Lanes, Lanes]:
    """A rod of 1 kg and 1 m under a gravity of 10, upright at angle 0. The action is a torque."""
    angle, spin = state
    torque, tilt, seconds = clip(action, -2, 2), _wrapped(angle), 0.05
    cost = tilt * tilt + 0.1 * spin * spin + 0.001 * torque * torque
    spin = clip(spin + (15 * sin(angle) + 3 * torque) * seconds, -8, 8)
    return [angle + spin * seconds, spin], -cost, action.like(1)


def _acrobot(state: State, action: Lanes) -> tuple[State, Lanes, Lanes]:
    """Sutton's two links, each of mass, length and inertia 1. The torque is the action less 1."""

    def rates(state: State) -> State:
        shoulder, elbow, shoulder_spin, elbow_spin = state
        bend, straightness = 0.5 * sin(elbow), 0.5 * cos(elbow)
        # The mass matrix is [[whole, coupling], [coupling, 1.25]].
        whole, coupling = 3.5 + 2 * straightness, 1.25 + straightness
        lower_weight = 0.5 * GRAVITY * sin(shoulder + elbow)
        coriolis = bend * elbow_spin * (elbow_spin + 2 * shoulder_spin)
        at_shoulder = coriolis - 1.5 * GRAVITY * sin(shoulder) - lower_weight
        at_elbow = (action - 1) - bend * shoulder_spin * shoulder_spin - lower_weight
        inverse = 1 / (1.25 * whole - coupling * coupling)
        shoulder_rate = (1.25 * at_shoulder - coupling * at_elbow) * inverse
        elbow_rate = (whole * at_elbow - coupling * at_shoulder) * inverse
        return [shoulder_spin, elbow_spin, shoulder_rate, elbow_rate]

    shoulder, elbow, shoulder_spin, elbow_spin = _runge_kutta(rates, state, 0.2)
    spins = clip(shoulder_spin, -4 * pi, 4 * pi), clip(elbow_spin, -9 * pi, 9 * pi)
    is_low = (cos(shoulder) + cos(shoulder + elbow)).where("<", -1, 0, 1)
    return [_wrapped(shoulder), _wrapped(elbow), *spins], -is_low, is_low


def _double_pole(state: State, action: Lanes) -> tuple[State, Lanes, Lanes]:
    """Wieland (1991): a cart of 1 kg with two poles. The action is a force."""
    poles = (0.1, 0.5), (0.01, 0.05)  # the mass and half the length of each
    cart_friction, pivot_friction = 5e-4, 2e-6

    def rates(state: State) -> State:
        speed = state[1]
        direction = speed.where(">", 0, 1, speed.where("<", 0, -1, 0))
        force, mass = clip(action, -FORCE, FORCE) - cart_friction * direction, speed.like(1)
        leans = []
        for (pole_mass, length), angle, spin in zip(poles, state[2::2], state[3::2], strict=True):
            sine, cosine = sin(angle), cos(angle)
            toppling = GRAVITY * sine - pivot_friction / (pole_mass * length) * spin
            force = force + pole_mass * (length * spin * spin * sine - 0.75 * cosine * toppling)
            mass = mass + pole_mass * (1 - 0.75 * cosine * cosine)
            leans.append((length, spin, cosine, toppling))
        acceleration = force / mass
        found = [speed, acceleration]
        for length, spin, cosine, toppling in leans:
            found += [spin, 0.75 / length * (toppling - acceleration * cosine)]
        return found

    after = _runge_kutta(rates, _runge_kutta(rates, state, 0.01), 0.01)
    is_up = _within(after[2], radians(36)) * _within(after[4], radians(36))
    is_balanced = is_up * _within(after[0], TRACK)
    return after, is_balanced, is_balanced


def _moved(state: State, rates: State, seconds: float) -> State:
    return [rate.times_plus(seconds, value) for value, rate in zip(state, rates, strict=True)]


def _runge_kutta(rates: Callable[[State], State], state: State, seconds: float) -> State:
    a = rates(state)
    b = rates(_moved(state, a, seconds / 2))
    c = rates(_moved(state, b, seconds / 2))
    d = rates(_moved(state, c, seconds))
    sums = [p + 2 * (q + r) + s for p, q, r, s in zip(a, b, c, d, strict=True)]
    return _moved(state, sums, seconds / 6)


def _within(value: Lanes, limit: float) -> Lanes:
    return abs(value).where("<=", limit, 1, 0)


def _wrapped(angle: Lanes) -> Lanes:
    """The same direction, between -π and π."""
    return nearest_whole(angle * (0.5 / pi)).times_plus(-2 * pi, angle)


SIMULATORS = {
    "cartpole": Simulator(4, list, _cartpole),
    "pendulum": Simulator(2, lambda s: [cos(s[0]), sin(s[0]), s[1]], _pendulum),
    "acrobot": Simulator(
        4, lambda s: [cos(s[0]), sin(s[0]), cos(s[1]), sin(s[1]), s[2], s[3]], _acrobot
    ),
    "double_pole": Simulator(6, list, _double_pole),
}
