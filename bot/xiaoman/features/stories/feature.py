from functools import partial

from xiaoman.component import component
from xiaoman.feature import Command, Feature, Parts
from xiaoman.features.stories import plain_words, prompt
from xiaoman.features.stories.commands import StoryCommands
from xiaoman.features.stories.draft import Feed
from xiaoman.features.stories.service import Stories
from xiaoman.session.forgetting.forgetter import Forgetter


@component
class StoriesFeature(Feature):
    """The hooks of stories, and the service that the page uses too."""

    service: Stories


def build(parts: Parts, feed: Feed, forgetter: Forgetter) -> StoriesFeature:
    language = parts.settings.language
    service = Stories(parts.database, parts.clock, parts.events, parts.queue, forgetter, language)
    commands = StoryCommands(service)
    asked = partial(plain_words.argument_in, parts.database, language)
    return StoriesFeature(
        adjust=partial(prompt.adjust, parts.database, language, feed),
        commands=[
            Command("story", "stories.help_story", commands.story, argument_in=asked),
            Command("persona", "stories.help_persona", commands.persona),
            Command("branch", "stories.help_branch", commands.branch),
            Command("character", "stories.help_character", commands.character, in_groups=True),
        ],
        jobs=[service.clean_up],
        service=service,
    )
