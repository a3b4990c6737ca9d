import pytest

from support.vendor import Says
from xiaoman_harness.events import Status
from xiaoman_harness.loop import execute
from xiaoman_harness.messages import UserMessage


@pytest.mark.parametrize(
    ("meanwhile", "status"), [([], Status.ERROR), (["and now?"], Status.SUCCESS)]
)
async def test_the_same_call_is_a_circle_only_if_nobody_spoke(bench, vendor, meanwhile, status):
    async def steering():
        return [UserMessage(text) for text in meanwhile]

    vendor.answers(*[Says(calls=[("look", {})])] * 6, "Not yet.")
    run = await bench.open("is it there?")
    run.steering = steering

    assert (await execute(run)).status is status
