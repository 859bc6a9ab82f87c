"""Reading uploaded files."""

from core.formats.annotation import read_annotation
from core.formats.gene_map import read_gene_map
from core.formats.matrix import read_matrix
from core.genesets.builtin import load_builtin
from core.genesets.mapping import map_genes
from core.genesets.reading import read_collection
from core.jobs.specs import imports as specs
from core.jobs.work import Bench, work
from core.preparation.overview import overview
from core.receipts import GeneIdsReceipt, GeneSetsReceipt, MatrixReceipt, Receipt
from core.store import contents


@work.register
def _read_matrix(spec: specs.ReadMatrix, bench: Bench) -> MatrixReceipt:
    path = bench.files.upload(spec.upload)
    hint = bench.files.upload(spec.annotation_upload) if spec.annotation_upload else None
    read = read_matrix(path, spec.answers, bench.limits, bench.progress, annotation=hint)
    contents.save_expression(bench.draft, read.expression)
    contents.save_overview(bench.draft, overview(read.expression.values))
    genes, samples = read.expression.values.shape
    return MatrixReceipt(genes=genes, samples=samples, **vars(read))


@work.register
def _read_annotation(spec: specs.ReadAnnotation, bench: Bench) -> Receipt:
    samples = bench.expression(spec.matrix).samples
    read = read_annotation(bench.files.upload(spec.upload), samples, spec.answers, bench.limits)
    contents.save_annotation(bench.draft, read.annotation)
    return Receipt(notices=read.notices, choices=read.choices)


@work.register
def _read_gene_map(spec: specs.ReadGeneMap, bench: Bench) -> Receipt:
    genes = bench.expression(spec.matrix).genes
    symbols = read_gene_map(bench.files.upload(spec.upload), genes, bench.limits)
    contents.save_symbols(bench.draft, symbols)
    named = sum(map(bool, symbols))
    return Receipt(notices=[f"The table names {named:,} of the {len(genes):,} genes."])


@work.register
def _recognise_genes(spec: specs.RecogniseGenes, bench: Bench) -> GeneIdsReceipt:
    expression = bench.expression(spec.matrix)
    symbols = expression.symbols
    if spec.gene_map:
        symbols = contents.load_symbols(bench.files.of(spec.gene_map))
    mapping = map_genes(expression.genes, symbols, load_builtin("go"))
    return GeneIdsReceipt(total=len(expression.genes), **vars(mapping))


@work.register
def _read_gene_sets(spec: specs.ReadGeneSets, bench: Bench) -> GeneSetsReceipt:
    paths = [bench.files.upload(upload) for upload in sorted(spec.inputs)]
    collection = read_collection(paths, spec.name, bench.limits)
    collection.save(bench.draft / "collection.npz")
    return GeneSetsReceipt(set_ids=collection.set_ids, genes=len(collection.genes))
