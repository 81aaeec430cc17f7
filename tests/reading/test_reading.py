"""Small files in every layout, with the samples that they were written from."""

import io
import re

import pytest

import exactbnp as eb


def read(text, **options):
    """Abundances by site, largest first. In `text`, / ends a line."""
    reading = eb.read_data(io.StringIO(text.replace(" / ", "\n") + "\n"), **options)
    found = {name: [i for i, c in sample.counts[::-1] for _ in range(c)] for name, sample in reading.samples.items()}
    return found if reading.by_site else next(iter(found.values()))


ONE = [5, 2, 1, 1, 1]
TWO = {"A": [5, 1], "B": [3, 2, 1]}

ONE_SAMPLE = [
    "frequency,count / 1,3 / 2,1 / 5,1",
    "frequency,count / 5,1 / 1,3 / 2,1",
    "frequency,count / 0,40 / 1,3 / 2,1 / 3,0 / 5,1",
    "frequency,count / 1,3 / 2,1 / 5,1 / Total,5",
    "frequency,count,percent / 1,3,60% / 2,1,20% / 5,1,20%",
    "frequency,species,individuals / 1,3,3 / 2,1,2 / 5,1,5",
    "count,frequency / 3,1 / 1,2 / 1,5",
    "Number of species,Times seen / 3,1 / 1,2 / 1,5",
    "m,Vm / 1,3 / 2,1 / 5,1",
    '"index","frequency" / 1,3 / 2,1 / 5,1',
    '"index","frequency" / 1,3 / 2,1 / 5,1 / Total,5',
    '"frequency","index" / 3,1 / 1,2 / 1,5',
    '"","Var1","Freq" / "1","1",3 / "2","2",1 / "3","5",1',
    '"frequency" "count" / "1" 1 3 / "2" 2 1 / "3" 5 1',
    ",frequency,count / 0,1,3 / 1,2,1 / 2,5,1",
    "1\t3 / 2\t1 / 5\t1",
    "  1   3 /   2   1 /   5   1",
    "1\t3 / 2 1 / 5\t1",
    "1 3 / 2 1 / 3 0 / 4 0 / 5 1",
    "# frequency count / 1 3 / 2 1 / 5 1",
    "Library 7, read in 2019 /  / 1,3 / 2,1 / 5,1",
    "frequency,1,2,5 / count,3,1,1",
    "5 / 2 / 1 / 0 / 1 / 1",
    "5 2 1 1 1",
    "5,2,1,1,1",
    "abundance / 5 / 2 / 1 / 1 / 1",
    "Counts from the pond / x / 5 / 2 / 1 / 1 / 1",
    '"","x" / "1",5 / "2",2 / "3",1 / "4",1 / "5",1',
    '"","x" / "1",5 / "2",2 / "3",1 / "4",1 / "5",1 / Total,10',
    "5.000000000000000000e+00 / 2.000000000000000000e+00 / 1e0 / 1.0 / 1.000",
    "species,count / a,5 / b,2 / c,1 / d,1 / e,1",
    "species,count / 1,5 / 2,2 / 3,1 / 4,1 / 5,1",
    "species,frequency / a,5 / b,2 / c,1 / d,1 / e,1",
    "species,2019 / a,5 / b,2 / c,1 / d,1 / e,1",
    "Vogel;Anzahl / a;5,0 / b;2,0 / c;1,0 / d;1,0 / e;1,0",
    "a,5 / b,2 / c,1 / d,1 / e,1",
    "a,5 / b,2 / c,1 / d,1 / e,1 / TOTAL,10",
    "      5 a /       2 b /       1 c /       1 d /       1 e",
    '"Poa annua, var. x",5 / b,2 / c,1 / d,1 / e,1',
    "species,count,frequency / a,5,0.5 / b,2,0.2 / c,1,0.1 / d,1,0.1 / e,1,0.1",
    "rank,species,count,notes / 1,a,5,common / 2,b,2 / 3,c,1 / 4,d,1 / 5,e,1",
    "genus,species,count / Poa,alba,5 / Salix,alba,2 / Salix,nigra,1 / Pinus,nigra,1 / Poa,annua,1",
    "Exported:,2024 /  / species,count / a,5 / # seen twice / b,2 / ,, / c,1 / d,1 / e,1",
    ",, / ,species,count / ,a,5 / ,b,2 / ,c,1 / ,d,1 / ,e,1",
    "a,b,c,d,e / 5,2,1,1,1",
    "      5 Blue tit /       2 Wren /       1 Lesser spotted woodpecker /       1 Coal tit /       1 Robin",
    "Poa annua 5 / Poa alba 2 / Inga sp. 1 1 / Salix alba 1 / Pinus nigra 1 / Salix nigra 0",
    "Species    Count / Blue tit   5 / Wren       2 / Coal tit   1 / Marsh tit  1 / Robin      1",
    "```csv / species / a / b / a / c / a / b / a / d / a / e / ```",
    "a,b,a,c,a,b,a,d,a,e",
    "0,1 / a,5 / b,2 / c,1 / d,1 / e,1",
    "Species,No. / a,5 / b,2 / c,1 / d,1 / e,1",
    "Species,# / a,5 / b,2 / c,1 / d,1 / e,1",
    "count,species / 1,3 / 2,1 / 5,1",
    "word,count / time,5 / of,2 / the,1 / a,1 / year,1",
    "gbifID,species,individualCount,decimalLatitude / 70,a,5,1 / 81,b,2,1 / 92,c,1,1 / 93,d,1,1 / 99,e,1,1",
    "a / b / a / c / a / b / a / d / a / e",
    "word,count / other,5 / total,2 / null,1 / #,1 / -,1",
    'the\t5 / "\t2 / of\t1 / unknown\t1 / The\t1',
    "      5 the /       2 , /       1 of /       1 other /       1 a;b",
    "Taxon,Count / a,5 / b,2 / Unknown sp. 1,1 / Unknown sp. 2,1 / Motherwort,1",
    "Art;Anzahl / a;5 / b;2 / c;1 / d;1 / e;1 / Summe;10",
    "species,count,, / a,5,, / b,2,,check this / c,1,, / d,1,, / e,1,,",
    "r,Nr / 1,3 / 2,1 / 5,1",
    "c / b / a / a / a / b / a / d / a / e",
    "Species name / a / b / a / c / a / b / a / d / a / e",
    "sep=, / species / a / b / a / c / a / b / a / d / a / e",
    'Pond survey / "" / species / a / b / a / c / a / b / a / d / a / e',
    '"x" / "aa" / "bb" / "aa" / "cc" / "aa" / "bb" / "aa" / "dd" / "aa" / "ee"',
    "Poa annua / Poa alba / Poa annua / Inga sp. 1 / Poa annua / Poa alba / Poa annua / Ficus / Poa annua / Inga",
    "species / sp 1 / sp 2 / sp 1 / sp 3 / sp 1 / sp 2 / sp 1 / ge 1 / sp 1 / ge 2",
    "species / 7 / 8 / 7 / 9 / 7 / 8 / 7 / 1 / 7 / 2",
    "\u00e9 / b / e\u0301 / c / \u00e9 / b / \u00e9 / d / \u00e9 / f",
    "id,species,dbh / 1,a,2.5 / 2,b,3 / 3,a,3 / 4,c,3 / 5,a,3 / 6,b,3 / 7,a,3 / 8,d,3 / 9,a,3 / 10,e,3",
    '"","x" / "1","a" / "2","b" / "3","a" / "4","c" / "5","a" / "6","b" / "7","a" / "8","d" / "9","a" / "10","e"',
]


