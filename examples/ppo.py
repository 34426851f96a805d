"""PPO in one file, for any id with discrete actions. It uses a GPU if there is one.

    python examples/ppo.py gridnav/MiniGrid-DoorKey-8x8-v0 --levels 5000
    python examples/ppo.py gridnav/Maze-v0 --settings '{"observation": "window"}'

The simulator is nearly free, so the time goes to the network. It pays to keep that small, and to
learn from each sample only twice.
"""

import argparse
import importlib.util
import itertools
import json
import time

import gymnasium
import numpy as np
import torch
from torch import nn

import gym_gridnav
from gym_gridnav.adapters.features import with_features
from gym_gridnav.adapters.minigrid import state_of

ENVS, STEPS, EPOCHS, MINIBATCHES = 128, 32, 2, 8
LEARNING_RATE, GAMMA, LAMBDA, CLIP, ENTROPY = 1e-3, 0.97, 0.95, 0.2, 0.01
WIDTH = 32
LEAST_SPREAD = 0.01  # Until the first reward, advantages are noise, and must not be scaled up.
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensor(array):
    return torch.as_tensor(array, device=DEVICE)


def layer(inputs, outputs, gain):
    linear = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(linear.weight, gain)
    nn.init.zeros_(linear.bias)
    return linear


class Agent(nn.Module):
    """It is told its last action too, which is all the memory that following a wall takes."""

    def __init__(self, envs):
        super().__init__()
        self.none = int(envs.single_action_space.n)  # the last action, at an episode's start
        # The actor and the critic each have half of this layer, and share nothing.
        self.see = layer(envs.single_observation_space.shape[0], 2 * WIDTH, 1.4)
        self.recall = nn.Embedding(self.none + 1, 2 * WIDTH)
        nn.init.normal_(self.recall.weight, std=0.3)
        self.actor = nn.Sequential(
            layer(WIDTH, WIDTH, 1.4), nn.Tanh(), layer(WIDTH, self.none, 0.01)
        )
        self.critic = nn.Sequential(layer(WIDTH, WIDTH, 1.4), nn.Tanh(), layer(WIDTH, 1, 1))
        self.to(DEVICE)

    def forward(self, seen, last):
        for_actor, for_critic = (self.see(seen) + self.recall(last)).tanh().chunk(2, 1)
        return self.actor(for_actor).log_softmax(1), self.critic(for_critic)[:, 0]

    @torch.no_grad()
    def act(self, seen, last):
        """An action for each row, the logarithm of its chance, and the state's value."""
        log_chances, values = self(seen, last)
        actions = torch.multinomial(log_chances.exp(), 1)
        return actions[:, 0], log_chances.gather(1, actions)[:, 0], values


def make_envs(env_id, count, **settings):
    """In MAPF, each agent gets a row of its own."""
    team = {"shared_policy": True} if "MAPF" in env_id else {}
    return gymnasium.make_vec(env_id, count, flatten=True, **team, **settings)


def rollouts(agent, envs, seed):
    """Endless batches of experience, each with the successes of the episodes that it finished."""
    seen = tensor(envs.reset(seed=seed)[0])
    last = torch.full((envs.num_envs,), agent.none, device=DEVICE)
    ended = torch.zeros_like(last, dtype=torch.bool)
    while True:
        steps, successes = [], []
        for _ in range(STEPS):
            actions, log_chances, values = agent.act(seen, last)
            following, rewards, terminated, truncated, infos = envs.step(actions.cpu().numpy())
            successes += infos["is_success"][terminated | truncated].tolist()
            outcome = tensor(rewards).float(), tensor(terminated), ended
            steps.append((seen, last, actions, log_chances, values, *outcome))
            # The step after an ending only resets, and its action is ignored.
            seen, last = tensor(following), torch.where(ended, agent.none, actions)
            ended = tensor(terminated | truncated)
        *samples, values, rewards, terminated, ignored = map(torch.stack, zip(*steps, strict=True))
        gains = advantages(values, rewards, terminated, ignored, agent.act(seen, last)[2])
        batch = [each.flatten(0, 1) for each in (*samples, gains, gains + values)]
        yield batch, (~ignored).flatten().nonzero()[:, 0], successes


def advantages(values, rewards, terminated, ignored, next_value):
    """Generalised advantage estimation. An episode that ran out of time keeps its value."""
    gains, gain = torch.zeros_like(values), 0
    for t in reversed(range(len(values))):
        surprise = rewards[t] + GAMMA * next_value * ~terminated[t] - values[t]
        gains[t] = gain = (surprise + GAMMA * LAMBDA * gain) * ~ignored[t]
        next_value = values[t]
    return gains


