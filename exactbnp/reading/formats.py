"""The files that other programs write. Each is a signature, and the options that a user would otherwise give."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from exactbnp.errors import InputError
from exactbnp.reading import shapes
from exactbnp.reading.cells import is_missing
from exactbnp.reading.options import HISTOGRAMS, Layout, Options, condition, refusal
from exactbnp.reading.plan import Plan, declared, filters
from exactbnp.reading.table import Table, Top, find_table, titled


@dataclass(frozen=True)
class Format:
    """Lists are parted by commas. Columns that a file lacks are passed over, and the user's options come first."""

    name: str
    titles: str = ""  # the signature: columns that it has and fills, with | between other names for one
    text: str = ""  # or a regular expression, which is found near its start or its end
    shape: Callable[[Top, Options], Table | None] | None = None  # or the function that finds its table
    header: str = ""  # titles for a format that has none
    layout: Layout | None = None
    species: str = ""
    count: str = ""  # the user chooses if it has several that are no patterns; with none, each row is an individual
    site: str = "site,plot,station,sample,sample id,sample name,repertoire id"  # the first that it has
    frequency: str = ""
    where: str = ""
    ignore: str = ""  # columns
    demands: str = ""  # like `where`, but other rows are refused until the user chooses
    once: str = ""  # rows alike in these columns are copies
    pooled: bool = False  # whether its sites are parts of one sample
    refused: str = ""  # what it holds in place of counts


_ROWS, _RECORDS = Layout.SPECIES_COUNTS, Layout.RECORDS
_KRAKEN = Format("a Kraken report", layout=_ROWS, species="name", count="clade_reads", where="rank=S")
_AIRR = Format("AIRR rearrangements", layout=_RECORDS, count="duplicate_count,umi_count")
_DARWIN = Format(
    "Darwin Core",
    layout=_RECORDS,
    species="scientificName",
    count="individualCount,organismQuantity",
    where="occurrenceStatus!=absent",
    demands="taxonRank=species,taxonRank=,organismQuantityType=*individual*,organismQuantityType=*reads,"
    "organismQuantityType=",
)
_OCCURRENCE = "occurrenceID|basisOfRecord|gbifID|eventID|occurrenceStatus|taxonRank|organismQuantity"
_HTSEQ = "1!=__*,1!=no_feature,1!=ambiguous,1!=too_low_aQual,1!=not_aligned,1!=alignment_not_unique"

