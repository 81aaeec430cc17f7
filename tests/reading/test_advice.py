"""What could be misread is refused, and the advice in the refusal leads to the right sample."""

import shlex

import pytest

import exactbnp as eb

ONE = [5, 2, 1, 1]
TWO = {"A": [5, 1], "B": [3, 2, 1]}
LIST = "a,5 / b,2 / c,1 / d,1"
WIDE = "x,5,1 / y,0,2 / z,1,3"
BEDS = {"A": [2, 1], "B": [1, 1, 1]}
SPACED = "--separator space --site-column 1 --species-column 2 --layout labels --header-line"

# Each file, the cause of its refusal, and where each piece of advice leads. A tuple holds advice in several steps.
LAYOUTS = [
    ("1~5000", "one row of a frequency", {"--layout frequencies": [1] * 5000, "--layout abundances": [5000, 1]}),
    ("1 / 2 / 2 / 1 / 5 / 1", "every other", {"--layout alternating": ONE, "--layout abundances": [5, 2, 2, 1, 1, 1]}),
    (
        f",A,B / {WIDE}",
        "species or sites",
        {
            "--layout species-in-rows": TWO,
            "--layout sites-in-rows": {"x": [5, 1], "y": [2], "z": [3, 1]},
            "--count-column B": [3, 2, 1],
        },
    ),
    ("Plot,A,B / Wren,5,1 / Jay,0,2 / Tit,1,3", "species or sites", {"--layout species-in-rows": TWO}),
    (f"site,A,B / species,, / {WIDE}", "or sites", {("--layout species-in-rows", "--ignore species"): TWO}),
    (
        "bird,7,9 / x,5,1 / y,0,2",
        "or sites",
        {("--header-line 1", "--layout species-in-rows"): {"7": [5], "9": [2, 1]}},
    ),
    ("Wet 12 7 3 / Dry 9 4 2", "or sites", {"--layout sites-in-rows": {"Wet": [12, 7, 3], "Dry": [9, 4, 2]}}),
    (
        "1,2 / 2,1 / 3,3",
        "two columns",
        {"--layout frequencies": [3, 3, 3, 2, 1, 1], "--layout species-counts": [3, 2, 1]},
    ),
    (
        "3 1 / 1 2 / 1 5",
        "either column",
        {"--layout frequencies-swapped": [5, 2, 1, 1, 1], "--layout species-counts": [5, 2, 1]},
    ),
    (
        "count,frequency / 3,1 / 1,2",
        "either column",
        {"--layout frequencies": [3, 1, 1], "--layout frequencies-swapped": [2, 1, 1, 1]},
    ),
    (
        "count,species / 1,3 / 2,1",
        "two columns",
        {"--layout frequencies": [2, 1, 1, 1], "--layout species-counts": [2, 1]},
    ),
    ("k,f / 1,5 / 2,2 / 3,1 / 4,1", "two columns", {"--layout species-counts": ONE}),
    ("01,3 / 10,2 / 11,1", "two columns", {"--layout species-counts": [3, 2, 1]}),
    ("   5 404 /    2 200 /    1 301 /    1 500", "two columns", {"--count-column 1 --species-column 2": ONE}),
    ("animal,night / 17,1 / 17,2 / 23,1 / 17,3", "two columns", {"--species-column animal --layout labels": [3, 1]}),
    (
        "depth,count / 1,2 / 2,1 / 5,1",
        "no column names",
        {"--frequency-column depth": ONE, "--layout abundances": [2, 1, 1]},
    ),
    ("frequency,count / 1,5 / 1,3", "line 3, column 1 .*second time", {"--layout species-counts": [5, 3]}),
    (
        " / ".join(["40", "41", "40"] * 4),
        "codes",
        {"--layout abundances": [41] * 4 + [40] * 8, "--layout labels": [8, 4]},
    ),
    ("read1~7 / read2~9 / read3~7", "individuals", {"--layout labels": [2, 1], "--layout species-counts": [9, 7, 7]}),
    ("a / b / c", "no label comes twice", {"--layout labels": [1, 1, 1]}),
    ("sp 1 / sp 2 / sp 1", "second time", {"--layout species-counts": [2, 1, 1], "--layout labels": [2, 1]}),
    ("Blue tit 5 / Blue jay 2", "which column", {"--layout species-counts": [5, 2]}),
    ("Vogel / sp1 / sp2 / sp1 / sp1", "header or a label", {"--header-line 1": [3, 1], "--header-line 0": [3, 1, 1]}),
    ("Birds of the pond / Vogel / sp1 / sp2 / sp1 / sp1", "header or a label", {"--header-line 2": [3, 1]}),
    ("species n notes / a 5 x / b 2 x / c 1 y / d 1 y", "header or a label", {"--separator space": ONE}),
    *(
        (f"{top}A x / A x / A z / B x / B y / B z", "parted by a space", {f"{SPACED} {line}": BEDS})
        for top, line in [("", 0), ("Field notes 2020 / ", 1), ("Table 1. Counts, by hand / bed fish / ", 2)]
    ),
    ("Blue tit / Blue jay / Grey tit / Grey jay / Blue tit", "a space", {"--layout labels": [2, 1, 1, 1]}),
    (
        "AAAC,0 / AAAG,1 / AAAT,0 / AACA,2 / AACC,0",
        "clusters",
        {"--layout labels": [3, 1, 1], "--layout species-counts": [2, 1]},
    ),
    (" / ".join(["id,k3", *(f"c{i},{i % 3 + 1}" for i in range(12))]), "clusters", {"--layout labels": [4, 4, 4]}),
    (" / ".join("1213124"), "clusters", {"--layout labels": [3, 2, 1, 1]}),
    (
        "A Poa alba / A Poa alba / A Poa nigra / B Poa alba / B Poa nigra / B Acer alba",
        "parted by a space",
        {SPACED.replace("--layout", "--species-column 3 --layout") + " 0": BEDS},
    ),
    (" / ".join("0102103012"), "clusters", {"--layout labels": [4, 3, 2, 1]}),
    ("AAACCTGAGAAACCAT-1,4 / AAACCTGAGAAACCGC-1,4 / AAACCTGAGAAACCTA-1,7", "individuals", {"--layout labels": [2, 1]}),
    ("# histogram / 1 3", "one row of a frequency", {"--layout frequencies": [1, 1, 1]}),
]
COLUMNS = [
    (
        "species,count,B / x,5,1 / y,2,2",
        "several columns",
        {"--count-column count": [5, 2], "--count-column B": [2, 1]},
    ),
    ("species,total,B / x,5,1 / y,2,2", "several columns", {"--count-column total": [5, 2]}),
    ("clone,reads,umis / a,50,5 / b,25,2 / c,9,1 / d,14,1", "several columns", {"--count-column umis": ONE}),
    ("sp,gx,gy / a,1.5,2 / a,3.5,2 / b,1,2", "several columns", {"--layout labels": [2, 1]}),
    (
        "site,species,size / A,x,2 / A,x,3",
        "measurements",
        {"--count-column size": {"A": [5]}, "--layout labels": {"A": [2]}},
    ),
    ("site,species,cover / A,x,20 / A,y,5", "proportions", {"--layout labels": {"A": [1, 1]}}),
    ("4711 / 1822 / 4711 / 9313", "ids", {"--layout labels": [2, 1, 1], "--count-column 1": [9313, 4711, 4711, 1822]}),
    (
        "species,mass_g,A,B / x,9,5,1 / y,160,0,2 / z,18,1,3",
        "'mass_g' may be metadata",
        {"--ignore mass_g": TWO, "--keep mass_g": {"mass_g": [160, 18, 9], **TWO}},
    ),
    (f"species,Day,Night / {WIDE}", "may be a site", {"--keep Day": {"Day": TWO["A"], "Night": TWO["B"]}}),
    ("species,A,B,wing / x,5,1,48 / y,0,2,180 / z,1,3,64", "'wing' may be metadata", {"--ignore wing": TWO}),
    ("species,A,B,native / x,5,1,1 / y,0,2,0 / z,1,3,1", "'native' may be metadata", {"--ignore native": TWO}),
    ("species,guild,diet,A,B / x,1,ants,5,1 / y,3,nuts,0,2 / z,1,ants,1,3", "'guild'", {"--ignore guild": TWO}),
    ("plot,grazing,Wren,Jay,Tit / A,2,5,0,1 / B,1,1,2,3", "'grazing'", {"--ignore grazing": TWO}),
    ("plot,x,y,wren,jay,tit / A,200,40,5,0,1 / B,220,60,1,2,3", "'x', 'y'", {"--ignore x --ignore y": TWO}),
    (
        "plot,Wren,Jay,Tit,S,N / A,5,0,1,2,6 / B,1,2,3,3,6",
        "several",
        {("--layout sites-in-rows", "--ignore S --ignore N"): TWO},
    ),
    ("site,the,year,of / A,9,2,4", "'year'", {"--keep year": {"A": [9, 4, 2]}, "--ignore year": {"A": [9, 4]}}),
    ("clone,size,cdr3_length / a,5,15 / b,2,14 / c,1,15 / d,1,12", "metadata", {"--count-column size": ONE}),
    ("plot,Wren,Jay,Tit,Other / A,5,0,1,9 / B,1,2,3,4", "'Other' may not be a species", {"--ignore Other": TWO}),
    ("species,A,B,A / x,5,1,9 / y,0,2,1 / z,1,3,0", "column 4 of the header repeats", {"--ignore 4": TWO}),
    (
        "Var1,Var2,Freq / x,A,5 / y,A,0 / z,A,1 / x,B,1 / y,B,2 / z,B,3",
        "which column",
        {"--species-column Var1 --site-column Var2": TWO, "--species-column Var1": [6, 4, 2]},
    ),
]
ROWS = [
    *(
        (
            f"species,count / {LIST} / {name},7",
            "may not be a species",
            {f"--ignore {name}": ONE, f"--keep {name}": [7, *ONE]},
        )
        for name in (
            "Other",
            "Unassigned",
            "unclassified",
            "Bacteria_unclassified",
            "Sonstige",
            "__no_feature",
            "none",
            "Unknown",
            "SIRV101",
            "spike-in",
            "PhiX174",
        )
    ),
    (f"Row Labels,Count / {LIST} / (blank),2", "may not be a species", {"--ignore '(blank)'": ONE}),
    (f"gene,count / {LIST} / ERCC-00002,90 / ERCC-00003,7", "may not be a species", {"--ignore 'ERCC-*'": ONE}),
    (f"contig,count / {LIST} / *,2", "may not be a species", {r"--ignore '\*'": ONE}),
    (f"taxon,count / {LIST} / k__B;__,2 / k__A;__,4", "may not be a species", {"--ignore '*__'": ONE}),
    ("species,count / a,5 / b,2 / Birds total,7 / c,1 / d,1", "may not be", {"--ignore 'Birds total'": ONE}),
    (f"species,count / {LIST} / Total,8", "not the sum", {"--ignore Total": ONE, "--keep Total": [8, *ONE]}),
    (f"species,A,B,Total / {WIDE} / Total,7,7,14", "not the sum", {"--where 'species!=Total'": TWO}),
    (
        "a,60 / b,30 / c,20 / Yhteensa,110",
        "sum of the rows",
        {"--ignore Yhteensa": [60, 30, 20], "--keep Yhteensa": [110, 60, 30, 20]},
    ),
    (f"species,count / {LIST} / Razem,9", "sum of the rows above", {"--ignore Razem": ONE}),
    ("taxon,n / Aves,9 / sp1,5 / sp2,2 / sp3,1 / sp4,1", "sum of the rows below", {"--ignore Aves": ONE}),
    *(
        (f"species / a / b / a / {note}", "may not be a species", {f"--ignore {shlex.quote(note)}": [2, 1]})
        for note in ("(3 rows)", "Source: our notes", "n = 3", "No catch", "Not determined", "All birds", "1.23457E+11")
    ),
    ("count / 60 / 30 / 20 / 110", "sum of the rows", {"--ignore 110": [60, 30, 20], "--keep 110": [110, 60, 30, 20]}),
    (
        f"species,count / {LIST} / Total,9 / Species richness,4",
        "summary",
        {"--ignore Total --ignore 'Species richness'": ONE},
    ),
    (f"species,A,B / Depth (m),10,20 / {WIDE}", "summary", {"--ignore 'Depth (m)'": TWO}),
    ("plot,Wren,Jay,Tit / A,5,0,1 / B,1,2,3 / Mean,3,1,2", "summary", {"--ignore Mean": TWO}),
    (f"species,count / {LIST} / From our notes", "empty", {"--ignore 'From our notes'": ONE}),
    (f"species,count / {LIST} / See p. 3, 4, 5", "line 6, column 3", {"--ignore 'See p. 3'": ONE}),
    (f"species,count / {LIST} / ,9", "name is missing", {"--ignore ''": ONE}),
    ("site,species,n / A,x,5 / ,z,1 / B,x,1 / ,y,2 / ,z,3", "name is missing", {"--fill-down": TWO}),
    ("species,count / a,5 / b,2,check this / c,1 / d,1", "line 3, column 3", {"--ignore 3": ONE}),
    ("Survey,2019 / a,5 / b,2 / c,1 / d,1", "title or a header", {"--header-line 1": ONE}),
    ("a / NA / a", "missing name", {"--ignore NA": [2], "--keep NA": [2, 1]}),
    (
        "species,count / a,5 / b,2 / species,count / c,1 / d,1",
        "repeats the header",
        {"--where 'species!=species'": ONE},
    ),
    (
        "#a,2 / #b,1 / c,4",
        "may be a comment",
        {"--keep '#a' --keep '#b'": [4, 2, 1], "--ignore '#a' --ignore '#b'": [4]},
    ),
    (
        "species,count / a,2 / b,1 / a,3",
        "line 4, column 1 .*second time",
        {"--layout records": [5, 1], "--layout species-counts": [3, 2, 1], "--layout labels": [2, 1]},
    ),
    ("species,year,n / x,1,5 / z,1,1 / x,2,3", "second time", {"--site-column year": {"1": [5, 1], "2": [3]}}),
    ("site,x,y,z / A,4,0,1 / B,1,2,3 / A,1,0,0", "line 4, column 1 .*second time", {"--site-column site": TWO}),
    *(
        (f"{name} / {twin} / {name}", "nearly alike", {"--merge-spellings": [3], "--layout labels": [2, 1]})
        for name, twin in [("a", "A"), ("a b", "a  b"), ("a b", "a_b"), ("ab", "\ufeffab"), ("Inga sp.", "Inga sp")]
    ),
    (
        "species,n / Poa,2 / poa,3",
        "nearly alike",
        {"--merge-spellings --layout records": [5], "--layout species-counts": [3, 2]},
    ),
    (
        "name,rank,reads / Alpha,G,7 / a,S,5 / b,S,2 / c,S,1 / d,S,1",
        "ranks",
        {"--where rank=S": ONE, "--where 'rank=*'": [7, *ONE]},
    ),
    ("taxon~n / F~7 / F;a~5 / F;b~2 / P;c~1 / P;d~1", "sums of taxa", {"--ignore F": ONE, "--keep F": [7, *ONE]}),
]
CELLS = [
    ("species,A,B / x,5,1 / y,,2 / z,1,3", r"line 3, column 2 \('A'\): the cell is empty", {"--blank-is-zero": TWO}),
    (
        "species,A,B / x,5,1 / y,NA,2 / z,1,3",
        "missing count",
        {"--zero NA": TWO, "--where 'A!=NA'": {"A": [5, 1], "B": [3, 1]}, "--ignore A": [3, 2, 1]},
    ),
    ("species,A,B / x,5,1 / y,-,2 / z,1,3", "missing count", {"--zero -": TWO}),
    ("species;count / a;1.000 / b;7", "thousands", {"--decimal-mark ,": [1000, 7], "--decimal-mark .": [7, 1]}),
    ("species~count / a~1,234 / b~7", "thousands", {"--decimal-mark .": [1234, 7]}),
    ("species,A,B / x,1,1 / y,0,1", "presences", {"--keep '*'": {"A": [1], "B": [1, 1]}}),
    ("species,A,B / x,67,60 / y,33,0 / z,1,40", "percentages", {"--keep '*'": {"A": [67, 33, 1], "B": [60, 40]}}),
    ("species,abundance / x,70 / y,25 / z,5", "percentages", {"--keep '*'": [70, 25, 5]}),
    ("species,A,B / plots,9,9 / x,5,1", "incidences", {"--keep plots": {"A": [9, 5], "B": [9, 1]}}),
    (
        "Esp\u00e8ce;n\r\nM\u00e9sange;5\r\nH\u00e9ron;1\r\n".encode("cp1252"),
        "not UTF-8",
        {"--encoding cp1252": [5, 1]},
    ),
    ("species\tn\r\nM\u00e9sange\t5\r\nH\u00e9ron\t1\r\n".encode("utf-16"), "not UTF-8", {"--encoding utf-16": [5, 1]}),
]


