"""What titles and names say. These words can only settle a plain case or raise a doubt; options overrule them."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from exactbnp.reading.cells import MISSING


class Role(Enum):
    SPECIES = auto()
    SITE = auto()
    COUNT = auto()
    TOTAL = auto()
    ROW_NAME = auto()
    DERIVED = auto()  # worked out from counts, or measured in place of them
    NOTE = auto()
    UNKNOWN = auto()


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SPECIES = _set(
    "species spp sp taxon taxa morphospecies organism otu otus zotu asv asvs feature gene genes transcript word words "
    "token hashtag clone clonotype barcode haplotype allele kmer sequence cluster label labels scientific binomial "
    "espece especes especie especies specie lemma ngram bigram umi"
)
_SITE = _set("site sites sample samples plot plots station quadrat transect location locality group library assemblage")
_COUNT = _set(
    "count counts abundance abundances abund individuals reads frequency frequencies freq n number num occurrences "
    "times captures copies multiplicity qty quantity tally anzahl individuen aantal antal cantidad "
    "individuos effectif"
)
_DERIVED = _set(
    "percent percentage pct proportion prop relative rel fraction share cumulative cum cumsum mean average density "
    "cover biomass probability prob richness tpm fpkm rpkm cpm ppm cpue normalized normalised log2 log10"
)
_NOTE = _set(
    "taxonomy lineage domain kingdom phylum class order family genus note notes comment comments remarks description "
    "date time year month day lat latitude lon longitude elevation altitude depth ph temperature area length weight "
    "dbh diameter girth height age confidence taxid observer elev temp salinity week"
)
_TOTAL = _set("total totals sum subtotal")
_ROW_NAME = _set("id ids index row rownames no rank tag unnamed")
_FILLER = _set(
    "name names code common latin of the seen observed distinct grand consensus representative per raw read "
    "individual decimal"
)
_ROLES = (
    (_DERIVED, Role.DERIVED),
    (_TOTAL, Role.TOTAL),
    (_NOTE, Role.NOTE),
    (_COUNT, Role.COUNT),
    (_SPECIES, Role.SPECIES),
    (_SITE, Role.SITE),
    (_ROW_NAME, Role.ROW_NAME),
)
_KNOWN = _FILLER.union(*(known for known, _ in _ROLES))
_RUN_TOGETHER = re.compile(r"(otu|asv|feature|sample|site|plot|gene|species|taxon|scientific)(id|name|code)")
_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")  # the last is the byte-order mark of a file joined to another
_UNIT = re.compile(
    r"[ _.(\[]+([cmk]?m|m2|ha|[mk]g|(?<=[(\[_])g|ml|bp|\u00b0C)[.)\]]*$"
    r"|(?i:(/|per )\d* ?[cdkm\u00b5]?(m|l|g|ha|h)\W?\d?\W*$)"
)
# One of these in the title of a column of numbers makes it doubtful that they are counts.
_MEASURES = _set(
    "size mass width len wingspan score level value code key bmi days months years hours minutes duration effort "
    "distance dist slope aspect moisture humidity rainfall rain precipitation conductivity oxygen nitrogen carbon "
    "canopy volume dose batch run lane replicate rep block visit round treatment subject patient sex start end pos "
    "position gc coverage identity quality bootstrap evalue pvalue min max median sd se std index shannon simpson "
    "chao chao1 diversity easting northing long alt zone status trophic lifespan prevalence present presence incidence "
    "occupied occupancy plots quadrats sites samples docfreq df range input filtered denoised merged nonchim mapped "
    "assigned added est estimated unique uniq duplicate forward reverse accession record voucher serial phone ring "
    "turbidity nitrate phosphate chlorophyll flow velocity wind speed pressure light shade soil nets traps observers "
    "gps deg degrees angle home features diam litter season habitat hour guild tolerance dafor domin blanquet"
).union(_NOTE, _DERIVED, _TOTAL, _ROW_NAME)
# These are also at home in names, such as Long Meadow, North Slope and Ring Ouzel.
_ALSO_IN_NAMES = _set("long ring key lane run round slope range end litter season habitat")
# A name is questioned if it has one of these words in it, or is one of the short names, or is of this pattern.
_LUMPS = _set(
    "unassigned unclassified unidentified unidentifiable unknown unmapped undetermined unresolved unmatched "
    "unannotated unaligned unintegrated other others indet indeterminate unid unk unbestimmt total subtotal"
)
_LUMP_NAME = re.compile(
    r"(?i:no.?(hits?|match|feature|id)|(no|not|cannot|all)[ _]\D+|rare (taxa|species)|bare ground|ambiguous"
    r"|others\W?_?\d+|g?ERCC[-_.]\d{5}.*|SIRV\d+|spike.?ins?([\W_\d].*)?|phix\d*|(source|notes?):.*|n ?= ?\d+)"
    r"|__\w+|N_(multi|no|amb)\w+|\([^()]+\)|[-+]{3,}|\d[.,]\d+E\+\d+"  # the last is an id that Excel has rounded
)
# Each such name has one of these in it, in lower case. They are much quicker to seek than the pattern.
_STEMS = ["\n" + start for start in _set("no n_ n= cannot all rare bare ambig spike phix sirv source: # ( --")]
_STEMS += ["\nn ", "ercc", "e+", "__", "total", "other", "indet", *{word[:4] for word in _LUMPS if word[0] == "u"}]
_SHORT_LUMPS = _set("* NA's <unk> Sonstige Andere Autres Otros Outros MISSING").union(
    *(
        {word, word.title()}
        for word in _set("rest misc misc. miscellaneous remainder missing none empty chimera chimeras")
    )
)
_SHORT_TOTALS = {
    *_set("All all Overall Summe Gesamt Gesamtergebnis Tot Tot. \u03a3 \u5408\u8ba1 Somme Totale Totaal Suma Summa"),
    "All species",
    "All taxa",
}
_SHORT_SUSPECTS = MISSING | _SHORT_LUMPS | _SHORT_TOTALS | {"sum", "Sum", "SUM"}
SAMPLING_UNITS = re.compile(
    r"(?i:(.*[^a-z]|n)?(plot|unit|quadrat|trap|sample|site|occasion|visit|survey|transect)s?([^a-z\d]\D*)?)|n?[TU]"
)
_STATISTICS = _set("median sd stdev min max shannon simpson chao1 evenness diversity effort")
FUNCTION_WORDS = _set("the of and to is der die und das le les et el los que il di het een och")
WORD_TITLES = _set("word words token tokens lemma ngram bigram wordform term")

_FREQUENCY = _set("frequency frequencies freq abundance times occurrences captures multiplicity individuals reads")
_FREQUENCY_SYMBOLS = _set("i j k m r")
_SITE_NAME = re.compile(
    rf"(?<![a-z])({'|'.join(sorted(_SITE - {'group'}))})(?![a-z])|^[sed]rr\d+$|^(site|plot)\w$|^sample\d"
)
_SPECIES_NAME = re.compile(
    r"(?i:(z?otu|asv|spp?|species|taxon|denovo|gene)[ ._-]*(\d+|(?<=[ ._-])[a-z]))$|[ACGT]{20,}$|[dk]__|[0-9a-f]{32}$"
)
_BINOMIAL = re.compile(r"[A-Z][a-z]{2,}[ ._](spp?\b|[a-z]{2,}(a|ae|i|is|us|um|ens|ans|oides|ex|ix|or)(?![a-z]))")


def words(cell: str) -> list[str]:
    """The words of a header, without case, accents or punctuation."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell[:80]).replace("%", " percent ")
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced)).casefold()
    return re.findall(r"[^\W_]+", _RUN_TOGETHER.sub(r"\1 \2", plain))