@pytest.mark.parametrize("text", ONE_SAMPLE)
def test_one_sample(text):
    found = read(text)
    assert found in (ONE, {"1": ONE})


TWO_SITES = [
    "species,A,B / x,5,1 / y,0,2 / z,1,3",
    "species,A,B,Total / x,5,1,6 / y,0,2,2 / z,1,3,4 / Total,6,6,12",
    "species,A,B,All / x,5,1,6 / y,0,2,2 / z,1,3,4 / All,6,6,12",
    "A,B,species / 5,1,x / 0,2,y / 1,3,z",
    '"","A","B" / "Poa_annua",5,1 / "Salix_alba",0,2 / "Pinus_nigra",1,3',
    '"A","B","" / 5,1,"Poa_annua" / 0,2,"Salix_alba" / 1,3,"Pinus_nigra"',
    ",,A,B / ,sp1,5,1 / ,sp2,0,2 / ,sp3,1,3",
    "A\tB / ASV1\t5\t1 / ASV2\t0\t2 / ASV3\t1\t3",
    "# From BIOM / #OTU ID\tA\tB / 70\t5.0\t1.0 / 12\t0.0\t2.0 / 95\t1.0\t3.0",
    "#OTU ID\tA\tB\tConsensus Lineage / 1\t5\t1\tk__B;p__F / 2\t0\t2\tk__B;p__ / 3\t1\t3\t",
    "id,A,B,Phylum,Genus,Species / a,5,1,P,G,NA / b,0,2,P,G,NA / c,1,3,P,NA,s",
    "site,x,y,z / A,5,0,1 / B,1,2,3",
    "site,Poa alba,Acer rubra,Quercus robur / A,5,0,1 / B,1,2,3",
    "Sample ID;species / A;x / A;x / A;x / A;x / A;x / A;z / B;x / B;y / B;y / B;z / B;z / B;z",
    "site,Elevation (m),temp,x,y,z / A,300,12,5,0,1 / B,420,9,1,2,3",
    "species,AphiaID,A,B / x,1071,5,1 / y,1288,0,2 / z,1904,1,3",
    "species,Code,A,B / x,1071,5,1 / y,1288,0,2 / z,1904,1,3",
    "species A B / Blue tit 5 1 / Wren 0 2 / Coal tit 1 3",
    "B,A,species / 1,5,x / 2,0,y / 3,1,z",
    "site,species,count / A,x,5 / B,x,1 / B,y,2 / A,z,1 / B,z,3 / Total,,12",
    "site,species,0 / A,x,5 / B,x,1 / B,y,2 / A,z,1 / B,z,3",
    "Plot;Year;Habitat;x;y;z / A;2019;wood;5;0;1 / B;2019;fen;1;2;3",
    '"","Poa.annua","Salix.alba","Pinus.nigra" / "A",5,0,1 / "B",1,2,3',
    "site,species,count / A,x,4 / B,x,1 / B,y,2 / A,z,1 / B,z,3 / A,x,1",
    "site species / A x / A x / A x / A x / A x / A z / B x / B y / B y / B z / B z / B z",
    "label\tGroup\tnumOtus\tOtu1\tOtu2\tOtu3\t / unique\tA\t3\t5\t0\t1\t / unique\tB\t3\t1\t2\t3\t / "
    "0.03\tA\t2\t5\t1\t / 0.03\tB\t2\t3\t3\t",
]
FREQUENCIES_BY_SITE = [
    "frequency,A,B / 1,1,1 / 2,0,1 / 3,0,1 / 5,1,0",
    "site,frequency,count / A,1,1 / A,5,1 / B,1,1 / B,2,1 / B,3,1",
]


