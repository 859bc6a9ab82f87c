"""The one door to BicLab, for pages and the command line alike."""

from core.jobs.queue import Queue
from core.lab.access import Access
from core.lab.accounts import Accounts, Person
from core.lab.added_runs import AddedRuns
from core.lab.analyses import Analyses
from core.lab.datasets import Datasets
from core.lab.disk import Disk
from core.lab.experiments import Experiments
from core.lab.gene_sets import Collections
from core.lab.preparations import Preparations
from core.lab.progress import Progress
from core.lab.uploads import Uploads
from core.settings import Settings
from core.store.store import Store


class Lab:
    """What one person can do. Further use cases, such as `Sweeps`, are built on its `access`."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.uploads = Uploads(access)
        self.datasets = Datasets(access)
        self.preparations = Preparations(access)
        self.collections = Collections(access)
        self.experiments = Experiments(access)
        self.analyses = Analyses(access)
        self.added_runs = AddedRuns(access)
        self.disk = Disk(access)
        self.progress = Progress(access)


class Site:
    """One installation: a data folder and its queue."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.data, settings.database_url)
        self.queue = Queue(self.store, settings.redis_url)
        self.accounts = Accounts(self.store)

    def lab(self, person: Person) -> Lab:
        return Lab(Access(self.settings, self.store, self.queue, person.id))
