"""Benchmarks note their figures before they assert a target, so a miss is still reported."""

import pytest

FIGURES = []


@pytest.fixture(scope="session")
def note():
    """`note("what was measured", "hydrocast 3.1 s, the peer 9.0 s: 2.9×", "at least 2×")`"""
    return lambda work, measured, target="": FIGURES.append((work, measured, target))


def pytest_terminal_summary(terminalreporter):
    if FIGURES:
        terminalreporter.section("figures")
        for row in [("work", "measured", "target"), ("---",) * 3, *FIGURES]:
            terminalreporter.write_line(f"| {' | '.join(row)} |")
