"""Algorithm 1 of the WDLFR paper."""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from driftnose.adaptation.frame import Frame, residuals
from driftnose.adaptation.reclustering import recluster
from driftnose.adaptation.wdlfr_network import Game
from driftnose.arrays import Bools, Floats, Ints
from driftnose.bundle import Bundle
from driftnose.model import Head

SHARE_MEMORY = 0.98  # of the running estimate of the target's class shares, per step
SHARE_FLOOR = 0.1  # of the source's weight stays spread evenly, so that a class can come back
CLUSTERING = 2.0  # the weight of the target's ambiguity, against 1 for l_wd
DIVERSITY = 0.25  # 1 would force equal class shares on the target, and 0 would allow a collapse
AVERAGED = 0.4  # the last share of the steps, whose weights are averaged to calm the minimax game
RECLUSTERED = 0.125  # of the steps are added after a full training, on the reclustered guesses
NOISE_ROWS = 4096
UNMOVED_SHARE = 0.15  # of the draws of an earlier label show it where it was measured


class Options(Protocol):
    """The parameters of `driftnose.adaptation.wdlfr.WDLFR`."""

    weight: float
    members: int
    steps: int
    critic_steps: int
    batch_size: int
    learning_rate: float
    noise: float
    device: str
    random_state: int
    critic_rate: float
    class_noise: float
    further_steps: int

    @property
    def alignment(self) -> str: ...


@dataclass(frozen=True)
class Data:
    """What the networks are trained on, as they take it in."""

    source: Floats  # (n, d)
    targets: Ints  # (n,): class numbers
    draws: Floats  # (members, n): in proportion to the chance that each is drawn
    pool: Floats  # (m, d): the unlabelled target
    residuals: Floats  # (k, d): how readings differ from the mean of their class

    @classmethod
    def framed(
        cls, frame: Frame, z: Floats, targets: Ints, earlier: Bools, draws: Floats, pool: Floats
    ) -> "Data":
        """An earlier label is learned both as it would be measured today and as it was measured."""
        moves = earlier & frame.moves
        source = frame.whiten(np.where(moves[:, None], z, frame.undrift(z)))
        return cls(
            source=np.r_[source, frame(z[moves])],
            targets=np.r_[targets, targets[moves]],
            draws=np.c_[draws * (1 - UNMOVED_SHARE * moves), UNMOVED_SHARE * draws[:, moves]],
            pool=frame(pool),
            residuals=residuals(source, targets),
        )

    def with_guesses(self, guesses: Ints) -> "Data":
        """Half of the labelled draws go to the pool, with these class numbers (m,) as labels."""
        draws = self.draws.sum(1, keepdims=True).repeat(len(guesses), axis=1) / len(guesses)
        return replace(
            self,
            source=np.r_[self.source, self.pool],
            targets=np.r_[self.targets, guesses],
            draws=np.c_[self.draws, draws],
        )


def train(options: Options, data: Data, start: Bundle | None = None) -> Game:
    """From random weights, or for `further_steps` from those that `Game.save` gave."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # faster at these sizes, and the same result on any number of cores
    try:
        game = _play(options, data, start, options.further_steps if start else options.steps)
        if start or not (options.alignment == "weighted" and options.weight and len(data.pool)):
            return game
        said = Head("network", game.network.export())(data.pool)
        guesses = recluster(data.pool, said.argmax(1), classes=said.shape[1])
        steps = math.ceil(RECLUSTERED * options.steps)
        return _play(options, data.with_guesses(guesses), game.save(), steps)
    finally:
        torch.set_num_threads(threads)


def _play(options: Options, data: Data, start: Bundle | None, steps: int) -> Game:
    rng = torch.Generator().manual_seed(options.random_state)
    game = Game(options.members, data.source.shape[1], int(data.targets.max()) + 1, rng)
    if start:
        game.load(start)
    game.to(options.device)
    network, critic, device, size = game.network, game.critic, options.device, options.batch_size
    learn = torch.optim.Adam(network.parameters(), options.learning_rate, fused=True)
    criticise = torch.optim.Adam(
        critic.parameters(), options.critic_rate, maximize=True, fused=True
    )

    adapts, weighted = bool(options.weight and len(data.pool)), options.alignment == "weighted"
    x = torch.cat([torch.tensor(data.source), torch.tensor(data.pool)]).float().to(device)
    y = torch.tensor(data.targets).long().to(device)
    rows = torch.multinomial(torch.tensor(data.draws), steps * size, True, generator=rng)
    rows = rows.view(options.members, steps, size)
    if adapts:
        rows = torch.cat([rows, torch.randint(len(y), len(x), rows.shape, generator=rng)], 2)
    noise = _noise(options, data.residuals, rng).to(device)
    noise_rows = torch.randint(len(noise), rows.shape, generator=rng).to(device)
    averaged = torch.optim.swa_utils.AveragedModel(network)

    for step, batch in enumerate(rows.to(device).unbind(1)):
        features, logits = network(x[batch] + noise[noise_rows[:, step]])
        truth = y[batch[:, :size]]
        loss = options.members * cross_entropy(logits[:, :size].mT, truth)  # l_c, equation 11
        if adapts:
            beliefs = logits[:, size:].softmax(2)
            game.shares.lerp_(beliefs.detach().mean(1), 1 - SHARE_MEMORY)
            even = torch.full_like(truth, 1 / size, dtype=x.dtype)
            signs = torch.cat([importance(truth, game.shares) if weighted else even, -even], 1)
            for _ in range(options.critic_steps):  # l_wd, equation 7
                criticise.zero_grad()
                (critic(features.detach()) * signs).sum().backward()
                criticise.step()
            distance = (critic(features) * signs).sum()
            loss += options.weight * (distance + _ambiguity(beliefs) if weighted else distance)
        learn.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        learn.step()
        if step >= (1 - AVERAGED) * steps and step % 10 == 9:
            averaged.update_parameters(network)
    if weighted and averaged.n_averaged:
        network.load_state_dict(averaged.module.state_dict())
    return game


def _noise(options: Options, residuals: Floats, rng: torch.Generator) -> Tensor:
    """Rows to add to the inputs. Drawing fresh ones at every step is slow, and no better."""
    noise = options.noise * torch.randn(NOISE_ROWS, residuals.shape[1], generator=rng)
    if options.class_noise:
        rows = torch.randint(len(residuals), (NOISE_ROWS,), generator=rng)
        sizes = options.class_noise * torch.randn(NOISE_ROWS, 1, generator=rng)
        noise += sizes * torch.tensor(residuals).float()[rows]
    return noise


def importance(truth: Tensor, shares: Tensor) -> Tensor:
    """Weights (members, n) that give a mini-batch of the source the target's class shares."""
    wanted = (1 - SHARE_FLOOR) * shares + SHARE_FLOOR / shares.shape[1]
    counts = one_hot(truth, shares.shape[1]).sum(1)
    weights = wanted.gather(1, truth) / counts.gather(1, truth)
    return weights / weights.sum(1, keepdim=True)


def _ambiguity(beliefs: Tensor) -> Tensor:
    """Low when each target reading has one clear class, and they do not all have the same."""

    def entropy(p: Tensor) -> Tensor:
        return -(p * (p + 1e-8).log()).sum(-1)

    return CLUSTERING * (entropy(beliefs).mean(1) - DIVERSITY * entropy(beliefs.mean(1))).sum()
