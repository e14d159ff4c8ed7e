"""Everything that a run trains: a model, and the loss sources beside it."""

from collections.abc import Iterator, Mapping

from torch import Tensor, nn

from seedtopic.errors import SeedTopicError, quoted


class Trainee:
    def __init__(self, model: nn.Module, helpers: Mapping[str, nn.Module]) -> None:
        self.model = model
        self._roots = {"": model, **helpers}
        self.parameters: dict[str, nn.Parameter] = {}
        """By name. One that is shared is there once, and a frozen one not at all."""
        seen = set()
        for prefix, root in self._roots.items():
            for name, parameter in root.named_parameters(prefix):
                if nn.parameter.is_lazy(parameter):
                    raise SeedTopicError(
                        f"The parameter {name!r} has no size yet. Use a layer that is not lazy."
                    )
                if parameter.requires_grad and id(parameter) not in seen:
                    seen.add(id(parameter))
                    self.parameters[name] = parameter

    def set_training(self, training: bool) -> None:
        for root in self._roots.values():
            root.train(training)

    def modules(self) -> Iterator[tuple[str, nn.Module]]:
        for prefix, root in self._roots.items():
            yield from root.named_modules(prefix=prefix)

    def by_rate(self, rate: float, part_rates: Mapping[str, float]) -> dict[float, list[nn.Parameter]]:
        """The parameters that share each learning rate. A part is the first piece of a parameter's name."""
        parts: dict[str, list[nn.Parameter]] = {}
        for name, parameter in self.parameters.items():
            parts.setdefault(name.partition(".")[0], []).append(parameter)
        if unknown := [part for part in part_rates if part not in parts]:
            raise SeedTopicError(
                f"Trainer.learning_rates names {quoted(unknown)}; the parts are {quoted(parts)}."
            )
        by_rate: dict[float, list[nn.Parameter]] = {}
        for part, parameters in parts.items():
            by_rate.setdefault(part_rates.get(part, rate), []).extend(parameters)
        return by_rate

    def require_reach(self, losses: Mapping[str, Tensor]) -> None:
        """Refuse a loss with a parameter that is not among ours, since that would silently stay as it is."""
        ours, seen = set(map(id, self.parameters.values())), set()
        for name, loss in losses.items():
            nodes = [loss.grad_fn]
            while nodes:
                if (node := nodes.pop()) is None or node in seen:
                    continue
                seen.add(node)
                nodes += [earlier for earlier, _ in node.next_functions]
                leaf = getattr(node, "variable", None)
                if isinstance(leaf, nn.Parameter) and id(leaf) not in ours:
                    raise SeedTopicError(
                        f"The loss term {name!r} has a parameter of shape {tuple(leaf.shape)} that would "
                        "not be trained. Make it in `prepare` or `attach`, and keep it in an attribute or "
                        "an nn.ModuleList. To keep it fixed, call its requires_grad_(False)."
                    )