# fmt: off
FORMATS = [
    Format("a BIOM table", "BIOM sample", layout=_RECORDS, species="species", count="count", site="BIOM sample"),
    Format("mothur's shared file", shape=shapes.mothur_shared, layout=Layout.MOTHUR, site="Group", count="*",
           ignore="label,numOtus"),
    Format("mothur's sabund or rabund file", shape=shapes.mothur_line, frequency="frequency", count="count"),
    Format("mothur's list file", text=r"\Alabel\tnum\w+s\t", refused="the names of sequences"),
    Format("EstimateS", shape=shapes.estimates, layout=_RECORDS, species="species", count="count", pooled=True),
    Format("iNEXT's lines of sites", shape=shapes.inext_lines, layout=Layout.ABUNDANCES, count="count"),
    Format("Bracken", "name,taxonomy_id,new_est_reads", layout=_ROWS, species="name", count="new_est_reads"),
    Format("combined Bracken", "name,taxonomy_id,*_num,*_frac", species="name", count="*_num"),
    replace(_KRAKEN, text=r"\A[\d.,]+(\t\d+){2}\t[-URDKPCOFGS]\d*\t\d+\t",
            header="percent,clade_reads,direct_reads,rank,taxid,name"),
    replace(_KRAKEN, text=r"\A[\d.,]+(\t\d+){4}\t[-URDKPCOFGS]\d*\t\d+\t",
            header="percent,clade_reads,direct_reads,minimizers,distinct_minimizers,rank,taxid,name"),
    Format("a Kraken report in MPA style", text=r"^([dk]__[^\t|]+)\t.*\n\1\|", species="1", where="1=*|s__*,1!=*|t__*"),
    Format("featureCounts", "Geneid,Chr,Start,End,Strand,Length", species="Geneid", count="*",
           ignore="Chr,Start,End,Strand,Length"),
    Format("a summary of featureCounts", text=r"\AStatus\t.*\nAssigned\t", refused="the fates of reads"),
    Format("HTSeq", text=r"^(__)?no_feature[\t,].*\n(__)?ambiguous[\t,]", species="1", count="*", where=_HTSEQ),
    Format("Picard's duplication histogram", "BIN|set_size,all_sets", frequency="BIN,set_size", count="all_sets"),
    Format("Picard's library complexity", "duplication_group_count", frequency="1", count="*"),
    Format("a report of Picard", text="^## METRICS CLASS", refused="no sizes of duplicate sets (all_sets)"),
    Format("a curve of preseq", "total_reads,distinct_reads|expected_distinct", refused="results"),
    Format("QIIME 2's level table", "index,k__*|d__*|D_0__*", layout=Layout.SITES_IN_ROWS, site="index",
           count="k__*,d__*,D_0__*,*;*", ignore="Unassigned*"),
    Format("zipfR's spectrum", "m,Vm", frequency="m", count="Vm"),
    Format("zipfR's frequency list", "f,type", layout=_ROWS, species="type", count="f"),
    Format("zipfR's frequency list", text=r"\Ak\tf\n1\t\d+\n2\t\d+\n3\t", shape=shapes.numbered_rows, layout=_ROWS,
           species="k", count="f"),
    Format("zipfR's growth curve", text=r"\AN\tV(\tV\w+)*$", refused="results"),
    Format("immunarch", "Clones,CDR3.nt|CDR3.aa", layout=_ROWS, count="Clones"),
    Format("VDJtools or TRUST4", "count,freq*,cdr3nt,cdr3aa", layout=_ROWS, count="count"),
    Format("MiXCR", "cloneId,cloneCount|readCount", layout=_ROWS,
           count="cloneCount,readCount,uniqueMoleculeCount,uniqueUMICount,uniqueTagCountMolecule"),
    Format("immunoSEQ", "rearrangement,amino_acid,templates", layout=_ROWS, count="templates"),
    Format("immunoSEQ", "nucleotide,aminoAcid,count (*)", layout=_ROWS, count="count (*)"),
    Format("10x clonotypes", "clonotype_id,frequency,proportion", layout=_ROWS, count="frequency"),
    Format("10x contigs", "barcode,contig_id,raw_clonotype_id", layout=Layout.LABELS, species="raw_clonotype_id",
           where="is_cell=true,raw_clonotype_id!=None,raw_clonotype_id!=", once="barcode,raw_clonotype_id"),
    replace(_AIRR, titles="v_call,cell_id", species="clone_id", count="", where="clone_id!=", once="cell_id,clone_id"),
    replace(_AIRR, titles="sequence_id,v_call,clone_id", species="clone_id"),
    replace(_AIRR, titles="sequence_id,v_call,junction", species="v_call,j_call,junction"),
    Format("eBird's basic dataset", "scientific name,observation count", layout=_RECORDS, species="scientific name",
           count="observation count", where="category!=spuh,category!=slash,category!=hybrid",
           once="group identifier,scientific name,subspecies scientific name"),
    Format("eBird's download of your data", "Submission ID,Scientific Name,Count", layout=_RECORDS, count="Count",
           species="Scientific Name", demands="Scientific Name!=* sp.,Scientific Name!=*/*,Scientific Name!=* * *"),
    replace(_DARWIN, titles="gbifID,species,scientificName", species="species", demands="organismQuantityType=,"
            "organismQuantityType=*individual*,organismQuantityType=*reads"),
    replace(_DARWIN, titles=f"scientificName,{_OCCURRENCE}"),
    replace(_DARWIN, titles="scientificName,individualCount", site=f"{Format.site},locationID,location,locality"),
]
# fmt: on