@lru_cache(1024)
def role(cell: str) -> Role:
    """What a header says of its column. Only one made wholly of known words says anything."""
    if cell in ("", "#", "X", "...1", "Unnamed: 0", "Code", "code"):
        return Role.ROW_NAME
    said = set(parts := words(cell))
    if not said <= _KNOWN:
        if len(parts) == 2 and parts[0] in _NOTE and _UNIT.search(cell):
            return Role.NOTE
        return Role.ROW_NAME if parts[1:] == ["id"] else Role.UNKNOWN
    if (said & _SPECIES and said & _SITE and not said & _COUNT) or (said & _COUNT and said & {"plots", "sites"}):
        return Role.UNKNOWN
    if said & {"number", "num"} and len(said) == 2 and said & _SITE:
        return Role.SITE
    if said & _SPECIES and said & {"no"} and "of" in said:
        return Role.COUNT
    found = next((each for known, each in _ROLES if said & known), Role.UNKNOWN)
    return Role.SPECIES if found is Role.UNKNOWN and {"name"} < said else found


def mentions_species(cell: str) -> frozenset[str]:
    return _SPECIES.intersection(words(cell))


def names_frequency(cell: str) -> bool:
    """Whether a header can mean how often a species was seen."""
    said = set(words(cell))
    if len(said) == 1 and said <= _FREQUENCY_SYMBOLS:
        return True
    return bool(said & _FREQUENCY) and not said & (_SPECIES | _DERIVED)


