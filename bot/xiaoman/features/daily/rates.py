"""Exchange rates. One table is fetched whole, so neither amount nor currency leaves the machine."""

from datetime import datetime
from decimal import Decimal

from pydantic import BaseModel
from yarl import URL

from xiaoman.features.daily.services import fetch_json
from xiaoman.workspace.network.address_guard import AddressGuard
from xiaoman_harness.tools import ToolFailure

ALIASES = {"RMB": "CNY", "NTD": "TWD"}
CREDIT = "Rates By Exchange Rate API"  # its terms ask for this line


class _Table(BaseModel):
    time_last_update_unix: datetime
    rates: dict[str, Decimal]


async def exchange(guard: AddressGuard, url: URL, amount: Decimal, currency: str, to: str) -> str:
    table = await fetch_json(guard, url, _Table)
    source, target = (_code(name, table) for name in (currency, to))
    rate = table.rates[target] / table.rates[source]
    total = amount * rate
    rounded = f"{total:.2f}" if abs(total) >= 1 else f"{total:.4g}"
    return (
        f"{amount:f} {source} ≈ {rounded} {target}, at {float(rate):.6g} "
        f"(mid-market, {table.time_last_update_unix:%Y-%m-%d}; {CREDIT})"
    )


def _code(name: str, table: _Table) -> str:
    code = ALIASES.get(name.strip().upper(), name.strip().upper())
    if not table.rates.get(code):
        raise ToolFailure(f"there is no rate for {code[:12]}; use a code such as CNY or USD")
    return code