def known_plan(top: Top, options: Options) -> tuple[Format, Plan] | None:
    """The first format that fits the file, and its plan."""
    text = "\n".join("\t".join(row.cells[:100]) for row in top.rows[:100] + top.rows[100:][-10:])
    text += "" if top.whole else "\n" + "".join(piece for _, piece in top.grid.pieces[-2:])[-20_000:]
    headers = [(row, [cell[:200] for cell in row.cells[:500]]) for row in top.possible_headers()]
    headers = [(row, cells) for row, cells in headers if not any(map(str.isdigit, cells[:2]))][:20]
    for format in FORMATS:
        if not re.search(format.text, text, re.MULTILINE) or not _agrees(format, options):
            continue
        if format.shape:
            table = format.shape(top, options)
        elif format.titles:
            wanted = [each.split("|") for each in format.titles.split(",")]
            fitting = (row for row, cells in headers if all(any(titled(cells, x) for x in names) for names in wanted))
            tables = (top.table(row) for row in fitting if row.line < top.rows[-1].line)
            table = next((each for each in tables if all(_filled(each, ",".join(names)) for names in wanted)), None)
        else:
            table = (
                replace(top.table(None), header=format.header.split(",")) if format.header else find_table(top, options)
            )
        if table and format.refused:
            raise InputError(f"it is {format.name}, which holds {format.refused}; counts of species are needed")
        if table:
            return format, _plan(format, table, options)
    return None


def _agrees(format: Format, options: Options) -> bool:
    """Whether the user's options leave room for a format."""
    if format.refused or not options.layout:
        return not (format.refused and (options.layout or options.columns))
    if format.frequency or format.layout is Layout.SITES_IN_ROWS:
        return bool(format.shape) or options.layout is (format.layout or Layout.FREQUENCIES)
    return bool(format.shape) or options.layout not in (*HISTOGRAMS, Layout.ALTERNATING, Layout.SITES_IN_ROWS)


def _filled(table: Table, names: str) -> tuple[str, ...]:
    """Those of the columns that the table has, and does not leave empty."""
    return tuple(
        name
        for name in filter(None, names.split(","))
        if any(not is_missing(cell) and cell != "na" for i in table.matches(name) for cell in table.column(i, 1000))
    )


def _plan(format: Format, table: Table, given: Options) -> Plan:
    chosen = {table.find(column)[0] for column, wanted, _ in map(condition, given.where) if wanted}

    def conditions(texts: str) -> tuple[str, ...]:
        columns = {text: table.matches(condition(text)[0]) for text in filter(None, texts.split(","))}
        return tuple(text for text, found in columns.items() if found and found[0] not in chosen)

    counts = given.count_column or _filled(table, format.count if given.layout is not Layout.LABELS else "")
    counts = tuple(name for name in counts if given.count_column or name not in given.ignore)
    if len(counts) > 1 and not given.count_column and "*" not in format.count:
        choices = ((f"count by {name}", {"count_column": name}) for name in counts)
        raise refusal(f"it is {format.name}, with several kinds of count", *choices)
    layout = given.layout if given.layout and not format.shape else format.layout
    if layout is _ROWS and given.species_column and not given.layout:
        layout = _RECORDS
    options = replace(
        given,
        layout=Layout.LABELS if layout is _RECORDS and not counts else layout,
        species_column=given.species_column or _filled(table, format.species) or tuple(filter(None, [format.species])),
        count_column=counts,
        site_column=given.site_column or _filled(table, format.site if layout or format.frequency else "")[:1],
        frequency_column=given.frequency_column or _filled(table, format.frequency),
        where=given.where + conditions(format.where),
        ignore=given.ignore + tuple(name for name in format.ignore.split(",") if name and table.matches(name)),
    )
    plan = declared(table, options)
    # A column of counts that is empty at the top must stay so, if each row is taken for one individual.
    unused = [f"{name}=,{name}=NA" for name in format.count.split(",") if name and not (counts or given.layout)]
    plan.demands = filters(table, conditions(",".join([format.demands, *unused])))
    if _filled(table, format.once.partition(",")[0]):
        plan.once = [i for name in format.once.split(",") for i in table.matches(name)]
    return plan
