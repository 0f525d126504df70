from arcadeq.v1.learner_pb2 import Identity, Member
from arcadeq_learner.roster import Roster


def test_env_servers_spread_over_peers_and_move_only_when_they_must():
    roster = Roster()

    def check_in(name, role, **fields):
        roster.check_in(Member(identity=Identity(name=name), role=role, **fields))

    def assigned(servers):
        return "".join(roster.assign(server, "replay") or "-" for server in servers)

    for server in "1234":
        check_in(server, "env-server")
    check_in("starting", "replay")
    assert assigned("1234") == "----"
    check_in("a", "replay", data_address="a")
    assert assigned("1234") == "aaaa"
    check_in("b", "replay", data_address="b")
    assert assigned("1234") == assigned("1234") == "bbaa"
    check_in("1", "env-server", leaving=True)
    assert assigned("234") == "baa"
    check_in("a", "replay", leaving=True)
    assert assigned("234") == "bbb"


def test_a_restarted_service_replaces_the_one_in_its_seat_at_once():
    roster = Roster()
    for name, seat in (("old", "policy"), ("other", "policy-2"), ("new", "policy")):
        roster.check_in(Member(identity=Identity(name=name), role="policy", seat=seat, data_address=name))
    assert roster.seats("policy") == {"policy": "new", "policy-2": "other"}
