"""A decentralised MAPF policy in 15 minutes on two cores: imitation, DAgger and then PPO.

All agents share one small network, and each gives it only its own ``intent`` view.
"""

import argparse
import itertools
import time
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
import torch
from matplotlib.figure import Figure
from rich.progress import Progress
from torch import nn

from gym_gridnav import IntentViews, LearnedPolicy, draw_levels

ENV, AGENTS = "gridnav/MAPF-v0", 48
# Each kind of map with its size and density. A small one makes a dense crowd.
WAREHOUSES = [("warehouse", size, None) for size in [(7, 44), (10, 44), (13, 30), (15, 27)]]
MAPS = [
    *itertools.product(["corridors"], [15, 17, 21], [0.27, 1, 1]),
    *itertools.product(["random"], [15, 17, 19], [0.2, 0.27, 0.3, 0.33]),
    ("rooms", 19, None),
    WAREHOUSES[-1],
]
LIFELONG_MAPS = [*WAREHOUSES, *MAPS[::3], ("rooms", 19, None), ("rooms", 24, None)]
MAZES = list(itertools.product(["corridors"], [15, 17, 19], [0.3, 1]))
CLONING, DAGGER = 0.008, 0.04  # the share of the time at which each ends
STEPS, BATCH = 32, 1024  # of a round of play, and of an update
RATE, CLIP, ENTROPY = 1.3e-3, 0.2, 0.04
FELLOWSHIP = torch.tensor([1, 1, 1, 0.6, 0.3, 0])  # what another's advantage counts, by distance


class Stage(NamedTuple):
    """A stage of PPO, from one share of the time to another."""

    start: float
    end: float
    maps: list
    max_steps: int
    discount: float
    trace: float
    rate: float


# A short horizon learns quickly, but leaves the last agents pushing each other to and fro.
QUICK = Stage(DAGGER, 1, MAPS, max_steps=128, discount=0.96, trace=0.75, rate=RATE)
# A long one shows that it pays to back out of a corridor. Only a long run gains from it.
PATIENT = Stage(0.8, 1, MAPS + 2 * MAZES, max_steps=384, discount=0.98, trace=0.9, rate=RATE / 2)


class Network(nn.Module):
    """Gives the log-probabilities of the five choices, and the value."""

    def __init__(self, space, width):
        super().__init__()
        self.scale = torch.from_numpy(space.high).float().rsqrt()
        self.scale[IntentViews.LAYOUT["actions"]] = 0  # How a view is turned must not matter.
        sizes = [len(self.scale), width, width, width, 6]
        self.layers = nn.ModuleList(itertools.starmap(nn.Linear, itertools.pairwise(sizes)))
        for layer in self.layers[:-1]:
            nn.init.kaiming_normal_(layer.weight)
        self.adam = torch.optim.Adam(self.parameters(), fused=True)

    def weights(self):
        first, *others = [(layer.weight, layer.bias) for layer in self.layers]
        return [(first[0] * self.scale, first[1]), *others]

    def forward(self, views):
        values = torch.from_numpy(views).float()
        for index, (weight, bias) in enumerate(self.weights()):
            values = nn.functional.linear(values.relu_() if index else values, weight, bias)
        into_walls = torch.from_numpy(~IntentViews(views).allowed)
        return values[:, :5].masked_fill(into_walls, -1e9).log_softmax(1), values[:, 5]

    @torch.no_grad()
    def act(self, views):
        """Choices, with their log-probabilities and the values. Agents at rest wait."""
        busy = IntentViews(views).is_busy
        choices, (logs, values) = torch.zeros(len(views), dtype=int), torch.zeros(2, len(views))
        all_logs, values[busy] = self(views[busy])
        drawn = (all_logs - torch.rand_like(all_logs).log_().neg_().log_()).argmax(1)
        choices[busy], logs[busy] = drawn, all_logs.gather(1, drawn[:, None])[:, 0]
        return choices, logs, values

    def descend(self, loss, rate):
        self.adam.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()

    def policy(self):
        """As plain arrays, without the value."""
        layers = [[x.detach().half().numpy() for x in layer] for layer in self.weights()]
        return LearnedPolicy([*layers[:-1], [x[:5] for x in layers[-1]]])