@pytest.mark.parametrize("text", TWO_SITES)
def test_sites_apart_chosen_and_pooled(text):
    assert read(text) == TWO
    assert read(text, site="b") == {"B": TWO["B"]}
    assert read(text, pool=True) == [6, 4, 2]
    assert read(text, site=["A"], pool=True) == TWO["A"]


@pytest.mark.parametrize("text", FREQUENCIES_BY_SITE)
def test_frequencies_by_site_cannot_be_pooled(text):
    assert read(text) == TWO
    with pytest.raises(eb.InputError, match="cannot be pooled"):
        read(text, pool=True)


@pytest.mark.parametrize(
    "text",
    [
        "species,A,B,C / x,1,2,50 / y,0,4,50 / z,3,0,0",
        "site,x,y,z / A,1,0,3 / B,2,4,0 / C,50,50,0",
        "site,species,n / A,x,1 / A,z,3 / B,x,2 / B,y,4 / C,x,50",
    ],
)
def test_pooling_some_sites(text):
    assert read(text, site=["A", "B"], pool=True) == [4, 3, 3]


RESAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "padded": lambda text: text.replace(",", " , "),
    "trailing": lambda text: text.replace("\n", ",\n"),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "title": lambda text: "Pond survey, May 2019\n\n" + text,
    "comment": lambda text: "# made by count.py, version 2\n" + text,
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "upper case": str.upper,
    "accents": lambda text: text.replace("x", "\u00e9rable"),
    "decimals": lambda text: re.sub(r"\d+", r"\g<0>.0", text),
}


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("frequency,count\n1,3\n2,1\n5,1\n", ONE),
        ("1,3\n2,1\n5,1\n", ONE),
        ("5\n2\n1\n1\n1\n", ONE),
        ("species,count\nx,5\nb,2\nc,1\nd,1\ne,1\n", ONE),
        ("species\nx\nb\nx\nc\nx\nb\nx\nd\nx\ne\n", ONE),
        ("species,A,B\nx,5,1\ny,0,2\nz,1,3\n", TWO),
        ("site,x,y,z\nA,5,0,1\nB,1,2,3\n", TWO),
    ],
)
def test_resaved_files_read_like_clean_ones(text, expected, change):
    assert read(RESAVED[change](text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("species,count / a,0.5 / b,0.5", "line 2, column 2 .*proportions"),
        ("species,percent / a,60 / b,40", "line 2, column 2 .*proportions"),
        ("species,A,B / x,1,2 / y,3,40%", "line 3, column 3 .*percentage"),
        ("# c /  / species,A,B / x,1,-2", "line 4, column 3 .*negative"),
        ("species,A,B / x,1,2 / y,,4", r"line 3, column 2 \('A'\): the cell is empty"),
        ("species,A,B / x,1,2 / y,3", "line 3, column 3 .*empty"),
        ("species,A,B / x,1, / y,3,", "line 2, column 3 .*empty"),
        ("species,A,B / x,1,NA / y,3,NA", "line 2, column 3 .*missing"),
        ("species,A,B / x,1,$2 / y,3,$4", "line 2, column 3 .*not a count"),
        ("species,count / a,many / b,2 / c,1", "line 2, column 2"),
        ("species,count / a,1 / ,2", "line 3, column 1 .*name is missing"),
        ("species,count / a,1 / b,2,7 / c,1 / d,1", "line 3, column 3.*3 cells"),
        ("a, / b,2 / c,1", "line 1, column 2"),
        ("a,about 5 / b,2 / c,1", "line 1, column 2"),
        ('species / a / "a / b" / a', "line 3, column 1 .*several lines"),
        ("B,species,A / 1,x,5 / 2,y,0 / 3,z,1", "may be metadata"),
        ("a,NA / b,2 / c,1", "line 1, column 2"),
        ("#DIV/0!\t9 / 2\t3 / 4\t1", "line 1, column 1"),
        ("1 / 2\t3 / 4\t1 / 5\t1", "line 1, column 2|more than one way"),
        ("species count / Blue tit 5 1 / Coal tit 2 / Wren 1", "line 2, column 3|column 3"),
        ("species A B / Blue tit 5 / Coal tit 2 1 / Marsh tit 1 1", "line 2, column 2"),
        ("5,,2,1", "line 1, column 2.*empty"),
        ("1, / 2, / 3, / 9,", "lack their numbers of species"),
        ("5 2 -1", "line 1, column 3"),
        ("5 / x / 2 / 1", "line 2, column 1"),
        ("5x / 2 / 1", "line 1, column 1"),
        ('species / a / "" / a', "line 3, column 1 .*missing"),
        ("species / a / a / species / b", "line 1, 'species', may be a header"),
        ("frequency,count / 1,5 / 2,3 / 10+,4", "line 4, column 1"),
        ("1,9 / 2-5,3 / 6-10,4 / >10,1", "classes of frequencies"),
        ("frequency,count / 1,5 / 1,3", "line 3, column 1 .*second time"),
        ("frequency,count / 1,5 / 2,3 / Total,9", "line 4, column 1"),
        ("species;count / a;1.000 / b;7", "line 2, column 2 .*thousands"),
        ("species\tcount / a\t1,234 / b\t7", "line 2, column 2 .*thousands"),
        ("species,count / a,1.23457E+11", "rounded"),
        ("species,count / a,1.23457e+06", "rounded"),
        ("species,count / a,1.20E+07", "rounded"),
        ("species,count / a,1e999", "past the limit"),
        ('species,count / "a,1 / b,2', "line 2 .*unmatched quote"),
        ('species,count / "a,1 / b",2', "line 2, column 1 .*several lines"),
        ("species,,B / x,1,2 / y,4,1", "column 2 of the header does not name"),
        ("species,A,A / x,1,2", "column 3 of the header repeats"),
        ("site,x,y / A,1,2 / A,2,1", "line 3, column 1 .*second time"),
        ("label\tGroup\tnumOtus\tO1\tO2 / u\tA\t2\t5", "line 2, column 3"),
        ("label\tGroup\tnumOtus\tO1 / U\tA\t1\t5 / u\tB\t1\t5", "no row for the group 'B'"),
        ("species,count / a,0", "no individuals"),
        ("frequency,count", "no rows of data"),
        ("", "no rows of data"),
    ],
)
def test_refusals_say_where_and_why(text, message):
    with pytest.raises(eb.InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "n"),
    [
        ('species,count / a,"1,234" / b,7', 1241),
        ('species,count / a,"1,000" / b,0', 1000),
        ("species;count / a;1 234 / b;1.000.000 / c;1'000", 1_002_234),
        ("species,count / a,1.000 / b,0.000", 1),
        ("species,count / a,1e+05 / b,9007199254740993", 2**53 + 100_001),
        ("species,count / a,1.2e+07 / b,1.234567e+06", 13_234_567),
    ],
)
def test_ways_to_write_a_count(text, n):
    assert sum(read(text)) == n


