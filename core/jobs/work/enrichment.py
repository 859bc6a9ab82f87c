"""Enrichment and description of a run's biclusters."""

from collections.abc import Iterator

import numpy as np

from core.errors import UserError
from core.jobs.specs import enrichment as specs
from core.jobs.work import Bench, work
from core.model import Indices
from core.scores.associations import SampleTests
from core.scores.background import Background
from core.scores.describe import describe
from core.scores.description import RunDescription
from core.scores.ease import ease_table
from core.scores.enrichment import enrich
from core.scores.recovery import distinct
from core.scores.sample_dif import best_types
from core.scores.terms import EaseTable, EnrichmentReceipt, ListEnrichment, TopTerm
from core.store import contents
from core.store.findings import save_findings


def _gene_lists(
    spec: specs.GeneListTests, bench: Bench, *, whole: bool = False
) -> tuple[list[Indices], list[int], Background, list[str]]:
    """The distinct lists, which of them each bicluster has, their background and the gene ids."""
    biclusters = contents.load_found(bench.files.of(spec.run)).biclusters
    if not biclusters:
        raise UserError("No bicluster was found.")
    matrix = contents.load_labelled(bench.files, spec.preparation, None, spec.gene_map).expression
    collection = bench.collection(spec.builtin, spec.uploaded)
    background = Background(matrix.genes, matrix.symbols, collection, whole=whole)
    if background.problem:
        raise UserError(background.problem)
    return *distinct([one.genes for one in biclusters]), background, matrix.genes


@work.register
def _enrich(spec: specs.Enrich, bench: Bench) -> EnrichmentReceipt:
    lists, list_of, background, genes = _gene_lists(spec, bench, whole=spec.whole_background)
    unknown = set(background.mapping.unmapped)
    unmapped = np.array([gene in unknown for gene in genes])
    top = []

    def findings() -> Iterator[ListEnrichment]:
        for rows, terms in zip(lists, enrich(lists, background, spec.resamplings), strict=True):
            top.append(TopTerm(**vars(terms[0])) if terms else None)
            yield ListEnrichment(terms=terms, unmapped=rows[unmapped[rows]].tolist())

    save_findings(bench.draft, findings())
    return EnrichmentReceipt(
        background_size=background.size,
        terms_tested=len(background.sets),
        resamplings=spec.resamplings,
        gene_list_of=list_of,
        top=[top[position] for position in list_of],
    )


@work.register
def _tabulate_ease(spec: specs.TabulateEase, bench: Bench) -> EaseTable:
    lists, list_of, background, _ = _gene_lists(spec, bench)
    return EaseTable(gene_list_of=list_of, rows=ease_table(lists, background))


@work.register
def _describe(spec: specs.Describe, bench: Bench) -> RunDescription:
    biclusters = contents.load_found(bench.files.of(spec.run)).biclusters
    labelled = contents.load_labelled(bench.files, spec.preparation, spec.annotation, None)
    tests = SampleTests(labelled.columns, spec.type_column)
    described, associations = [], []
    for done, bicluster in enumerate(biclusters, 1):
        described.append(describe(labelled.expression.values, bicluster))
        associations.append(tests.of(bicluster.samples))
        others = (one for one in associations[-1].found if one.column != spec.type_column)
        described[-1].other = next(others, None)
        bench.progress(done / len(biclusters))
    types = labelled.columns.get(spec.type_column or "", [])
    if biclusters and (names := sorted(set(filter(None, types)))):
        closest = best_types([one.samples for one in biclusters], types, names)
        for description, best in zip(described, closest, strict=True):
            description.best_type, description.dice = best
    save_findings(bench.draft, associations)
    return RunDescription(biclusters=described)