def imitate(network, envs, progress):
    """The expert shows what to do: at first throughout, later from where the network has got to."""
    views, seen, shown = envs.reset()[0], [], []
    while (done := progress()) < DAGGER:
        for _ in range(16 if done > CLONING else 0):
            views = envs.step(IntentViews(views).actions(network.act(views)[0]))[0]
        for _ in range(8):  # The expert plans once, and then follows its plan.
            actions, busy = envs.expert_action(), IntentViews(views).is_busy
            seen.append(views[busy])
            shown.append(IntentViews(views).choices(actions)[busy])
            views = envs.step(actions)[0]
        seen, shown = seen[-32:], shown[-32:]
        lessons, labels = np.concatenate(seen), torch.from_numpy(np.concatenate(shown))
        for rows in torch.randint(len(labels), (24, BATCH)):
            network.descend(nn.functional.nll_loss(network(lessons[rows])[0], labels[rows]), RATE)


def reward(before, after):
    """For getting nearer; less for each step off the goal, and more so without progress."""
    # In a lifelong task, distances include tolls, and an agent that arrives has a new one.
    gain = np.minimum(before["distances"] - after["distances"], 1)
    gain[after["rewards"] > 0] = 1
    stuck = np.minimum(after["stalled"] / 32, 1)
    return torch.from_numpy(0.5 * gain - 0.5 * (after["distances"] > 0) - 0.75 * stuck).float()


def with_neighbours(advantages, infos):
    """Each agent also answers for how those near it fare, which teaches it to make way."""
    rows, cols = (torch.from_numpy(infos[x]).short().view(-1, AGENTS, 1) for x in ("rows", "cols"))
    apart = (rows - rows.mT).abs_() + (cols - cols.mT).abs_()
    shares = FELLOWSHIP.take(apart.clamp_(max=len(FELLOWSHIP) - 1).long())
    return (shares @ advantages.view(-1, AGENTS, 1)).flatten()


def rounds(network, envs, stage, outcomes):
    """The samples of each round of play. Each episode's success is added to ``outcomes``."""
    views, infos = envs.reset()
    has_ended = np.zeros(envs.num_envs, bool)  # For those, the next step only resets.
    while True:
        steps = []
        for _ in range(STEPS):
            acted = network.act(views)
            following, _, won, timed_out, after = envs.step(IntentViews(views).actions(acted[0]))
            steps.append((views, infos, torch.from_numpy(~has_ended), reward(infos, after), *acted))
            views, infos, has_ended = following, after, won | timed_out
            outcomes.extend(won[has_ended][::AGENTS])
        samples, advantage, next_value = [], 0, network.act(views)[2]
        for seen, facts, is_real, rewards, choices, logs, values in reversed(steps):
            surprise = rewards + stage.discount * next_value - values
            advantage = is_real * (surprise + stage.discount * stage.trace * advantage)
            next_value = values
            shared = with_neighbours(advantage, facts)
            kept = is_real & torch.from_numpy(IntentViews(seen).is_busy)
            sample = torch.from_numpy(seen), choices, logs, shared, values + advantage
            samples.append([x[kept] for x in sample])
        yield map(torch.cat, zip(*samples, strict=True))


