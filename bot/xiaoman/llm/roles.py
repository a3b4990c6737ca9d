import logging
from collections.abc import Callable

from xiaoman.downloads import OnProgress
from xiaoman.errors import UserError
from xiaoman.llm.budget import Budget, MeteredModel
from xiaoman.llm.embedded.model import EmbeddedModel
from xiaoman.llm.health import ModelHealth, WatchedModel
from xiaoman.settings import ModelChoice, ModelSettings, OtherRole, Role, Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.models.fallback import FallbackChain
from xiaoman_harness.models.model import Model, ModelError, Request
from xiaoman_harness.models.remote import Endpoint, RemoteModel
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)

DEFAULT_ROLE: dict[OtherRole, Role] = {  # whose model a role uses when it has none of its own
    "work": "chat",
    "background": "chat",
    "vision": "work",
    "code": "work",
    "planner": "code",
    "verifier": "code",
    "challenger": "code",
}
CODERS: tuple[Role, ...] = ("code", "planner", "verifier", "challenger")


class ModelRoles:
    """Gives each role, such as chat or code, its model and that model's fallbacks."""

    def __init__(
        self,
        settings: Settings,
        budget: Budget,
        clock: Clock,
        on_progress: OnProgress,
        on_fault: Callable[[str, ModelError], None],
    ) -> None:
        self._budget, self._clock, self._on_fault = budget, clock, on_fault
        self._in_use: dict[tuple[Role, str], Model] = {}
        self._models: dict[str, Model] = {}

        def build(choice: ModelChoice) -> Model:
            # Roles that name the same model share it: one process, or one pool of connections.
            identity = choice.model_dump_json(exclude={"fallbacks"}) + _key_of(choice)
            if identity not in self._models:
                self._models[identity] = open_model(choice, clock, on_progress)
            return self._models[identity]

        self._chains = {
            role: [ModelHealth(build(each), role, clock) for each in (chosen, *chosen.fallbacks)]
            for role, chosen in choices_by_role(settings).items()
        }
        self.learning = ModelHealth(self._chains["background"][0].model, "learning", clock)
        """Apart from its role's, since a call that succeeds may still give nothing to learn."""

    def health(self) -> list[ModelHealth]:
        """The chat model's comes first."""
        return [*(each for chain in self._chains.values() for each in chain), self.learning]

    def model(self, role: Role, session: str) -> Model:
        """Its calls are charged to `session`, and refused once the day's budget is spent."""
        if (role, session) not in self._in_use:  # kept, since a chain remembers recent failures
            self._in_use[role, session] = self._chain(role, session)
        return self._in_use[role, session]

    def _chain(self, role: Role, session: str) -> Model:
        watched = map(WatchedModel, self._chains[role])
        metered = [MeteredModel(model, self._budget, session, role) for model in watched]
        # When the owner's own turn fails, its reply says why. Other faults would go unseen.
        seen = metered[-1] if session == OWNER and role != "background" else None

        def report(model: Model, error: ModelError) -> None:
            log.warning("The %s call to %s failed: %s", role, model.name, error)
            if model is not seen:
                self._on_fault(model.name, error)

        return FallbackChain(metered, on_fault=report, clock=self._clock)

    async def warm(self, role: Role, request: Request) -> None:
        """Have the role's model prepare for a request like this one. No vendor is called."""
        health = self._chains[role][0]
        try:
            if isinstance(health.model, EmbeddedModel | RemoteModel):
                await health.model.warm(request)
        except ModelError as error:
            health.failed(error)
            raise

    async def close(self) -> None:
        for model in self._models.values():
            await model.close()


def choices_by_role(settings: Settings) -> dict[Role, ModelSettings]:
    chosen: dict[Role, ModelSettings] = {"chat": settings.model}
    for role, otherwise in DEFAULT_ROLE.items():
        chosen[role] = settings.roles.get(role, chosen[otherwise])
    embedded = chosen["code"] if chosen["code"].is_embedded else ModelSettings()
    chosen["local"] = settings.roles.get("local", embedded)
    if settings.code.means == "local":
        chosen |= dict.fromkeys(CODERS, chosen["local"])
    return chosen


def open_model(choice: ModelChoice, clock: Clock, on_progress: OnProgress) -> Model:
    if choice.is_embedded:
        return EmbeddedModel(
            choice.name, clock=clock, on_progress=on_progress, context_tokens=choice.context_tokens
        )
    fields = choice.model_dump(exclude={"api_key", "fallbacks"})
    try:
        return RemoteModel(Endpoint(**fields, api_key=_key_of(choice)))
    except ValueError as error:
        raise UserError(f"The settings of the model {choice.name}: {error}") from None


def _key_of(choice: ModelChoice) -> str:
    return choice.api_key.get_secret_value() if choice.api_key else ""
