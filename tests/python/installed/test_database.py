"""The database's commands, which need no GPU."""

import pytest
from gpuprobe import Error, call, database

SPEC = {"name": "s", "parameters": [{"name": "L", "min": 1, "max": 8}], "launch": {"block": ["32"]}}


def states() -> list[tuple[int, str]]:
    return [(value["choice"]["values"]["L"], value["state"]) for value in database.values("s")]


def test_a_pin_is_served_until_it_is_banned_and_comes_back_from_an_export(home: object) -> None:
    call("Put", {"records": [{"spec": SPEC}]})
    database.pin("s", {"L": 4}, gpus="t4")
    assert states() == [(4, "served")]
    assert "it is banned" in database.ban("s", {"L": 4}, gpus=["sm_75"])["notes"][0]
    database.undo()
    assert [change["action"] for change in database.history(2)] == ["undo", "ban"]
    exported = database.export(only="s")
    assert database.remove_values("s")["deleted"] == 2
    assert database.import_text(exported)["changed"] == 2
    assert states() == [(4, "served")]
    with pytest.raises(Error, match="no program or build named 'app'"):
        database.remove("app")
