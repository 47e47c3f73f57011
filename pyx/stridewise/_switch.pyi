from collections.abc import Callable

from stridewise._handle import Switch

class Route:
    path: str
    name: str
    default_least: int

ROUTES: list[Route]
SWITCH: Switch

def observe(callback: Callable[[str, str | None, float], None] | None) -> None: ...
