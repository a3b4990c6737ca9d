"""All that joins the service. The order is that of the prompt, the tool list and `/help`."""

from collections.abc import Sequence

from xiaoman.agents import feature as agents
from xiaoman.browser import feature as browser
from xiaoman.character import feature as character
from xiaoman.coding import feature as coding
from xiaoman.daily import feature as daily
from xiaoman.documents import feature as documents
from xiaoman.feature import Builder
from xiaoman.files import feature as files
from xiaoman.internet import feature as internet
from xiaoman.mcp import feature as mcp
from xiaoman.permissions import feature as permissions
from xiaoman.plugins import feature as plugins
from xiaoman.proactive import feature as proactive
from xiaoman.remembering import feature as remembering
from xiaoman.senses import feature as senses
from xiaoman.shell import feature as shell
from xiaoman.skills import feature as skills
from xiaoman.speech import feature as speech
from xiaoman.study import feature as study

FEATURES: Sequence[Builder] = (
    character.build,
    remembering.build,
    proactive.build,
    permissions.build,
    files.build,
    shell.build,
    internet.build,
    documents.build,
    daily.build,
    browser.build,
    study.build,
    mcp.build,
    skills.build,
    agents.build,
    speech.build,
    senses.build,
    plugins.build,
    coding.build,  # last, since it wraps the tools of the others
)
