"""A small file of each known format, written after its program's documentation or source."""

import json

import pytest

import exactbnp as eb
from exactbnp.reading import formats

ONE = [5, 2, 1]
TWO = {"A": [5, 1], "B": [3, 2, 1]}


def biom(kind, data):
    rows, columns = ([{"id": name, "metadata": None} for name in names] for names in ("xyz", "AB"))
    return json.dumps({"rows": rows, "columns": columns, "matrix_type": kind, "shape": [3, 2], "data": data}, indent=1)


KRAKEN = (
    " 20.00~3~3~{0}U~0~unclassified /  80.00~12~0~{0}R~1~root /  80.00~12~4~{0}G~7~  Alpha / "
    " 33.33~5~1~{0}S~71~    Alpha prima /  26.67~4~4~{0}S1~711~      Alpha prima K12 / "
    " 13.33~2~2~{0}S~72~    Alpha secunda /   6.67~1~1~{0}S~73~    Alpha sp. 'x'"
)
HTSEQ = (
    "__no_feature{0}~9~9 / __ambiguous{0}~2~0 / __too_low_aQual{0}~0~0 / __not_aligned{0}~4~4 / "
    "__alignment_not_unique{0}~7~7"
)
PICARD = (
    "## htsjdk.samtools.metrics.StringHeader / # MarkDuplicates INPUT=[a.bam] /  / "
    "## METRICS CLASS~picard.sam.DuplicationMetrics / LIBRARY~READ_PAIRS_EXAMINED~PERCENT_DUPLICATION / a~8~0.625 /  / "
    "## HISTOGRAM~java.lang.Double / "
)
AIRR = "sequence_id~v_call~j_call~junction~clone_id~duplicate_count"
EBIRD = (
    "CATEGORY~SCIENTIFIC NAME~SUBSPECIES SCIENTIFIC NAME~OBSERVATION COUNT~LOCALITY~GROUP IDENTIFIER~SPECIES COMMENTS~"
)
DARWIN = "occurrenceID,scientificName,individualCount,taxonRank,occurrenceStatus,locality"