def names_number_of_species(cell: str) -> bool:
    return role(cell) is Role.COUNT and bool(mentions_species(cell))


def is_total(cell: str) -> bool:
    return len(cell) < 40 and (role(cell) is Role.TOTAL or cell in _SHORT_TOTALS)


def is_measure(title: str) -> bool:
    """Whether a title has a word or a unit of something that is measured, and not counted."""
    said = set(words(title))
    if said & _COUNT and said <= _KNOWN | {"raw", "obs"}:
        return role(title) is not Role.COUNT
    if sum(len(word) > 2 and word.isalpha() for word in said - (_KNOWN - _SITE)) > 1:
        said -= _ALSO_IN_NAMES
    return bool(said & _MEASURES or _UNIT.search(title)) and kind_of_name(title) is not Role.SPECIES


def is_lump(name: str) -> bool:
    """Whether a name, such as Other, k__Bacteria;__ or that of a spike-in, is no species. Unknown sp. 2 is one."""
    said = words(name[:40]) + words(name[-40:])
    numbered = re.search(r"(?i:(otu|asv)\D?\d)|(\d|[ _.][A-Z])$", name)
    worded = not numbered and (_LUMPS.intersection(said) or name.endswith("__"))
    return bool(worded or name in _SHORT_LUMPS or _LUMP_NAME.fullmatch(name))


def suspects(names: list[str], title: str = "") -> list[str]:
    """Those of some names that may be missing, a total, a lump or the title. It spares a long list a closer look."""
    text, found = "\n" + "\n".join(names).lower(), {*_SHORT_SUSPECTS, title}.intersection(names)
    for stem in (stem for stem in _STEMS if all(letter in text for letter in stem) and stem in text):
        found.update(name for name in set(names) if stem in "\n" + name.lower())
    found.update(name for name in (names if text.count("\n") > len(names) else ()) if "\n" in name)
    return sorted(found)


def is_summary(name: str) -> bool:
    """Whether the name of a row is that of a measurement or a summary, like Depth (m) or Number of taxa."""
    summary = role(name) in (Role.NOTE, Role.DERIVED, Role.COUNT) or name.lower() in _STATISTICS
    return summary and len(name) > 1 and kind_of_name(name) is not Role.SITE


def kind_of_name(name: str) -> Role:
    if _SITE_NAME.search(" ".join(words(name))):
        return Role.SITE
    return Role.SPECIES if _SPECIES_NAME.match(name) or _BINOMIAL.match(name) else Role.UNKNOWN


def kind_of_names(names: Sequence[str]) -> Role:
    """SPECIES or SITE if most names are plainly such, like Otu012, Poa annua or plot_3."""
    some = names[:: len(names) // 200 + 1]
    if 2 * sum(kind_of_name(name) is Role.SITE for name in some) > len(some):
        return Role.SITE
    # Two Latin-looking words are weak evidence (Upper savanna), so it takes several names.
    binomials = sum(bool(_BINOMIAL.match(name.capitalize())) for name in some)
    coded = sum(bool(_SPECIES_NAME.match(name)) for name in some)
    return Role.SPECIES if 3 * (coded + (binomials if binomials > 2 else 0)) > 2 * len(some) else Role.UNKNOWN


def folded(names: str) -> str:
    """A name, or one on each line, without what typists vary: case, a final full stop, spaces or _, letter forms."""
    lower = names.lower() if names.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", names).casefold())
    lower = lower.replace("_", " ")
    lower = re.sub("  +", " ", lower) if " " in lower and "  " in lower else lower
    return lower.replace(".\n", "\n").removesuffix(".") if "." in lower else lower
