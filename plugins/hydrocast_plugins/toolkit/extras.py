"""Libraries that few users need, and that are installed as extras."""

from importlib.util import find_spec

from hydrocast import HydrocastError


def require_extra(name: str) -> None:
    """Refuse the model `name` if its library is absent. The module and the extra share the name."""
    if not find_spec(name):
        raise HydrocastError(
            f"The model {name} is an extra. Install it with: pip install 'hydrocast[{name}]'"
        )
