"""Examines the lifecycles, models and traces of a pack, with no backend."""

from collections.abc import Iterable, Iterator

from freezeproof._checks.pack import Pack
from freezeproof._contracts.exploring import examine_model
from freezeproof._contracts.flaws import Examined, Flaw
from freezeproof._contracts.lifecycle_flaws import examine_lifecycle
from freezeproof._contracts.step_flaws import Graph, Judge, key_of
from freezeproof._contracts.surface import package_of, private_imports
from freezeproof._engine.traces import Carriers, broken_links, read_trace
from freezeproof._errors import UsageError
from freezeproof._report.coverage import counted
from freezeproof._search.machine import model_of
from freezeproof_contracts.lifecycles import Transition


class Examination:
    def __init__(self, pack: Pack, others: Iterable[Pack] = ()) -> None:
        """The models of a pack may follow the lifecycles of others."""
        self._pack, others = pack, list(others)
        self._borrowed = [each.at(pack.core_version) for each in others if each.by_default and each is not pack]
        contracts = (contract for each in (*others, pack) for contract in each.contracts)
        self._graphs = {key_of(each): Graph(each, contract) for contract in contracts for each in contract.lifecycles}
        try:
            self._models = {check.name: model for check in pack.checks if (model := model_of(check)) is not None}
        except Exception as error:
            raise UsageError(f"the checks of the pack {pack.name} could not be imported: {error!r}") from None

    def lifecycles(self) -> list[Examined]:
        return [examine_lifecycle(each, contract) for contract in self._pack.contracts for each in contract.lifecycles]

    def models(self, most_states: int) -> Iterator[Examined]:
        for name, model in self._models.items():
            yield examine_model(name, model, Judge(self._graphs.values()), most_states)

    def traces(self) -> Iterator[Examined]:
        traced = [each for each in self._pack.contracts if each.trace]
        carriers = Carriers.of([*self._borrowed, self._pack] if traced else [])
        for each in traced:
            flaws = [Flaw("broken link", link) for link in broken_links(each, carriers)]
            yield Examined(f"{each.name}: trace", counted((read_trace(each) or (None, ()))[1]), flaws)

    def imports(self) -> list[Examined]:
        """Only if there is something to say. The core's checks are part of the harness."""
        package = package_of(self._pack.checks_package)
        flaws = [] if self._pack.by_default else [Flaw("private import", each) for each in private_imports(package)]
        return [Examined(package, "its imports", flaws)] if flaws else []

    def untaken(self) -> dict[str, list[Transition]]:
        """By lifecycle, the transitions that none of the models explored so far takes as a step of its own."""
        graphs = (self._graphs[key_of(each)] for contract in self._pack.contracts for each in contract.lifecycles)
        left = {
            graph.name: [
                each
                for each in dict.fromkeys(graph.lifecycle.transitions)
                if (each.source, each.event, each.target) not in graph.taken
            ]
            for graph in graphs
        }
        return {name: transitions for name, transitions in left.items() if transitions}
