"""Keep the states of several parts in one."""

from hydrocast import State


def prefixed(prefix: str, state: State) -> State:
    """The `state`, with a `prefix` before each name."""
    return {prefix + name: values for name, values in state.items()}


def part_of(state: State, prefix: str) -> State:
    """What `prefixed` put into `state`, under its own names again."""
    return {name.removeprefix(prefix): state[name] for name in state if name.startswith(prefix)}