@pytest.mark.parametrize(("text", "cause", "readings"), LAYOUTS + COLUMNS + ROWS + CELLS)
def test_each_piece_of_advice_leads_to_its_reading(follow, text, cause, readings):
    for advice, expected in readings.items():
        assert follow(text, cause, *([advice] if isinstance(advice, str) else advice)) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("individuals,species / 10,6 / 20,9 / 30,11 / 40,12", "curve"),
        ("0~0 / 1000~950 / 2000~1810", "curve"),
        ("site,richness,abundance / A,12,40 / B,18,77", "no column names the species"),
        ("site,S.obs,chao1 / A,12,40 / B,18,77", "metadata"),
        ("sample,input,filtered / A,900,800 / B,990,900", "metadata"),
        ("Sample_1,5000 / Sample_2,700", "seem to be sites"),
        ("site,x,y,z / A,1,0,1 / B,1,1,1", "presences"),
        ("site,species / A,x / A,y / B,x", "no label comes twice"),
        ("species,A,B / T,10,12 / x,5,1 / y,0,2", "incidences"),
        ("species,plots_occupied / x,5 / y,2", "measurements"),
        ("species,n_plots / x,5 / y,2", "measurements"),
        ("~observed_features / S1~55 / S2~71", "measurements"),
        ("site,long,wren,jay,tit / A,12,5,0,1 / B,13,1,2,3", "'long' may be metadata"),
        ("species,A,B,Home Range / x,5,1,4 / y,0,2,1", "metadata"),
        ("species,pond,creek,native / w,2,0,1 / x,5,1,1 / y,0,2,0 / z,1,3,1", "metadata"),
        ("species,wing / x,61 / y,75 / z,58", "measurements"),
        ("species,Abundance (ind/L) / x,500 / y,3", "measurements"),
        ("gene,CPM / x,500 / y,3", "proportions"),
        ("2020-01-01,5 / 2020-01-02,30", "dates"),
        ("species,x,y,z / x,0,5,2 / y,5,0,7 / z,2,7,0", "same names"),
        ("12 1 9 2 4 3 2 5 1", "incidence"),
        ("name,code7 / E. coli,562 / S. aureus,1280 / B. subtilis,1423", "ids"),
        ("1 / 2 / 3 / 4 / 5", "ids"),
        ("id / 1001 / 1002 / 1005", "no label comes twice"),
        ("reads,otus / 100,40 / 200,61", "curve"),
        ("sample,n10,n20,n30 / A,6,9,11 / B,5,7,8", "curve"),
        ("species,A,B,described / x,5,1,1758 / y,0,2,1820", "metadata"),
        ("f1,30 / f2,9", "classes of frequencies"),
    ],
)
def test_what_holds_no_counts_is_refused(read, text, cause):
    with pytest.raises(eb.InputError, match=cause):
        read(text)


@pytest.mark.parametrize("options", [{"layout": "species-counts"}, {"species_column": 1, "count_column": 2}])
def test_saying_one_thing_silences_no_other_doubt(read, options):
    with pytest.raises(eb.InputError, match="'Unassigned' may not be a species"):
        read(f"species,count / {LIST} / Unassigned,7", **options)
