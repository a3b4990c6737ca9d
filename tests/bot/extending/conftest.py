import pytest

from xiaoman.agents import feature as agents
from xiaoman.mcp import feature as mcp
from xiaoman.plugins import feature as plugins
from xiaoman.skills import feature as skills


@pytest.fixture
def her(her):
    builders = (mcp.build, skills.build, agents.build, plugins.build)
    her.features += [build for build in builders if build not in her.features]
    return her