CASES = [
    (biom("sparse", [[0, 0, 5.0], [2, 0, 1], [0, 1, 1], [1, 1, 2], [2, 1, 3]]), TWO),
    (biom("dense", [[5, 1], [0, 2], [1, 3]]), TWO),
    ("label~Group~numASVs~ASV1~ASV2~ASV3 / asv~A~3~5~0~1 / asv~B~3~1~2~3", TWO),
    ("Pond survey / 3~2 / 5~1 / 5~2 / 1~3", [7, 6, 4]),
    ("Pond survey / 3~2 / 5~0~1 / 1~2~3", [6, 4, 2]),
    ("Pond~*SampleSet*~1~1~1 / 3~2 / ~A~B / x~5~1 / y~0~2 / z~1~3", [6, 4, 2]),
    ("Pond~*SampleSet*~2 / 2~2 / 5~0 / 1~2", [6, 2]),
    ("Pond~*SampleSet*~3 / 2~2 / 1~1~5 / 1~2~1 / 2~2~2 / -1~-1~-1", [6, 2]),
    ("A 1 5 / B 1 3 2 0", TWO),
    (
        "name~taxonomy_id~taxonomy_lvl~kraken_assigned_reads~added_reads~new_est_reads~fraction_total_reads / "
        "a~91~S~3~2~5~0.62500 / b~82~S~1~1~2~0.25000 / c~73~S~1~0~1~0.12500",
        ONE,
    ),
    (
        "name~taxonomy_id~taxonomy_lvl~A_num~A_frac~B_num~B_frac / x~9~S~5~0.8~1~0.2 / y~8~S~0~0.0~2~0.3 / "
        "z~7~S~1~0.2~3~0.5",
        {"A_num": [5, 1], "B_num": [3, 2, 1]},
    ),
    (KRAKEN.format(""), ONE),
    (KRAKEN.format("900~400~"), ONE),
    ("d__B~12 / d__B|g__A~9 / d__B|g__A|s__a~5 / d__B|g__A|s__b~2 / d__B|g__C|s__c~1", ONE),
    (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "a.gtf" / '
        "Geneid~Chr~Start~End~Strand~Length~gene_name~A~B / "
        "x~1;1~10;90~50;99~+;+~51~abc~5~1 / y~1~200~300~-~101~def~0~2 / z~2~10~60~+~51~NA~1~3",
        TWO,
    ),
    (f"x~5~1 / y~0~2 / z~1~3 / {HTSEQ.format('')}", {"1": [5, 1], "2": [3, 2, 1]}),
    (f"~~A~B / x~abc~5~1 / y~def~0~2 / z~ghi~1~3 / {HTSEQ.format('~')}", TWO),
    ("x~5 / y~2 / z~1 / no_feature~9 / ambiguous~1 / too_low_aQual~0 / not_aligned~0 / alignment_not_unique~3", ONE),
    (
        PICARD + "BIN~CoverageMult~all_sets~non_optical_sets / 1.0~1.01~1~1 / 2.0~1.4~1~1 / 3.0~1.6~0~0 / 5.0~1.7~1~1",
        ONE,
    ),
    (PICARD + "duplication_group_count~lib / 1~1 / 2~1 / 5~1", ONE),
    (PICARD + "set_size~all_sets~optical_sets~non_optical_sets / 1.0~1~0~2 / 2.0~1~1~0 / 5.0~1~0~1", ONE),
    (
        "index,Unassigned;__,d__B;p__F,d__B;p__P,d__A;p__E,site,age / A,9.0,5.0,0.0,1.0,gut,30 / "
        "B,8.0,1.0,2.0,3.0,skin,41",
        TWO,
    ),
    ("index,k__Bacteria,k__Archaea,Unassigned,age / A,5,1,9,30", {"A": [5, 1]}),
    ("m~Vm / 1~1 / 2~1 / 5~1", ONE),
    ('k~f~type / 1~5~other / 2~2~" / 3~1~null', ONE),
    ("k~f / 1~5 / 2~2 / 3~1", ONE),
    (
        "# Exported from immunarch 0.9 / Clones~Proportion~CDR3.nt~CDR3.aa~V.end / 5~0.6~TGT~C~11 / "
        "2~0.3~TGC~C~9 / 1~0.1~TGC~C~8",
        ONE,
    ),
    (
        "#count~frequency~CDR3nt~CDR3aa~V~cid / 5~6.25e-01~TGT~C~V1~a0 / 2~2.5e-01~TGC~C~V2~a1 / "
        "1~1.25e-01~TGA~out_of_frame~V2~a2",
        ONE,
    ),
    ("cloneId~cloneCount~cloneFraction~targetSequences / 0~5.0~0.625~TGT / 1~2.0~0.25~TGC / 2~1.0~0.125~TGA", ONE),
    (
        "sample_name~rearrangement~amino_acid~templates~reads~v_index / A~TGT~C~5~na~7 / A~TGA~na~1~na~9 / "
        "B~TGT~C~3~na~7",
        {"A": [5, 1], "B": [3]},
    ),
    ("nucleotide~aminoAcid~count (templates/reads)~frequencyCount (%) / TGT~C~5~62.5 / TGA~~2~25 / TGC~C~1~12.5", ONE),
    (
        "clonotype_id,frequency,proportion,cdr3s_aa / clonotype1,5,0.625,TRB:CA / clonotype2,2,0.25,TRB:CB / "
        "clonotype3,1,0.125,TRB:CC",
        ONE,
    ),
    (
        "barcode,is_cell,contig_id,reads,umis,raw_clonotype_id / AA-1,True,c1,90,4,clonotype1 / "
        "AA-1,True,c2,80,3,clonotype1 / "
        "AC-1,True,c3,70,2,clonotype1 / AG-1,True,c4,60,2,clonotype2 / AT-1,True,c5,50,1,None / CA-1,False,c6,9,1,",
        [2, 1],
    ),
    (
        f"{AIRR}~cell_id / s1~V1~J1~TGT~c1~9~AA / s2~V2~J1~TGC~c1~7~AA / s3~V1~J1~TGT~c1~8~AC / s4~V3~J1~TGA~c2~3~AG",
        [2, 1],
    ),
    (f"{AIRR} / s1~V1~J1~TGT~1~4 / s2~V1~J1~TGC~1~1 / s3~V2~J1~TGA~2~2 / s4~V3~J1~TGG~3~1", ONE),
    (f"{AIRR} / s1~V1~J1~TGT~~4 / s2~V1~J1~TGT~~1 / s3~V2~J1~TGT~~2 / s4~V2~J1~TGG~~1", ONE),
    (f"{AIRR} / s1~V1~J1~TGT~~ / s2~V1~J1~TGT~~ / s3~V2~J1~TGT~~", [2, 1]),
    (
        f'{EBIRD} / species~Avis rubra~~3~Pond~G1~"chip~ / species~Avis rubra~~3~Pond~G1~~ / '
        'issf~Avis rubra~Avis rubra minor~2~Pond~G1~at 9"~ / species~Avis cana~~1~Lake~~~ / '
        "species~Avis cana~~1~Lake~~~ / "
        "spuh~Avis sp.~~40~Lake~~~ / species~Avis alba~~1~Lake~~~",
        ONE,
    ),
    (
        "Submission ID,Scientific Name,Taxonomic Order,Count,Location / S1,Avis rubra,70,4,Pond / "
        "S2,Avis rubra,70,1,Lake",
        [5],
    ),
    (
        "gbifID~species~scientificName~individualCount~year / 7~Avis rubra~Avis rubra L.~4~2019 / "
        "8~Avis rubra~Avis rubra minor~1~2020",
        [5],
    ),
    (
        f"{DARWIN} / 1,a,4,species,present,Pond / 2,a,1,species,present,Lake / 3,b,2,species,,Lake / "
        f"4,c,,species,absent,Lake",
        [5, 2],
    ),
    ("occurrenceID,scientificName,year / 1,a,2019 / 2,a,2020 / 3,b,2020", [2, 1]),
    ("locality,scientificName,individualCount / A,x,4 / A,x,1 / A,z,1 / B,y,2", {"A": [5, 1], "B": [2]}),
]
NAMED = [
    ("a.sabund", "unique~5~1~1~0~0~1 / 0.03~2~0~4", ONE),
    ("a.rabund", "unique~3~5~2~1 / 0.03~1~8", ONE),
    ("a.shared", "0.03~A~3~5~0~1 / 0.03~B~3~1~2~3", TWO),
]
REFUSED = [
    ("Status~a.bam / Assigned~90 / Unassigned_Unmapped~4", "fates of reads"),
    (PICARD + "BIN~VALUE / 1.0~1.01 / 2.0~1.4", "all_sets"),
    ("TOTAL_READS~EXPECTED_DISTINCT~LOWER_0.95CI / 0~0~0 / 1000.0~950.5~940.1", "curve of preseq"),
    ("label~numOtus~Otu1~Otu2 / 0.03~2~a,b~c", "list file"),
    ("N~V~V1 / 100~60~40 / 200~95~58", "growth curve"),
    ("*MultipleSampleSets*~2 / a~*SampleSet*~1 / 2~1 / 5 / 1", "batch"),
    ("Pond / 4~3 / 5~1~0 / 1~2~3", "do not fit"),
    ("Pond / 2~3 / 1~1~0 / 1~0~1", "presences"),
    (biom("sparse", [[3, 0, 5]]), "not a valid BIOM"),
    (biom("sparse", [[0, 0, 0.5]]), "not a whole number"),
]


