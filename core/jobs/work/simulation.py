"""Drawing matrices, fitting them and measuring the results."""

from pydantic import BaseModel

from core.compiled import stopwatch
from core.errors import UserError
from core.experiments.study_views import Find, ReplicateReceipt, TruthScores
from core.jobs.specs import simulation as specs
from core.jobs.work import Bench, work
from core.methods.catalogue import CATALOGUE
from core.methods.method import Method
from core.methods.running import run_method
from core.model import Params
from core.receipts import Receipt
from core.scores.recovery import best_pairs
from core.simulation import export
from core.simulation.measures import measure
from core.simulation.picture import picture
from core.simulation.scenario import simulate
from core.simulation.tally import Tally, tally
from core.store.repeats import load_repeat


def _method(trial: specs.Trial) -> tuple[Method, Params]:
    method = CATALOGUE.get(trial.method)
    if method is None or method.revision != trial.revision:
        raise UserError("BicLab's method has changed since this study began. Start a new study.")
    return method, method.params(**trial.params)


@work.register
def _fit_replicates(spec: specs.FitReplicates, bench: Bench) -> Tally:
    method, params = _method(spec.trial)
    measured = {}
    for done, seed in enumerate(spec.seeds, 1):
        matrix, truth = simulate(spec.trial.scenario, seed)
        with stopwatch() as elapsed:
            fit = run_method(method, matrix, params, seed=seed)
        effort = {"truncated": fit.truncated, "cpu_seconds": elapsed.cpu_seconds}
        measured[seed] = measure(truth, fit.biclusters) | effort
        bench.progress(done / spec.count)
    # Only the places of the planted biclusters change with the seed, not their sizes or overlap.
    return tally(measured, ideal=measure(truth, truth))


@work.register
def _repeat_replicate(spec: specs.RepeatReplicate, bench: Bench) -> ReplicateReceipt:
    method, params = _method(spec.trial)
    simulated = simulate(spec.trial.scenario, spec.seed)
    fit = run_method(method, simulated.matrix, params, seed=spec.seed, progress=bench.progress)
    truth, found = simulated.truth, fit.biclusters
    picture(simulated, found).save(bench.draft)
    finds = [Find(genes=len(one.genes), samples=len(one.samples)) for one in found]
    for planted, (find, jaccard) in best_pairs(truth, found).items():
        finds[find].planted, finds[find].jaccard = planted, jaccard
    return ReplicateReceipt(measures=measure(truth, found), finds=finds, stopped=fit.stopped)


@work.register
def _draw_scenario(spec: specs.DrawScenario, bench: Bench) -> BaseModel:
    picture(simulate(spec.scenario, spec.seed)).save(bench.draft)
    return Receipt(notices=[])


@work.register
def _write_replicate(spec: specs.WriteReplicate, bench: Bench) -> BaseModel:
    simulated = simulate(spec.scenario, spec.seed)
    lines = export.matrix_lines if spec.filename == "simulated.tsv" else export.annotation_lines
    with (bench.draft / "upload").open("w") as file:
        file.writelines(lines(simulated))
    (bench.draft / export.TRUTH_FILE).write_text(export.truth_table(simulated))
    return Receipt(notices=[])


@work.register
def _score_against_truth(spec: specs.ScoreAgainstTruth, bench: Bench) -> TruthScores:
    found = load_repeat(bench.files, spec.run, spec.preparation).biclusters
    return TruthScores(measures=measure(simulate(spec.scenario, spec.seed).truth, found))
