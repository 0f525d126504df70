import pytest

from arcadeq.cli.sizes import Sizes
from arcadeq.settings.resolve import resolve


@pytest.mark.parametrize("cores", [1, 2, 4, 16, 64])
def test_services_are_sized_to_the_cores(cores):
    sizes = Sizes.plan(resolve("mario", {}), cores)
    busy = sizes.env_servers + sizes.policies * sizes.policy_threads + sizes.learner_threads
    assert 0.75 * cores <= busy <= max(3, cores)