def test_a_layout_that_does_not_fit_is_refused():
    with pytest.raises(eb.InputError, match="does not fit the layout frequencies"):
        read("species,count / a,5 / b,1", layout="frequencies")
    with pytest.raises(eb.InputError, match="needs pairs"):
        read("1 / 3 / 2", layout="alternating")


def test_choosing_sites():
    text = "species,A,B,C\nx,5,1,0\ny,1,0,0\n"
    with pytest.warns(UserWarning, match="no individuals: C"):
        assert list(eb.read_samples(io.StringIO(text))) == ["A", "B"]
    assert eb.read_sample(io.StringIO(text), site="A") == eb.Sample.from_abundances([5, 1])
    for site, message in [(None, "2 sites .*site=.*pool=True"), ("D", "no site 'D'; it has A, B, C"), ("C", "at C")]:
        with pytest.raises(eb.InputError, match=message):
            eb.read_sample(io.StringIO(text), site=site)
    with pytest.raises(eb.InputError, match="names no sites"):
        read("5 / 1", site="A")


@pytest.mark.parametrize(
    "names",
    [
        ("Long Meadow", "Mill Pond"),
        ("long_wood", "bull_run"),
        ("Area A", "Area B"),
        ("long", "Long Rd"),
        ("Wet season", "Leaf litter"),
        ("Long Lane", "North Slope"),
    ],
)
def test_a_word_of_measurement_within_a_name(names):
    first, second = names
    assert read(f"site,x,y,z / {first},5,0,1 / {second},1,2,3") == dict(zip(names, TWO.values(), strict=True))
    assert read(f"species,{first},{second} / x,5,1 / y,0,2 / z,1,3")[first] == TWO["A"]


