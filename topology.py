"""Which actor sends what to whom, from the sources down to memory.

A blocking send only ever goes down this list, so no two actors can wait on each other. What
must travel up goes as a latest value, which never blocks.
"""

from .actors.embedder import EmbedderPorts, embedder
from .actors.eraser import EraserPorts, eraser
from .actors.gateway import GatewayPorts, gateway
from .actors.heuristic import HeuristicPorts, heuristic
from .actors.learner import LearnerPorts, learner
from .actors.maintenance import MaintenancePorts, maintenance
from .actors.memory import MemoryPorts, memory
from .actors.metacognition import MetacognitionPorts, metacognition
from .actors.perception import PerceptionPorts, perception
from .actors.recall import RecallPorts, recall
from .actors.sync import SyncPorts, sync
from .actors.tracker import TrackerPorts, tracker
from .actors.triage import TriagePorts, triage
from .actors.watcher import WatcherPorts, watcher
from .supervisor import Child

TOPOLOGY = (
    Child(
        name="gateway",
        run=gateway,
        ports=GatewayPorts,
        sends_to=(
            "sync",
            "watcher",
            "perception",
            "tracker",
            "triage",
            "metacognition",
            "recall",
            "embedder",
            "learner",
            "eraser",
            "memory",
        ),
        publishes=("hook_counts",),
        reads=("steps_recorded", "steps_learned", "projects"),
    ),
    Child(
        name="sync",
        run=sync,
        ports=SyncPorts,
        sends_to=("eraser", "triage", "recall", "embedder", "memory"),
        follows=("sequence", "projects", "brain_revised"),
        reads=("projects",),
        optional=True,
    ),
    Child(
        name="watcher",
        run=watcher,
        ports=WatcherPorts,
        sends_to=("perception", "metacognition", "memory"),
        follows=("exclusions",),
    ),
    Child(
        name="perception",
        run=perception,
        ports=PerceptionPorts,
        sends_to=("heuristic", "metacognition", "memory"),
        reads=("projects",),
        follows=("exclusions",),
    ),
    Child(
        name="heuristic",
        run=heuristic,
        ports=HeuristicPorts,
        sends_to=("tracker", "memory"),
        follows=("sequence",),
    ),
    Child(
        name="tracker",
        run=tracker,
        ports=TrackerPorts,
        sends_to=("triage", "metacognition", "memory"),
        publishes=("exclusions",),
        follows=("sequence",),
        optional=True,
    ),
    Child(
        name="eraser",
        run=eraser,
        ports=EraserPorts,
        sends_to=("triage", "recall", "maintenance", "memory"),
    ),
    Child(
        name="triage",
        run=triage,
        ports=TriagePorts,
        sends_to=("metacognition", "memory"),
        publishes=("brain_revised",),
        follows=("sequence",),
        reads=("projects",),
        optional=True,
    ),
    Child(
        name="metacognition",
        run=metacognition,
        ports=MetacognitionPorts,
        sends_to=("memory",),
        reads=("hook_counts",),
        hears_reports=True,
        optional=True,
    ),
    Child(
        name="recall",
        run=recall,
        ports=RecallPorts,
        sends_to=("embedder", "memory"),
        reads=("projects",),
        follows=("sequence",),
    ),
    Child(
        name="embedder",
        run=embedder,
        ports=EmbedderPorts,
        sends_to=("memory",),
        follows=("sequence",),
        optional=True,
    ),
    Child(
        name="learner",
        run=learner,
        ports=LearnerPorts,
        sends_to=("memory",),
        publishes=("steps_learned",),
        follows=("steps_recorded", "sequence"),
        optional=True,
    ),
    Child(
        name="maintenance",
        run=maintenance,
        ports=MaintenancePorts,
        sends_to=("memory",),
        optional=True,
    ),
    Child(
        name="memory",
        run=memory,
        ports=MemoryPorts,
        publishes=("sequence", "steps_recorded", "projects"),
    ),
)