@pytest.mark.parametrize(("name", "text", "expected"), NAMED + [("data.txt", *case) for case in CASES])
def test_formats(read, name, text, expected):
    assert read(text, name) == expected


@pytest.mark.parametrize(("text", "message"), REFUSED)
def test_files_that_hold_no_counts(read, text, message):
    with pytest.raises(eb.InputError, match=message):
        read(text)


def test_every_entry_has_a_case(read, monkeypatch):
    used, plan = [], formats._plan
    monkeypatch.setattr(formats, "_plan", lambda format, *others: used.append(format) or plan(format, *others))
    for name, text, _ in NAMED + [("data.txt", *case) for case in CASES]:
        read(text, name)
    assert [each.name for each in formats.FORMATS if each not in used and not each.refused] == []


@pytest.mark.parametrize(
    ("text", "cause", "readings"),
    [
        (
            "0.03~3~5~2~1",
            "sabund or rabund",
            {"--layout abundances": ONE, "--layout frequencies": [3, 2, 2, 1, 1, 1, 1, 1]},
        ),
        ("Pond / 2~2 / 5~2 / 5~1", "square", {"--layout species-in-rows": [7, 6], "--layout sites-in-rows": [10, 3]}),
        ("Pond / 3~2 / 4~1 / 2~2 / 1~0", "two columns", {"--layout species-in-rows": [5, 4, 1]}),
        ("A 12 3 9 1 / B 12 1 4", "incidence", {"--keep '*'": {"A": [12, 9, 3, 1], "B": [12, 4, 1]}}),
        (
            "cloneId~readCount~uniqueMoleculeCount / 0~50~5 / 1~30~2",
            "several kinds",
            {"--count-column uniqueMoleculeCount": [5, 2]},
        ),
        (
            "index,d__B;p__F,d__B;__,age / A,5,2,30",
            "may not be a species",
            {"--ignore '*__'": {"A": [5]}, "--keep '*__'": {"A": [5, 2]}},
        ),
        (
            f"{EBIRD} / species~a~~X~Pond~~~ / species~b~~2~Pond~~~",
            "'X' is not a count",
            {"--where 'OBSERVATION COUNT!=X'": [2]},
        ),
        (
            f"{DARWIN} / 1,a,5,species,,Pond / 2,Avis,2,genus,,Pond",
            "'genus'",
            {"--where 'taxonRank!=genus'": [5], "--where 'taxonRank=*'": [5, 2]},
        ),
        (f"{DARWIN} / 1,a,5,species,,Pond / 2,b,,species,,Pond", "empty", {"--where 'individualCount!='": [5]}),
    ],
)
def test_advice_on_formats(follow, text, cause, readings):
    for advice, expected in readings.items():
        assert follow(text, cause, advice) == expected


