"""The table of workloads. A new one is a row here and a JOB (see harness.h) on each side."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Workload:
    name: str
    size: int
    rounds: int
    # The target is `ratio` times the first peer's figure, or else the figure `limit`.
    # A peer is a side, or SIDE:JOB for one that runs a job of another name.
    peers: tuple[str, ...]
    ratio: float | None = None
    second_ratio: float | None = None  # another target, over the second peer
    limit: float | None = None
    metric: str = "cpu_ns"  # or "thread_ns", "wall_ns" or "bytes"
    job: str | None = None  # if not the workload's name
    rounds_grow: bool = False  # with the size, as a round is one operation and not a pass
    needs_display: bool = False
    same_values: bool = True  # if not, the sides only make as many callbacks, to within 2%
    slow_rounds: dict[str, int] = field(default_factory=dict)  # for peers that would take too long

    def ratio_over(self, side: str) -> float | None:
        return dict(zip(self.peers, (self.ratio, self.second_ratio))).get(side)


ECS = ("entt", "flecs")

# The game-shaped workloads also share a target: the geometric mean of their ratios to one peer.
GAME_PEER, GAME_RATIO = "entt", 1.5
GAME = [
    Workload("damage", 10_000, 200, ECS, 2.3),
    Workload("skirmish", 10_000, 50, ECS, 1.5),
    Workload("senses", 10_000, 200, ECS, 1.9),
    Workload("moved", 10_000, 300, ECS, 1.2),
    Workload("batched", 10_000, 300, ECS, 1.6),
    Workload("indexed", 10_000, 300, ECS, 1.4),
    Workload("titled", 10_000, 150, ECS, 1.4),
    Workload("squad", 10_000, 20, ECS, 1.0),
]

# The same work through the C++ header. Its target too is a geometric mean, over the C.
CPP = [Workload(f"cpp-{game.name}", game.size, game.rounds, (f"quiver:{game.name}",))
       for game in GAME]
CPP_MEAN = Workload("cpp", 0, 0, ("c",), 1.05)

WORKLOADS = [
    *GAME,
    *CPP,
    Workload("std-string", 10_000, 150, ("quiver:titled", "entt:titled")),
    Workload("bystander-event", 10_000, 300, ("quiver:plain-event", *ECS), 1.3),
    Workload("bystander-effect", 10_000, 200, ("quiver:plain-change", *ECS), 1.3),
    Workload("bystander-any", 10_000, 200, ("quiver:plain-change", *ECS), 1.3),
    # An operation is a frame.
    Workload("systems", 10_000, 2_000, ECS, 0.2, second_ratio=1.7),
    Workload("systems-tick", 10_000, 2_000, ECS, 0.2, second_ratio=1.7),
    Workload("systems-sets", 10_000, 2_000, ECS, 0.2, second_ratio=1.7),
    Workload("near", 10_000, 1_000, ("plain",), 1.2),
    Workload("link", 100_000, 5, ("flecs", "plain"), 0.5, second_ratio=2.0,
             slow_rounds={"flecs": 1}),
    Workload("changed", 1_000_000, 300, ("entt",), 0.5),
    Workload("derived", 10_000, 200, ("quiver:damage",), 2.0),
    # A unit is three entities.
    Workload("preview", 333_334, 1, ("quiver:skirmish",), 2.0, same_values=False),
    Workload("undo", 50_000, 500, ("quiver:change-back",), 5.0),
    Workload("view-filter", 50_000, 20, ("gtk",), 0.5),
    Workload("view-sort", 50_000, 20, ("gtk",), 2.0, needs_display=True),
    Workload("event-1", 100_000, 50, ECS, 2.0),
    Workload("event-16", 100_000, 10, ECS, 1.3),
    Workload("event-mixed", 100_000, 25, ("entt",), 2.0),
    Workload("targeted", 100_000, 2_000_000, ECS, 1.3, rounds_grow=True,
             slow_rounds={"flecs": 10}),
    Workload("observe", 100_000, 1, ECS, 2.0),
    Workload("observe-memory", 100_000, 1, ECS, limit=128, metric="bytes", job="observe"),
    Workload("change", 100_000, 40, ECS, 1.3),
    Workload("change-unheard", 100_000, 40, ("plain", *ECS), 1.0),
    Workload("churn", 100_000, 15, ECS, 1.0),
    Workload("lifecycle", 1_000_000, 2, ECS, 0.7),
    Workload("memory", 1_000_000, 1, ECS, 1.0, metric="bytes"),
    Workload("cascade", 1_000, 2_000, ECS, 1.5),
    Workload("branches", 1_000, 1_000, ("entt",), 1.5),
    Workload("trace", 1_000, 2_000, ("quiver:cascade",), 3.0),
    Workload("iterate", 1_000_000, 50, ECS, 0.5),
    Workload("signal-deep", 20_000, 10, ("alien-signals",), 0.33),
    Workload("signal-broad", 5_000, 10, ("alien-signals",), 0.33),
    Workload("signal-diamond", 100_000, 10, ("alien-signals",), 0.33),
    Workload("signal-memory", 100_000, 1, ("alien-signals",), limit=128, metric="bytes"),
    Workload("crowd", 1_000_000, 60, ("switch",), 0.7),
    Workload("crowd-asleep", 1_000_000, 500, ("switch",), 0.1),
    # 16 bytes of each member are its own data.
    Workload("crowd-memory", 1_000_000, 1, ("switch",), limit=32, metric="bytes"),
    Workload("machine", 100_000, 5, ("xstate",), 0.02),
    Workload("timers", 1_000_000, 1, ("libuv",), 0.5),
    Workload("post", 100_000, 20, ("libuv",), 1.0),
    Workload("lua-event", 100_000, 30, ("pcall",), 3.0),
    # An operation is a tick, and then a connection.
    Workload("server", 1_000, 150, ("lws", "lws:by-the-book"), 1.5),
    Workload("zone", 1_000, 150, ("lws",), 2.0),
    Workload("persist", 1_000, 150, ("quiver:zone",), 1.15, metric="thread_ns"),
    Workload("server-memory", 1_000, 30, ("lws",), limit=16_384, metric="bytes"),
    Workload("bridge", 20_000, 20, ("natsc",), 3.0, metric="wall_ns"),
]