def test_counts_that_only_resemble_what_is_in_doubt():
    assert read("species,count / x,70 / y,25 / z,5") == [70, 25, 5]
    assert read("gene,count / ERCC1,5 / ERCC2,2 / Spike rush,1") == [5, 2, 1]
    assert read("Blue tit / Coal tit / Blue tit / Great tit / Song thrush / Marsh tit") == [2, 1, 1, 1, 1]
    assert read("3 / 0 / 1 / 1 / 2 / 0") == [3, 2, 1, 1]
    assert read("species,pond / x,12 / y,45 / z,23") == [45, 23, 12]
    assert read("species,count / a,1 / b,2 / c,3 / d,4 / e,10") == [10, 4, 3, 2, 1]
    assert read("Wren,0 / Jay,1 / Tit,1 / Rook,2") == [2, 1, 1]


def test_a_first_column_of_totals_is_no_site():
    assert list(read("otu,size,A,B / a,6,5,1 / b,3,1,2 / c,4,1,3 / d,2,1,1")) == ["A", "B"]


@pytest.mark.parametrize(
    ("text", "layout", "note"),
    [
        ("Poa annua\nPoa alba 2\nSalix alba 1\nPinus nigra 1\nSalix nigra 3\nAcer alba 1", None, "read as a header"),
        ("site,x,y,z\nA,5,0,1", None, "columns from 'x' to 'z'"),
    ],
)
def test_notes_tell_what_may_surprise(text, layout, note):
    assert note in repr(eb.read_data(io.StringIO(text), layout=layout))


def test_notes_tell_what_was_left_out():
    text = "Pond survey\n\nspecies,count,depth\na,5,1\nb,1,2\nTotal,6,\n"
    summary, *others = eb.read_data(io.StringIO(text)).notes
    assert re.search("read as species-counts .*n = 6, j = 2", summary)
    assert [word in note for word, note in zip(["Pond survey", "depth", "Total"], others, strict=True)] == [True] * 3