def reinforce(network, samples, rate, left):
    """One pass of PPO. The rate and the entropy bonus fall to 0 over each stage."""
    views, choices, old_logs, advantages, returns = samples
    advantages = (advantages - advantages.mean()) / advantages.std()
    # Small advantages teach little, so only some of them are used, and those count for more.
    odds = (0.7 * advantages.abs()).clamp_(0.15, 1)
    used = torch.nonzero(torch.rand_like(odds) < odds)[:, 0]
    for rows in used[torch.randperm(len(used))].chunk(max(1, len(used) // BATCH)):
        logs, values = network(views[rows].numpy())
        ratios = (logs.gather(1, choices[rows, None])[:, 0] - old_logs[rows]).exp()
        clipped = ratios.clamp(1 - CLIP, 1 + CLIP)
        gain = torch.min(ratios * advantages[rows], clipped * advantages[rows])
        entropy = -(logs.exp() * logs).sum(1)
        loss = 0.1 * (values - returns[rows]) ** 2 - gain - ENTROPY * left * entropy
        network.descend((loss / odds[rows]).sum() / (1 / odds[rows]).sum(), rate * left)


def batch(maps, teams, threads, minutes, **settings):
    """Environments with a row for each agent, on more levels the longer they will be played."""
    levels = []
    for kind, size, density in maps:
        drawn = {"map": kind, "size": size, "density": density, "num_agents": AGENTS}
        levels += draw_levels(ENV, 2 + int(12 * minutes), int(torch.randint(2**31, ())), **drawn)
    settings = {"observation": "intent", "collisions": "priority", "shared_policy": True} | settings
    envs = gymnasium.make_vec(ENV, teams, levels=levels, num_threads=threads, **settings)
    envs.reset(seed=int(torch.randint(2**31, ())))
    return envs


def play(network, stage, threads, minutes, is_broad, outcomes):
    """Rounds without end. If broad, three in seven are under "block", or lifelong, or both."""
    limit = {"max_steps": stage.max_steps}
    sources = [rounds(network, batch(stage.maps, 64, threads, minutes, **limit), stage, outcomes)]
    if is_broad:
        endless = {"max_steps": 256, "on_goal": "respawn"}
        for envs in (
            batch(stage.maps, 64, threads, minutes / 4, **limit, collisions="block"),
            batch(LIFELONG_MAPS, 32, threads, minutes / 4, **endless),
            batch(LIFELONG_MAPS, 32, threads, minutes / 4, **endless, collisions="block"),
        ):
            sources += [rounds(network, envs, stage, []), sources[0]]
    return map(next, itertools.cycle(sources))


def train(minutes, width, threads, is_broad, show):
    """The policy, and the success of its training episodes against the minutes."""
    start = time.perf_counter()

    def progress():
        show(done := (time.perf_counter() - start) / 60 / minutes)
        return done

    # Under a tight step limit, the expert would plan for longer.
    lessons = batch(MAPS, 32, threads, DAGGER * minutes, max_steps=512)
    network, outcomes, curve = Network(lessons.single_observation_space, width), [], {}
    imitate(network, lessons, progress)
    for stage in [QUICK._replace(end=PATIENT.start), PATIENT] if is_broad else [QUICK]:
        share = stage.end - stage.start
        for samples in play(network, stage, threads, share * minutes, is_broad, outcomes):
            if (done := progress()) >= stage.end:
                break
            reinforce(network, samples, stage.rate, left=(stage.end - done) / share)
            if len(outcomes) >= 500:
                curve[done * minutes] = np.mean(outcomes)
                outcomes.clear()
    return network.policy(), curve


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--width", type=int, default=160, help="of the hidden layers")
    parser.add_argument("--broad", action="store_true", help="a long run's recipe, for all tasks")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("results/team.npz"))
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    with Progress() as bar:
        task = bar.add_task("Training", total=1)
        sizes = options.minutes, options.width, options.threads
        policy, curve = train(*sizes, options.broad, lambda x: bar.update(task, completed=x))
    policy.save(options.out)

    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(0, DAGGER * options.minutes, color="0.9", label="imitation")
    axes.plot(list(curve), list(curve.values()), label="PPO")
    axes.set(xlabel="minutes", ylabel=f"success of {AGENTS} agents in training", ylim=(0, 1))
    axes.legend(loc="lower right")
    figure.savefig(options.out.with_suffix(".png"), dpi=120)
    print(f"Wrote {options.out} and its learning curve. To score it:")
    print(f"gridnav evaluate --policy {options.out} --suite pogema-random pogema-mazes")


if __name__ == "__main__":
    main()
