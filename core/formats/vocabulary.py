"""What the name of a column or row says about its contents."""

import re

_PUNCTUATION = re.compile(r"[\W_]+")


def words(name: str) -> str:
    """Lower-case words: "adj.P.Val" and "adjPVal" both start with "adj p"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def stem(name: str) -> str:
    """What numbered names such as "s1" and "s2" have in common."""
    return re.sub(r"\d+", "", name)


class Names:
    """The names that match a pattern as a whole, leaving case and punctuation aside."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern, re.VERBOSE)

    def __contains__(self, name: str) -> bool:
        if len(name) >= 100 or name in ("IDS", "Ids"):  # the gene for iduronate 2-sulfatase
            return False
        return bool(self._pattern.fullmatch(_PUNCTUATION.sub("", name.lower())))


GENE_ID = Names("""
    (gen|gene|gène|probe|probeset|transcript|tx|feature|protein|mirna|locus|locustag|orf|tracking
    |target|id|identifier|uniqid|name|symbol|accession|ref|ensembl|ensg|entrez|entrezgene|hugo
    |hgnc|mgi|ncbi|refseq|affy|ilmn|stable|official|external|approved|systematic|short|version)
    (s?(gene|probe|probeset|transcript|id|identifier|name|symbol|accession|ref|stable|short
    |version|number))*s?
""")
SAMPLE_ID = Names("""
    (sample|specimen|patient|subject|case|array|library|run|cell|cellline|file|geo|hybridization
    |probe|muestra|échantillon|id|name|barcode|accession)
    (s?(id|identifier|name|ref|barcode|accession|code))*s?
""")
ROW_NUMBER = Names("|x|v1|unnamed0|index|row|rownames?|rowid|no|nr|n|number|rank")
SYMBOL = Names("""
    (gene|hugo|hgnc|mgi|official|approved|pr)*symbols?|(external|associated)?gene(short)?names?
    |hugo|hgnc|ilmngene
""")
MAYBE_SYMBOL = Names("identifier|description|name|genes?|gen")
OTHER_GENE_ID = Names("(entrez|ncbi|ensembl)(gene)?(ids?)?|geneid|gene|orf")
GENE_FACT = Names("""
    (gene|transcript|tx|exon|exonic|effective|eff|cds|feature)?(length|len|width|size)(bp|kb)?
    |(gene|tx|chrom|transcript)?(start|end|stop)(pos|position|bp)?|chr|chrom|chromosome(name)?
    |seqnames?|strand|position|gc(content|percent)?|gweight|gorder|taxid|taxon
    |(gene)?(description|title|type|biotype)|cytoband|notes?|comments?
""")
SUMMARY = Names("(grand|row|col|column)?(totals?|sums?|means?|average|avg|median)|summe|gesamt")
SPREAD = Names("sd|std|stdev|stddev|sem|var|variance|cv|min|max|minimum|maximum")
READ_TALLY = Names("""
    nofeature|ambiguous|toolowaqual|notaligned|alignmentnotunique
    |n(unmapped|multimapping|nofeature|ambiguous)
""")
SAMPLE_FACT = Names("""
    (sample|cell|tumou?r)?(class|label|group|type|subtype|cluster)(es|s)?|condition|batch|tissue
    |phenotype|treatment|genotype|diagnosis|status|outcome|response|sex|gender|age|dose|time
    |timepoint|replicate|stage|grade|eweight
""")
# Statistics whose names could also be those of samples.
MAYBE_STATISTIC = Names("t|b|f|z|p|q|lr|se|fc|stat|score|zscore|pct[12]|ci[lr]")

_STATISTIC = re.compile(
    r"\b(log ?(2|10)? ?(fc|fold|ratio)|fold ?change|lfc|lfcse|[pq] ?val(ue)?s?|p ?adj(ust(ed)?)?"
    r"|adj ?p|adj ?pval(ue)?|fdr|base ?mean|ave ?expr|(test|t) stat|statistic)\b|^log ?cpm$"
)
_MEASURE = (
    r"(?:(?:raw|read|norm|normali[sz]ed|expected|est)[ _.]?)?counts?|numreads|tpm|fpkm|rpkm|cpm"
    r"|scaled_estimate|median_length_normalized"
)
_MEASURE_FIRST = re.compile(rf"(?P<measure>{_MEASURE})[ _.:-]+(?P<sample>.+)", re.IGNORECASE)
_MEASURE_LAST = re.compile(
    rf"(?:(?P<sample>.+?)[ _.:(-]+)??(?P<measure>{_MEASURE})\)?", re.IGNORECASE
)


def is_statistic(name: str) -> bool:
    return bool(_STATISTIC.search(words(name))) and not is_detection_call(name)


def is_detection_call(name: str) -> bool:
    """Illumina arrays give a p-value beside each sample's signal."""
    return "detection" in name.lower()


def names_ids(name: str) -> bool:
    return name in GENE_ID or name in SAMPLE_ID


def split_measure(name: str) -> tuple[str, str]:
    """For example "s1_TPM" -> ("s1", "TPM"). Either part may be empty."""
    match = len(name) < 200 and (_MEASURE_LAST.fullmatch(name) or _MEASURE_FIRST.fullmatch(name))
    return (match["sample"] or "", match["measure"]) if match else (name, "")
