"""What the words of a header say about a column, and whether names are those of species or of sites."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache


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
    "espece especes especie especies specie"
)
_SITE = _set("site sites sample samples plot plots station quadrat transect location locality group library assemblage")
_COUNT = _set(
    "count counts abundance abundances abund individuals reads frequency frequencies freq n number num occurrences "
    "times captures copies multiplicity"
)
_DERIVED = _set(
    "percent percentage pct proportion prop relative rel fraction share cumulative cum cumsum mean average density "
    "cover biomass probability prob richness tpm fpkm rpkm"
)
_NOTE = _set(
    "taxonomy lineage domain kingdom phylum class order family genus note notes comment comments remarks description "
    "date time year month day lat latitude lon longitude elevation altitude depth ph temperature area length weight "
    "dbh diameter girth height age confidence taxid observer elev temp salinity"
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
_UNIT = re.compile(r"[ _.(\[]+([cmk]?m|m2|ha|kg|\u00b0C)[.)\]]*$")
# What spreadsheets, HTSeq and STAR call the rows that count whatever has no species.
_UNASSIGNED = re.compile(r"\(blank\)|__(no_feature|ambiguous|alignment_not_unique)|N_(unmapped|noFeature)")

_FREQUENCY = _set("frequency frequencies freq abundance times occurrences captures multiplicity individuals reads")
_FREQUENCY_SYMBOLS = _set("i j k m r")
_SITE_NAME = re.compile(rf"(?<![a-z])({'|'.join(sorted(_SITE - {'group'}))})(?![a-z])|^[sed]rr\d+$|^(site|plot)\w$")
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
    if said & _SPECIES and said & _SITE and not said & _COUNT:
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
    return len(cell) < 40 and (role(cell) is Role.TOTAL or cell == "All")  # pandas calls its margins All


def is_summary(name: str) -> bool:
    """Whether the name of a row is that of a measurement or a summary, like Depth (m) or Number of taxa."""
    # One word in lower case is more likely an entry in a list of words.
    if len(name) == 1 or (name.isalpha() and name.islower()):
        return False
    return role(name) in (Role.NOTE, Role.DERIVED, Role.COUNT) or _UNASSIGNED.fullmatch(name) is not None


def kind_of_names(names: Sequence[str]) -> Role:
    """SPECIES or SITE if most names are plainly such, like Otu012, Poa annua or plot_3."""
    some = names[:: len(names) // 200 + 1]
    if 2 * sum(bool(_SITE_NAME.search(" ".join(words(name)))) for name in some) > len(some):
        return Role.SITE
    # Two Latin-looking words are weak evidence (Upper savanna), so it takes several names.
    binomials = sum(bool(_BINOMIAL.match(name.capitalize())) for name in some)
    coded = sum(bool(_SPECIES_NAME.match(name)) for name in some)
    return Role.SPECIES if 3 * (coded + (binomials if binomials > 2 else 0)) > 2 * len(some) else Role.UNKNOWN
