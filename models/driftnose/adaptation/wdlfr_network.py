"""The three networks of WDLFR (section 4.2). Every tensor's first axis is the member."""

import numpy as np
import torch
from torch import Tensor, nn

from driftnose.arrays import Floats
from driftnose.bundle import Bundle

FEATURES = 200
CRITIC_UNITS = 10


class Dense(nn.Module):
    """One linear layer a member, started as torch.nn.Linear is."""

    def __init__(self, members: int, inputs: int, outputs: int, rng: torch.Generator) -> None:
        super().__init__()

        def uniform(rows: int) -> nn.Parameter:
            values = torch.rand(members, rows, outputs, generator=rng)
            return nn.Parameter((2 * values - 1) / inputs**0.5)

        self.weight, self.bias = uniform(inputs), uniform(1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, x, self.weight)


class Network(nn.Module):
    """The feature extractor f_g and the classifier f_c."""

    def __init__(self, members: int, inputs: int, classes: int, rng: torch.Generator) -> None:
        super().__init__()
        self.extractor = Dense(members, inputs, FEATURES, rng)
        self.classifier = Dense(members, FEATURES, classes, rng)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Inputs (members, n, d) to features and logits."""
        features = self.extractor(x).relu()
        return features, self.classifier(features)

    def logits_by_member(self, z: Floats) -> Floats:
        weight = self.extractor.weight
        x = torch.tensor(z).to(weight).expand(len(weight), -1, -1)
        return self(x)[1].numpy(force=True)

    def export(self) -> dict[str, Floats]:
        """The members as one wide network that gives their mean logits."""
        first, last = self.extractor, self.classifier
        return {
            "hidden": np.hstack(list(first.weight.numpy(force=True))),
            "hidden_bias": first.bias.numpy(force=True).ravel(),
            "weights": np.vstack(list(last.weight.numpy(force=True))) / len(last.weight),
            "bias": last.bias.numpy(force=True).mean(0).ravel(),
        }


class Critic(nn.Module):
    """f_w. Each layer is divided by its largest singular value, so the whole is 1-Lipschitz."""

    def __init__(self, members: int, rng: torch.Generator) -> None:
        super().__init__()
        self.hidden = Dense(members, FEATURES, CRITIC_UNITS, rng)
        self.output = Dense(members, CRITIC_UNITS, 1, rng)

    def forward(self, features: Tensor) -> Tensor:
        """Features (members, n, 200) to scores (members, n). An output bias would cancel."""
        weight, output = self.hidden.weight, self.output.weight
        with torch.no_grad():  # exact, since a 10 × 10 problem is as cheap as a power iteration
            direction = torch.linalg.eigh(weight.mT @ weight).eigenvectors[..., -1:]
        largest = (weight @ direction).norm(dim=1, keepdim=True)
        units = torch.baddbmm(self.hidden.bias, features, weight / largest).relu()
        return (units @ (output / output.norm(dim=1, keepdim=True))).squeeze(2)


class Game(nn.Module):
    """All that training changes: both players, and the estimate of the target's class shares."""

    shares: Tensor  # (members, classes)

    def __init__(self, members: int, inputs: int, classes: int, rng: torch.Generator) -> None:
        super().__init__()
        self.network, self.critic = Network(members, inputs, classes, rng), Critic(members, rng)
        self.register_buffer("shares", torch.full((members, classes), 1 / classes))

    def save(self) -> dict[str, Floats]:
        """In half precision, which is finer than a step of training, and halves what is stored."""
        return {name: part.half().numpy(force=True) for name, part in self.state_dict().items()}

    def load(self, saved: Bundle) -> None:
        self.load_state_dict({name: torch.tensor(part) for name, part in saved.items()})
