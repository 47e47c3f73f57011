"""How the switches nest."""

import pytest
from stridewise._handle import Switch


@pytest.fixture
def installed():
    return []


@pytest.fixture
def switch(installed):
    def install(min_items):
        installed.append(min_items)
        return installed.pop

    return Switch(install)


def test_the_newest_active_handle_rules(switch, installed):
    with switch.turn_on(None) as outer:
        switch.count("sort")
        with switch.turn_on(0) as inner:
            assert installed == [0]
            switch.count("sort")
        assert installed == [None]
    assert (installed, outer.served, inner.served) == ([], {"sort": 2}, {"sort": 1})


def test_handles_are_undone_in_any_order_and_only_once(switch, installed):
    first, second = switch.turn_on(1), switch.turn_on(2)
    first.undo()
    first.undo()
    assert installed == [2]
    second.undo()
    assert installed == []


@pytest.mark.parametrize(("min_items", "error"), [(-1, ValueError), (1.5, TypeError)])
def test_a_bad_size_changes_nothing(switch, installed, min_items, error):
    with pytest.raises(error):
        switch.turn_on(min_items)
    assert installed == []