def test_counts_that_start_late_are_not_passed_over(read):
    with pytest.raises(eb.InputError, match="line 1102, column 3"):
        read(" / ".join(["occurrenceID,scientificName,individualCount", *(f"{i},a," for i in range(1100)), "0,b,7"]))


def test_titles_may_be_spelt_otherwise(read):
    assert read("Name,Taxonomy ID,Added reads,NewEstReads / a,91,2,5 / b,82,1,2 / c,73,0,1") == ONE


def test_options_overrule_a_format(read):
    kraken = KRAKEN.format("")
    assert read(kraken, where="rank=S") == read(kraken, layout="species-counts") == ONE
    assert read(kraken, where="rank=G") == [12]
    assert read(kraken, count_column="direct_reads", ignore="Alpha secunda") == [1, 1]
    assert read(kraken, species_column=6, count_column=2, where="4=S") == ONE
    assert read("Clones~CDR3.nt~CDR3.aa / 5~TGT~C / 2~TGC~C", species_column="CDR3.aa") == [7]
    assert read("Pond / 3~2 / 5~1 / 5~2 / 1~3", site=2) == {"2": [3, 2, 1]}
    assert read("k~f / 1~2 / 2~1 / 3~1", layout="frequencies") == [3, 2, 1, 1]


def test_a_frequency_table_below_a_title_is_not_of_estimates(read):
    assert read("Pond / 2~2 / 3~1 / 5~1") == [5, 3, 2, 2]


def test_a_histogram_with_a_cap_is_read_with_a_warning(saved):
    with pytest.warns(UserWarning, match="The last frequency, 5, .*lower bound"):
        assert eb.read_sample(saved("1 900 / 2 80 / 3 20 / 4 6 / 5 300")).j == 1306
