"""Agreement between runs, their consensus, and an analysis as files."""

from zipfile import ZIP_DEFLATED, ZipFile

from core.compiled import stopwatch
from core.experiments.remarks import compared
from core.export.files import Exported, write_files
from core.export.sources import ARCHIVE, ExportReceipt
from core.jobs.specs import comparison as specs
from core.jobs.work import Bench, work
from core.methods.consensus import ConsensusParams, merge
from core.model import Found
from core.receipts import RunReceipt
from core.scores.agreement import Agreement, agreement
from core.store import contents


@work.register
def _compare(spec: specs.CompareRuns, bench: Bench) -> Agreement:
    runs = [contents.load_found(bench.files.of(run)) for run in spec.runs]
    return agreement(runs, spec.rule, bench.expression(spec.preparation).values.shape)


@work.register
def _merge(spec: specs.MergeRuns, bench: Bench) -> RunReceipt:
    matrix = bench.expression(spec.preparation).values.copy()
    matrix.flags.writeable = False  # as for any fit, so that no kernel is compiled twice
    candidates = {
        label: contents.load_found(bench.files.of(run)).biclusters
        for label, run in zip(spec.labels, spec.runs, strict=True)
    }
    with stopwatch() as elapsed:
        fit = merge(matrix, candidates, ConsensusParams(), bench.progress)
    contents.save_found(bench.draft, Found(fit.biclusters))
    return RunReceipt(found=len(fit.biclusters), **vars(fit), **vars(elapsed))


@work.register
def _export(spec: specs.Export, bench: Bench) -> ExportReceipt:
    analysis, yardstick = spec.analysis, spec.analysis.yardstick
    expression = contents.load_labelled(
        bench.files, analysis.preparation.state.id, None, yardstick.gene_map_id
    ).expression
    found = {
        run.position: contents.load_found(bench.files.of(run.fit.state.id))
        if run.fit.result
        else Found([])
        for run in analysis.runs
    }
    go, markers = (
        bench.collection(view.id, None if view.builtin else view.state.id)
        if view.state.finished
        else None
        for view in (yardstick.go, yardstick.markers)
    )
    agreeing = [found[run.position] for run in compared(analysis.runs)]
    rule, shape = yardstick.chosen.scoring, expression.values.shape
    agreed = agreement(agreeing, rule, shape) if len(agreeing) > 1 else None
    exported = Exported(analysis, spec.sources, expression, found, go, markers, agreed)
    write_files(exported, bench.draft, bench.progress)
    paths = sorted(bench.draft.iterdir())
    if spec.zipped:
        with ZipFile(bench.draft / ARCHIVE, "w", ZIP_DEFLATED, compresslevel=3) as archive:
            for path in paths:
                archive.write(path, path.name)
                path.unlink()
    return ExportReceipt(files=[path.name for path in paths])