def learn(agent, optimiser, batch, valid):
    for _ in range(EPOCHS):
        for rows in valid[torch.randperm(len(valid), device=DEVICE)].chunk(MINIBATCHES):
            seen, last, actions, old_log_chances, gains, returns = (each[rows] for each in batch)
            log_chances, values = agent(seen, last)
            ratios = (log_chances.gather(1, actions[:, None])[:, 0] - old_log_chances).exp()
            gains = (gains - gains.mean()) / (gains.std(correction=0) + LEAST_SPREAD)
            gain = torch.min(ratios * gains, ratios.clamp(1 - CLIP, 1 + CLIP) * gains).mean()
            entropy = -(log_chances.exp() * log_chances).sum(1).mean()
            loss = (values - returns).square().mean() - gain - ENTROPY * entropy
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
            optimiser.step()


def train(agent, envs, seconds, seed):
    """After each update, yields the seconds and steps so far, and the latest successes."""
    optimiser = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-5, fused=True)
    start, steps = time.perf_counter(), 0
    for batch, valid, successes in rollouts(agent, envs, seed):
        learn(agent, optimiser, batch, valid)
        elapsed, steps = time.perf_counter() - start, steps + len(valid)
        yield elapsed, steps, successes
        if elapsed > seconds:
            return
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - elapsed / seconds)


def score(agent, envs, **reset):
    """The share of the environments whose first episode is a success."""
    seen, _ = envs.reset(**reset)
    last = torch.full((envs.num_envs,), agent.none, device=DEVICE)
    playing, won = np.ones(envs.num_envs, bool), np.zeros(envs.num_envs, bool)
    while playing.any():
        last = agent.act(tensor(seen), last)[0]
        seen, rewards, terminated, truncated, infos = envs.step(last.cpu().numpy())
        ends = playing & (terminated | truncated)
        won[ends] = infos.get("is_success", rewards > 0)[ends]  # The real MiniGrid does not say.
        playing &= ~ends
    return won.mean()


def unseen_seeds(real, levels):
    """Those with which the real MiniGrid draws none of these levels."""

    def layout(state):
        return state.grid.tobytes(), *state.agent_pos, state.agent_dir

    known = set(map(layout, levels))
    for seed in itertools.count(1000):
        real.reset(seed=seed)
        if layout(state_of(real)) not in known:
            yield seed


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("id")
    parser.add_argument("--settings", type=json.loads, default={}, help="as JSON")
    parser.add_argument("--seconds", type=float, default=60, help="of training")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--levels", type=int, help="train on this many, and test on others")
    parser.add_argument("--episodes", type=int, default=500, help="of the test")
    options = parser.parse_args()
    torch.manual_seed(options.seed)

    training, testing = dict(options.settings), dict(options.settings)
    if options.levels:
        count = options.episodes + options.levels
        levels = gym_gridnav.draw_levels(options.id, count, 1, **options.settings)
        testing |= {"levels": levels[: options.episodes], "level_order": "cycle"}
        training |= {"levels": levels[options.episodes :]}
    tests = make_envs(options.id, options.episodes, **testing)
    rows_each = tests.num_envs // options.episodes
    envs = make_envs(options.id, max(1, ENVS // rows_each), **training)

    agent, recent, shown = Agent(envs), [], 0
    for elapsed, steps, successes in train(agent, envs, options.seconds, (options.seed + 1) << 20):
        recent += successes
        if recent and elapsed > shown + options.seconds / 10:
            print(
                f"{elapsed:5.0f} s {steps:12,} steps {np.mean(recent):7.1%} successes", flush=True
            )
            recent, shown = [], elapsed
    print(f"Test: {score(agent, tests, seed=0):.1%} successes in {options.episodes} episodes")

    if "/MiniGrid" in options.id and importlib.util.find_spec("minigrid"):
        name = options.id.replace("gridnav/", "minigrid:")
        real = gymnasium.make_vec(name, options.episodes, "sync", wrappers=[with_features])
        seeds = unseen_seeds(gymnasium.make(name), training.get("levels", []))
        share = score(agent, real, seed=list(itertools.islice(seeds, options.episodes)))
        print(f"In the real MiniGrid: {share:.1%}")


if __name__ == "__main__":
    main()
